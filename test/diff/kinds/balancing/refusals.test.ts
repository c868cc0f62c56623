import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../../../support/account.js';
import { alb, CLASSIC, certificate, classic, LB, listening, nlb, running, subnet } from './fixtures.js';

const test = suite('contradictory load balancers');

const both = [{ targetGroup: 'blue' }, { targetGroup: 'green' }];
const tls = { port: 443, protocol: 'tls', certificates: certificate('a') };
const classicWith = (...listeners) => classic.with(CLASSIC, { listeners });

const ruled = (conditions) =>
  listening(alb, { port: 80, forward: 'blue', rules: [{ ...conditions, forward: 'green' }] });
const blue = (stack, spec) => stack.with('TargetGroup/blue', spec);
const checked = (stack, codes, spec = {}) => blue(stack, { ...spec, healthCheck: { codes } });

const CASES = {
  'a host with no dot': [ruled({ hosts: 'localhost' }), /cannot match the host "localhost"/],
  'a host with a port': [ruled({ hosts: 'example.com:8443' }), /cannot match the host/],
  'an address as a host': [ruled({ hosts: '10.0.0.1' }), /cannot match the host/],
  'a condition on the header Host': [ruled({ headers: { HOST: 'a' } }), /Use hosts/],
  'a wildcard in the name of a header': [ruled({ headers: { 'X-*': 'a' } }), /cannot match the header/],
  'a wildcard as a method': [ruled({ methods: '*' }), /not an HTTP method/],
  'seven wildcards': [ruled({ hosts: '*.*.*', paths: '/*/*/*/?' }), /7 wildcards/],
  'a 5xx as healthy for an HTTP group': [checked(alb, '200-500'), /from 200 to 499/],
  'a 1xx as healthy for a network group': [checked(nlb, '101,200'), /from 200 to 599/],
  'an HTTP code as healthy for a grpc group': [checked(alb, '200', { protocolVersion: 'grpc' }), /from 0 to 99/],
  'a network one without IPv4': [nlb.with(LB, { ipAddressType: 'dualstack-without-public-ipv4' }), /without IPv4/],
  'udp on a dual-stack one': [
    blue(listening(nlb, { port: 53, protocol: 'udp', forward: 'blue' }), { protocol: 'udp' }).with(LB, {
      ipAddressType: 'dualstack',
    }),
    /only with source NAT/,
  ],
  'a certificate in another region': [
    listening(nlb, { ...tls, certificates: certificate('a').replace('us-east-1', 'eu-west-1'), forward: 'blue' }),
    /not in account 123456789012, us-east-1/,
  ],
  'a security policy without its prefix': [
    listening(nlb, { ...tls, sslPolicy: 'TLS13-1-2-2021-06', forward: 'blue' }),
    /no security policy/,
  ],
  'dual-stack in new subnets': [alb.with(LB, { ipAddressType: 'dualstack' }), /Subnet\/public-a has no IPv6 range/],
  'internet-facing with no gateway': [
    alb.without('InternetGateway/main').with('RouteTable/public', { routes: [] }),
    /Vpc\/main has no internet gateway/,
  ],
  'a private address outside its subnet': [
    nlb.with(LB, { scheme: 'internal', subnets: [{ subnet: 'public-a', privateIp: '10.0.99.5' }] }),
    /10.0.99.5 is not in Subnet\/public-a/,
  ],
  'five security groups beside that of allowFrom': [
    [...'abcde'].reduce(
      (stack, name) => stack.with(`SecurityGroup/${name}`),
      alb.with(LB, { securityGroups: [...'abcde'] }),
    ),
    /6 security groups/,
  ],
  'TLS 1.3 on a Classic one': [
    classicWith({
      port: 443,
      protocol: 'https',
      certificate: certificate('a'),
      sslPolicy: 'ELBSecurityPolicy-TLS13-1-2-2021-06',
    }),
    /without TLS 1.3/,
  ],
  'a cookie name that AWS keeps': [blue(alb, { stickiness: { cookie: 'AWSALBAPP' } }), /AWSALB/],
  'a mistyped attribute': [
    alb.with(LB, { attributes: { 'routing.http2.enable': 'false' } }),
    /Did you mean "routing.http2.enabled"/,
  ],
  'a mistyped attribute of a group': [
    blue(alb, { attributes: { 'slowstart.duration_seconds': '30' } }),
    /Did you mean "slow_start.duration_seconds"/,
  ],
  'an attribute of the other type': [
    nlb.with(LB, { attributes: { 'routing.http2.enabled': 'false' } }),
    /only for an application load balancer/,
  ],
  'the IPv6 attribute on an IPv4 one': [
    alb.with(LB, { attributes: { 'ipv6.deny_all_igw_traffic': 'true' } }),
    /only for a load balancer with IPv6/,
  ],
  'an attribute out of range': [
    blue(alb, { attributes: { 'slow_start.duration_seconds': '5' } }),
    /0 or a number from 30/,
  ],
  'connection logs with no bucket': [
    alb.with(LB, { attributes: { 'connection_logs.s3.enabled': 'true' } }),
    /to name a bucket/,
  ],
  'one awsName for two groups, one of them with a vpc': [
    blue(alb, { awsName: 'web' }).with('TargetGroup/green', { awsName: 'web', vpc: 'main' }),
    /TargetGroup\/blue has the same value/,
  ],
  'one awsName, but for its case, for two security groups of a VPC': [
    alb.with('SecurityGroup/a', { awsName: 'Shared' }).with('SecurityGroup/b', { awsName: 'shared', vpc: 'main' }),
    /SecurityGroup\/b has the same name in AWS/,
  ],
  'http on a network one': [listening(nlb, { port: 80, protocol: 'http', forward: 'blue' }), /cannot listen for http/],
  'tcp on an application one': [
    listening(alb, { port: 80, protocol: 'tcp', forward: 'blue' }),
    /cannot listen for tcp/,
  ],
  'one zone for an application one': [alb.with(LB, { subnets: ['public-a'] }), /two zones/],
  'two subnets in a zone': [
    nlb.with('Subnet/a2', subnet(5, 'a')).with(LB, { subnets: ['public-a', 'a2'] }),
    /already has a subnet in us-east-1a/,
  ],
  'tls with no certificate': [listening(nlb, { port: 443, protocol: 'tls', forward: 'blue' }), /needs a certificate/],
  'two listeners on a port': [
    listening(nlb, { port: 80, forward: 'blue' }, { port: 80, forward: 'green' }),
    /share port 80/,
  ],
  'a udp listener to a tcp group': [listening(nlb, { port: 53, protocol: 'udp', forward: 'blue' }), /which speaks tcp/],
  'grpc behind plain http': [alb.with('TargetGroup/blue', { protocolVersion: 'grpc' }), /only over https/],
  'a group behind two load balancers': [nlb.with('LoadBalancer/other', nlb.spec(LB)), /can serve only one/],
  'a redirect to its own port and protocol': [
    listening(alb, { port: 80, redirect: { protocol: 'http', port: 80 } }),
    /back to itself/,
  ],
  'a sticky group in a choice that is not': [
    listening(alb, { port: 80, forward: both }).with('TargetGroup/blue', { stickiness: {} }),
    /Add stickiness/,
  ],
  'a sticky tls listener': [listening(nlb, { ...tls, forward: both, stickiness: 60 }), /no stickiness for tls/],
  'weights over tcp and tls groups': [
    listening(nlb, { ...tls, forward: both }).with('TargetGroup/green', { protocol: 'tls' }),
    /between tcp and tls/,
  ],
  'a security group as the client of one that has none': [
    nlb.with(LB, { securityGroups: [], allowFrom: ['web'] }),
    /cannot tell the security group/,
  ],
  'a lookup with no tags': [nlb.with('TargetGroup/blue', { targets: { tags: {} } }), /tags/],
  'an attribute that has a field': [
    nlb.with(LB, { attributes: { 'deletion_protection.enabled': 'true' } }),
    /deletionProtection/,
  ],
  'Classic https with no certificate': [classicWith({ port: 443, protocol: 'https' }), /needs a certificate/],
  'two Classic listeners on a port': [classicWith({ port: 80 }, { port: 80, instancePort: 81 }), /share port 80/],
  'Classic http to tcp': [classicWith({ port: 80, protocol: 'http', instanceProtocol: 'tcp' }), /cannot speak tcp/],
};

