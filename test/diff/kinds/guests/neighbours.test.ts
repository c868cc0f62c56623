import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { changesOf } from '../../../support/account.js';
import { certificatesIn } from '../../../support/certificates.js';
import { listenerOn, rulesOn } from '../balancing/by-hand.js';
import { ANY, applyWithCrashes, certificate, guest, LB, rulesOf } from '../balancing/fixtures.js';
import {
  addRule,
  answering,
  applyTogether,
  blog,
  host,
  hosting,
  hostWith,
  listeners,
  ownersOn,
  RULES,
  SHARED,
  team,
  wiki,
} from './fixtures.js';

const test = suite('a host and its guests');

const BLOG = 'blog.example.com';
const GUEST = 'ListenerRules/app of the stack "blog"';
const SHARED_CERTIFICATE = certificate('shared');

const answers = (name, conditions, spec = {}) =>
  guest(name).with(RULES, {
    loadBalancer: SHARED,
    port: 443,
    rules: [{ ...conditions, respond: { status: 200 } }],
    ...spec,
  });
const claiming = (name) => answers(name, { paths: `/${name}/*` }, { certificates: SHARED_CERTIFICATE });
const [left, right] = ['left', 'right'].map(claiming);
const certificatesOf = ({ sandbox }) => listenerOn(sandbox, 443).extraCertificates;
const snapshotOf = ({ sandbox }) => structuredClone(rulesOn(sandbox, 443));
const isSettled = async (account, ...stacks) => {
  for (const stack of stacks) assert.equal((await account.plan(stack)).steps, []);
};

test("of the owner's, a guest's and a person's rules for one host, only the guest's go, and only with the guest", async () => {
  const owner = hostWith({ otherRules: 'keep', rules: [{ hosts: BLOG, paths: '/login', forward: 'site' }] });
  const account = await hosting(owner, blog);
  addRule(account, 15, { hosts: [BLOG], paths: ['/tea'] });
  const before = snapshotOf(account);
  await account.apply(owner.with(LB, { idleTimeout: 90 }));
  assert.equal([snapshotOf(account), ownersOn(account)], [before, ['nobody', 'nobody', 'blog']]);
  await account.destroy(blog);
  assert.equal(snapshotOf(account), before.slice(0, 2));
});

test("by default the host removes a person's rule, and still spares a guest's", async () => {
  const account = await hosting(host, blog);
  addRule(account, 15, { paths: ['/tea'] });
  await account.apply(host);
  assert.equal(ownersOn(account), ['blog']);
});

test("the host's handover and new rules leave a guest as it is", async () => {
  const account = await hosting(host, blog);
  const before = snapshotOf(account);
  const rules = [
    { paths: '/status', respond: { status: 200 } },
    { hosts: '*.example.com', forward: 'site' },
  ];
  await applyWithCrashes(account, hostWith({ rules }).with('TargetGroup/site', { port: 9000 }));
  assert.equal(snapshotOf(account).slice(1, 2), before);
  assert.equal([answering(account, BLOG), answering(account, 'www.example.com')], ['8001', '9000']);
});

test("the host's rule that a guest's would hide is refused", async () => {
  const refusal = await (await hosting(host, blog)).refusal(hostWith({ rules: [{ hosts: BLOG, forward: 'site' }] }));
  assert.match(refusal, `(${GUEST})`);
});

test("the host's narrower rule goes ahead of a guest's, and a guest can split what it serves behind a broad one", async () => {
  const owner = hostWith({ rules: [{ hosts: BLOG, paths: '/login', forward: 'site' }] });
  const account = await hosting(host, blog, owner, answers('rest', { hosts: '*.example.com' }));
  const deny = { hosts: BLOG, paths: '/drafts/*', respond: { status: 404 } };
  await account.apply(blog.with(RULES, { rules: [deny, ...blog.spec(RULES).rules] }));
  assert.equal([ownersOn(account), answering(account, `${BLOG}/login`)], [['nobody', 'blog', 'blog', 'rest'], '8000']);
});

test('with listeners.rules ignored, the host leaves every rule, and still changes the rest', async () => {
  const account = await hosting(host, blog);
  addRule(account, 15, { paths: ['/tea'] });
  const before = snapshotOf(account);
  const stack = host.with(LB, { lifecycle: { ignore: ['listeners.rules'] } }).with('TargetGroup/site', { port: 9000 });
  await account.apply(stack);
  assert.equal([snapshotOf(account), answering(account, 'www.example.com')], [before, '9000']);
});

test("with a forward's weights ignored, a group's successor takes over the weight that it had", async () => {
  const split = (site, spare) =>
    hostWith({
      forward: [
        { targetGroup: 'site', weight: site },
        { targetGroup: 'spare', weight: spare },
      ],
    }).with('TargetGroup/spare', { ...host.spec('TargetGroup/site'), port: 8010 });
  const account = await hosting(split(3, 7));
  const ignoring = split(1, 0).with(LB, { lifecycle: { ignore: ['listeners.forward.weight'] } });
  await account.apply(ignoring.with('TargetGroup/spare', { port: 9010 }));
  const [{ ForwardConfig }] = listenerOn(account.sandbox, 443).defaultActions;
  assert.equal(ForwardConfig.TargetGroups.map(({ Weight }) => Weight).sort(), [3, 7]);
});

