/** One seed's case: a stranger's network, or for one seed in ten a stack among strangers, which is then edited. */
import { Graph } from '../../src/diff/contract/graph.js';
import { Inquiry } from '../../src/diff/contract/inquiry.js';
import { KINDS } from '../../src/diff/kinds/index.js';
import { drawPictures } from '../../src/diff/passes/access.js';
import { draft } from '../../src/diff/passes/draft.js';
import { gather } from '../../src/diff/passes/gather.js';
import { clearHolders } from '../../src/diff/passes/holders.js';
import { link } from '../../src/diff/passes/link.js';
import { match } from '../../src/diff/passes/match.js';
import { chooseNames } from '../../src/diff/passes/names.js';
import { wire } from '../../src/diff/passes/wire.js';
import { TrueupError } from '../../src/model/problem.js';
import { succeeded } from '../../src/model/progress.js';
import { Survey } from '../../src/readers/survey.js';
import { renderFailure } from '../../src/report/outcome-text.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { applyStack } from '../../src/workflows/apply.js';
import { planFrom } from '../../src/workflows/plan.js';
import { openSession } from '../../src/workflows/session.js';
import { Stack } from '../support/stack.js';
import { disagreements, falseAlarms, outagesIn, untold } from './agreement.js';
import { Dice, INNER_BLOCKS, OUTER_BLOCKS } from './dice.js';
import { walkEverything } from './packets.js';
import { choicesOf, edit, stackOf } from './stacks.js';
import { addForeignNetwork, addPrefixList, addStrangers } from './strangers.js';

const EDITS = 3;

function picturesIn(graph) {
  const { inquiry } = graph;
  gather(graph, KINDS);
  match(graph, KINDS);
  if (inquiry.isBlocked) return undefined;
  wire(graph, KINDS);
  if (inquiry.isBlocked) return undefined;
  chooseNames(graph);
  const drafts = draft(graph, KINDS);
  if (inquiry.hasQuestions) return undefined;
  drafts.push(...clearHolders(graph, KINDS, drafts));
  return drawPictures(graph, KINDS, link(graph, drafts).drafts, true);
}

/** The plan as a user gets it, and then the whole of both pictures. */
async function planAndDraw(sandbox, stack) {
  const session = await openSession(stack.load(), { emulator: sandbox });
  const survey = new Survey(session.aws, session.desired);
  const planned = await planFrom(session, survey.blank(), {}, (questions) => survey.ask(questions));
  for (let { snapshot } = planned; ; ) {
    const inquiry = new Inquiry(snapshot);
    const pictures = picturesIn(new Graph(session.desired, inquiry, {}));
    if (!inquiry.isBlocked) return { session, planned, ...pictures };
    snapshot = await survey.ask(inquiry.blocked.questions);
  }
}

function walkAll(sandbox, { names, balancers }, count) {
  const nameOf = (id) => names[Object.keys(balancers).find((arn) => arn.endsWith(id)) ?? id] ?? id;
  const rows = walkEverything(sandbox.state, nameOf);
  for (const { answers, through } of rows)
    for (const answer of answers) count(through ? `${answer} by two legs` : answer);
  return rows;
}

async function judgeForeign(sandbox, dice, count) {
  const vpc = addForeignNetwork(sandbox, dice);
  const { before } = await planAndDraw(sandbox, Stack.named('shop', { vpc }).with('SecurityGroup/unused'));
  count('networks');
  return disagreements(before, walkAll(sandbox, before, count));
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
  if (succeeded(applied.outcome)) return drawn;
  count('unfinished applies');
  if (process.env.DEBUG_REACH) console.log(renderFailure(applied));
  return undefined;
}

async function judgeEdits(sandbox, dice, count) {
  sandbox.intercept(passHealthChecks);
  const list = addPrefixList(sandbox, dice, [...INNER_BLOCKS, ...OUTER_BLOCKS]);
  const choices = choicesOf(dice, list);
  let stack = stackOf(choices);
  const first = await applyIfPlanned(sandbox, stack, count);
  if (!first) return [];
  const created = first.after ? disagreements(first.after, walkAll(sandbox, first.after, count)) : [];
  if (created.length > 0) return created.map((fault) => `After the first apply: ${fault}`);
  addStrangers(sandbox, dice, list, { machines: 2, balancers: 1 });

  for (let round = 0; round < EDITS; round++) {
    const { edited, words } = edit(stack, choices, dice);
    const earlier = Sandbox.fromJSON(sandbox.toJSON());
    const drawn = await applyIfPlanned(sandbox, edited, count);
    if (!drawn) break;
    const { plan } = drawn.planned;
    const [before, after] = [walkAll(earlier, drawn.before, count), walkAll(sandbox, drawn.before, count)];
    const faults = [
      ...disagreements(drawn.before, before).map((fault) => `Before: ${fault}`),
      ...disagreements(drawn.after, after).map((fault) => `After: ${fault}`),
      ...untold(plan.access, before, after),
      ...falseAlarms(plan, before, after),
    ];
    if (faults.length > 0) return [...faults, `The edit: ${words}\n${renderPlanText(plan)}`];
    count('edits');
    for (const _ of outagesIn(plan)) count('outages');
    stack = edited;
  }
  return [];
}

/** Gives the faults. `count` is told of all that was judged. */
export const judge = (seed, count) =>
  (seed % 10 === 0 ? judgeEdits : judgeForeign)(new Sandbox(), new Dice(seed), count);

export const describeFaults = (faults) =>
  (faults.length > 3 ? [...faults.slice(0, 2), '…', faults.at(-1)] : faults).join('\n');
