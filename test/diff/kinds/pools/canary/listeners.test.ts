import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../../src/report/plan-text.js';
import { Account } from '../../../../support/account.js';
import { killsOf } from '../../../../support/kills.js';
import { sampleOf } from '../../../../support/sample.js';
import { Stack } from '../../../../support/stack.js';
import { oidc, SECRET, secretsOn } from '../../balancing/by-hand.js';
import { certificate } from '../../balancing/fixtures.js';
import { IMAGE, POOL, running, served, TEMPLATE, targetGroup } from '../fixtures.js';
import {
  failingAFifth,
  GROUP,
  guarded,
  LB,
  release,
  shareOf,
  stateOf,
  stopsIn,
  takenBack,
  withCanary,
} from './fixtures.js';

const test = suite("a canary's listeners");

const listening = (stack, ...listeners) => stack.with(LB, { listeners });

/** A bad image is taken back whole, and a good one promoted. */
async function deployBoth(account, stack, edit = (same) => same) {
  const before = stateOf(account);
  const bad = release(account, stack, failingAFifth);
  await takenBack(account, edit(bad.next));
  assert.ok(shareOf(account, bad.imageId) <= 5);
  assert.equal(stateOf(account), before);
  return account.apply(edit(release(account, stack).next));
}

const api = { paths: '/api/*', forward: 'web' };
const twice = listening(guarded, { port: 80, forward: 'web', rules: [api] }, { port: 81, forward: 'web' });

test('every listener and rule that sends to the pool moves, also after a kill at each call', async () => {
  const account = await running(twice);
  const { next } = release(account, twice);
  for (const killed of sampleOf((await account.crashesOf(next)).filter((_, index) => index % 2)))
    await killed.apply(next);
  await deployBoth(account, twice);
});

test('edits of those listeners wait for the promotion', async () => {
  const edit = (stack) => listening(stack, { port: 80, forward: 'web', rules: [{ ...api, paths: '/v2/*' }] });
  const account = await running(twice);
  const before = stateOf(account);
  await takenBack(account, edit(release(account, twice, failingAFifth).next), { allow: ['downtime'] });
  assert.equal(stateOf(account), before);
  await account.apply(edit(release(account, twice).next), { allow: ['downtime'] });
});

test('a login stays at every stage of a rollback and a promotion, and its secret out of the plan', async () => {
  const login = { forward: 'web', authenticate: oidc() };
  const secure = {
    port: 443,
    protocol: 'https',
    certificates: certificate('a'),
    ...login,
    rules: [{ ...api, ...login }],
  };
  const stack = listening(guarded, { port: 80, forward: 'web' }, secure);
  const account = await running(stack);
  const seen = new Set();
  account.sandbox.hooks.watch(({ loadBalancers }) => {
    const listener = Object.values(loadBalancers)[0].listeners.find(({ port }) => port === 443);
    for (const holder of [listener, ...listener.rules]) seen.add(secretsOn(holder).join());
  });
  const { plan } = await deployBoth(account, stack);
  assert.equal([...seen], [SECRET]);
  assert.not.match(JSON.stringify(plan), SECRET);
});

const withOther = (stack, rollout) =>
  stack
    .with('TargetGroup/other', targetGroup)
    .with('LaunchTemplate/other', served.spec(TEMPLATE))
    .with('AutoScalingGroup/other', {
      ...served.spec(POOL),
      launchTemplate: 'other',
      targetGroups: 'other',
      size: 1,
      rollout,
    });

const split = (weight, other) => ({
  port: 80,
  forward: [
    { targetGroup: 'web', weight },
    { targetGroup: 'other', weight: other },
  ],
});

test('another group in the action keeps its share', async () => {
  const stack = listening(withOther(guarded), split(75, 25));
  const { plan } = await deployBoth(await running(stack), stack);
  const { input } = plan.steps.find(({ summary }) => summary.startsWith('send 5%'));
  const weights = input.DefaultActions[0].ForwardConfig.TargetGroups.map(({ Weight }) => Weight);
  assert.equal(weights.sort(), [100, 15, 285]);
});

test('two canaries go side by side, and the one that fails does not stop the other', async () => {
  const stack = listening(withOther(guarded, guarded.spec(POOL).rollout), { port: 80, forward: 'other', rules: [api] });
  const account = await running(stack);
  const [bad, good] = [release(account, stack, failingAFifth), release(account, stack)];
  await takenBack(account, bad.next.with('LaunchTemplate/other', { image: good.imageId }));
  assert.equal([shareOf(account, bad.imageId), shareOf(account, good.imageId)], [5, 100]);
  await account.apply(stack.with('LaunchTemplate/other', { image: good.imageId }));
});

