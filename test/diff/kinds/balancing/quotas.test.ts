import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { applyStack } from '../../../../src/workflows/apply.js';
import { Account } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { rulesOn } from './by-hand.js';
import { ANY, alb, CLASSIC, certificate, classic, hazardsOf, LB, listening, portsBehind } from './fixtures.js';

const test = suite('the quotas of a load balancer, at their peak');

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** Only two of them forward, since the traffic oracle follows each that does around every write. */
const rules = (count, prefix) =>
  times(count, (index) => ({
    paths: `/${prefix}/${index}/*`,
    ...([0, 40].includes(index) ? { forward: 'green' } : { respond: { status: 204 } }),
  }));

/** An account in which the stack runs. Building it is not under test, so no oracle watches. */
async function running(stack) {
  const account = new Account();
  const applied = await applyStack(await account.session(stack), { review() {} });
  assert.ok(succeeded(applied.outcome));
  return account;
}

const ruled = (...all) => listening(alb, { port: 80, forward: 'blue', rules: all.flat() });
const pathsOn = ({ sandbox }, port = 80) => rulesOn(sandbox, port).flatMap(({ conditions }) => conditions[0].Values);
const pathsOf = (all) => all.flatMap(({ paths }) => paths);

test('51 rules all get another path, with no hazard', async () => {
  const account = await running(ruled(rules(51, 'v1')));
  const { plan } = await account.apply(ruled(rules(51, 'v2')));
  assert.equal([hazardsOf(plan), plan.warnings], [[], []]);
  assert.equal(pathsOn(account), pathsOf(rules(51, 'v2')));
});

test('a run that stops among 51 changed rules is finished by the next', async () => {
  const crashes = await (await running(ruled(rules(51, 'v1')))).crashesOf(ruled(rules(51, 'v2')));
  for (const crashed of sampleOf([crashes[0], crashes[1], crashes[30]])) {
    await crashed.apply(ruled(rules(51, 'v2')));
    assert.equal(pathsOn(crashed), pathsOf(rules(51, 'v2')));
  }
});

const hundred = rules(100, 'v1');

test('one rule of 100 is edited in place, and its new group is checked first', async () => {
  const account = await running(ruled(hundred));
  const edited = hundred.with(40, { paths: '/new/*', forward: 'red' });
  const { plan } = await account.apply(ruled(edited));
  assert.equal(
    plan.steps.flatMap(({ call }) => (call?.endsWith('Rule') ? call : [])),
    ['elbv2:ModifyRule', 'elbv2:ModifyRule'],
  );
  assert.equal(portsBehind(account, 80, { path: '/new/x' }), [8003]);
});

test('of two edited rules, the one that takes a path over goes first', async () => {
  const having = (first, second) =>
    ruled(
      [first, second].map((paths) => ({ paths, forward: 'green' })),
      hundred.slice(2),
    );
  const account = await running(having(['/a', '/x'], ['/b']));
  const { writes, plan } = await account.apply(having(['/a'], ['/b', '/x']));
  assert.equal(hazardsOf(plan), []);
  assert.equal(
    writes.map(({ input }) => input.Conditions[0].PathPatternConfig.Values),
    [['/b', '/x'], ['/a']],
  );
  assert.equal(hazardsOf(await account.plan(having(['/b'], ['/a', '/x']))), ['downtime']);
});

test('a rule that also moves goes before its successor comes, which is downtime only if they share requests', async () => {
  const account = await running(ruled(hundred));
  const moved = (paths) => ruled(hundred.slice(1), { paths, forward: 'green' });
  assert.equal(hazardsOf(await account.plan(moved('/v1/0/*/*'))), ['downtime']);
  assert.equal((await account.apply(moved('/other'))).calls, ['elbv2:DeleteRule', 'elbv2:CreateRule']);
});

test('a listener with 60 rules changes its port', async () => {
  const on = (port) => listening(alb, { port, forward: 'blue', rules: rules(60, 'v1') });
  const account = await running(on(80));
  await account.apply(on(81), { allow: ['downtime'] });
  assert.is(pathsOn(account, 81).length, 60);
});

test('one listener of 50 changes its port, and one Classic listener of 100', async () => {
  const from = (first) => listening(alb, ...times(50, (index) => ({ port: first + index, forward: 'blue' })));
  const { calls } = await (await running(from(1000))).apply(from(1001), ANY);
  assert.equal(
    calls.filter((call) => call.startsWith('elbv2')),
    ['elbv2:DeleteListener', 'elbv2:CreateListener'],
  );

  const classicFrom = (first) =>
    classic.with(CLASSIC, {
      allowFrom: undefined,
      listeners: times(100, (index) => ({ port: first + index, instancePort: 8080 })),
    });
  const applied = await (await running(classicFrom(1000))).apply(classicFrom(1001), ANY);
  assert.equal(applied.calls, ['elb:DeleteLoadBalancerListeners', 'elb:CreateLoadBalancerListeners']);
});

test('20 certificates are renewed, of which 15 must go first', async () => {
  const having = (year) =>
    listening(alb, {
      port: 443,
      protocol: 'https',
      forward: 'blue',
      certificates: times(21, (index) => certificate(`${year}-${index}`)),
    });
  const { calls, plan } = await (await running(having(2026))).apply(having(2027), ANY);
  assert.is(calls.indexOf('elbv2:AddListenerCertificates'), 15);
  assert.equal(hazardsOf(plan), ['downtime']);
});

test('an end state above a quota is a warning', async () => {
  const { warnings } = await new Account().plan(ruled(rules(101, 'v1')));
  assert.equal(warnings, [`${LB}: It will have 101 rules. AWS allows 100, unless that quota has been raised.`]);
});

test('replacing 51 target groups at once is refused, since that quota cannot be raised', async () => {
  const on = (port) =>
    times(51, (index) => `g${index}`).reduce(
      (stack, name) => stack.with(`TargetGroup/${name}`, { protocol: 'http', port, targets: [] }),
      ruled(rules(51, 'v1').map((rule, index) => ({ paths: rule.paths, forward: `g${index}` }))),
    );
  assert.match(await (await running(on(8000))).refusal(on(9000), ANY), '103 target groups while the old ones serve');
});

test.run();
