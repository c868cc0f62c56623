/** Canaries in the simulation: the settings that make one, and what has to hold of a release that is broken. */
import { takenBack } from '../../src/model/progress.js';
import { greatestShareOf } from '../../src/sandbox/index.js';
import { Broken } from './promises.js';

const [POOL, TEMPLATE] = ['AutoScalingGroup/app', 'LaunchTemplate/app'];
const BROKEN = { userData: 'release broken' };
const FIRST_STEP = 10;

export const DEPLOY_CHOICES = {
  release: ['1', '2', '3', 'broken'],
  steps: [[FIRST_STEP], [FIRST_STEP, 50]],
  isGated: [true, false],
};

/** What `validate` asks of a stack with a canary, where a setting can give it. */
export const fitForDeploys = (settings) =>
  settings.deploy
    ? { ...settings, 'balancer.type': 'application', 'pool.awsName': null, 'targets.awsName': null }
    : settings;

export function withDeploys(stack, { release, steps, isGated }) {
  if (!stack.spec(POOL)) return stack;
  const released = stack.with(TEMPLATE, { userData: `release ${release}` });
  const alarms = isGated && stack.spec('Alarm/watch') ? ['watch'] : undefined;
  const canary = { steps, bake: 60, minRequests: 5 };
  const guarded = released.with(POOL, { rollout: { ...stack.spec(POOL).rollout, canary, alarms } });
  try {
    guarded.load();
    return guarded;
  } catch {
    // The pool has no target group, or shares one.
    return released;
  }
}

export const breakRelease = (sandbox) => sandbox.hooks.failRequests(BROKEN, 0.2);

export const isBrokenRelease = (settings) => Boolean(settings.deploy) && settings['deploy.release'] === 'broken';

const watchesIn = (plan) => (plan?.steps ?? []).filter(({ wait }) => wait === 'canaryPassed');

const launchesBroken = ({ manifests }) => JSON.stringify(manifests.desired).includes(btoa(BROKEN.userData));

/** Whether the run ended as it should for a broken release. Throws if it let one pass. */
export function judgeCanary(run, count): boolean {
  const { plan, outcome } = run;
  const watches = watchesIn(plan);
  if (!outcome || watches.length === 0) return false;
  const hasPassed = watches.some(({ id }) => outcome.done.includes(id));
  if (!launchesBroken(run)) {
    if (hasPassed) count('canary', 'promoted');
    return false;
  }
  if (hasPassed) throw new Broken('a broken release passed', '', plan);
  const isTakenBack = outcome.failed.length === 1 && takenBack(run).length === 1;
  if (isTakenBack) count('canary', 'taken back');
  return isTakenBack;
}

/** For runs that were all canaries, of a stack whose release was sound before them. */
export function checkBrokenShare(sandbox, runs) {
  const share = 100 * greatestShareOf(sandbox.state, BROKEN);
  if (runs.every(({ plan }) => watchesIn(plan).length > 0) && share > FIRST_STEP + 1e-6)
    throw new Broken('a broken release got too much traffic', `${share}%`, runs.at(-1).plan);
}
