/** Plays one case: create a stack, let it drift, change it under faults, and destroy it. */
import { TrueupError } from '../../src/model/problem.js';
import { succeeded } from '../../src/model/progress.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { unlock } from '../../src/workflows/locking.js';
import { outagesIn } from '../reach/announcements.js';
import { Role } from '../support/role.js';
import { TrafficWatch } from '../support/traffic-watch.js';
import { checkAccess, hasLostSubnets, hasUnregisteredMembers, walkAll } from './access.js';
import { breakRelease, checkBrokenShare, isBrokenRelease, judgeCanary } from './deploys.js';
import { DETOURS } from './detours.js';
import { drift } from './drift.js';
import { checkGuestSpared, checkOwnRules, guestOf, HOSTS, heldByGuest } from './guests.js';
import { checkOptionalKinds } from './optional-kinds.js';
import {
  Broken,
  checkInventory,
  checkNoReadTwice,
  checkOneOfEach,
  checkOnlyPlannedWrites,
  checkStrangers,
  checkTargetsHealthy,
  checkTraffic,
} from './promises.js';
import { Run } from './run.js';
import { stackOf } from './stacks.js';
import { inhabitedAccount } from './strangers.js';

export const SETTLE_SECONDS = 400;
const LAG_SECONDS = 12;
const NEEDS_RETRIES = ['lag', 'flicker', 'throttling', 'server errors', 'timeouts', 'lost replies'];

const starts = new Map();

/** Only a case that visits pays for its hosts. */
function startingPoint({ before, edit, secondEdit }) {
  const visits = [before, edit, secondEdit].some((settings) => settings?.visit);
  if (!starts.has(visits)) {
    const found = ({ sandbox }) => ({ saved: sandbox.toJSON(), inventory: sandbox.inventory() });
    starts.set(visits, inhabitedAccount(...(visits ? HOSTS : [])).then(found));
  }
  return starts.get(visits);
}

