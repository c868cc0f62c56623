import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { sized } from '../../../support/sample.js';
import {
  ANY,
  alb,
  applyWithCrashes,
  balancerOf,
  certificate,
  hazardsOf,
  inputsOf,
  listening,
  nlb,
  portsBehind,
  running,
} from './fixtures.js';

const test = suite('listeners');

const ruled = (...rules) => listening(alb, { port: 80, forward: 'blue', rules });
const host = (name, forward) => ({ hosts: [`${name}.example.com`], forward });
const behindHost = (account, name) => portsBehind(account, 80, { host: `${name}.example.com` })[0];
const secure = (names, spec = {}) =>
  listening(alb, { port: 443, protocol: 'https', certificates: names.map(certificate), forward: 'blue', ...spec });
const listenerOf = (account) => balancerOf(account).listeners[0];
const certificatesOf = (account) => [listenerOf(account).defaultCertificate, ...listenerOf(account).extraCertificates];
const stickinessIn = (applied) =>
  inputsOf(applied, 'ModifyListener').map(
    ({ DefaultActions }) => DefaultActions[0].ForwardConfig?.TargetGroupStickinessConfig,
  );

test('a one-entry weighted list is no change, and each toggle of stickiness is one call without a zero', async () => {
  const account = await running(alb);
  const weighted = (spec) => listening(alb, { port: 80, forward: [{ targetGroup: 'blue', weight: 7 }], ...spec });
  assert.equal((await account.apply(weighted({}))).calls, []);
  const on = await account.apply(weighted({ stickiness: 600 }));
  const off = await account.apply(weighted({ stickiness: 0 }));
  assert.equal([on.calls.length, off.calls.length], [1, 1]);
  assert.equal([on, off].flatMap(stickinessIn), [{ DurationSeconds: 600, Enabled: true }, undefined]);
});

test('a lone group on a network listener is sent without a weight', async () => {
  const account = await running(nlb);
  const moved = await account.apply(listening(nlb, { port: 80, forward: 'green' }));
  assert.equal(Object.keys(inputsOf(moved, 'ModifyListener').at(-1).DefaultActions[0]).sort(), [
    'TargetGroupArn',
    'Type',
  ]);
});

test('a network listener is sticky without a duration, whether or not AWS reports one', async () => {
  const account = await running(nlb);
  const sticky = listening(nlb, {
    port: 80,
    forward: [{ targetGroup: 'blue' }, { targetGroup: 'green' }],
    stickiness: 600,
  });
  assert.equal(stickinessIn(await account.apply(sticky)).at(-1), { Enabled: true });
  listenerOf(account).defaultActions[0].ForwardConfig.TargetGroupStickinessConfig.DurationSeconds = 1000;
  assert.equal((await account.plan(sticky)).steps, []);
});

test('removing the third of 30 host rules is one call, and the other hosts keep their groups', async () => {
  const rules = Array.from({ length: 30 }, (_, index) => host(`h${index}`, index % 2 ? 'green' : 'red'));
  const account = await running(ruled(...rules));
  const { calls } = await account.apply(ruled(...rules.toSpliced(2, 1)));
  assert.equal(calls, ['elbv2:DeleteRule']);
  assert.equal(
    rules.map((_, index) => behindHost(account, `h${index}`)),
    rules.map((_, index) => (index === 2 ? 8001 : index % 2 ? 8002 : 8003)),
  );
});

test('two rules swap places and the third is replaced, with no priority collision', async () => {
  const account = await running(ruled(host('a', 'green'), host('*', 'red'), { paths: '/old', forward: 'green' }));
  const goal = ruled(host('*', 'red'), host('a', 'green'), { paths: '/new', forward: 'green' });
  const { calls } = await applyWithCrashes(account, goal);
  assert.equal(calls, ['elbv2:CreateRule', 'elbv2:SetRulePriorities', 'elbv2:DeleteRule']);
  assert.equal([behindHost(account, 'a'), portsBehind(account, 80, { path: '/new' })], [8003, [8002]]);
});

