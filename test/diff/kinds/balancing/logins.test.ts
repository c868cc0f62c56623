import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { takeSnapshot } from '../../../../src/workflows/snapshot.js';
import { sampleOf, sized } from '../../../support/sample.js';
import {
  addLogin,
  COGNITO,
  listenerOn,
  MUTUAL_TLS,
  OIDC,
  REWRITE,
  rulesOn,
  SECRET,
  secretsOn,
  WEB_ACL,
} from './by-hand.js';
import { ANY, alb, balancerOf, certificate, hazardsOf, inputsOf, LB, listening, nlb, running } from './fixtures.js';

const test = suite('what guards a listener, and no manifest gives');

const https = { port: 443, protocol: 'https', certificates: certificate('a'), forward: 'blue' };
const admin = { paths: '/admin/*', forward: 'green' };
const ruled = (...rules) => listening(alb, { ...https, rules });
const changeOf = ({ changes }) => changes.find(({ address }) => address === LB);
const exposureOf = (plan) => changeOf(plan).reasons.exposure;

/** The first rule has an OIDC login or, with no rule, the listener has. */
async function guarded(...rules) {
  const account = await running(ruled(...rules));
  const { sandbox } = account;
  addLogin(sandbox, rulesOn(sandbox, 443)[0] ?? listenerOn(sandbox, 443), OIDC);
  return account;
}

test('an adopted listener keeps its login, through a handover and a crash at any write', async () => {
  const account = await guarded();
  const { arn } = balancerOf(account);
  const TagKeys = Object.keys(balancerOf(account).tags);
  account.sandbox.call('elbv2', 'RemoveTags', { ResourceArns: [arn], TagKeys });
  const adopting = ruled().with(LB, { lifecycle: { adopt: arn } });
  assert.equal((await account.apply(adopting)).calls, ['elbv2:AddTags']);

  const moved = adopting.with('TargetGroup/blue', { port: 9000 });
  const crashed = await account.crashesOf(moved);
  assert.equal(hazardsOf((await account.apply(moved)).plan), []);
  for (const { sandbox } of [account, ...crashed]) assert.equal(secretsOn(listenerOn(sandbox, 443)), [SECRET]);
});

test('a client secret reaches no plan or snapshot, even from an emulator that returns it', async () => {
  const account = await guarded();
  account.sandbox.intercept(async (call, proceed) => {
    const reply = await proceed();
    if (call.action === 'DescribeListeners')
      reply.Listeners[0].DefaultActions[0].AuthenticateOidcConfig.ClientSecret = SECRET;
    return reply;
  });
  const moved = listening(alb, { ...https, forward: 'green' });
  const plan = await account.plan(moved);
  const written = JSON.stringify([plan, await takeSnapshot(await account.session(moved))]);
  assert.match(written, 'UseExistingClientSecret');
  assert.not.match(written, SECRET);
});

test('a rule with a login gets another path in place', async () => {
  const account = await guarded(admin);
  const { plan, calls } = await account.apply(ruled({ ...admin, paths: ['/admin/*', '/manage/*'] }));
  assert.equal(calls, ['elbv2:ModifyRule']);
  assert.match(plan.warnings.join(), 'The login of rule "paths /admin/*" of listener 443 stays on it');
  assert.equal(rulesOn(account.sandbox, 443).map(secretsOn), [[SECRET]]);
});

test('a login moves to no rule that is not clearly the same one', async () => {
  const account = await guarded(admin);
  for (const rules of [
    [{ hosts: 'shop.example.com', forward: 'red' }],
    [
      { ...admin, paths: '/a/*' },
      { ...admin, paths: '/b/*' },
    ],
  ]) {
    const copy = account.copy();
    const { plan } = await copy.apply(ruled(...rules), ANY);
    assert.match(exposureOf(plan), 'removes the login');
    assert.equal(rulesOn(copy.sandbox, 443).flatMap(secretsOn), []);
  }
});

const open = { paths: '/admin/health', forward: 'blue' };
const REMOVAL =
  /removes the login \(authenticate-oidc, https:\/\/id.example.com\) of (rule "paths .admin.." of )?listener 443/;