function randomFrom(seed) {
  let state = seed * 7919 + 1;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** A refusal's cause without its ids and names, so that like ones are counted together. */
const gistOf = (text) =>
  text
    .replace(/arn:\S+|\b[a-z]+-0[0-9a-f]{8,}\b|\d+\.\d+\.\d+\.\d+(\/\d+)?/g, 'X')
    .replace(/us-east-1\w/g, 'ZONE')
    .replace(/(Instance|TargetGroup|SecurityGroup)\/\w+/g, '$1')
    .replace(/\b\d+/g, 'N')
    .replace('These steps each have to come before the next, in a circle.', 'A circle:')
    .slice(0, 110);

class World {
  readonly sandbox;
  readonly random;
  readonly role = new Role();
  #traffic;
  #walked;
  /** The runs that have written, in the order of their first write. */
  readonly #writers = [];
  #trespass;
  /** What a guest had on the stack's listeners before the change. */
  heldByGuest = [];

  constructor(
    private readonly found,
    luck,
    readonly count,
  ) {
    this.sandbox = Sandbox.fromJSON(found.saved);
    breakRelease(this.sandbox);
    this.random = randomFrom(luck);
  }

  isLockCall({ LaunchTemplateName, LaunchTemplateIds, LaunchTemplateId = LaunchTemplateIds?.[0], Tags, Filters }) {
    const name = LaunchTemplateName ?? Filters?.[0]?.Values?.[0] ?? '';
    if (name.startsWith('trueup-lock-') || Tags?.[0]?.Key === 'trueup:heartbeat') return true;
    for (const { id, name } of LaunchTemplateId ? Object.values(this.sandbox.state.launchTemplates) : [])
      if (name.startsWith('trueup-lock-')) this.#locks.add(id);
    return this.#locks.has(LaunchTemplateId);
  }

  readonly #locks = new Set();

  around(run, call, write) {
    if (!this.#writers.includes(run)) this.#writers.push(run);
    if (this.#writers.at(-1) !== run) this.#trespass ??= new Broken('two runs wrote at once', call, run.plan);
    const reply = write();
    this.#traffic?.after(call);
    return reply;
  }

  /** Follows the entrances that work now, or none. */
  watchTraffic(isWatched) {
    this.#traffic?.stop();
    this.#traffic = isWatched ? new TrafficWatch(this.sandbox) : undefined;
  }

  judgeTraffic(runs) {
    const plans = runs.map(({ plan }) => plan);
    const isJudged = this.#traffic && checkTraffic(this.#traffic, plans);
    this.count('traffic check', isJudged ? 'judged' : 'with nothing to judge');
  }

  /** Sees who can reach what, for a plan that is about to be made. A network that is still changing has no one answer. */
  watchAccess(isSteady) {
    this.#walked = isSteady && !hasUnregisteredMembers(this.sandbox) ? walkAll(this.sandbox) : undefined;
  }

  judgeAccess({ plan }) {
    // A plan has no Access section where its reads kept failing.
    const isJudged = this.#walked && !hasLostSubnets(plan, this.#walked, this.sandbox) && plan.access;
    if (isJudged) checkAccess(plan, this.#walked, this.sandbox);
    const { gained = [], lost = [] } = isJudged || {};
    const seen = {
      judged: isJudged,
      'with a gain': gained.length,
      'with a loss': lost.length,
      'with an outage': isJudged && outagesIn(plan).length,
    };
    for (const [name, isSo] of Object.entries(seen)) if (isSo) this.count('access check', `plans ${name}`);
    this.#walked = undefined;
  }

  /** What holds of every run, however it ended. False if it was refused before any write. */
  judge(run, phase) {
    const { plan, outcome, error, wasCutShort } = run;
    if (this.#trespass) throw this.#trespass;
    checkOnlyPlannedWrites(run);
    checkNoReadTwice(run);
    checkStrangers(this.found.saved.state, this.sandbox);
    checkGuestSpared(
      this.heldByGuest,
      this.sandbox,
      this.#writers.map((one) => one.plan),
    );
    if (error instanceof TrueupError && !plan) return false;
    for (const { address, action } of plan?.changes ?? []) this.count(address.split('/')[0], action);
    for (const { call } of run.writes) this.count('call', call);
    run.wasTakenBack = judgeCanary(run, this.count);
    if (wasCutShort || run.wasTakenBack) return true;
    if (error) throw new Broken(`${phase} threw: ${gistOf(error.message)}`, error.stack, plan);
    if (succeeded(outcome)) return true;
    const { error: cause = outcome.stopped } = outcome.failed[0] ?? {};
    const all = outcome.failed.map((one) => `step ${one.step}: ${one.error}`);
    throw new Broken(`${phase} failed: ${gistOf(cause)}`, all.join('\n'), plan);
  }

  async checkConverged(manifests, phase, runs) {
    const applied = runs.at(-1);
    // A read that flickers can show a resource, and the next one not.
    if (applied.weather.flicker) this.sandbox.advance(LAG_SECONDS);
    const next = await new Run(this).makePlan(manifests).catch((error) => {
      throw new Broken(`no plan after ${phase}: ${gistOf(error.message)}`, error.stack, applied.plan);
    });
    const [step] = next.plan.steps;
    if (step)
      throw new Broken(
        `plan not empty after ${phase}: ${step.call ?? step.wait}`,
        new Broken('', '', applied.plan).message,
        next.plan,
      );
    if (next.writes.length > 0) throw new Broken('a plan wrote');
    checkNoReadTwice(next);
    checkOneOfEach(this.sandbox, manifests);
    checkOwnRules(this.sandbox, manifests);
    checkOptionalKinds(this.sandbox, manifests, applied.plan);
    this.sandbox.advance(SETTLE_SECONDS);
    this.judgeTraffic(runs);
    checkTargetsHealthy(this.sandbox, applied.plan);
  }
}

const refusalOf = ({ error }) => gistOf(error.problems[0].cause);

/** The change, and whatever has to follow its incident. Gives the refusal, if that is how it ended. */
async function change(world, given, detour) {
  const { edit, secondEdit, replace, weather = {}, incident, isHurried, under, luck } = given;
  const { sandbox, count } = world;
  const before = { ...given.before, ...detour.current };
  const stack = stackOf({ ...before, ...edit });
  const wanted = stack.load();
  // What was done by hand a moment ago may have yet to cut traffic.
  world.watchTraffic(!isHurried);
  const earlier = [(await detour.before?.(world, stackOf(before).load(), wanted)) ?? []].flat();
  async function finish(manifests, phase, runs) {
    if (runs.at(-1).wasTakenBack) return mendRelease(runs);
    await world.checkConverged(manifests, phase, runs);
    // The next run has no --replace, so it may keep what the first one's plan was to replace.
    if (runs.includes(first) && !(isReplacing && runs.at(-1) !== first)) world.judgeAccess(first);
    world.watchTraffic(false);
    sandbox.options = {};
    await detour.after?.(world, manifests);
  }

  /** After a broken release has been taken back, a sound one goes through. */
  async function mendRelease(runs) {
    if (!isBrokenRelease(before)) checkBrokenShare(sandbox, [...earlier, first, ...runs]);
    world.judgeTraffic(runs);
    world.watchTraffic(!isHurried);
    const mended = stackOf({ ...before, ...edit, 'deploy.release': 'mended' }).load();
    const run = await new Run(world, weather).apply(mended, { retries });
    if (world.judge(run, 'the mended release')) await finish(mended, 'the mended release', [run]);
  }

  world.watchAccess(!isHurried && earlier.length === 0);
  const isLagging = weather.lag || weather.flicker;
  sandbox.options = {
    ...(weather.pages && { seed: luck, pageSize: 3 }),
    throttle: weather.throttling,
    lagSeconds: isLagging ? LAG_SECONDS : 0,
  };
  for (const name of ['latency', 'pages', 'lag', 'flicker']) if (weather[name]) count('fault', name);
  // Where nothing calls for a retry there is none, since it would hide a missing edge.
  const retries = NEEDS_RETRIES.some((name) => weather[name]);
  const first = new Run(world, weather, incident);
  const destroy = under === 'destroy';
  const isReplacing = replace && !under && stack.spec(replace);
  const running = first.apply(wanted, { retries, destroy, replace: isReplacing ? [replace] : [] });
  await first.struck;
  const isOver = first.outcome || first.error;
  if (!incident || isOver) {
    if (!world.judge(await running, 'the change')) return refusalOf(first);
    if (!destroy) await finish(wanted, 'the change', [...earlier, first]);
    return undefined;
  }

  const { type, sequel } = incident;
  count('sequel', sequel);
  const isAlive = type === 'stalled holder' || type === 'two applies';
  if (!isAlive) await running;
  // Under lag it takes the wait for a dead run's lease for reads to show what that run made.
  if (!isAlive && !isLagging && luck % 2 === 0) await unlock(await new Run(world).session(wanted));
  const isSame = sequel === 'same' && !destroy;
  const next =
    { other: () => stackOf({ ...before, ...edit, ...secondEdit }).load(), back: () => stackOf(before).load() }[
      sequel
    ]?.() ?? wanted;
  // What the first run has cut for good may be what it was asked to cut.
  if (!isSame && !isAlive) world.judgeTraffic([...earlier, first]);
  if (!isSame) world.watchTraffic(!isAlive && !isHurried);
  const second = await new Run(world, weather).apply(next, { retries, destroy: sequel === 'destroy' });
  world.judge(await running, 'the first run');
  if (!world.judge(second, 'the next run')) {
    if (isSame || sequel === 'destroy')
      throw new Broken(`the next run was refused: ${refusalOf(second)}`, second.error.message, first.plan);
    return refusalOf(second);
  }
  if (sequel === 'destroy') return undefined;
  await finish(next, 'the next run', isSame ? [...earlier, first, second] : [second]);
  return undefined;
}

async function applyGuest(world, manifests, destroy) {
  world.heldByGuest = [];
  const run = await new Run(world).apply(manifests, { retries: false, destroy });
  if (!world.judge(run, "the guest's run"))
    throw new Broken(`the guest was refused: ${refusalOf(run)}`, run.error.message);
}

async function create(world, manifests, given, guest) {
  const { sandbox, count } = world;
  const creation = await new Run(world).apply(manifests, { retries: false });
  if (!world.judge(creation, 'the creation'))
    throw new Broken(`the creation was refused: ${refusalOf(creation)}`, creation.error.message);
  checkOneOfEach(sandbox, manifests);
  checkOptionalKinds(sandbox, manifests, creation.plan);
  checkOwnRules(sandbox, manifests);
  if (guest) await applyGuest(world, guest, false);
  sandbox.advance(SETTLE_SECONDS);
  for (const name of given.drift ?? []) if (drift(sandbox, name)) count('drift', name);
  if (!given.isHurried) sandbox.advance(SETTLE_SECONDS);
  world.heldByGuest = heldByGuest(sandbox);
}

async function play(world, given, found) {
  const { sandbox, count } = world;
  const detour = DETOURS[given.detour] ?? {};
  const [former, manifests] = [detour.former, detour.current].map((more) =>
    stackOf({ ...given.before, ...more }).load(),
  );
  if (given.detour) count('detour', given.detour);
  count('case', `faults under ${given.under ?? 'a change'}`);
  const isHost =
    given.before.hosting &&
    given.before['balancer.type'] === 'application' &&
    given.before['network.home'] === 'shared';
  const guest = isHost && guestOf(stackOf(given.before)).load();
  if (given.under !== 'creation') await create(world, former, given, guest);

  const refusal = await change(world, given, detour);
  count('case', refusal ? 'refused' : 'applied');
  if (refusal) count('refusal', refusal);

  world.watchTraffic(false);
  sandbox.options = {};
  if (guest) await applyGuest(world, guest, true);
  const destruction = await new Run(world).apply(manifests, { retries: false, destroy: true });
  if (!world.judge(destruction, 'destroy'))
    throw new Broken(`destroy was refused: ${refusalOf(destruction)}`, destruction.error.message);
  checkInventory(found.inventory, sandbox);
}

/** Gives the error with which the case fails, if it does. `count(group, name)` hears of all that comes up. */
export async function inWorld(given, count, work) {
  const found = await startingPoint(given);
  const world = new World(found, given.luck ?? 0, count ?? (() => {}));
  const { random } = Math;
  // Retries wait with jitter, which has to repeat too.
  Math.random = world.random;
  try {
    await work(world, given, found);
    return undefined;
  } catch (error) {
    return error instanceof Broken ? error : new Broken(`error: ${gistOf(error.message)}`, error.stack);
  } finally {
    Math.random = random;
  }
}

export const simulate = (given, count?) => inWorld(given, count, play);