for (const [name, [stack, cause]] of Object.entries(CASES)) {
  test(`${name} is refused with its position, before any write`, async () => {
    const message = await new Account().refusal(stack);
    assert.match(message, cause);
    assert.match(message, /stack\.yaml:\d+:\d+/);
  });
}

test('dual-stack in existing subnets with no IPv6 range is refused', async () => {
  assert.match(await (await running(alb)).refusal(alb.with(LB, { ipAddressType: 'dualstack' })), 'has no IPv6 range');
});

test('an internet-facing successor in a VPC with no gateway is refused before its predecessor goes', async () => {
  const internal = alb
    .without('InternetGateway/main')
    .with('RouteTable/public', { routes: [] })
    .with(LB, { scheme: 'internal', awsName: 'web' })
    .with('Subnet/public-a', { publicIps: false })
    .with('Subnet/public-b', { publicIps: false });
  assert.match(
    await (await running(internal)).refusal(internal.with(LB, { scheme: 'internet-facing' })),
    'no internet gateway',
  );
});

test('a subnet with fewer than 8 free addresses is refused', async () => {
  const crowded = alb.with('Subnet/c', { ...subnet(9, 'c'), cidr: '10.0.9.0/27' });
  const account = await running(crowded);
  const SubnetId = await account.idOf(crowded, 'Subnet/c');
  for (let count = 0; count < 20; count++) account.sandbox.call('ec2', 'CreateNetworkInterface', { SubnetId });
  assert.match(
    await account.refusal(crowded.with(LB, { subnets: ['public-a', 'public-b', 'c'] })),
    'has 7 free addresses',
  );
});