const EXPOSURES = {
  'removing its rule': [[admin], ruled(), REMOVAL],
  'moving its listener to another port': [[], listening(alb, { ...https, port: 8443 }), REMOVAL],
  'turning https into http': [[admin], listening(alb, { port: 443, forward: 'blue', rules: [admin] }), REMOVAL],
  'replacing the load balancer': [[admin], ruled(admin).with(LB, { scheme: 'internal' }), REMOVAL],
  'narrowing its rule': [[admin], ruled({ ...admin, paths: '/admin/users/*' }), /may no longer meet its login/],
  'a new rule before its rule': [[admin], ruled(open, admin), /takes requests past the login of rule "paths .admin/],
  'moving a rule before its rule': [[admin, open], ruled(open, admin), /takes requests past the login of rule/],
  'a new rule on its listener': [[], ruled(open), /takes requests past the login of listener 443/],
};

for (const [name, [rules, stack, reason]] of Object.entries(EXPOSURES)) {
  test(`a login is lost by ${name}, which says exposure`, async () => {
    const account = await guarded(...rules);
    assert.match(await account.refusal(stack, { allow: ['downtime', 'address-change'] }), reason);
    assert.match(exposureOf((await account.apply(stack, ANY)).plan), reason);
  });
}

test('a rule that takes no request past a login is no exposure', async () => {
  const account = await guarded(admin);
  const others = [
    { paths: '/shop/*', forward: 'blue' },
    { paths: '/admin/old', respond: { status: 404 } },
  ];
  assert.equal(hazardsOf((await account.apply(ruled(...others, admin, { paths: '/*', forward: 'red' }))).plan), []);
});

const REQUESTS = ['/a/x', '/a/y', '/b/x', '/b/y', '/c'];

/** Whether a request gets to a target group without meeting a login. */
function isOpenTo(sandbox, path) {
  const matches = (pattern) => new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(path);
  const rule = rulesOn(sandbox, 443).find(({ conditions }) => conditions[0].Values.some(matches));
  return (rule?.actions ?? listenerOn(sandbox, 443).defaultActions)[0].Type === 'forward';
}

test('whatever happens to the rules, no request gets past its login at any write unless the plan says exposure', async () => {
  const paths = fc.subarray(['/a/x', '/a/*', '/b/*', '*/y', '/c'], { minLength: 1, maxLength: 2 });
  const rules = fc.uniqueArray(fc.record({ paths, forward: fc.constantFrom('blue', 'green') }), {
    minLength: 1,
    maxLength: 3,
    selector: (rule) => rule.paths.join(),
  });
  const edits = fc.record({
    before: rules,
    others: rules,
    keeps: fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }),
    guarded: fc.nat(2),
  });
  let judged = 0;
  const property = fc.asyncProperty(edits, async ({ before, others, keeps, guarded }) => {
    const after = keeps.flatMap((keep, index) => (keep ? before[index] : others[index]) ?? []);
    fc.pre(new Set(after.map((rule) => rule.paths.join())).size === after.length);
    const account = await running(ruled());
    const { sandbox } = account;
    await account.apply(ruled(...before));
    addLogin(sandbox, rulesOn(sandbox, 443)[guarded % before.length], OIDC);
    const closed = REQUESTS.filter((path) => !isOpenTo(sandbox, path));
    const opened = new Set();
    sandbox.intercept(async (_, proceed) => {
      const reply = await proceed();
      for (const path of closed) if (isOpenTo(sandbox, path)) opened.add(path);
      return reply;
    });
    const { plan, calls } = await account.apply(ruled(...after), ANY);
    if (hazardsOf(plan).includes('exposure')) return;
    judged += Number(calls.length > 0 && closed.length > 0);
    assert.equal([...opened], []);
  });
  await fc.assert(property, { numRuns: sized(15, 30), seed: 1 });
  assert.ok(judged > 2);
});

test('a plan says what a Cognito login needs, and what a fixed name puts at risk', async () => {
  const named = ruled().with(LB, { awsName: 'front' });
  const account = await running(named);
  addLogin(account.sandbox, listenerOn(account.sandbox, 443), COGNITO);
  const warnings = (await account.plan(named, { replace: [LB] })).warnings.join('\n');
  assert.match(warnings, 'need cognito-idp:DescribeUserPoolClient');
  assert.match(warnings, 'the next will not know of the login (authenticate-cognito, staff)');
});

