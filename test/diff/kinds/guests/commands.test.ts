import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { manifestWarnings } from '../../../../src/model/warnings.js';
import { tracePaths } from '../../../../src/workflows/graph.js';
import { planOffline, takeSnapshot } from '../../../../src/workflows/snapshot.js';
import { lineTo } from '../../../support/direct-line.js';
import { adopted, disowned } from '../../../support/importing.js';
import { refusalOf } from '../../../support/refusals.js';
import { listenerOn, rulesOn } from '../balancing/by-hand.js';
import { certificate } from '../balancing/fixtures.js';
import { answering, blog, host, hosting, hostWith, ownersOn, RULES, wiki } from './fixtures.js';

const test = suite('guests in the other commands');

const BLOG = 'blog.example.com';
const secured = blog.with(RULES, { certificates: certificate('blog') });

test("validate refuses the stack's own load balancer and a repeated rule, and warns of a rule for everything", async () => {
  const [rule] = blog.spec(RULES).rules;
  const own = host.with(RULES, { loadBalancer: 'web', port: 80, rules: [{ ...rule, forward: 'site' }] });
  assert.match((await refusalOf(() => own.load()))[0], "LoadBalancer/web is this stack's own load balancer.");
  assert.match((await refusalOf(() => blog.with(RULES, { rules: [rule, rule] }).load()))[0], 'never applies');
  const causesOf = (stack) => manifestWarnings(stack.load().desired).map(({ cause }) => cause);
  assert.match(
    causesOf(blog.with(RULES, { rules: [{ paths: '/*', forward: 'app' }] })).join(),
    'matches every request',
  );
  assert.equal(causesOf(blog), []);
});

test('status shows where its rules are', async () => {
  const account = await hosting(host, secured);
  const { state, details } = (await account.status(secured)).resources.find(({ address }) => address === RULES);
  const [{ priority }] = rulesOn(account.sandbox, 443);
  assert.equal([state, details.priorities, details.certificates], ['present', [String(priority)], 1]);
});

test('graph leads from a name through the host to the targets', () => {
  const { edges } = tracePaths(blog.with(RULES, { dns: BLOG }).load().desired);
  const next = (from) => edges.find((edge) => edge.from === from);
  const rule = next(next(BLOG).to);
  assert.equal([rule.label, rule.to, next(rule.to).to], [`port 443, hosts ${BLOG}`, 'TargetGroup/app', 'Instance/app']);
});

test('a snapshot gives the same plan as AWS does', async () => {
  const account = await hosting(host, wiki, secured);
  const snapshot = JSON.parse(JSON.stringify(await takeSnapshot(await account.session(secured))));
  const edited = secured.with('TargetGroup/app', { port: 9001 });
  assert.equal((await planOffline(edited.load(), snapshot, {})).plan.steps, (await account.plan(edited)).steps);
});

test("a guest's role changes no rule but its own, and no listener", async () => {
  const account = await hosting(hostWith({ rules: [{ paths: '/status', forward: 'site' }] }), wiki, secured);
  const send = lineTo(account.sandbox, 'elbv2', policyFor(secured.load().desired));
  const outcomeOf = (action, input) =>
    send(action, input).then(
      () => 'done',
      (error) => error.Code ?? error.name,
    );
  const { arn } = listenerOn(account.sandbox, 443);
  const owners = ownersOn(account);
  const rules = rulesOn(account.sandbox, 443);
  const claiming = (id) => ({ ResourceArns: [id], Tags: [{ Key: 'trueup:stack', Value: 'blog' }] });
  assert.is(await outcomeOf('AddTags', claiming(rules[0].arn)), 'AccessDenied');
  for (const [index, rule] of rules.entries())
    assert.is(await outcomeOf('DeleteRule', { RuleArn: rule.arn }), owners[index] === 'blog' ? 'done' : 'AccessDenied');
  assert.is(await outcomeOf('DeleteListener', { ListenerArn: arn }), 'AccessDenied');
  const theirs = { ResourceArns: [arn], TagKeys: ['trueup:certificate:wiki:1'] };
  assert.is(await outcomeOf('RemoveTags', theirs), 'AccessDenied');
});

test('import adopts the rules that lead to what it imports, on a load balancer that it does not', async () => {
  const tagged = blog.with('Stack', { tags: { squad: 'blog' } });
  const account = disowned(await hosting(host, wiki, tagged));
  const { manifests, resources } = await adopted(account, { stack: 'blog', tags: { squad: 'blog' } });
  const { address } = resources.find((one) => one.address.startsWith('ListenerRules/'));
  assert.equal(manifests.spec(address).rules, [{ hosts: [BLOG], forward: address.split('/')[1] }]);
  assert.equal([ownersOn(account).sort(), answering(account, BLOG)], [['blog', 'nobody'], '8001']);
});

test("import of the host leaves out its guests' rules and certificates", async () => {
  const account = disowned(await hosting(host));
  await account.apply(secured);
  const { manifests } = await adopted(account);
  const { spec } = manifests.documents.find(({ kind }) => kind === 'LoadBalancer');
  const [, { rules = [], certificates }] = spec.listeners;
  assert.equal([rules, certificates], [[], [certificate('site')]]);
  assert.not(manifests.text.includes('ListenerRules'));
});

test.run();