for (const [what, stack, options] of [
  ['removes their listener', host.with(LB, { listeners: listeners().slice(0, 1) })],
  ['changes its protocol', host.with(LB, { listeners: [listeners()[0], { port: 443, forward: 'site' }] })],
  ['replaces the load balancer', host, { replace: [LB] }],
]) {
  test(`a host that ${what} names its guests`, async () => {
    const plan = await (await hosting(host, blog, wiki)).plan(stack, options);
    const { reasons } = plan.changes.find(({ address }) => address === LB);
    assert.match(reasons.downtime, `cuts off ${GUEST} and ListenerRules/app of the stack "wiki"`);
  });
}

test('a host cannot be destroyed while a guest admits its group, and names that stack', async () => {
  const refusal = await (await hosting(host, blog)).refusal(host, { destroy: true, ...ANY });
  assert.match(refusal, 'of the stack "blog"');
});

test("once the host is replaced, the guest's next apply brings it back", async () => {
  const stack = blog.with(RULES, { dns: BLOG, certificates: certificate('blog') });
  const account = await hosting(host, stack);
  await account.apply(host, { replace: [LB], ...ANY });
  await account.apply(stack);
  assert.equal([answering(account, BLOG), certificatesOf(account)], ['8001', [certificate('blog')]]);
});

test('two guests that apply at once both succeed', async () => {
  const account = await hosting(host);
  const outcomes = await applyTogether(account, { stack: blog }, { stack: wiki });
  assert.equal(outcomes.map(succeeded), [true, true]);
  assert.equal([answering(account, BLOG), answering(account, 'wiki.example.com')], ['8001', '8002']);
  await isSettled(account, blog, wiki, host);
});

/** Both have to follow a rule near the last priority, which leaves them the same place. */
async function crowded() {
  const account = await hosting(hostWith({ otherRules: 'keep' }));
  addRule(account, 49_990, { paths: ['/tea'] });
  return account;
}

test('the guest that loses a priority takes the next, and leaves the winner alone', async () => {
  const account = await crowded();
  const stacks = ['a', 'b'].map((name) => answers(name, { hosts: `${name}.example.com` }));
  const start = account.sandbox.calls.length;
  const outcomes = await applyTogether(account, ...stacks.map((stack) => ({ stack })));
  assert.equal(outcomes.map(succeeded), [true, true]);
  const calls = account.sandbox.calls.slice(start).filter(({ service, write }) => service === 'elbv2' && write);
  assert.equal(
    calls.map(({ action, input, error }) => [action, input.Priority, Boolean(error)].join(' ')),
    ['CreateRule 49995 false', 'CreateRule 49995 true', 'CreateRule 49996 false'],
  );
  await isSettled(account, ...stacks);
});

test('of two that want the same requests at once, the loser stops, and its next plan names the winner', async () => {
  const account = await crowded();
  const stacks = ['a', 'b'].map((name) => answers(name, { hosts: BLOG }));
  const outcomes = await applyTogether(account, ...stacks.map((stack) => ({ stack })));
  const loser = outcomes.findIndex((one) => !succeeded(one));
  assert.match(outcomes[loser].failed[0].error, 'Plan again');
  assert.equal(ownersOn(account), ['nobody', 'ba'[loser]]);
  assert.match(await account.refusal(stacks[loser]), `of the stack "${'ba'[loser]}"`);
});

test('a rule that another guest hides at the same moment is no success, and the broad one then yields', async () => {
  const hidden = [];
  for (const names of ['ab', 'ba']) {
    const account = await hosting(host);
    const stacks = [answers(names[0], { hosts: BLOG }), answers(names[1], { hosts: BLOG, paths: '/api/*' })];
    const outcomes = await applyTogether(account, ...stacks.map((stack) => ({ stack })));
    const isHidden = ownersOn(account)[0] === names[0];
    assert.is(succeeded(outcomes[1]), !isHidden);
    hidden.push(isHidden);
    for (const stack of stacks) await account.apply(stack);
    assert.equal(ownersOn(account), [names[1], names[0]]);
  }
  assert.equal(hidden.sort(), [false, true]);
});

test('a certificate comes off only when no guest claims it', async () => {
  const account = await hosting(host);
  await applyWithCrashes(account, left);
  await account.apply(right);
  await isSettled(account, host);
  await account.destroy(left);
  assert.equal(certificatesOf(account), [SHARED_CERTIFICATE]);
  await applyWithCrashes(account, right, { destroy: true });
  assert.equal([certificatesOf(account), listenerOn(account.sandbox, 443).tags], [[], {}]);
});

const owning = host.with(LB, {
  listeners: listeners().with(1, { ...listeners()[1], certificates: [certificate('site'), SHARED_CERTIFICATE] }),
});

