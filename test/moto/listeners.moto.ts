/** moto drops rewrites and mutual TLS, and has no regular expressions. The sandbox's tests cover those. */
import { SSM } from '@aws-sdk/client-ssm';
import * as assert from 'uvu/assert';
import { cognito, oidc, SECRET } from '../diff/kinds/balancing/by-hand.js';
import { alb, LB, listening } from '../diff/kinds/balancing/fixtures.js';
import { certificate } from './certificate.js';
import { config, converge, destroy, elbv2, inventory, motoSuite, statusOf } from './moto.js';

const test = motoSuite('listeners');

const Name = '/shop/login';
const keep = (Value) => new SSM(config).putParameter({ Name, Value, Type: 'SecureString', Overwrite: true });

test('logins, attributes and a choice of query parameters are set, and a secret is rotated', async () => {
  const found = await inventory();
  const Key = 'routing.http.response.server.enabled';
  const anyQuery = ['debug', 'trace'].map((key) => ({ key, value: 'on' }));
  const stack = listening(alb, {
    port: 443,
    protocol: 'https',
    certificates: await certificate('login.example.com'),
    authenticate: cognito(),
    attributes: { [Key]: 'false' },
    rules: [{ anyQuery, authenticate: oidc({ clientSecret: { ssm: Name } }), forward: 'green' }],
    forward: 'blue',
  });
  await keep(SECRET);
  await converge(stack);
  const { Listeners } = await elbv2.describeListeners({ LoadBalancerArn: (await statusOf(stack))[LB].id });
  const [{ ListenerArn, DefaultActions }] = Listeners;
  const { Attributes } = await elbv2.describeListenerAttributes({ ListenerArn });
  assert.equal(
    [DefaultActions[0].Type, Attributes.find((one) => one.Key === Key).Value],
    ['authenticate-cognito', 'false'],
  );

  // Unlike AWS, moto gives the secret back.
  const secret = async () =>
    (await elbv2.describeRules({ ListenerArn })).Rules[0].Actions[0].AuthenticateOidcConfig.ClientSecret;
  assert.is(await secret(), SECRET);
  await keep('battery-staple-horse');
  await converge(stack);
  assert.is(await secret(), 'battery-staple-horse');
  await destroy(stack);
  assert.equal(await inventory(), found);
});

test.run();
