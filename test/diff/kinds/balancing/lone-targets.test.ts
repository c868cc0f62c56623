import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { tracePaths } from '../../../../src/workflows/graph.js';
import { Account, changesOf } from '../../../support/account.js';
import { refusalOf } from '../../../support/refusals.js';
import { sampleOf } from '../../../support/sample.js';
import { applySaved, saved } from '../../../support/saved-plans.js';
import { reaches } from '../../../support/traffic.js';
import { FUNCTION } from './by-hand.js';
import {
  ANY,
  alb,
  applyWithCrashes,
  CLIENT,
  certificate,
  front,
  guest,
  hazardsOf,
  LB,
  listening,
  nlb,
  running,
} from './fixtures.js';

const test = suite('functions and load balancers as targets');

const GROUP = 'TargetGroup/thumbs';
const OTHER = `${FUNCTION}:next`;
const invoking = (spec = {}) =>
  listening(alb, { port: 80, forward: 'blue', rules: [{ paths: '/thumbs/*', forward: 'thumbs' }] }).with(GROUP, {
    targetType: 'lambda',
    targets: { function: FUNCTION },
    ...spec,
  });

const statementsOf = ({ sandbox }, arn = FUNCTION) => sandbox.state.functionPolicies[arn]?.permissions ?? [];
const invokes = ({ sandbox }, target) => reaches(sandbox, { client: CLIENT, request: { path: '/thumbs/a' }, target });

test("a function joins and leaves in order, with a permission for its group alone beside a stranger's", async () => {
  const account = await running(alb);
  const stranger = { FunctionName: FUNCTION, StatementId: 'bucket', Action: 'lambda:InvokeFunction' };
  account.sandbox.call('lambda', 'AddPermission', { ...stranger, Principal: 's3.amazonaws.com' });
  const found = account.sandbox.inventory();

  const { calls, writes } = await account.apply(invoking());
  const parking = (call) => call !== 'elbv2:ModifyListener';
  assert.equal(calls.filter(parking), [
    'elbv2:CreateTargetGroup',
    'lambda:AddPermission',
    'elbv2:RegisterTargets',
    'elbv2:CreateRule',
  ]);
  assert.ok(writes.some(({ action, error }) => action === 'RegisterTargets' && error === 'AccessDenied'));
  assert.equal(
    statementsOf(account).map(({ sourceArn }) => sourceArn),
    [undefined, await account.idOf(invoking(), GROUP)],
  );
  assert.ok(invokes(account, FUNCTION));

  const removal = await account.apply(alb);
  assert.equal(removal.calls, [
    'elbv2:DeleteRule',
    'elbv2:DeregisterTargets',
    'lambda:RemovePermission',
    'elbv2:DeleteTargetGroup',
  ]);
  assert.equal(account.sandbox.inventory().functionPolicies, found.functionPolicies);
});

test('a stack with no function calls no Lambda, and a saved plan with one applies after any crash', async () => {
  const account = await running(alb);
  await account.plan(alb, { destroy: true });
  assert.not(account.sandbox.calls.some(({ service }) => service === 'lambda'));
  const file = await saved(account, invoking());
  for (const crashed of sampleOf(await account.crashesOf(invoking()))) {
    assert.ok(succeeded((await applySaved(crashed, file)).outcome));
    assert.is(statementsOf(crashed).length, 1);
  }
});

test('another function takes over through a successor, and loses no request', async () => {
  const account = await running(invoking());
  const { plan, cut } = await applyWithCrashes(account, invoking({ targets: { function: OTHER } }));
  assert.equal([changesOf(plan), [...cut]], [[`replace ${GROUP}`, `update ${LB}`], []]);
  assert.equal([statementsOf(account).length, statementsOf(account, OTHER).length], [0, 1]);
  assert.ok(invokes(account, OTHER));
  await account.destroy(invoking({ targets: { function: OTHER } }));
  assert.equal(account.sandbox.state.functionPolicies, {});
});

