/** Plays a case's edits in a stack with more services, and holds the plans of `--since` and `--only` to the full plan. */
import { isDeepStrictEqual } from 'node:util';
import { diff } from '../../src/diff/index.js';
import { HAZARDS } from '../../src/model/plan.js';
import { TrueupError } from '../../src/model/problem.js';
import { succeeded } from '../../src/model/progress.js';
import { Survey } from '../../src/readers/survey.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { unlock } from '../../src/workflows/locking.js';
import { inquire, liveSource } from '../../src/workflows/plan.js';
import { Account } from '../support/account.js';
import { changesBetween } from '../support/since.js';
import { NEIGHBOURS, withNeighbours } from './neighbours.js';
import { Broken } from './promises.js';
import { Run } from './run.js';
import { inWorld, SETTLE_SECONDS } from './simulate.js';

const EDITS_NEXT_DOOR = 3;

const unlessRefused = (error) => (error instanceof TrueupError ? undefined : Promise.reject(error));

/** `--only` as it is on a snapshot, where the whole stack is known. */
async function planOfWhole(world, manifests, options) {
  const { aws, desired } = await new Run(world).session(manifests);
  const attempt = (snapshot) => diff(desired, snapshot, options);
  return (await inquire(manifests, liveSource(new Survey(aws, desired)), attempt).catch(unlessRefused))?.plan;
}

async function checkSame(world, flag, manifests, options, whole) {
  const { plan } = (await new Run(world).makePlan(manifests, options).catch(unlessRefused)) ?? {};
  world.count(
    flag,
    plan ? `${plan.steps.length > 0 ? 'changes' : 'no change'}, ${plan.unchecked ? 'a part' : 'all'} read` : 'refused',
  );
  const shown = whole ? `The full plan:\n${renderPlanText(whole, { steps: true })}` : 'The full plan is refused.';
  const differing = ['steps', 'changes', 'access'].find((key) => !isDeepStrictEqual(plan?.[key], whole?.[key]));
  if (differing)
    throw new Broken(
      `${flag} gives other ${differing}`,
      `${JSON.stringify(options.only ?? options.changed?.addresses)}\n${shown}`,
      plan,
    );
}

/**
 * Steps go in the order of their stages even where they only have a group in common that admits both. So the whole stack
 * may put a change first that `--only` neither needs nor reads, and the sandbox then judges whether it was needed.
 */
async function checkOnly(world, manifests, options) {
  const whole = await planOfWhole(world, manifests, options);
  const { plan } = (await new Run(world).makePlan(manifests, options).catch(unlessRefused)) ?? {};
  if (!plan || !whole || plan.changes.length >= whole.changes.length)
    return checkSame(world, '--only', manifests, options, whole);
  world.count('--only', 'fewer changes');
  const { outcome, lost } = await new Account(world.sandbox, world.role)
    .copy()
    .attempt({ load: () => manifests }, { ...options, allow: HAZARDS });
  if (!succeeded(outcome) || lost.length > 0)
    throw new Broken('--only lacks a change that it needs', JSON.stringify([outcome.failed, lost]), plan);
}

function nextDoor({ random }, count) {
  const keys = Object.keys(NEIGHBOURS);
  const draw = () => {
    const key = keys[Math.floor(random() * keys.length)];
    return [`next.${key}`, Math.floor(random() * NEIGHBOURS[key].length)];
  };
  return Object.fromEntries(Array.from({ length: count }, draw));
}

function loaded(settings) {
  try {
    return withNeighbours(settings).load();
  } catch (error) {
    if (error instanceof TrueupError) return undefined;
    throw error;
  }
}

/** An apply is killed, another commit is applied by `--since`, and a full apply then has to finish the work. */
async function interrupt(world, given, before, former) {
  const edited = { ...before, ...given.edit };
  const first = loaded(edited);
  const last = given.luck % 2 ? first : loaded({ ...edited, ...nextDoor(world, 1) });
  if (!first || !last) return;
  world.watchTraffic(true);
  const incident = { type: 'crash after a write', at: given.incident?.at ?? given.luck ?? 0 };
  const killed = await new Run(world, {}, incident).apply(first, { changed: changesBetween(former, first) });
  if (!world.judge(killed, 'the killed run') || killed.wasTakenBack) return;
  await unlock(await new Run(world).session(first));
  const runs = [killed];
  for (const changed of [changesBetween(last === first ? former : first, last), undefined]) {
    const run = await new Run(world).apply(last, { changed });
    if (!world.judge(run, changed ? 'the run with --since' : 'the full run') || run.wasTakenBack) return;
    runs.push(run);
  }
  if (last === first) world.count('resumed by --since', runs[2].plan.steps.length > 0 ? 'with work left' : 'finished');
  await world.checkConverged(last, 'the full run', runs);
}

async function play(world, given) {
  const before = { ...given.before, ...nextDoor(world, 5) };
  const former = withNeighbours(before).load();
  const creation = await new Run(world).apply(former, { retries: false });
  if (!world.judge(creation, 'the creation')) throw new Broken('the creation was refused', creation.error.message);
  world.sandbox.advance(SETTLE_SECONDS);

  const others = Array.from({ length: EDITS_NEXT_DOOR }, (_, index) => nextDoor(world, index + 1));
  for (const edit of [given.edit, given.secondEdit, ...others, { ...given.secondEdit, ...others[0] }]) {
    const wanted = loaded({ ...before, ...edit });
    const changed = wanted && changesBetween(former, wanted);
    if (!changed?.addresses.length) continue;
    const whole = await planOfWhole(world, wanted, {});
    await checkSame(world, '--since', wanted, { changed }, whole);
    const change = whole?.changes[Math.floor(world.random() * whole.changes.length)];
    if (!change || ![given.edit, others[1]].includes(edit)) continue;
    const only = { only: [change.address] };
    await checkOnly(world, wanted, only);
  }
  if (given.incident) await interrupt(world, given, before, former);
}

export const simulateParts = (given, count) => inWorld(given, count, play);
