/** One seed's case: a stranger's network, or for one seed in fifty a stack among strangers, which is then edited. */
import { Graph } from '../../src/diff/contract/graph.js';
import { Inquiry } from '../../src/diff/contract/inquiry.js';
import { draftSteps } from '../../src/diff/index.js';
import { KINDS } from '../../src/diff/kinds/index.js';
import { drawPictures } from '../../src/diff/passes/access.js';
import { TrueupError } from '../../src/model/problem.js';
import { succeeded } from '../../src/model/progress.js';
import { Survey } from '../../src/readers/survey.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { applyStack } from '../../src/workflows/apply.js';
import { planFrom } from '../../src/workflows/plan.js';
import { openSession } from '../../src/workflows/session.js';
import { directTo } from '../support/direct-line.js';
import { Stack } from '../support/stack.js';
import { disagreements } from './agreement.js';
import { misstatements, outagesIn } from './announcements.js';
import { Dice, PROBES } from './dice.js';
import { walkEverything } from './packets.js';
import { BLOCKS, choicesOf, edit, stackOf } from './stacks.js';
import { addForeignNetwork, addPrefixList, addStrangers } from './strangers.js';

const SEEDS_PER_STACK = 50;
const EDITS = 8;

/** The whole of both pictures, where a plan draws only the load balancers that it concerns. */
async function draw({ desired }, survey, snapshot = survey.blank()) {
  const inquiry = new Inquiry(snapshot);
  const graph = new Graph(desired, inquiry, {});
  const linked = draftSteps(graph, KINDS);
  if (inquiry.isBlocked) return draw({ desired }, survey, await survey.ask(inquiry.blocked.questions));
  for (const rewind = inquiry.checkpoint(); ; rewind()) {
    const pictures = drawPictures(graph, KINDS, linked.drafts, true);
    if (!inquiry.hasQuestions) return pictures;
    inquiry.snapshot = await survey.ask(inquiry.blocked.questions);
  }
}

async function open(sandbox, manifests) {
  const session = await openSession(manifests, { emulator: directTo(sandbox) });
  return { session, survey: new Survey(session.aws, session.desired) };
}

async function planAndDraw(sandbox, stack) {
  const { session, survey } = await open(sandbox, stack.load());
  const planned = await planFrom(session, survey.blank(), {}, (questions) => survey.ask(questions));
  return { session, planned, ...(await draw(session, survey, planned.snapshot)) };
}

/** What a path that works has come by, so that a run can show what it covered. */
function featuresOf({ from, to, through, nodes, legs }) {
  const type = (nodes?.[0] ?? from).balancer && ((nodes?.[0] ?? from).balancer.type ?? 'classic');
  return [
    from.address.includes(':') && 'over IPv6',
    !from.vpcId && 'from outside',
    !to.vpcId && (from.eni?.publicIp || from.address.includes(':') ? 'to the outside' : 'by a NAT gateway'),
    through && `through ${type} load balancers`,
    from.balancer && !to.vpcId && legs.length === 0 && "to a login's provider",
    through && to.balancer && 'to one load balancer through another',
    through && legs.some(({ backend }) => backend.preservesClient) && "with the client's address",
  ].filter(Boolean);
}

function walkAll(sandbox, count) {
  const walk = walkEverything(sandbox.state, PROBES);
  for (const row of walk.rows) {
    for (const answer of row.answers) count(answer);
    if (row.answers.includes('yes')) for (const feature of featuresOf(row)) count(`paths ${feature}`);
  }
  return walk;
}

/** By VPC, the manifests of a stack that has next to nothing there. */
const onlookers = new Map();

async function judgeForeign(sandbox, dice, count) {
  const vpc = addForeignNetwork(sandbox, dice);
  if (!onlookers.has(vpc)) onlookers.set(vpc, Stack.named('shop', { vpc }).with('SecurityGroup/unused').load());
  const { session, survey } = await open(sandbox, onlookers.get(vpc));
  const { before } = await draw(session, survey);
  count('networks');
  return disagreements(before, walkAll(sandbox, count));
}

/** Random rules often shut health checks out. An apply would stop at that, and leave no end state to judge. */
async function passHealthChecks({ action }, proceed) {
  const reply = await proceed();
  for (const { TargetHealth } of action === 'DescribeTargetHealth' ? reply.TargetHealthDescriptions : [])
    if (['initial', 'unhealthy'].includes(TargetHealth.State)) TargetHealth.State = 'healthy';
  for (const instance of action === 'DescribeInstanceHealth' ? reply.InstanceStates : [])
    if (instance.ReasonCode === 'Instance') instance.State = 'InService';
  return reply;
}

/** Gives undefined where trueup refuses the stack. */
async function applyIfPlanned(sandbox, stack, count) {
  const drawn = await planAndDraw(sandbox, stack).catch((error) => {
    if (!(error instanceof TrueupError)) throw error;
    count('refusals');
  });
  if (!drawn) return undefined;
  const applied = await applyStack(drawn.session, { review() {} }, async () => drawn.planned);
  sandbox.advance(600);
  const isFinished = succeeded(applied.outcome);
  if (!isFinished) count('unfinished applies');
  return { ...drawn, isFinished };
}

async function judgeEdits(sandbox, dice, count) {
  sandbox.intercept(passHealthChecks);
  const site = { lists: [addPrefixList(sandbox, dice, BLOCKS)] };
  const choices = choicesOf(dice, site);
  let stack = stackOf(choices);
  const first = await applyIfPlanned(sandbox, stack, count);
  if (!first?.isFinished) return [];
  const created = disagreements(first.after, walkAll(sandbox, count));
  if (created.length > 0) return created.map((fault) => `After the first apply: ${fault}`);
  count('new stacks');
  site.hasIpv6 = dice.oneIn(3);
  if (site.hasIpv6) sandbox.hooks.addIpv6(Object.keys(sandbox.state.vpcs)[0]);
  site.lists = Object.keys(sandbox.state.prefixLists);
  addStrangers(sandbox, dice, { list: site.lists.at(-1), blocks: BLOCKS, machines: 2, balancers: 1 });

  let before = walkAll(sandbox, count);
  for (let round = 0; round < EDITS; round++) {
    const { edited, words } = edit(stack, choices, dice);
    const drawn = await applyIfPlanned(sandbox, edited, count);
    if (!drawn) continue;
    if (!drawn.isFinished) break;
    const { plan } = drawn.planned;
    const after = walkAll(sandbox, count);
    const faults = [
      ...disagreements(drawn.before, before).map((fault) => `Before: ${fault}`),
      ...disagreements(drawn.after, after).map((fault) => `After: ${fault}`),
      ...misstatements(plan, { before, after }, sandbox.state),
    ];
    if (faults.length > 0) return [...faults, `Edit ${round + 1}: ${words}\n${renderPlanText(plan)}`];
    count('edits');
    count('outages', outagesIn(plan).length);
    [stack, before] = [edited, after];
  }
  return [];
}

/** Gives the faults. `count` is told of all that was judged. */
export const judge = (seed, count) =>
  (seed % SEEDS_PER_STACK === 0 ? judgeEdits : judgeForeign)(new Sandbox(), new Dice(seed), count);

export const describeFaults = (faults) =>
  (faults.length > 4 ? [...faults.slice(0, 3), '…', faults.at(-1)] : faults).join('\n');