test('a name that trueup picks gives way to an awsName', async () => {
  const namesIn = async (stack) =>
    (await new Account().plan(stack)).steps.flatMap(({ call, input }) =>
      call === 'elbv2:CreateTargetGroup' ? input.Name : [],
    );
  const [awsName] = await namesIn(alb);
  assert.is(new Set(await namesIn(alb.with('TargetGroup/red', { awsName }))).size, 3);
});

const WARNINGS = {
  'a /28 for an application load balancer': [
    alb,
    alb
      .with('Subnet/c', { ...subnet(9, 'c'), cidr: '10.0.9.0/28' })
      .with(LB, { subnets: ['public-a', 'public-b', 'c'] }),
    /asks for a \/27/,
  ],
  'six wildcards': [alb, ruled({ hosts: 'api-*.*', paths: '/*/*/*/?' }), /6 wildcards, and AWS may take only 5/],
  'weight 0 on a network listener': [
    nlb,
    listening(nlb, { port: 80, forward: [{ targetGroup: 'blue' }, { targetGroup: 'green', weight: 0 }] }),
    /soon closes the open connections to TargetGroup\/green/,
  ],
  'a new group with no targets behind a serving listener': [
    alb,
    listening(alb, { port: 80, forward: 'empty' }).with('TargetGroup/empty', { protocol: 'http', port: 9000 }),
    /TargetGroup\/empty: It has no targets, and LoadBalancer\/web is to send it traffic/,
  ],
  'the replacement of a group whose targets something else registers': [
    alb,
    blue(alb, { targets: undefined, port: 9000 }),
    /Whatever registers them/,
  ],
};

for (const [name, [before, stack, warning]] of Object.entries(WARNINGS)) {
  test(`${name} is a warning`, async () => {
    const { warnings } = await (await running(before)).plan(stack);
    assert.is(warnings.length, 1, warnings.join('\n'));
    assert.match(warnings[0], warning);
  });
}

test.run();
