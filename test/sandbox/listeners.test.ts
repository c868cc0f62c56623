import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { OIDC, SECRET } from '../diff/kinds/balancing/by-hand.js';
import { CERTIFICATE, forward, refuses, service } from './fixtures.js';

const Certificates = [{ CertificateArn: CERTIFICATE }];

function balancing(type?) {
  const made = service(type);
  return { ...made, call: (action, input) => made.sandbox.call('elbv2', action, input) };
}

test('a client secret is never read back, and can be kept only where there is one', () => {
  const { call, ListenerArn, TargetGroupArn } = balancing();
  const guarded = (login) => [
    { ...login, Order: 1 },
    { Type: 'forward', TargetGroupArn, Order: 2 },
  ];
  const config = { ...OIDC.AuthenticateOidcConfig, ClientSecret: undefined };
  const keeping = guarded({ ...OIDC, AuthenticateOidcConfig: { ...config, UseExistingClientSecret: true } });
  const set = (DefaultActions) =>
    call('ModifyListener', { ListenerArn, Protocol: 'HTTPS', Certificates, DefaultActions });
  refuses('ValidationError', () => set(keeping));
  set(guarded(OIDC));
  refuses('ValidationError', () => set(guarded({ ...OIDC, AuthenticateOidcConfig: config })));
  const read = JSON.stringify([set(keeping), call('DescribeRules', { ListenerArn })]);
  assert.match(read, config.Issuer);
  assert.not.match(read, SECRET);
});

test('a rule takes six wildcards, no host without a dot, and no condition on the header Host', () => {
  const { call, ListenerArn, TargetGroupArn } = balancing();
  const create = (condition) =>
    call('CreateRule', {
      ListenerArn,
      Priority: 1,
      Conditions: [condition],
      Actions: forward({ [TargetGroupArn]: 1 }),
    });
  for (const condition of [
    { Field: 'host-header', Values: ['localhost'] },
    { Field: 'host-header', Values: ['example.com:8443'] },
    { Field: 'http-header', HttpHeaderConfig: { HttpHeaderName: 'Host', Values: ['a'] } },
    { Field: 'path-pattern', Values: ['/*'.repeat(7)] },
  ])
    refuses('ValidationError', () => create(condition));
  assert.is(create({ Field: 'path-pattern', Values: ['/*'.repeat(6)] }).Rules.length, 1);
});

test('a TLS listener is not told of stickiness, and a group that shares a plain action does not turn sticky', () => {
  const { call, ListenerArn, TargetGroupArn, targetGroup } = balancing('network');
  const [shared] = forward({ [TargetGroupArn]: 1, [targetGroup('green')]: 1 });
  const ForwardConfig = { ...shared.ForwardConfig, TargetGroupStickinessConfig: { Enabled: false } };
  const set = (action) =>
    call('ModifyListener', { ListenerArn, Protocol: 'TLS', Certificates, DefaultActions: [action] });
  refuses('InvalidConfigurationRequest', () => set({ ...shared, ForwardConfig }));
  set(shared);
  const Attributes = [{ Key: 'stickiness.enabled', Value: 'true' }];
  refuses('InvalidConfigurationRequest', () => call('ModifyTargetGroupAttributes', { TargetGroupArn, Attributes }));
});

test('an IPv4 load balancer takes no IPv6 attribute, and a network one cannot do without IPv4', () => {
  const { call, sandbox, VpcId, LoadBalancerArn } = balancing('network');
  const Attributes = [{ Key: 'ipv6.deny_all_igw_traffic', Value: 'true' }];
  sandbox.hooks.addIpv6(VpcId);
  refuses('ValidationError', () => call('ModifyLoadBalancerAttributes', { LoadBalancerArn, Attributes }));
  refuses('ValidationError', () =>
    call('SetIpAddressType', { LoadBalancerArn, IpAddressType: 'dualstack-without-public-ipv4' }),
  );
  call('SetIpAddressType', { LoadBalancerArn, IpAddressType: 'dualstack' });
  call('ModifyLoadBalancerAttributes', { LoadBalancerArn, Attributes });
});

test('a load balancer that an endpoint service uses cannot be deleted', () => {
  const { call, sandbox, LoadBalancerArn } = balancing('network');
  sandbox.call('ec2', 'CreateVpcEndpointServiceConfiguration', { NetworkLoadBalancerArns: [LoadBalancerArn] });
  refuses('ResourceInUse', () => call('DeleteLoadBalancer', { LoadBalancerArn }));
});

test.run();
