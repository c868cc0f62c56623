import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { changesOf, counts } from '../../../support/account.js';
import { recordsIn } from '../../../support/dns.js';
import { sampleOf } from '../../../support/sample.js';
import { workingPaths } from '../../../support/traffic.js';
import { rulesOn } from '../balancing/by-hand.js';
import { ANY, applyWithCrashes, group, guest, hazardsOf, ingressOf, LB } from '../balancing/fixtures.js';
import { addRule, answering, blog, host, hosting, listeners, ownersOn, RULES, SHARED, team, wiki } from './fixtures.js';

const test = suite("a guest's rules");

const BLOG = 'blog.example.com';
const ruling = (...rules) => blog.with(RULES, { rules });
const withApi = (stack) => stack.with('TargetGroup/api', group(8005, { targets: ['app'] }));
const whole = { hosts: BLOG, forward: 'app' };
const api = { hosts: BLOG, paths: '/api/*', forward: 'api' };

test('a guest is served through its host, and leaves nothing behind', async () => {
  const account = await hosting(host);
  const before = counts(account);
  const { plan } = await applyWithCrashes(account, blog);
  assert.equal(hazardsOf(plan), []);
  assert.match(renderPlanText(plan), '+ LoadBalancer/web of "shop" → Instance/app  tcp 8001');
  assert.equal([answering(account, BLOG), answering(account, 'www.example.com')], ['8001', '8000']);
  assert.equal(await ingressOf(account, blog, 'SecurityGroup/app'), [
    `tcp 8001 ${await account.idOf(host, `SecurityGroup/${LB}`)}`,
  ]);
  assert.equal((await account.plan(host)).steps, []);

  await applyWithCrashes(account, blog, { destroy: true, ...ANY });
  assert.equal([counts(account), ownersOn(account)], [before, []]);
});

test('a change of port is handed over, with a kill at each call', async () => {
  const account = await hosting(host, blog, wiki);
  const { plan, cut } = await applyWithCrashes(account, blog.with('TargetGroup/app', { port: 9001 }));
  assert.equal([hazardsOf(plan), cut.size], [[], 0]);
  assert.equal([answering(account, BLOG), answering(account, 'wiki.example.com')], ['9001', '8002']);
});

test('targets that fail take no request from the host, and the next apply goes on', async () => {
  const account = await hosting(host);
  account.sandbox.hooks.failTargets({ port: 8001 });
  const { outcome, cut } = await account.attempt(blog);
  assert.match(outcome.failed[0].summary, 'healthy');
  assert.equal([answering(account, BLOG), cut.size], ['8000', 0]);

  await account.apply(blog.with('TargetGroup/app', { port: 9001 }));
  assert.equal([answering(account, BLOG), ownersOn(account)], ['9001', ['blog']]);
});

test("a narrow rule goes ahead of the guest's broad one, which stays as it is", async () => {
  const account = await hosting(host, blog);
  const { calls, cut } = await applyWithCrashes(account, withApi(ruling(api, whole)));
  assert.equal([answering(account, `${BLOG}/api/x`), answering(account, BLOG), cut.size], ['8005', '8001', 0]);
  assert.not(calls.includes('elbv2:SetRulePriorities'));
});

test("a new order moves only the guest's rules", async () => {
  const deny = { hosts: BLOG, methods: 'POST', respond: { status: 403 } };
  const account = await hosting(host, wiki, withApi(ruling(api, deny, whole)));
  const theirs = () => rulesOn(account.sandbox, 443).filter(({ tags }) => tags['trueup:stack'] === 'wiki');
  const before = structuredClone(theirs());
  const { calls } = await account.apply(withApi(ruling(deny, api, whole)));
  assert.equal([calls, theirs()], [['elbv2:SetRulePriorities'], before]);
});

test('a rule that moves to another document loses no request', async () => {
  const account = await hosting(host, withApi(ruling(api, whole)));
  const split = withApi(ruling(whole)).with('ListenerRules/api', { ...blog.spec(RULES), rules: [api] });
  const { cut } = await applyWithCrashes(account, split);
  assert.equal([answering(account, `${BLOG}/api/x`), ownersOn(account), cut.size], ['8005', ['blog', 'blog'], 0]);
});

