import { readdirSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../src/model/iam/policy.js';
import { inParts } from '../../src/model/iam/shorten.js';
import { HAZARDS } from '../../src/model/plan.js';
import { Cloud } from '../../src/sandbox/cloud.js';
import { enforce } from '../../src/sandbox/iam/index.js';
import { takeSnapshot } from '../../src/workflows/snapshot.js';
import { surroundings } from '../diff/kinds/pools/fixtures.js';
import { Account, serving } from '../support/account.js';
import { sampleOf } from '../support/sample.js';
import { firstService, hostsOf, network, Stack } from '../support/stack.js';

const test = suite('iam-policy');

const policyOf = (stack, options?) => policyFor(stack.load().desired, options);
const actionsOf = (stack, options?) => policyOf(stack, options).Statement.flatMap(({ Action }) => Action);

/** Does the work with every client held to this one policy. */
async function permits({ sandbox }, policy, work) {
  sandbox.options.policy = policy;
  await work();
}

const classic = firstService.without('LoadBalancer/web', 'TargetGroup/web').with('ClassicLoadBalancer/web', {
  subnets: ['public-a', 'public-b'],
  listeners: [{ port: 80, instancePort: 8080 }],
  instances: ['web-a', 'web-b'],
  allowFrom: '10.0.0.0/8',
  proxyProtocol: true,
});

const examples = readdirSync('examples')
  .filter((file) => file.endsWith('.yaml'))
  .map((file) => [file, Stack.example(file.replace('.yaml', ''))]);

const stacks = [...examples, ['a Classic service', classic]];

for (const [name, stack] of stacks) {
  test(`the policy of ${name} fits IAM's limits`, () => {
    const policy = policyOf(stack);
    const parts = inParts(policy);
    assert.ok(parts.length <= 3 && parts.every((part) => JSON.stringify(part).length <= 6144), 'its parts fit');
    assert.equal(new Set(parts.flatMap(({ Statement }) => Statement)), new Set(policy.Statement));
    if (name !== 'production.yaml') assert.ok(JSON.stringify(policy).length < 10_240, 'it fits in a role');
  });
}

for (const [name, stack] of sampleOf(stacks, 4)) {
  test(`${name} is created, read, changed and destroyed within its policy, while reads lag`, async () => {
    const account = await Account.running(surroundings, ...hostsOf(stack));
    const { resources } = stack.load().desired;
    const replace = resources.flatMap(({ kind, address }) =>
      /^(Instance|TargetGroup|.*Balancer|AutoScalingGroup)$/.test(kind) ? address : [],
    );
    const policy = policyOf(stack);
    account.sandbox.options.lagSeconds = 12;
    await permits(account, policy, () => account.apply(stack, { allow: HAZARDS, retries: true }));
    await permits(account, policyOf(stack, { readOnly: true }), async () => {
      await account.status(stack);
      await takeSnapshot(await account.session(stack));
    });
    const retagged = stack.with('Stack', { tags: { audited: 'yes' } });
    await permits(account, policy, () => account.apply(retagged, { allow: HAZARDS, replace, retries: true }));
    await permits(account, policy, () => account.destroy(retagged, { retries: true }));
  });
}

test('only a policy that would not fit in a role has wildcards, and only for reads that show no more user data', () => {
  const wildcardsOf = (stack) => actionsOf(stack).filter((action) => action.includes('*'));
  assert.equal(wildcardsOf(firstService), []);
  assert.equal(wildcardsOf(Stack.example('whole-service')), [
    'autoscaling:Describe*',
    'elasticloadbalancing:Describe*',
  ]);
});

test('adoption, rules in a foreign group and a new stack name are within it', async () => {
  const account = await Account.running(network);
  const VpcId = await account.idOf(network, 'Vpc/main');
  const create = (GroupName) =>
    account.sandbox.call('ec2', 'CreateSecurityGroup', { VpcId, GroupName, Description: 'x' }).GroupId;
  const guest = Stack.named('guest', { vpc: VpcId })
    .with('SecurityGroup/old', { lifecycle: { adopt: create('old') }, ingress: [{ ports: 22, from: '10.0.0.0/8' }] })
    .with('SecurityGroupRules/theirs', { group: create('theirs'), ingress: [{ ports: 80, from: 'old' }] });
  await permits(account, policyOf(guest), () => account.apply(guest));
  const renamed = new Stack([
    ...Stack.named('host', { vpc: VpcId, renamedFrom: 'guest' }).documents,
    ...guest.without('Stack').documents,
  ]);
  await permits(account, policyOf(renamed), () => account.apply(renamed));
  await permits(account, policyOf(renamed), () => account.destroy(renamed));
});

test("another stack's policy can neither delete, retag nor create this one's resources", async () => {
  const account = await serving();
  const other = policyFor(firstService.load({ stack: 'other' }).desired);
  const actions = new Set();
  const cloud = Object.assign(new Cloud(account.sandbox.state, {}), { servingClient: true });
  account.sandbox.intercept((call, proceed) => {
    try {
      enforce(cloud, other, call);
    } catch {
      actions.add(call.action);
    }
    return proceed();
  });
  await account.apply(firstService.with('Stack', { tags: { audited: 'yes' } }));
  await account.destroy(firstService);
  await account.apply(firstService);
  const expected = ['CreateTags', 'AddTags', 'TerminateInstances', 'RunInstances', 'RegisterTargets'];
  for (const type of [
    'Vpc',
    'Subnet',
    'RouteTable',
    'InternetGateway',
    'SecurityGroup',
    'TargetGroup',
    'LoadBalancer',
  ]) {
    expected.push(`Create${type}`, `Delete${type}`);
  }
  assert.equal(
    expected.filter((action) => !actions.has(action)),
    [],
  );
});

test('it leaves out what the stack has no use for', () => {
  assert.equal(
    actionsOf(network).filter((action) => /^(iam|s3|ssm):|(?<!Describe)(Instances|LoadBalancers?)$/.test(action)),
    [],
  );
  assert.equal(
    actionsOf(firstService, { readOnly: true }).filter((action) => !/:(Describe|Get)/.test(action)),
    [],
  );
});

test('only a role that can change instances may read their attributes, which hold user data', () => {
  const mayRead = (readOnly) => actionsOf(firstService, { readOnly }).includes('ec2:DescribeInstanceAttribute');
  assert.equal([mayRead(false), mayRead(true)], [true, false]);
});

test.run();