test('a successor has what can be copied before it serves, after a crash at any write too', async () => {
  const account = await running(ruled(admin));
  const { sandbox } = account;
  const ListenerArn = listenerOn(sandbox, 443).arn;
  const Attributes = [{ Key: 'routing.http.response.server.enabled', Value: 'false' }];
  addLogin(sandbox, rulesOn(sandbox, 443)[0], COGNITO);
  sandbox.call('elbv2', 'ModifyListener', { ListenerArn, MutualAuthentication: MUTUAL_TLS });
  sandbox.call('elbv2', 'ModifyListenerAttributes', { ListenerArn, Attributes });
  const internal = ruled(admin).with(LB, { scheme: 'internal' });
  const options = { allow: ['downtime', 'address-change'] };
  for (const crashed of sampleOf(await account.crashesOf(internal, options))) {
    await crashed.apply(internal, options);
    const { mutualAuthentication, attributes, rules } = listenerOn(crashed.sandbox, 443);
    assert.equal([mutualAuthentication, attributes], [MUTUAL_TLS, { [Attributes[0].Key]: 'false' }]);
    assert.is(rules[0].actions[0].Type, 'authenticate-cognito');
  }
});

test('conditions that no manifest can say are shown going, or copied whole when they are left as found', async () => {
  const account = await running(ruled());
  const { sandbox } = account;
  const header = (value) => ({ Field: 'http-header', HttpHeaderConfig: { HttpHeaderName: 'X-Role', Values: [value] } });
  const Conditions = [
    { Field: 'path-pattern', PathPatternConfig: { RegexValues: ['^/v\\d/'] } },
    header('*admin*'),
    header('*staff*'),
  ];
  const Actions = [{ Type: 'fixed-response', FixedResponseConfig: { StatusCode: '403' } }];
  sandbox.call('elbv2', 'CreateRule', {
    ListenerArn: listenerOn(sandbox, 443).arn,
    Priority: 1,
    Conditions,
    Actions,
    Transforms: [REWRITE],
  });

  const text = renderPlanText(await account.plan(ruled()));
  assert.match(text, 'paths matching ^/v\\d/ and header X-Role *admin* and header X-Role *staff*');
  assert.match(text, 'the transform url-rewrite');
  await account.apply(ruled().with(LB, { lifecycle: { ignore: ['listeners'] } }), { ...ANY, replace: [LB] });
  assert.equal(
    rulesOn(sandbox, 443).map(({ conditions, transforms }) => [conditions, transforms]),
    [[Conditions, [REWRITE]]],
  );
});

test('a web ACL stays through an edit, and a successor without it is exposure', async () => {
  const account = await running(alb);
  account.sandbox.call('wafv2', 'AssociateWebACL', { ResourceArn: balancerOf(account).arn, WebACLArn: WEB_ACL });
  assert.equal(hazardsOf((await account.apply(alb.with(LB, { idleTimeout: 30 }))).plan), []);
  assert.is(balancerOf(account).webAclArn, WEB_ACL);
  assert.match(exposureOf(await account.plan(alb, { replace: [LB] })), `lacks the web ACL ${WEB_ACL}`);
});

test('a role that may not make the new reads still replaces a load balancer, and is told what went unchecked', async () => {
  const account = await running(alb);
  const reads = ['wafv2:GetWebACLForResource', 'elbv2:DescribeListenerAttributes', 'elbv2:DescribeCapacityReservation'];
  account.sandbox.state.hooks.deniedActions.push(...reads);
  const { plan } = await account.apply(alb, { ...ANY, replace: [LB] });
  for (const read of reads) assert.match(plan.warnings.join(), `may not call ${read}`);
});

test('a network load balancer behind an endpoint service is neither replaced nor destroyed', async () => {
  const account = await running(nlb);
  account.sandbox.call('ec2', 'CreateVpcEndpointServiceConfiguration', {
    NetworkLoadBalancerArns: [balancerOf(account).arn],
  });
  for (const options of [{ replace: [LB] }, { destroy: true }])
    assert.match(await account.refusal(nlb, { ...ANY, ...options }), /while the endpoint service vpce-svc-\w+ uses it/);
});

test('a tls listener is told nothing of stickiness in a handover', async () => {
  const tls = (forward) => listening(nlb, { port: 443, protocol: 'tls', certificates: certificate('a'), forward });
  const [parked] = inputsOf(await (await running(tls('blue'))).apply(tls('green')), 'ModifyListener');
  assert.equal(Object.keys(parked.DefaultActions[0].ForwardConfig), ['TargetGroups']);
});

test.run();