test('a renamed document or stack keeps its rules', async () => {
  const stack = withApi(ruling(api, whole));
  const account = await hosting(host, stack);
  const arns = () => rulesOn(account.sandbox, 443).map(({ arn }) => arn);
  const before = arns();
  const renamed = stack
    .without(RULES)
    .with('ListenerRules/site', { ...stack.spec(RULES), lifecycle: { renamedFrom: 'app' } });
  await applyWithCrashes(account, renamed);
  const journal = guest('journal', { renamedFrom: 'blog' });
  journal.documents.push(...renamed.documents.slice(1));
  await account.apply(journal);
  assert.equal([arns(), ownersOn(account)], [before, ['journal', 'journal']]);
});

test('another listener is downtime for the clients of the old one', async () => {
  const account = await hosting(host, blog);
  const { plan } = await account.apply(blog.with(RULES, { port: 80 }), ANY);
  assert.equal(changesOf(plan), [`replace ${RULES} downtime`]);
  assert.equal([answering(account, BLOG, 80), ownersOn(account, 443)], ['8001', []]);
});

test('what is done to its rules by hand is put right', async () => {
  const account = await hosting(host, withApi(ruling(api, whole)));
  const [first, second] = rulesOn(account.sandbox, 443);
  account.sandbox.call('elbv2', 'DeleteRule', { RuleArn: first.arn });
  account.sandbox.call('elbv2', 'ModifyRule', { RuleArn: second.arn, Actions: first.actions });
  account.sandbox.advance(600);
  await account.apply(withApi(ruling(api, whole)));
  assert.equal([answering(account, `${BLOG}/api/x`), answering(account, BLOG)], ['8005', '8001']);
});

test('weights that another tool moves are left as found', async () => {
  const forward = [
    { targetGroup: 'app', weight: 9 },
    { targetGroup: 'api', weight: 1 },
  ];
  const stack = withApi(ruling({ hosts: BLOG, forward }));
  const account = await hosting(host, stack);
  const moved = forward.map((one) => ({ ...one, weight: 5 }));
  await account.apply(withApi(ruling({ hosts: BLOG, forward: moved })));
  const ignoring = stack.with(RULES, { lifecycle: { ignore: ['rules.forward.weight'] } });
  assert.equal([(await account.plan(ignoring)).steps.length, (await account.plan(stack)).steps.length], [0, 1]);
});

test('retained rules stay, and belong to nobody', async () => {
  const gone = guest('blog').with(RULES, {
    ...blog.spec(RULES),
    rules: [{ hosts: BLOG, respond: { status: 410 } }],
    lifecycle: { onRemove: 'retain' },
  });
  const account = await hosting(host, gone);
  await account.destroy(gone);
  assert.equal(ownersOn(account), ['nobody']);
});

test("a guest's name leads to its host, once its rule is there, and goes with it", async () => {
  const account = await hosting(host);
  const stack = blog.with(RULES, { dns: BLOG });
  await account.apply(stack);
  const [{ dnsName }] = Object.values(account.sandbox.state.loadBalancers);
  assert.ok(recordsIn(account.sandbox).includes(`${BLOG}. A ${dnsName}.`));
  await account.destroy(stack);
  assert.equal(recordsIn(account.sandbox), []);
});

test('a move to another load balancer loses no request of a client that resolves the name', async () => {
  const later = { tags: { shared: 'later' } };
  const same = listeners({ forward: 'other' });
  const both = host
    .with('TargetGroup/other', group(8010))
    .with('LoadBalancer/next', { ...host.spec(LB), ...later, listeners: same });
  const stack = blog.with(RULES, { dns: BLOG });
  const account = await hosting(both, stack);
  const moved = stack.with(RULES, { loadBalancer: later });
  const unnamed = moved.with(RULES, { rules: [{ ...whole, hosts: [BLOG, 'news.example.com'] }] });
  const wider = await hosting(both, unnamed.with(RULES, { loadBalancer: SHARED }));
  assert.equal(hazardsOf(await wider.plan(unnamed)), ['downtime'], 'a host that is not in dns stays behind');

  const narrower = await hosting(both.with('LoadBalancer/next', { listeners: same.slice(1) }), stack);
  assert.equal(hazardsOf(await narrower.plan(moved)), ['downtime'], 'the name no longer answers on port 80');

  const lossesByName = ({ cut }) => [...cut].filter(([{ question }]) => question).map(([, cause]) => cause);
  for (const crashed of sampleOf(await account.crashesOf(moved)))
    assert.equal(lossesByName(await crashed.apply(moved)), []);
  const applied = await account.apply(moved);
  assert.equal([lossesByName(applied), hazardsOf(applied.plan)], [[], []]);
  const paths = workingPaths(account.sandbox, { targetPort: 8001 });
  assert.equal([...new Set(paths.map(({ balancer }) => balancer.split('-')[1]))], ['next']);
});

