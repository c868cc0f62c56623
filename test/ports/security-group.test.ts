import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { ec2 } from '../diff/kinds/machines/fixtures.js';
import { Account } from '../support/account.js';
import { Stack } from '../support/stack.js';
import { assertCovered } from './coverage.js';
import { FEATURES } from './security-group.features.js';

const test = suite('port of terraform-aws-security-group');

const vpc = { tags: { use: 'shared' } };
const theirs = { tags: { role: 'bastion' } };

const platform = Stack.named('platform', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.0.0.0/16', ...vpc })
  .with('SecurityGroup/bastion', theirs)
  .with('PrefixList/resolvers', { entries: [{ cidr: '10.0.0.2/32', description: 'Resolver' }] });

function port(prefixList) {
  const values = { inside: ['10.0.0.0/16', '172.20.0.0/16'] };
  const { documents } = Stack.named('firewalls', { values, environments: { dev: {}, prod: {} } })
    .with('SecurityGroup/callers', { vpc, awsName: 'callers' })
    .with('SecurityGroup/service', {
      vpc,
      description: 'Every sort of rule',
      tags: { team: 'platform' },
      ingress: [
        { ports: 443, from: '$(values.inside)', description: 'TLS from inside' },
        { protocol: 6, ports: '7000-7100', from: '2001:db8:1::/48' },
        { ports: 5432, from: 'callers' },
        { ports: 22, from: theirs },
        { protocol: 'all', from: 'service' },
        { protocol: 'udp', ports: 53, from: prefixList },
      ],
      egress: [
        { ports: 443, to: '$(values.inside)' },
        { ports: '7000-7100', to: '2001:db8:1::/48' },
        { ports: 8080, to: 'callers' },
        { ports: 514, to: theirs },
        { protocol: 'all', to: 'service' },
      ],
    });
  const metadata = { name: 'audit', environments: ['prod'] };
  return new Stack([...documents, { apiVersion: 'trueup/v1', kind: 'SecurityGroup', metadata, spec: { vpc } }]).in(
    'dev',
  );
}

test('applies and plans clean, with a rule for each peer', async () => {
  const account = await Account.running(platform);
  const list = await account.idOf(platform, 'PrefixList/resolvers');
  const stack = port(list);
  await account.apply(stack);
  const [service, callers] = await Promise.all(
    ['service', 'callers'].map((name) => account.idOf(stack, `SecurityGroup/${name}`)),
  );
  const bastion = await account.idOf(platform, 'SecurityGroup/bastion');
  const rules = ec2(account, 'DescribeSecurityGroupRules', { Filters: [{ Name: 'group-id', Values: [service] }] });
  const described = rules.SecurityGroupRules.map((rule) => {
    const peer = rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo.GroupId;
    return `${rule.IsEgress ? 'out' : 'in'} ${rule.IpProtocol} ${rule.FromPort}/${rule.ToPort} ${peer}`;
  });
  const bothWays = [
    'tcp 443/443 10.0.0.0/16',
    'tcp 443/443 172.20.0.0/16',
    'tcp 7000/7100 2001:db8:1::/48',
    `-1 -1/-1 ${service}`,
  ];
  const inward = [...bothWays, `tcp 5432/5432 ${callers}`, `tcp 22/22 ${bastion}`, `udp 53/53 ${list}`];
  const outward = [...bothWays, `tcp 8080/8080 ${callers}`, `tcp 514/514 ${bastion}`];
  assert.equal(
    described.sort(),
    [...inward.map((rule) => `in ${rule}`), ...outward.map((rule) => `out ${rule}`)].sort(),
  );
});

test('gives every feature that it claims', () => assertCovered(FEATURES, platform, port('pl-12345678')));

test.run();