test('a plan shows the place of a new rule, and every rule once some have moved', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => host(name, 'green'));
  const account = await running(ruled(a, b));
  const shown = async (...rules) =>
    Array.from(
      renderPlanText(await account.plan(ruled(...rules))).matchAll(/(.) listener 80 rules +(\d\.) hosts (\w)/g),
      ([, ...parts]) => parts.join(' '),
    );
  assert.equal(await shown(a, c, b), ['+ 2. c']);
  assert.equal(await shown(b), ['- 1. a']);
  assert.equal(await shown(b, c, a), ['  1. b', '+ 2. c', '  3. a']);
});

test('an exception is there for as long as the refusal behind it, coming and going', async () => {
  const account = await running(alb);
  const guarded = ruled({ paths: '/admin/health', forward: 'blue' }, { paths: '/admin/*', respond: { status: 403 } });
  for (const stack of [guarded, alb]) {
    for (const crashed of await account.crashesOf(stack))
      assert.equal(portsBehind(crashed, 80, { path: '/admin/health' }), [8001]);
    const { plan } = await account.apply(stack);
    assert.equal(
      plan.steps.map(({ after }) => after),
      [[], [1]],
    );
  }
});

test('every condition and action reads back as it was written', async () => {
  const account = await running(alb);
  await account.apply(
    ruled(
      { hosts: ['B.example.com', 'a.example.com'], paths: '/v1/*', methods: ['post', 'GET'], forward: 'green' },
      {
        sourceIps: ['10.1.2.3', '2001:DB8::/32'],
        headers: { 'X-Env': ['b', 'a'] },
        respond: { status: 200, body: '{}', contentType: 'application/json' },
      },
      {
        query: { v: ['2', '1'], debug: 'on' },
        redirect: { host: 'new.example.com', path: '/#{path}', query: '', status: 302 },
      },
      { paths: '/gone', respond: { status: 410 } },
    ),
  );
  assert.equal(portsBehind(account, 80, { host: 'b.example.com', path: '/v1/x', method: 'POST' }), [8002]);
  assert.equal(
    listenerOf(account)
      .rules.toSorted((a, b) => a.priority - b.priority)
      .map(({ actions }) => actions[0].Type),
    ['forward', 'fixed-response', 'redirect', 'fixed-response'],
  );
});

test('any list of rules becomes any other in one apply, without a gap', async () => {
  const groups = fc.constantFrom('blue', 'green', 'red');
  const rules = fc.uniqueArray(fc.tuple(fc.constantFrom('a', 'b', 'c', 'a*', '*'), groups), {
    selector: ([name]) => name,
  });
  const account = await running(alb);
  for (const [forward, list] of fc.sample(fc.tuple(groups, rules), {
    seed: 1,
    numRuns: sized(3, 12),
  })) {
    const { cut } = await account.apply(
      listening(alb, { port: 80, forward, rules: list.map((rule) => host(...rule)) }),
    );
    assert.equal([...cut], []);
    const first = list.find(([name]) => name.startsWith('a') || name === '*')?.[1] ?? forward;
    assert.is(behindHost(account, 'a'), alb.spec(`TargetGroup/${first}`).port);
  }
});

test('certificates rotate in place, and one that stays is never missing', async () => {
  const account = await running(secure(['a', 'b', 'c', 'd']));
  const { arn } = listenerOf(account);
  for (const [names, staying] of [
    [
      ['b', 'a', 'e'],
      ['a', 'b'],
    ],
    [['f', 'b'], ['b']],
    [['f'], ['f']],
  ]) {
    for (const crashed of await account.crashesOf(secure(names))) {
      for (const name of staying) assert.ok(certificatesOf(crashed).includes(certificate(name)), name);
      await crashed.apply(secure(names));
    }
    await account.apply(secure(names));
    assert.equal([...new Set(certificatesOf(account))].sort(), names.map(certificate).sort());
    assert.is(certificatesOf(account)[0], certificate(names[0]));
  }
  assert.is(listenerOf(account).arn, arn);
});

