/** What it costs a plan to say who gains and loses access. */

import { succeeded } from '../src/model/progress.js';
import { excuseKey } from '../src/model/snapshot.js';
import { Survey } from '../src/readers/survey.js';
import { renderFailure } from '../src/report/outcome-text.js';
import { applyStack } from '../src/workflows/apply.js';
import { planFrom } from '../src/workflows/plan.js';
import { openSession } from '../src/workflows/session.js';
import { Account } from '../test/support/account.js';
import { EDITS, fleet, guardedFleet } from './fleet.js';
import { median, note } from './measure.js';
import { accountWith } from './scale.js';

const isAboutAccess = ({ topic }) => topic === 'network' || topic === 'aclEntries';

/** Without the analysis, the picture of the network is refused with no call, as by an old snapshot. */
async function planOnce(account, stack, isAnalysed) {
  const [start, callsBefore] = [process.cpuUsage(), account.sandbox.calls.length];
  // Given overrides, a stack is parsed anew, as it is in every real plan.
  const session = await openSession(stack.load({}), { emulator: account.sandbox });
  const survey = new Survey(session.aws, session.desired);
  const excuses = {};
  const { plan } = await planFrom(session, survey.blank(), {}, async (questions) => {
    const refused = isAnalysed ? [] : questions.filter(isAboutAccess);
    for (const question of refused) excuses[excuseKey(question)] = 'the benchmark leaves it out';
    const snapshot = await survey.ask(questions.filter((question) => !refused.includes(question)));
    return isAnalysed ? snapshot : { ...snapshot, answers: { ...snapshot.answers, ...excuses } };
  });
  if (isAnalysed !== Boolean(plan.access?.gained.length)) throw new Error('The plan is not the one to be timed.');
  const { user, system } = process.cpuUsage(start);
  return { seconds: (user + system) / 1e6, calls: account.sandbox.calls.length - callsBefore };
}

async function running(stack) {
  const account = new Account();
  const applied = await applyStack(await account.session(stack), { review() {} });
  if (!succeeded(applied.outcome)) throw new Error(renderFailure(applied));
  return account;
}

async function compare(name, account, edited, rounds) {
  note(name);
  const runs = [];
  for (let round = 0; round <= rounds; round++)
    runs.push([await planOnce(account, edited, false), await planOnce(account, edited, true)]);
  // The first round warms the process up.
  const [plain, analysed] = [0, 1].map((side) => ({
    seconds: median(runs.slice(1).map((pair) => pair[side].seconds)),
    calls: runs[0][side].calls,
  }));
  return { name, plain, analysed };
}

export async function accessCosts(services, rounds) {
  const groups = guardedFleet(300, 50);
  const [first, ...rules] = groups.documents.find(({ metadata }) => metadata.name === 'group7').spec.ingress;
  return [
    await compare(
      `One port among ${services} services`,
      await accountWith(services),
      EDITS.port.manifests(fleet(services)),
      rounds,
    ),
    await compare(
      'One rule among 300 groups of 50',
      await running(groups),
      groups.with('SecurityGroup/group7', { ingress: [{ ...first, ports: 81 }, ...rules] }),
      rounds,
    ),
  ];
}
