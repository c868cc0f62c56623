/** The combinations of a pool's fields that AWS refuses, or that work against each other. None needs AWS. */
import { repeats } from '../../collections.js';
import type { Refuse } from '../../problem.js';
import type { SettingValues } from '../../setting.js';
import type { Hook } from './hooks.js';
import { checkMix, type MixSpec, typeEntriesOf } from './mix.js';
import type { POOL_SETTINGS } from './pool-settings.js';
import { canaryIn, type RolloutSettings } from './rollout.js';
import { checkScaling, type ScalingSpec } from './scaling.js';
import { checkSchedules, type SizeSchedule } from './schedules.js';
import type { Size, TurndownSettings } from './turndown.js';
import { outlastsMembers } from './warm-pool.js';

interface PoolSpec extends SettingValues<typeof POOL_SETTINGS> {
  size: Size & { isFixed: boolean };
  targetGroups: unknown[];
  scaling: ScalingSpec;
  schedules?: SizeSchedule[] | undefined;
  mix?: MixSpec | undefined;
  hooks: Hook[];
  rollout: RolloutSettings | false;
  turndown: TurndownSettings | false;
  kops?: object | undefined;
}

function checkHooks(hooks: Hook[], refuse: Refuse): void {
  for (const [{ name }, index] of repeats(hooks, (one) => one.name))
    refuse(`/spec/hooks/${index}/name`, `Two hooks are named ${name}.`, 'Rename one.');
  for (const [index, { notify, notifyAs }] of hooks.entries())
    if (!notify !== !notifyAs)
      refuse(`/spec/hooks/${index}`, 'AWS takes notify and notifyAs only together.', 'Give both.');
}

function checkTurndown({ turndown, size, warmPool, scaling }: PoolSpec, refuse: Refuse): void {
  if (!turndown) return;
  if (turndown.down && turndown.down === turndown.up)
    refuse('/spec/turndown/up', 'It would go down and up at the same moment.', 'Change one of the two.');
  if (turndown.down && turndown.size > size.max)
    refuse('/spec/turndown/size', 'Going down would make the group larger.', `Give at most ${size.max}.`);
  if ((turndown.down || turndown.up) && warmPool && warmPool.state === 'running' && outlastsMembers(warmPool)) {
    const cause =
      "The turndown's schedule cannot resize a warm pool, so these machines would run while the group is down.";
    refuse('/spec/warmPool', cause, 'Give it state: stopped, or no min and max.');
  }
  if (scaling.predictive?.maxBuffer !== undefined) {
    const cause = 'AWS could then raise the size of a group that is turned down.';
    refuse('/spec/scaling/predictive/maxBuffer', cause, 'Add "turndown: false", or remove this.');
  }
}

function checkRollout(spec: PoolSpec, refuse: Refuse): void {
  const { rollout, suspend = [], mix } = spec;
  if (!rollout) return;
  if (rollout.maxHealthyPercent - rollout.minHealthyPercent > 100)
    refuse('/spec/rollout', 'AWS takes at most 100 between the two percentages.', 'Bring them closer.');
  if (rollout.checkpointDelay !== undefined && !rollout.checkpoints)
    refuse('/spec/rollout/checkpointDelay', 'There is no checkpoint to wait at.', 'Add checkpoints.');
  if (!canaryIn(spec)) return;
  for (const name of suspend.filter((one) => one === 'Launch' || one === 'AddToLoadBalancer'))
    refuse('/spec/suspend', `A canary cannot grow while ${name} is suspended.`, 'Remove one of the two.');
  for (const { launchTemplate } of typeEntriesOf(mix)) {
    const cause = "A canary tries out only the group's own template, so a change of this one would go unwatched.";
    if (launchTemplate) refuse(launchTemplate.at, cause, 'Give this type a group of its own.');
  }
}

export function checkPool(spec: PoolSpec, refuse: Refuse): void {
  const { size, scaling, schedules = [], mix, warmPool } = spec;
  checkHooks(spec.hooks, refuse);
  checkMix(mix, refuse);
  const resizing = { scaling: Object.keys(scaling), schedules };
  for (const [field, given] of Object.entries(resizing))
    if (size.isFixed && given.length > 0)
      refuse(`/spec/${field}`, 'A fixed size leaves nothing to scale.', 'Give size a min and a max.');
  checkScaling(scaling, spec.targetGroups.length > 0, refuse);
  checkSchedules(spec, refuse);
  checkRollout(spec, refuse);
  checkTurndown(spec, refuse);
  if (warmPool && (mix?.spotPercent || typeEntriesOf(mix).some(({ weight }) => weight)))
    refuse('/spec/warmPool', 'AWS allows no warm pool beside spot members or weights.', 'Remove one of the two.');
  if (spec.kops && 'awsName' in spec)
    refuse('/spec/awsName', 'kOps knows a group by a name of its own.', 'Remove awsName.');
}
