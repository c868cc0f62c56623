import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { site } from '../../diff/kinds/network/fixtures.js';
import { adopted, fleetOf } from '../../support/importing.js';

const test = suite('import: networks');

const ingress = [{ deny: '203.0.113.0/24' }, { allow: '::/0', ports: 443 }];
const fleet = site
  .with('Vpc/main', {
    ipv6: true,
    secondaryCidrs: ['100.64.0.0/16'],
    flowLogs: { to: 'arn:aws:s3:::audit', interval: 60 },
  })
  .with('NetworkAcl/edge', { ingress })
  .with('Subnet/a', { ipv6: 7, assignIpv6: true, networkAcl: 'edge' })
  .with('EgressOnlyGateway/out')
  .with('PrefixList/partners', { entries: ['2a00:1450::/32'] })
  .with('RouteTable/inner', { routes: [{ to: 'partners', via: { egressOnlyGateway: 'out' } }] })
  .with('VpcEndpoint/s3', { service: 's3', routeTables: 'inner', policy: [{ actions: 's3:Get*', resources: '*' }] })
  .with('VpcEndpoint/sts', { service: 'sts', subnets: 'a', securityGroups: 'app' })
  .with('Instance/app', { ipv6Addresses: 2, primaryIpv6: true })
  .with('TargetGroup/app', { protocol: 'http', port: 80, ipAddressType: 'ipv6', targets: 'app' });

test('IPv6, ranges, ACLs, endpoints and flow logs are written, and none is left as found', async () => {
  const { manifests, left } = await adopted(await fleetOf(fleet));
  const given = (kind, field) =>
    manifests.documents.flatMap((one) =>
      one.kind === kind && one.spec?.[field] !== undefined ? [one.spec[field]] : [],
    );
  for (const [kind, field, values] of [
    ['Vpc', 'ipv6', [true]],
    ['Vpc', 'secondaryCidrs', [['100.64.0.0/16']]],
    ['Subnet', 'ipv6', [7]],
    ['Subnet', 'assignIpv6', [true]],
    ['NetworkAcl', 'ingress', [ingress]],
    ['FlowLog', 'interval', [60]],
    ['VpcEndpoint', 'service', ['s3', 'sts']],
    ['Instance', 'ipv6Addresses', [2]],
    ['Instance', 'primaryIpv6', [true]],
    ['TargetGroup', 'ipAddressType', ['ipv6']],
  ])
    assert.equal(given(kind, field).sort(), values, `${kind}.${field}`);
  assert.equal([given('Subnet', 'networkAcl').length, given('VpcEndpoint', 'policy').length], [1, 1]);
  assert.equal(
    left.filter((line) => /ipv6|endpoint|flow|route /i.test(line)),
    [],
  );
});

test.run();