for (const [name, stack, edit, cause] of [
  ['a new load balancer', guarded, (next) => next.with(LB, { awsName: 'other' }), 'no listener that stays sends to'],
  [
    'another protocol version',
    listening(guarded, { port: 443, protocol: 'https', certificates: certificate('site'), forward: 'web' }),
    (next) => next.with(GROUP, { protocolVersion: 'http2' }),
    'cannot send to the old and the new',
  ],
  ['a tiny weight', listening(withOther(guarded), split(1, 999)), (next) => next, 'too far apart to make 5% of'],
  [
    'a second canary in its action',
    listening(withOther(guarded, guarded.spec(POOL).rollout), split(1, 1)),
    (next) => next.with('LaunchTemplate/other', { type: 't3.small' }),
    'shares its requests with TargetGroup/other, which goes too',
  ],
])
  test(`with ${name} it is refused, and --skip-canary is offered`, async () => {
    const account = await running(stack);
    const next = edit(release(account, stack).next);
    assert.match(await account.refusal(next), new RegExp(`${cause}.*--skip-canary`));
    assert.equal(stopsIn(await account.plan(next, { skipCanary: true })), []);
  });

test('a new port goes with the canary, and may change again half way', async () => {
  const account = await running(guarded);
  const next = release(account).next.with(GROUP, { port: 9090 });
  const kills = await killsOf(account, next);
  const halfWay = kills.find((one) => JSON.stringify(stateOf(one).rules).includes('"Weight":25'));
  halfWay.sandbox.advance(90);
  assert.equal(stopsIn((await halfWay.apply(next.with(GROUP, { port: 9091 }))).plan), [5, 25]);
});

test('clients with a session stick to one side, and the plan says that the last of them are moved', async () => {
  const sticky = guarded.with(GROUP, { stickiness: { duration: 600 } });
  const { plan } = await deployBoth(await running(sticky), sticky);
  assert.match(plan.warnings.join(), 'lose their sessions');
  const { input } = plan.steps.find(({ summary }) => summary.startsWith('send 5%'));
  assert.equal(input.DefaultActions[0].ForwardConfig.TargetGroupStickinessConfig, {
    Enabled: true,
    DurationSeconds: 600,
  });
});

test('a pool that scales by requests is deployed too', async () => {
  const stack = withCanary(served).with(POOL, { scaling: { requestsPerTarget: 1000 } });
  await deployBoth(await running(stack), stack);
});

test("a guest's canary moves only its own rules", async () => {
  const host = served
    .with('Vpc/main', { tags: { env: 'prod' } })
    .with(LB, { tags: { shared: 'yes' } })
    .with('Subnet/a', { tags: { tier: 'a' } });
  const guest = Stack.named('blog', { vpc: { tags: { env: 'prod' } } })
    .with('SecurityGroup/blog')
    .with(TEMPLATE, { image: IMAGE, type: 't3.micro', securityGroups: 'blog' })
    .with(GROUP, targetGroup)
    .with(POOL, { ...guarded.spec(POOL), subnets: { tags: { tier: 'a' } } })
    .with('ListenerRules/blog', { loadBalancer: { tags: { shared: 'yes' } }, port: 80, rules: [api] });
  const account = await Account.running(host, guest);
  const { plan } = await deployBoth(account, guest);
  assert.equal(stopsIn(plan), [5, 25], renderPlanText(plan));
  assert.equal((await account.plan(host)).steps, []);
});

const classic = { scheme: 'internal', subnets: ['a'], listeners: [{ port: 80, instancePort: 8080 }] };

for (const [stack, message] of [
  [
    guarded.with('ClassicLoadBalancer/old', classic).with(POOL, { classicLoadBalancers: 'old' }),
    /has no weights.*rollout.alarms/,
  ],
  [
    guarded.with(GROUP, { protocol: 'tcp' }).with(LB, { type: 'network' }),
    /counts neither errors nor latency.*rollout.alarms/,
  ],
  [guarded.with(POOL, { targetGroups: [] }), /the pool has none/],
  [guarded.with(POOL, { targetGroups: { tags: { a: 'b' } } }), /have to be the stack's own/],
  [guarded.with(POOL, { awsName: 'web' }), /a second AutoScalingGroup\/web, which cannot have the same awsName/],
  [guarded.with(GROUP, { awsName: 'web' }), /a second TargetGroup\/web, which cannot have the same awsName/],
  [guarded.with(POOL, { lifecycle: { protect: true } }), /which is protected/],
  [guarded.with('AutoScalingGroup/other', served.spec(POOL)), /also has AutoScalingGroup\/other/],
  [
    guarded.with(LB, { lifecycle: { ignore: ['listeners.forward.weight'] } }),
    /leaves weights or rules to another tool/,
  ],
  [withCanary(guarded, { steps: [25, 5] }), /larger than the one before/],
  [withCanary(guarded, { steps: [5, 100] }), /99/],
])
  test(`validate says ${message}`, () => {
    assert.throws(() => stack.load(), new RegExp(`stack.yaml:\\d+.*${message.source}`));
  });

test.run();
