/** The course of `npm run test:aws`, in the sandbox. The traffic oracle says what becomes of each request. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { awsError, Sandbox } from '../../src/sandbox/index.js';
import { statusFrom } from '../scenarios/machine.js';
import { forwardsOf, lossAt } from '../support/losses.js';
import { works } from '../support/moto-server.js';
import { claimsUnder, renderReport } from './report.js';
import { serving } from './services.js';
import { Site } from './site.js';
import { runTrial } from './trial.js';

const test = suite('the trial of test:aws, in the sandbox');

const STACK = 'trueup-test-abc123';

/** Requests meet the slowest node and the quickest in turn, and are lost if any request could be. */
function answerFrom({ state }, dnsName) {
  const balancer = Object.values(state.loadBalancers).find((one) => one.dnsName === dnsName);
  const entrance = {
    balancer: balancer.name,
    port: 80,
    protocol: 'tcp',
    client: '203.0.113.7',
    request: { path: '/' },
  };
  if (lossAt(state, entrance)) return { fault: 'ECONNRESET' };
  const known = state.routings[balancer.arn].filter(({ until = Infinity }) => until > state.now);
  const forwardsBy = (routing) => forwardsOf(state, balancer, routing, entrance) ?? [];
  const { key } = known
    .flatMap(forwardsBy)
    .filter(({ share }) => share > 0)
    .at(Math.floor(state.now / 1000) % 2 === 0 ? 0 : -1);
  const { id, port } = state.services[key].findLast(({ until }) => (until?.requests ?? Infinity) > state.now);
  return { answer: `${port} ${atob(state.instances[id].userData).match(/echo \$port (\w+)/)[1]}` };
}

/** Every trial must leave the account as it was, and keep what identifies it out of the report. */
async function trialIn(
  sandbox,
  parts?,
  { send = answerFrom, signal = new AbortController().signal, settleSeconds } = {},
) {
  const found = sandbox.inventory();
  const log = [];
  const site = new Site({
    stack: STACK,
    account: sandbox.account,
    sandbox,
    signal,
    settleSeconds,
    requestsASecond: 1,
    send: async (dnsName) => send(sandbox, dnsName),
    log: (line) => log.push(line),
  });
  const results = await runTrial(site, parts);
  const report = renderReport(results, 'the sandbox');
  const shown = `${log.join('\n')}\n${report}`;
  assert.equal(sandbox.inventory(), found, shown);
  assert.not.match(report, /\d{12}|arn:|trueup-test|[a-z]-[0-9a-f]{8}|\d+\.\d+\.\d+\.\d+|amazonaws/);
  const verdicts = Object.fromEntries(Object.entries(results.findings).map(([name, { isSo }]) => [name, isSo]));
  return { ...results, verdicts, report, shown };
}

const onCall = (sandbox, action, handle) =>
  sandbox.intercept((call, proceed) => (call.action === action ? handle(call, proceed) : proceed()));

test('it passes, and settles every row of docs/aws.md but those that the page excepts', async () => {
  const { hasPassed, rows, verdicts, report, shown } = await trialIn(new Sandbox({ throttle: true }));
  assert.ok(hasPassed, shown);
  assert.is(rows.filter(({ requests }) => requests?.length >= 210).length, 5, report);
  const [assumed, asked] = ['Assumed', 'Open questions'].map((heading) => claimsUnder(heading).map(({ name }) => name));
  assert.equal(
    Object.keys(verdicts).filter((name) => ![...assumed, ...asked].includes(name)),
    [],
  );
  assert.equal(
    assumed.filter((name) => verdicts[name] !== true),
    ['iam-policy'],
    report,
  );
  assert.equal(
    asked.filter((name) => !(name in verdicts)),
    ['tls-stickiness', 'free-plan-lock'],
  );
  assert.match(report, /network-nodes .* first answered at [01] s and the old one last at 17[89] s/);
  assert.match(report, /application-nodes .* first answered at [01] s and the old one last at 5[89] s/);
  assert.not.match(report, 'the probe failed', shown);
});

test('with no settling, both moves lose requests', async () => {
  const { hasPassed, report } = await trialIn(new Sandbox(), ['network', 'application'], { settleSeconds: 0 });
  assert.not.ok(hasPassed);
  assert.is(report.match(/Move to a new port .* \*\*lost requests/g).length, 2, report);
});