for (const [when, stacks] of [
  ['before', [owning, left]],
  ['after', [host, left, owning]],
]) {
  test(`a certificate that the owner asked for ${when} a guest did never comes off with the guest`, async () => {
    const account = await hosting(...stacks);
    await account.destroy(left);
    assert.equal(certificatesOf(account), [SHARED_CERTIFICATE]);
  });
}

test('a certificate that the owner gives up stays until its guest has gone', async () => {
  const account = await hosting(owning, left, host);
  assert.equal(certificatesOf(account), [SHARED_CERTIFICATE]);
  await account.destroy(left);
  await account.apply(host);
  assert.equal(certificatesOf(account), []);
});

test('a certificate that one guest claims while the other leaves stays', async () => {
  const account = await hosting(host, left);
  await applyTogether(account, { stack: left, destroy: true }, { stack: right });
  assert.equal(certificatesOf(account), [SHARED_CERTIFICATE]);
  await account.destroy(left);
  await isSettled(account, right);
});

test("a guest's next certificate is there before its last one goes", async () => {
  const account = await hosting(host, left);
  const { calls } = await applyWithCrashes(account, left.with(RULES, { certificates: certificate('next') }));
  assert.equal(calls, [
    'elbv2:AddTags',
    'elbv2:AddListenerCertificates',
    'elbv2:RemoveListenerCertificates',
    'elbv2:RemoveTags',
  ]);
});

const issuing = left.with('Certificate/site', { domains: BLOG }).with(RULES, { certificates: 'site' });

test("a guest's own Certificate is issued, replaced and deleted in order, with a kill at each call", async () => {
  const account = await hosting(host);
  await applyWithCrashes(account, issuing);
  const wider = issuing.with('Certificate/site', { domains: [BLOG, 'news.example.com'] });
  const counts = new Set();
  const stop = account.sandbox.hooks.watch(() => counts.add(certificatesOf(account).length));
  await applyWithCrashes(account, wider);
  stop();
  assert.equal([[...counts].sort(), certificatesOf(account)], [[1, 2], certificatesIn(account).map(({ arn }) => arn)]);
  await applyWithCrashes(account, wider, { destroy: true, ...ANY });
  assert.equal([certificatesOf(account), certificatesIn(account)], [[], []]);
});

test('a Certificate that another guest has looked up cannot go, and its successor is found in its place', async () => {
  const looking = right.with(RULES, { certificates: { domain: BLOG } });
  const account = await hosting(host, issuing, looking);
  const [old] = certificatesOf(account);
  assert.match(await account.refusal(issuing, { destroy: true, ...ANY }), 'LoadBalancer/web of the stack "shop"');

  const wider = issuing.with('Certificate/site', { domains: [BLOG, 'news.example.com'] });
  assert.ok(succeeded((await account.attempt(wider)).outcome));
  assert.ok(certificatesOf(account).includes(old));
  await account.apply(looking);
  await account.apply(wider);
  assert.equal([certificatesOf(account).includes(old), certificatesIn(account).length], [false, 1]);
});

test('a certificate is refused on an http listener, and where no tag is left to claim it', async () => {
  const account = await hosting(host);
  assert.match(await account.refusal(left.with(RULES, { port: 80 })), 'takes no certificate');
  const Tags = Array.from({ length: 50 }, (_, index) => ({ Key: `key-${index}`, Value: 'x' }));
  for (const tag of Tags)
    account.sandbox.call('elbv2', 'AddTags', { ResourceArns: [listenerOn(account.sandbox, 443).arn], Tags: [tag] });
  assert.match(await account.refusal(left), 'has 50 of the 50 that AWS allows');
});

test("a stranger's allow-all egress is intact after each call of a guest, and narrowing it names each path", async () => {
  const owner = host
    .with('SecurityGroup/front', { ingress: [{ ports: [80, 443], from: ['0.0.0.0/0'] }] })
    .with(LB, { allowFrom: undefined, securityGroups: ['front'], openTargets: true });
  const account = await hosting(owner, blog, wiki);
  const front = await account.idOf(owner, 'SecurityGroup/front');
  const seen = new Set();
  const stop = account.sandbox.intercept(async (_, proceed) => {
    const reply = proceed();
    seen.add(rulesOf(account, front, true).join());
    return reply;
  });
  const fourth = team('docs', 8004);
  await account.apply(fourth);
  assert.is(answering(account, 'docs.example.com'), '8004');
  await account.destroy(fourth);
  stop();
  assert.equal([...seen], ['-1 -1 0.0.0.0/0']);

  const plan = await account.plan(owner.with('SecurityGroup/front', { egress: [{ ports: 8000, to: ['web'] }] }));
  assert.equal(changesOf(plan), ['update SecurityGroup/front downtime']);
  for (const path of [/"blog".*8001/, /"wiki".*8002/]) {
    assert.match(plan.changes[0].reasons.downtime, path);
    assert.match(renderPlanText(plan).split('\nAccess\n')[1], path);
  }
});

test.run();
