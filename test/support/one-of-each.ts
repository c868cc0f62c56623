/** A stack with every kind in it, for the tests that hold all kinds to the contract. */
import { readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { certificate } from '../diff/kinds/balancing/fixtures.js';
import { surroundings } from '../diff/kinds/pools/fixtures.js';
import { Stack } from './stack.js';

/** What the stack looks up. */
export const surroundingsOfEach = surroundings
  .with('SecurityGroup/nodes', { tags: { role: 'nodes' } })
  .with('Subnet/private-a', { tags: { ...surroundings.spec('Subnet/private-a').tags, place: 'inner-a' } })
  .with('LoadBalancer/shared', {
    type: 'application',
    subnets: ['private-a', 'private-b'],
    listeners: [{ port: 443, protocol: 'https', certificates: certificate('site'), respond: { status: 404 } }],
    tags: { shared: 'yes' },
  });

const firstRelease = new Stack(loadAll(readFileSync('test/fixtures/v1/every-kind/stack.yaml', 'utf8')));

const inner = { tags: { place: 'inner-a' } };
const machine = { image: 'ami-12c6146b', type: 't3.micro' };

/** Each of these stands alone, so that an edit of any one field is likely to be accepted. A new kind is added here. */
export const oneOfEach = firstRelease
  .with('ElasticIp/spare')
  .with('Subnet/spare', { vpc: 'side', cidr: '10.2.64.0/24', zone: 'us-east-1a' })
  .with('PrefixList/offices', { entries: ['192.0.2.0/24'] })
  .with('SecurityGroup/spare')
  .with('Vpc/dual', { cidr: '10.2.0.0/16', ipv6: true, flowLogs: { to: 'arn:aws:s3:::audit' } })
  .with('Subnet/dual', { vpc: 'dual', cidr: '10.2.0.0/24', zone: 'us-east-1a', ipv6: 1 })
  .with('EgressOnlyGateway/dual', { vpc: 'dual' })
  .with('NetworkAcl/dual', { vpc: 'dual', ingress: [{ allow: '10.0.0.0/8' }], egress: [{ allow: '::/0' }] })
  .with('RouteTable/dual', { vpc: 'dual' })
  .with('SecurityGroup/dual', { vpc: 'dual' })
  .with('VpcEndpoint/routed', { vpc: 'dual', service: 's3', routeTables: 'dual' })
  .with('VpcEndpoint/placed', { vpc: 'dual', service: 'sts', subnets: 'dual', allowFrom: '10.2.0.0/16' })
  .with('RouteTable/dual-b', { vpc: 'dual' })
  .with('Subnet/dual-b', { vpc: 'dual', cidr: '10.2.1.0/24', zone: 'us-east-1b' })
  .with('VpcEndpoint/partner', { vpc: 'dual', service: 'com.amazonaws.vpce.us-east-1.vpce-svc-01', subnets: 'dual' })
  .with('FlowLog/files', { of: 'Subnet/dual', to: 'arn:aws:s3:::audit' })
  .with('FlowLog/group', { of: 'Subnet/dual', to: 'flows', role: 'arn:aws:iam::123456789012:role/other' })
  .with('SecurityGroupRules/nodes', { egress: [{ ports: 443, to: ['10.9.0.0/16'] }] })
  .with('Role/plain', {
    managedPolicies: ['ReadOnlyAccess'],
    statements: [{ actions: 's3:GetObject', resources: '*' }],
  })
  .with('Instance/plain', { ...machine, subnet: 'side' })
  .with('NetworkInterface/plain', { subnet: 'side' })
  .with('Volume/plain', { size: 100, encrypted: false, zone: 'us-east-1a' })
  .with('LaunchTemplate/plain', machine)
  .with('AutoScalingGroup/plain', {
    launchTemplate: 'plain',
    subnets: 'side',
    size: { min: 0, max: 2 },
    schedules: [{ name: 'peak', cron: '0 7 * * *', min: 1 }],
  })
  .with('Certificate/plain', { domains: 'example.com' })
  .with('TargetGroup/tcp', { protocol: 'tcp', port: 9000 })
  .with('TargetGroup/http', { protocol: 'http', port: 9001 })
  .with('Alarm/busy', { of: 'Instance/plain', metric: 'CPUUtilization', above: 90 })
  .with('Alarm/idle', { of: 'Instance/plain', metric: 'CPUUtilization', below: 1 })
  .with('Alarm/full', { namespace: 'Shop', metric: 'Queue', atLeast: 100 })
  .with('Alarm/empty', { namespace: 'Shop', metric: 'Stock', atMost: 0 })
  .with('DnsRecord/text', { name: 'text.example.com', type: 'CNAME', values: 'example.org', weight: 1, setId: 'a' })
  .with('DnsRecord/tcp', { name: 'tcp.example.com', alias: 'tcp' })
  .with('ListenerRules/gone', {
    loadBalancer: { tags: { shared: 'yes' } },
    vpc: { tags: { env: 'prod' } },
    port: 443,
    rules: [{ paths: '/old/*', respond: { status: 410 } }],
    certificates: certificate('old'),
  })
  .with('LoadBalancer/tcp', { type: 'network', subnets: inner });
