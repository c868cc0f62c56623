import { Account } from '../support/account.js';
import { Stack } from '../support/stack.js';
import { dropped, ec2, filter, tag, vpcs } from './ec2.js';
import { testErasure } from './harness.js';

const rule = (ports, description?) => ({ ports, from: '10.0.0.0/8', description });

const groupIn = (sandbox, VpcId, GroupName) =>
  ec2(sandbox, 'CreateSecurityGroup', { VpcId, GroupName, Description: 'made by hand' }).GroupId;

function admit(sandbox, GroupId, port, Description) {
  const IpPermissions = [
    { IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp: '10.0.0.0/8', Description }] },
  ];
  return ec2(sandbox, 'AuthorizeSecurityGroupIngress', { GroupId, IpPermissions }).SecurityGroupRules[0]
    .SecurityGroupRuleId;
}

const rulesOf = (sandbox, id) =>
  ec2(sandbox, 'DescribeSecurityGroupRules', { Filters: filter('group-id', id) }).SecurityGroupRules.map((one) => ({
    Key: `${one.IsEgress ? 'out' : 'in'} ${one.FromPort}`,
    ...one,
  }));

function describeGroup(sandbox, id) {
  const [{ IpPermissions, IpPermissionsEgress, ...group }] = ec2(sandbox, 'DescribeSecurityGroups', {
    GroupIds: [id],
  }).SecurityGroups;
  return { ...group, Rules: rulesOf(sandbox, id) };
}

const securityGroup = {
  address: 'SecurityGroup/app',
  stack: vpcs,
  async furnish(sandbox, _, idOf) {
    const adopt = groupIn(sandbox, idOf('Vpc/main'), 'app');
    tag(sandbox, adopt);
    tag(sandbox, admit(sandbox, adopt, 80, 'web'));
    admit(sandbox, adopt, 22, 'on call');
    await new Account(sandbox).apply(
      Stack.named('guest').with('SecurityGroupRules/metrics', { group: adopt, ingress: [rule(9100)] }),
    );
    return vpcs.with('SecurityGroup/app', { ingress: [rule(80, 'web')], otherRules: 'keep', lifecycle: { adopt } });
  },
  describe: describeGroup,
  renewed: /^GroupName/,
  shown: [
    dropped(/^Description/, 'the description "made by hand"'),
    dropped(/^Rules\[in 22\]/, 'the ingress rule tcp 22 from 10.0.0.0/8'),
    dropped(/^Rules\[in 9100\]/, 'the ingress rule tcp 9100 from 10.0.0.0/8'),
    dropped(/^Rules\[in 80\].Tags/, 'the tag cost-centre=42 on the rule sgr-'),
  ],
  edits: {
    description: { to: 'counts only at creation' },
    ingress: [
      { to: [rule(80, 'web'), rule(443)], changes: /^Rules\[in 443/ },
      { to: [rule(80, 'reworded')], changes: /^Rules\[in 80\].Description/ },
      { to: [rule(80)], changes: /^Rules\[in 80\].Description/ },
    ],
    egress: { to: [], changes: /^Rules\[out/ },
    otherRules: { to: 'remove', shown: [[/^Rules\[in 22\]/, /- ingress +tcp 22 from 10.0.0.0.8 \(on call\)/]] },
    awsName: { to: 'renamed', changes: /^GroupName/ },
    vpc: { to: 'other', changes: /^VpcId/ },
  },
};

const guestRules = {
  address: 'SecurityGroupRules/metrics',
  groups: [],
  stack: vpcs,
  async furnish(sandbox, _, idOf) {
    this.groups = ['first', 'second'].map((name) => groupIn(sandbox, idOf('Vpc/main'), name));
    const [group] = this.groups;
    tag(sandbox, admit(sandbox, group, 22, 'on call'));
    const stack = vpcs.with('SecurityGroupRules/metrics', { group, ingress: [rule(22, 'ours'), rule(9100)] });
    await new Account(sandbox).apply(stack);
    return stack;
  },
  describe: (sandbox) => guestRules.groups.map((id, Key) => ({ Key, ...describeGroup(sandbox, id) })),
  edits: {
    group: {
      stack: (stack) => stack.with('SecurityGroupRules/metrics', { group: guestRules.groups[1] }),
      changes: /^\[0\].Rules\[in 9100|^\[1\].Rules\[in/,
    },
    ingress: { to: [rule(9200)], changes: /Rules\[in 9[12]00/ },
    egress: { to: [{ ports: 53, to: '10.0.0.0/8' }], changes: /Rules\[out 53/ },
    vpc: { to: 'main' },
  },
};

testErasure('rules', [securityGroup, guestRules]);