test('under a fixed name the functions are swapped in place, which is downtime', async () => {
  const account = await running(invoking({ awsName: 'thumbs' }));
  const { plan } = await account.apply(invoking({ awsName: 'thumbs', targets: { function: OTHER } }), ANY);
  assert.equal(changesOf(plan), [`update ${GROUP} downtime`]);
  assert.equal(Object.keys(account.sandbox.state.functionPolicies), [OTHER]);
  const emptied = await account.apply(invoking({ awsName: 'thumbs', targets: [] }), ANY);
  assert.equal([hazardsOf(emptied.plan), account.sandbox.state.functionPolicies], [['downtime'], {}]);
});

test('a permission that someone took away is given again, and a missing function moves no traffic', async () => {
  const account = await running(invoking());
  const [{ id }] = statementsOf(account);
  account.sandbox.call('lambda', 'RemovePermission', { FunctionName: FUNCTION, StatementId: id });
  assert.equal((await account.apply(invoking())).calls, ['lambda:AddPermission']);
  account.sandbox.advance(10);

  account.sandbox.hooks.removeFunction(OTHER);
  const failed = await account.attempt(invoking({ targets: { function: OTHER } }));
  assert.match(renderFailure(failed), 'deploy the function first');
  assert.ok(invokes(account, FUNCTION));
});

test("a function's health check is turned on and off, and a failing one keeps it from traffic", async () => {
  const account = await running(invoking());
  const attributes = { 'lambda.multi_value_headers.enabled': 'true' };
  const checked = { healthCheck: { enabled: true, path: '/ping', interval: 10 }, attributes };
  assert.equal(hazardsOf((await account.apply(invoking(checked), ANY)).plan), ['downtime']);
  account.sandbox.hooks.failTargets({ id: OTHER });
  assert.not(succeeded((await account.copy().attempt(invoking({ ...checked, targets: { function: OTHER } }))).outcome));
  const { plan } = await account.apply(invoking());
  assert.match(renderPlanText(plan), /healthCheck.enabled +true → false/);
  assert.not.match(
    renderPlanText(await new Account().plan(invoking()))
      .split(GROUP)[1]
      .split('\n+')[0],
    /port|protocol/,
  );
});

const EDGE = 'LoadBalancer/edge';
const BRIDGE = 'TargetGroup/bridge';
const bridge = {
  targetType: 'alb',
  protocol: 'tcp',
  port: 80,
  targets: { loadBalancer: 'web' },
  healthCheck: { interval: 10 },
};
const inner = alb.with(LB, { scheme: 'internal', allowFrom: [] });
const edge = { type: 'network', ...front, listeners: [{ port: 80, forward: 'bridge' }] };
const chained = inner.with(BRIDGE, bridge).with(EDGE, edge);

const isServedAtEdge = async (account, stack) =>
  reaches(account.sandbox, { balancer: await account.idOf(stack, EDGE), client: CLIENT });

test('an application load balancer is put behind a network one, and both go again', async () => {
  const account = new Account();
  const found = account.sandbox.inventory();
  const { plan } = await account.apply(chained);
  assert.ok(await isServedAtEdge(account, chained));
  assert.ok(plan.access.gained.some(({ from, to }) => from === EDGE && to === LB));
  await account.copy().apply(inner, ANY);
  await account.destroy(chained);
  assert.equal(account.sandbox.inventory(), found);
});

test('its successor takes over behind the same addresses, and no request is lost', async () => {
  const account = await running(chained);
  const renamed = chained.with(LB, { awsName: 'inner' });
  const { plan, cut } = await account.apply(renamed, ANY);
  assert.ok(changesOf(plan).includes(`update ${EDGE}`));
  assert.equal(
    [...cut.keys()].filter(({ balancer }) => balancer.includes('edge')),
    [],
  );
  assert.ok(await isServedAtEdge(account, renamed));
});

test('its listener moves to another port, and closes only once it is no target', async () => {
  const account = await running(chained);
  const moved = listening(chained, { port: 8080, forward: 'blue' });
  assert.match(await account.refusal(moved, ANY), `${LB} has no listener on port 80`);
  const { cut } = await account.apply(moved.with(BRIDGE, { port: 8080 }), ANY);
  assert.equal(
    [...cut.keys()].filter(({ balancer }) => balancer.includes('edge')),
    [],
  );
});