test('where weight 0 is not checked it says so, and still times the nodes', async () => {
  const { verdicts, report } = await trialIn(new Sandbox({ networkSkipsWeightZero: true }), ['network']);
  assert.is(verdicts['weight-zero'], false, report);
  assert.match(report, /Move to a new port \| \d+ \| 0 \| \*\*the apply failed.*\n.*Switch unchecked/);
  assert.match(report, /network-nodes .* the old one last at 17[89] s/, report);
});

test('one lost request fails it', async () => {
  const sandbox = new Sandbox();
  let isNextLost = false;
  onCall(sandbox, 'DeregisterTargets', (_, proceed) => {
    isNextLost = true;
    return proceed();
  });
  function send(...args) {
    const result = isNextLost ? { fault: 'ECONNRESET' } : answerFrom(...args);
    isNextLost = false;
    return result;
  }
  const { hasPassed, report } = await trialIn(sandbox, ['network'], { send });
  assert.not.ok(hasPassed);
  assert.match(report, /Move to a new port \| \d+ \| 1 \| \*\*lost requests from \d+ s to \d+ s: ECONNRESET/);
});

test('answers that stay on the old port fail it', async () => {
  const { hasPassed, report } = await trialIn(new Sandbox(), ['network'], { send: () => ({ answer: '8080 v1' }) });
  assert.not.ok(hasPassed);
  assert.match(report, 'the answers did not follow the change');
});

test("a refused apply is reported by AWS's code alone, and the next part still runs", async () => {
  const sandbox = new Sandbox();
  onCall(sandbox, 'ModifyListener', ({ input }) => {
    throw awsError('elbv2', 'InvalidLoadBalancerAction', `No: ${input.ListenerArn}`);
  });
  const { hasPassed, verdicts, report } = await trialIn(sandbox, ['network', 'application']);
  assert.equal([hasPassed, verdicts['different-ports']], [false, false]);
  assert.match(report, 'the apply failed; elbv2:ModifyListener failed with InvalidLoadBalancerAction');
  assert.match(report, /Roll out a new version \| \d+ \| 0 \| passed/);
});

test('an AWS that breaks the assumptions is found out', async () => {
  const sandbox = new Sandbox({ lagSeconds: 100 });
  let staleVpcs: object;
  sandbox.intercept(async ({ action, input }, proceed) => {
    if (action === 'CreateVolume') return sandbox.call('ec2', action, { ...input, ClientToken: undefined });
    if (action === 'DescribeImages' && input.MaxResults === 1000 && input.Owners?.[0] === 'self')
      throw awsError('ec2', 'InvalidParameterValue', 'Too many.');
    if (action === 'DescribeSecurityGroupRules' && input.Filters[0].Name === `tag:${STACK}`)
      return input.Filters[0].Values[0] === '*' ? { SecurityGroupRules: [] } : proceed();
    if (action === 'DescribeVpcs' && staleVpcs) {
      const reply = staleVpcs;
      staleVpcs = undefined;
      return reply;
    }
    if (action === 'CreateTags' && input.Tags[0].Key === 'round') staleVpcs = sandbox.call('ec2', 'DescribeVpcs', {});
    const reply = await proceed();
    if (action === 'CreateTags' && input.Tags[0].Key === 'burst-7') throw awsError('ec2', 'TooFast', 'Rate exceeded');
    return reply;
  });
  const { verdicts, report } = await trialIn(sandbox, ['calls']);
  const broken = claimsUnder('Assumed').filter(({ name }) => verdicts[name] === false);
  assert.equal(
    broken.map(({ name }) => name),
    ['any-tag-value', 'page-sizes', 'throttling-codes', 'throttled-calls', 'client-tokens', 'new-resources', 'changes'],
    report,
  );
  assert.match(report, '**did not hold** | 4 of 4 throttled calls had an effect');
});

for (const [part, action] of [
  ['calls', 'RunInstances'],
  ['application', 'StartInstanceRefresh'],
]) {
  test(`interrupted at ${action}, it stops, fails and removes what it made`, async () => {
    const sandbox = new Sandbox();
    const controller = new AbortController();
    onCall(sandbox, action, (_, proceed) => proceed().finally(() => controller.abort()));
    const { hasPassed, rows } = await trialIn(sandbox, part === 'calls' ? undefined : [part], controller);
    assert.equal([hasPassed, rows.at(-1).failure], [false, 'interrupted']);
  });
}

(works('python3') ? test : test.skip)('its machines answer on both ports', async () => {
  for (const port of [8080, 9090]) assert.is(await statusFrom(serving('v1').userData, port, '/index.html'), 200);
});

test.run();
