import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { awsError } from '../../../../src/sandbox/errors.js';
import { walkToProvider } from '../../../../src/sandbox/packets/balancers.js';
import { takeSnapshot } from '../../../../src/workflows/snapshot.js';
import { changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { applySaved, saved } from '../../../support/saved-plans.js';
import { blog, host, hosting, RULES } from '../guests/fixtures.js';
import { addLogin, COGNITO, cognito, listenerOn, OIDC, oidc, rulesOn, SECRET, secretsOn } from './by-hand.js';
import { ANY, alb, balancerOf, certificate, guest, hazardsOf, LB, listening, running, subnet } from './fixtures.js';

const test = suite('authenticate');

const ROTATED = 'battery-staple-horse';
const https = { port: 443, protocol: 'https', certificates: certificate('a'), forward: 'blue' };
const admin = { paths: '/admin/*', forward: 'green' };
const ruled = (rule = {}, listener = {}) => listening(alb, { ...https, ...listener, rules: [{ ...admin, ...rule }] });
const open = ruled();
const guarded = ruled({ authenticate: oidc() });
const everywhere = ruled({ authenticate: oidc() }, { authenticate: oidc() });

const ruleIn = ({ sandbox }) => rulesOn(sandbox, 443)[0];
const exposureOf = ({ changes }) => changes.map(({ reasons }) => reasons.exposure).join();
const keep = (secret) => Object.assign(process.env, { SHOP_CLIENT_SECRET: secret });

test.after.each(() => void keep(SECRET));

test('no change, then only the secret, then only the path', async () => {
  const account = await running(guarded);
  assert.equal((await account.plan(guarded)).steps, []);

  keep(ROTATED);
  const file = await saved(account, guarded);
  const events = [];
  const rotation = await account.apply(guarded, { onProgress: (event) => events.push(event) });
  assert.equal(changesOf(rotation.plan), [`update ${LB}`]);
  assert.match(renderPlanText(rotation.plan), /\+ .*variable SHOP_CLIENT_SECRET.*\n +- .*the secret that AWS has/);
  assert.equal(secretsOn(ruleIn(account)), [ROTATED]);

  const wider = ruled({ authenticate: oidc(), paths: ['/admin/*', '/manage/*'] });
  const edit = await account.apply(wider);
  assert.equal([edit.calls, edit.plan.warnings], [['elbv2:ModifyRule'], []]);
  assert.equal(secretsOn(ruleIn(account)), [ROTATED]);

  const snapshot = await takeSnapshot(await account.session(wider));
  const written = JSON.stringify([
    readFileSync(file, 'utf8'),
    rotation.plan,
    edit.plan,
    events,
    snapshot,
    ruleIn(account).tags,
  ]);
  for (const secret of [SECRET, ROTATED]) {
    const hashes = ['sha256', 'sha1', 'md5'].map((name) => createHash(name).update(secret).digest('hex').slice(0, 8));
    for (const form of [secret, btoa(secret), ...hashes]) assert.not.match(written, form);
  }
  assert.not.match(readFileSync(file, 'utf8'), 'scrypt');
});

test('a plan that is made without the secret applies with it, and an apply that lacks it writes nothing', async () => {
  const account = await running(open);
  keep('');
  const file = await saved(account, guarded);
  assert.match(await account.refusal(guarded), 'the environment variable SHOP_CLIENT_SECRET, which is not set');
  keep(SECRET);
  assert.ok(succeeded((await applySaved(account, file)).outcome));
  assert.equal(secretsOn(ruleIn(account)), [SECRET]);

  keep('');
  const { plan } = await account.apply(ruled({ authenticate: oidc(), forward: 'red' }));
  assert.match(plan.warnings.join(), 'Whether the client secret has changed is not known');
  assert.equal(secretsOn(ruleIn(account)), [SECRET]);
});

test('a saved plan applies after a crash at any write, and not past a rotation that nobody reviewed', async () => {
  const account = await running(alb);
  const stack = listening(everywhere, ...everywhere.spec(LB).listeners, ...alb.spec(LB).listeners);
  const file = await saved(account, stack);
  for (const crashed of sampleOf(await account.crashesOf(stack))) {
    assert.ok(succeeded((await applySaved(crashed, file)).outcome));
    assert.equal([listenerOn(crashed.sandbox, 443), ruleIn(crashed)].flatMap(secretsOn), [SECRET, SECRET]);
  }
  await account.apply(stack);
  const idle = await saved(account, stack.with(LB, { idleTimeout: 30 }));
  keep(ROTATED);
  assert.match(await applySaved(account, idle).catch(String), 'nobody reviewed');
});

test('a rotation that stops at any write is finished, or taken back', async () => {
  const account = await running(guarded);
  keep(ROTATED);
  const crashes = await account.crashesOf(guarded);
  for (const secret of [ROTATED, SECRET]) {
    keep(secret);
    for (const crashed of sampleOf(crashes.map((one) => one.copy()))) {
      await crashed.apply(guarded);
      assert.equal(secretsOn(ruleIn(crashed)), [secret]);
    }
  }
});

test("a parameter's rotation is seen by a role that cannot read it", async () => {
  const account = await running(open);
  const stack = ruled({ authenticate: oidc({ clientSecret: { ssm: '/shop/login' } }) });
  assert.match(await account.refusal(stack), 'There is no SSM parameter /shop/login');
  account.sandbox.hooks.setParameter('/shop/login', SECRET);
  await account.apply(stack);

  account.sandbox.hooks.setParameter('/shop/login', ROTATED);
  const reviewer = account.copy();
  reviewer.sandbox.options.policy = policyFor(stack.load().desired, { readOnly: true });
  assert.not.match(JSON.stringify(reviewer.sandbox.options.policy), '/shop/login');
  const { changes, warnings } = await reviewer.plan(stack);
  assert.equal([changes.length, warnings], [1, []]);
  await account.apply(stack);
  assert.equal(secretsOn(ruleIn(account)), [ROTATED]);
});

test('an error that quotes the secret is shown without it', async () => {
  const account = await running(open);
  account.sandbox.intercept((call, proceed) => {
    if (call.action !== 'ModifyRule') return proceed();
    throw awsError(
      'elbv2',
      'ValidationError',
      `Bad value ${call.input.Actions[0].AuthenticateOidcConfig.ClientSecret}`,
    );
  });
  assert.match(renderFailure(await account.attempt(guarded)), 'Bad value <client secret>');
});

test('a handover with a rotation keeps both logins at every write', async () => {
  const account = await running(everywhere);
  keep(ROTATED);
  const moved = everywhere.with('TargetGroup/blue', { port: 9000 }).with('TargetGroup/green', { port: 9001 });
  const seen = new Set();
  account.sandbox.hooks.watch(({ loadBalancers }) => {
    const [listener] = Object.values(loadBalancers)[0].listeners;
    for (const holder of [listener, ...listener.rules]) seen.add(secretsOn(holder).join());
  });
  assert.equal(hazardsOf((await account.apply(moved)).plan), []);
  assert.equal([...seen], [SECRET, ROTATED]);
});

test('a successor, and a listener on another port, have their logins from their first moment', async () => {
  const elsewhere = listening(everywhere, { ...everywhere.spec(LB).listeners[0], port: 8443 });
  for (const stack of [everywhere.with(LB, { scheme: 'internal' }), elsewhere]) {
    const account = await running(everywhere);
    const seen = new Set();
    account.sandbox.hooks.watch(({ loadBalancers }) => {
      const listeners = Object.values(loadBalancers).flatMap((one) => one.listeners);
      for (const holder of listeners.flatMap((one) => [one, ...one.rules])) seen.add(secretsOn(holder).join());
    });
    const { plan } = await account.apply(stack, { allow: ['downtime', 'address-change'] });
    assert.equal([...seen], [SECRET]);
    assert.not.match(renderPlanText(plan), 'dropped');
  }
});

const WEAKENINGS = {
  'deleting its line': [open, 'removes the login (authenticate-oidc'],
  'saying false': [ruled({ authenticate: false }), 'removes the login (authenticate-oidc'],
  'deleting its line on a successor': [open.with(LB, { scheme: 'internal' }), 'removes the login (authenticate-oidc'],
  'letting strangers pass': [
    ruled({ authenticate: oidc({ unauthenticated: 'allow' }) }),
    'with no session past the login',
  ],
};

for (const [name, [stack, reason]] of Object.entries(WEAKENINGS)) {
  test(`${name} is exposure`, async () => {
    const account = await running(guarded);
    assert.match(exposureOf((await account.apply(stack, ANY)).plan), reason);
    const [{ AuthenticateOidcConfig }] = ruleIn(account).actions;
    assert.not.equal(AuthenticateOidcConfig?.OnUnauthenticatedRequest, 'authenticate');
  });
}

test('another provider is no exposure, and its pool is all that the role may look into', async () => {
  const account = await running(guarded);
  const stack = ruled({ authenticate: cognito({ timeout: '1h', query: { prompt: 'login' } }) });
  const { plan } = await account.apply(stack);
  assert.equal(plan.warnings, []);
  assert.is(ruleIn(account).actions[0].AuthenticateCognitoConfig.SessionTimeout, 3600);
  const granted = policyFor(stack.load().desired).Statement.find(({ Action }) => Action[0].startsWith('cognito'));
  assert.equal(granted.Resource, [COGNITO.AuthenticateCognitoConfig.UserPoolArn]);

  const claims = [{ name: 'role', values: ['staff', 'admin'], format: 'string-array' }];
  await account.apply(
    ruled({ authenticate: { jwt: { issuer: 'shop', jwksEndpoint: 'https://id.example.com/k', claims } } }),
  );
  assert.equal(ruleIn(account).actions[0].JwtValidationConfig.AdditionalClaims[0].Values, ['admin', 'staff']);
});

test("someone else's login costs no call, stays beside one that trueup set, and goes only for false", async () => {
  const account = await running(open);
  const { sandbox } = account;
  const callsOfPlan = async () => {
    const start = sandbox.calls.length;
    assert.equal((await account.plan(open)).steps, []);
    return sandbox.calls.length - start;
  };
  const usual = await callsOfPlan();
  addLogin(sandbox, listenerOn(sandbox, 443), OIDC);
  assert.is(await callsOfPlan(), usual);

  await account.apply(guarded);
  await account.apply(open, ANY);
  assert.equal([secretsOn(listenerOn(sandbox, 443)), ruleIn(account).tags], [[SECRET], {}]);
  assert.is(await callsOfPlan(), usual);
  await account.apply(ruled({}, { authenticate: false }), ANY);
  assert.equal(secretsOn(listenerOn(sandbox, 443)), []);
});

test('without clientSecret a login keeps its own, and cannot be made anew', async () => {
  const account = await running(open);
  const stack = ruled({ authenticate: oidc({ clientSecret: undefined, scope: 'openid profile' }) });
  assert.match(await account.refusal(stack), 'Give it clientSecret');
  addLogin(account.sandbox, ruleIn(account), OIDC);
  await account.apply(stack);
  assert.equal(secretsOn(ruleIn(account)), [SECRET]);
  assert.match(await account.refusal(stack, { ...ANY, replace: [LB] }), 'Give it clientSecret');
});

test('a listener that turns to https gets its logins, and one that is retained keeps no record', async () => {
  const account = await running(listening(alb, { port: 443, forward: 'blue', rules: [admin] }));
  const retained = everywhere.with(LB, { lifecycle: { onRemove: 'retain' } });
  await account.apply(retained, { allow: ['downtime'] });
  await account.apply(retained.without(LB), { ...ANY, only: [LB] });
  const holders = [listenerOn(account.sandbox, 443), ruleIn(account)];
  assert.equal(
    [holders.flatMap(secretsOn), holders.map(({ tags }) => tags)],
    [
      [SECRET, SECRET],
      [{}, {}],
    ],
  );
});

test("a guest's rule gets a login and a rewrite, is rotated, and loses them with their lines", async () => {
  const account = await hosting(host, blog);
  const [rule] = blog.spec(RULES).rules;
  const rewrite = { url: { regex: '^/blog', replace: '' } };
  const stack = blog.with(RULES, { rules: [{ ...rule, authenticate: oidc(), rewrite }] });
  await account.apply(stack);
  keep(ROTATED);
  await account.apply(stack.with('TargetGroup/app', { port: 9001 }));
  assert.equal([secretsOn(ruleIn(account)), ruleIn(account).transforms.length], [[ROTATED], 1]);
  assert.equal((await account.plan(host)).steps, []);
  assert.match(await account.refusal(stack.with(RULES, { port: 80 })), 'A login needs https');
  assert.match(exposureOf((await account.apply(blog, ANY)).plan), 'removes the login');
  assert.equal([secretsOn(ruleIn(account)), ruleIn(account).transforms], [[], undefined]);
});

const PROVIDER = ['198.51.100.7', { protocol: 'tcp', port: 443 }];
const waysOut = (state, balancer) => balancer.nodes.map((node) => walkToProvider(state, balancer, node, ...PROVIDER));

const narrow = { ingress: [{ ports: 443, from: ['0.0.0.0/0'] }], egress: [{ ports: '8001-8003', to: ['web'] }] };
const confined = (stack, spec = {}) =>
  stack
    .with('SecurityGroup/front', narrow)
    .with(LB, { allowFrom: undefined, securityGroups: ['front'], openTargets: true, ...spec });

test('the way to the provider is opened and shown before the rule changes, and closed after it', async () => {
  const account = await running(confined(open));
  const seen = new Set();
  account.sandbox.hooks.watch((state) => {
    for (const answer of waysOut(state, Object.values(state.loadBalancers)[0])) seen.add(answer);
  });
  const { plan } = await account.apply(confined(guarded));
  assert.match(renderPlanText(plan), /\+ egress +tcp 443 to 0.0.0.0\/0/);
  assert.equal(plan.access.gained, [{ from: LB, to: 'internet', protocol: 'tcp', ports: '443' }]);
  assert.equal(plan.warnings, []);
  const closed = await account.apply(confined(open), { allow: ['exposure'] });
  assert.ok(closed.calls.includes('ec2:RevokeSecurityGroupEgress'));
  assert.equal([...seen].filter(Boolean), ['yes']);
});

test('a plan says that logins will fail where the group is not to be opened, or no route leads out', async () => {
  const account = await running(confined(open));
  const shut = await account.plan(confined(guarded, { openEgress: false }));
  assert.match(shut.warnings.join(), /Logins will fail.*SecurityGroup\/front does not allow tcp 443/);

  await account.apply(guest('network').with('SecurityGroup/theirs', { egress: [], tags: { shared: 'front' } }));
  const group = { tags: { shared: 'front' }, scoped: false };
  const lent = await account.plan(guarded.with(LB, { allowFrom: undefined, securityGroups: [group] }));
  assert.match(lent.warnings.join(), /Logins will fail.*of "network" does not allow tcp 443/);

  const inside = ['a', 'b'].reduce(
    (stack, zone, index) => stack.with(`Subnet/in-${zone}`, subnet(8 + index, zone, { routeTable: undefined })),
    guarded.with(LB, { scheme: 'internal', subnets: ['in-a', 'in-b'] }),
  );
  const { plan } = await account.apply(inside, ANY);
  assert.match(plan.warnings.join(), /Logins will fail.*has no route to 0.0.0.0\/0/);
  assert.equal(waysOut(account.sandbox.state, balancerOf(account)), ['no', 'no']);
});

test('cutting the way out of a login is downtime', async () => {
  const account = await running(confined(guarded));
  const { changes } = await account.plan(confined(guarded, { openEgress: false }));
  assert.match(changes.map(({ reasons }) => reasons.downtime).join(), `cuts ${LB} → internet (tcp 443)`);
});

test.run();