test("a listener that is another stack's target is not deleted", async () => {
  const account = await running(inner);
  const theirs = guest('edge').with(BRIDGE, { ...bridge, targets: { loadBalancer: await account.idOf(inner, LB) } });
  await account.apply(theirs);
  for (const [stack, options] of [[listening(inner, { port: 81, forward: 'blue' })], [inner, { destroy: true }]])
    assert.match(await account.refusal(stack, { ...ANY, ...options }), /Listener 80 has to go.*a target of arn:/);
});

test('an Access document sees through both', async () => {
  const account = await running(chained);
  const demanding = (stack) =>
    stack.with('Access/private', { never: [{ from: 'internet', to: 'Instance/web-a', ports: 8001 }] });
  assert.match(await account.refusal(demanding(chained)), 'internet must never reach Instance/web-a');
  await account.plan(demanding(chained.with(EDGE, { allowFrom: ['10.0.0.0/8'] })));
});

test('the graph follows them', () => {
  const edgesOf = (stack) => tracePaths(stack.load().desired).edges.map(({ from, to }) => `${from} → ${to}`);
  assert.ok(edgesOf(chained).includes(`${BRIDGE} → ${LB}`));
  assert.ok(edgesOf(invoking()).includes(`${GROUP} → Lambda function thumbnails`));
});

test('what AWS would refuse is refused first', async () => {
  const bridging = (spec) => chained.with(BRIDGE, spec);
  for (const [stack, cause] of [
    [invoking({ port: 80 }), 'AWS lets no lambda group set its port'],
    [invoking({ deregistrationDelay: 5 }), 'AWS lets no lambda group set its deregistrationDelay'],
    [invoking({ targets: [{ function: FUNCTION }, { function: OTHER }] }), 'AWS takes one target'],
    [invoking({ targets: { function: `${FUNCTION}:$LATEST` } }), 'the ARN of a function'],
    [invoking({ healthCheck: { path: '/ping' } }), 'enabled: true'],
    [invoking({ attributes: { 'slow_start.duration_seconds': '30' } }), 'only for a group of instances or addresses'],
    [invoking({ targetType: 'ip' }), 'spec lacks "protocol"'],
    [alb.with('TargetGroup/blue', { healthCheck: { enabled: false } }), 'Only a function can go unchecked'],
    [bridging({ protocol: 'tls' }), 'only over tcp'],
    [bridging({ preserveClientIp: false }), 'AWS lets no alb group set its preserveClientIp'],
    [bridging({ healthCheck: { protocol: 'tcp' } }), 'An alb group cannot have a TCP check'],
  ])
    assert.match((await refusalOf(() => stack.load())).join('\n'), cause);

  const account = await running(chained);
  const tls = { port: 443, protocol: 'tls', certificates: certificate('a'), forward: 'bridge' };
  const crowded = ['second', 'third'].reduce(
    (stack, name) =>
      stack
        .with(`TargetGroup/${name}`, bridge)
        .with(`LoadBalancer/${name}`, { ...edge, listeners: [{ port: 80, forward: name }] }),
    chained,
  );
  for (const [stack, cause] of [
    [chained.with(EDGE, { listeners: [tls] }), 'Use a tcp listener'],
    [bridging({ targets: { loadBalancer: 'edge' } }), 'Only an application one can be a target'],
    [crowded, 'AWS allows two'],
    [
      listening(nlb, { port: 80, forward: 'thumbs' }).with(GROUP, invoking().spec(GROUP)),
      'cannot forward to the function',
    ],
    [invoking({ targets: { function: FUNCTION.replace('us-east-1', 'eu-west-1') } }), 'is not in account'],
  ])
    assert.match(await account.refusal(stack, ANY), cause);
  assert.match(
    (await account.plan(bridging({ healthCheck: { protocol: 'https' } }))).warnings.join(),
    'no https listener',
  );
});

test.run();
