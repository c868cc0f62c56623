/** moto issues a certificate with no look at DNS, and deletes one that is in use. The sandbox tests those. */
import { ACM } from '@aws-sdk/client-acm';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { Route53 } from '@aws-sdk/client-route-53';
import * as assert from 'uvu/assert';
import { Stack } from '../support/stack.js';
import { config, converge, elbv2, iam, inventory, motoSuite, statusOf } from './moto.js';

const test = motoSuite('a whole service');

const FRONT = 'LoadBalancer/front';
const whole = Stack.example('whole-service');
const [acm, cloudWatch, route53] = [new ACM(config), new CloudWatch(config), new Route53(config)];

async function optionalResources() {
  const lists = [
    (await acm.listCertificates({})).CertificateSummaryList,
    (await iam.listRoles({})).Roles,
    (await iam.listInstanceProfiles({})).InstanceProfiles,
    (await cloudWatch.describeAlarms({})).MetricAlarms,
  ];
  return lists.map((list = []) => list.length);
}

test('one apply makes it from a hosted zone, and with no documents the next leaves only validation records', async () => {
  const { HostedZone } = await route53.createHostedZone({ Name: 'example.com', CallerReference: 'one' });
  const sets = async () =>
    (await route53.listResourceRecordSets({ HostedZoneId: HostedZone.Id })).ResourceRecordSets.filter(
      ({ Name }) => Name !== 'example.com.',
    );
  async function checkServed(stack, domains) {
    const { [FRONT]: front, [`Certificate/${FRONT}`]: certificate } = await statusOf(stack);
    const { Listeners } = await elbv2.describeListeners({ LoadBalancerArn: front.id });
    const aliases = (await sets()).flatMap(({ AliasTarget }) => AliasTarget?.DNSName.replace(/\.$/, '') ?? []);
    assert.is(Listeners.find(({ Port }) => Port === 443).Certificates[0].CertificateArn, certificate.id);
    assert.equal([certificate.details.phase, certificate.details.domains], ['issued', domains]);
    assert.equal(
      aliases,
      domains.map(() => front.details.dnsName),
    );
    assert.equal(await optionalResources(), [1, 1, 1, 1]);
  }
  const found = await inventory();
  await converge(whole);
  await checkServed(whole, ['shop.example.com']);

  const dns = ['shop.example.com', 'www.example.com'];
  await converge(whole.with(FRONT, { dns }));
  await checkServed(whole.with(FRONT, { dns }), dns);

  await converge(Stack.named('shop'), '--allow', 'data-loss,downtime,address-change');
  assert.equal([await inventory(), await optionalResources()], [found, [0, 0, 0, 0]]);
  assert.equal(
    (await sets()).map(({ Type, Name }) => `${Type} ${Name.replace(/^_\w+/, '_')}`),
    dns.map((name) => `CNAME _.${name}.`),
  );
});

test.run();