test("an alarm on a guest's target group names the host", async () => {
  const account = await hosting(host);
  await account.apply(blog.with('Alarm/hosts', { of: 'TargetGroup/app', metric: 'HealthyHostCount', below: 1 }));
  const [{ Dimensions }] = account.sandbox.call('cloudwatch', 'DescribeAlarms', {}).MetricAlarms;
  const { Value } = Dimensions.find(({ Name }) => Name === 'LoadBalancer');
  assert.ok((await account.idOf(host, LB)).endsWith(Value));
});

test('a whole host and a path of it work in one order, and in the other the plan names who hides it', async () => {
  const all = team('all', 8003, { hosts: 'example.com' });
  const some = team('some', 8004, { hosts: 'example.com', paths: '/api/*' });
  const account = await hosting(host, some, all);
  assert.equal([answering(account, 'example.com/api/x'), answering(account, 'example.com')], ['8004', '8003']);

  const refusal = await (await hosting(host, all)).refusal(some);
  assert.match(refusal, /^stack.yaml:\d+.*would be hidden by the rule "hosts example.com" at priority \d+/);
  assert.match(refusal, '(ListenerRules/app of the stack "all")');
});

test("a rule that the host's or a person's would hide is refused too", async () => {
  const ruled = host.with(LB, {
    listeners: [{ ...host.spec(LB).listeners[1], rules: [{ hosts: '*.example.com', forward: 'site' }] }],
  });
  assert.match(await (await hosting(ruled)).refusal(blog), /hidden by .*LoadBalancer\/web of the stack "shop"/);
  const account = await hosting(host);
  addRule(account, 5, { hosts: [BLOG] });
  assert.match(await account.refusal(blog), /hidden by the rule "hosts blog.example.com" at priority 5/);
});

test('a rule that someone hides later is a warning', async () => {
  const account = await hosting(host, blog);
  addRule(account, 5, { hosts: ['*.example.com'] });
  const { steps, warnings } = await account.plan(blog);
  assert.equal(steps, []);
  assert.match(warnings.join(), /is hidden by the rule "hosts \*.example.com" at priority 5/);
});

const REFUSALS = [
  ['a port with no listener', blog.with(RULES, { port: 8443 }), 'has no listener on port 8443. It listens on 80, 443.'],
  ['a lookup that finds nothing', blog.with(RULES, { loadBalancer: { tags: { a: 'b' } } }), 'There is no LoadBalancer'],
  ['a redirect from https to http', ruling({ hosts: BLOG, redirect: { protocol: 'http' } }), 'from https to http'],
  ['a tcp group', blog.with('TargetGroup/app', { protocol: 'tcp' }), /TargetGroup\/app.*tcp/],
  [
    'a lookup of its own load balancer',
    host.with(RULES, { ...blog.spec(RULES), rules: [{ ...whole, forward: 'site' }] }),
    "this stack's own load balancer",
  ],
  [
    'new rules of two documents that hide each other',
    withApi(blog).with('ListenerRules/api', { loadBalancer: SHARED, port: 443, rules: [api] }),
    'Put both into one document',
  ],
];

for (const [what, stack, words] of REFUSALS)
  test(`${what} is refused`, async () => assert.match(await (await hosting(host)).refusal(stack), words));

test('a network load balancer is refused', async () => {
  const network = host.without('TargetGroup/site').with(LB, { type: 'network', listeners: [] });
  assert.match(await (await hosting(network)).refusal(blog), 'Only an application one takes rules.');
});

test.run();