test('a certificate that is still being issued is waited for, and one that never comes leaves the old one', async () => {
  const account = await running(secure(['a']));
  account.sandbox.hooks.setCertificate(certificate('late'), 30);
  account.sandbox.hooks.setCertificate(certificate('typo'), 'never');
  await account.apply(secure(['late']), { retries: true });
  const { outcome } = await account.attempt(secure(['typo']), { retries: true });
  assert.match(outcome.failed[0].error, /typo/);
  assert.equal(certificatesOf(account), [certificate('late')]);
});

test('an SSL policy is one call, and deleting the line brings back the default', async () => {
  const account = await running(secure(['a']));
  const { calls } = await account.apply(secure(['a'], { sslPolicy: 'ELBSecurityPolicy-TLS13-1-3-2021-06' }));
  assert.equal(calls, ['elbv2:ModifyListener']);
  await account.apply(secure(['a']));
  assert.is(listenerOf(account).sslPolicy, 'ELBSecurityPolicy-TLS13-1-2-2021-06');
});

test('a tcp listener becomes tls and back in place', async () => {
  const account = await running(nlb);
  await account.apply(
    listening(nlb, { port: 80, protocol: 'tls', certificates: ['a', 'b'].map(certificate), forward: 'blue' }),
  );
  assert.equal(certificatesOf(account), ['a', 'b'].map(certificate));
  assert.equal((await account.apply(nlb)).calls, ['elbv2:ModifyListener']);
});

test('a port that stops answering a protocol is downtime', async () => {
  const both = listening(nlb, { port: 53, protocol: 'tcp_udp', forward: 'blue' }).with('TargetGroup/blue', {
    protocol: 'tcp_udp',
  });
  const udp = listening(both, { port: 53, protocol: 'udp', forward: 'blue' });
  assert.match(await (await running(both)).refusal(udp), /downtime: port 53 stops answering tcp/);
  assert.match(
    await (await running(alb)).refusal(secure(['a'], { port: 80 })),
    /downtime: port 80 stops answering http\./,
  );
});

test('http becomes https and back, along with rules that only https takes', async () => {
  const account = await running(alb);
  const grpc = secure(['a'], { port: 80, rules: [{ paths: '/rpc/*', forward: 'green' }] }).with('TargetGroup/green', {
    protocolVersion: 'grpc',
  });
  assert.equal(hazardsOf((await account.apply(grpc, ANY)).plan), ['downtime']);
  assert.equal(portsBehind(account, 80, { path: '/rpc/x' }), [8002]);
  await account.apply(alb, ANY);
  assert.is(listenerOf(account).protocol, 'HTTP');
});

test('a rule added by hand is drift', async () => {
  const account = await running(alb);
  account.sandbox.call('elbv2', 'CreateRule', {
    ListenerArn: listenerOf(account).arn,
    Priority: 1,
    Conditions: [{ Field: 'path-pattern', Values: ['/x'] }],
    Actions: [{ Type: 'fixed-response', FixedResponseConfig: { StatusCode: '404' } }],
  });
  assert.equal((await account.apply(alb)).calls, ['elbv2:DeleteRule']);
});

test('a new listener lets no request past a rule that it does not have yet, whenever the run is stopped', async () => {
  const rules = [
    { paths: ['/api/admin'], respond: { status: 403 } },
    { paths: ['/api/*'], forward: 'green' },
  ];
  const stack = listening(alb, { port: 80, forward: 'blue' }, { port: 81, forward: 'blue', rules });
  const account = await running(alb);
  const { steps } = await account.plan(stack);
  const [narrow, broad] = steps.filter(({ call }) => call === 'elbv2:CreateRule');
  assert.ok(broad.after.includes(narrow.id));
  for (const crashed of await account.crashesOf(stack)) {
    crashed.sandbox.advance(60);
    assert.equal(portsBehind(crashed, 81, { path: '/api/admin' }), []);
    await crashed.apply(stack);
    assert.equal(portsBehind(crashed, 81), [8001]);
  }
});

test.run();
