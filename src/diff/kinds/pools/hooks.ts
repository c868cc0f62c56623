/** A pool's lifecycle hooks. Those that others made stay. */
import { differs } from '../../../model/json.js';
import { HOOK_FIELDS, type Hook } from '../../../model/kinds/pools/auto-scaling-group.js';
import { isRecorded } from '../../../model/ownership.js';
import { writeSettings } from '../../../model/setting.js';
import type { Draft } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { type Pool, poolNameIn, type Steps } from './pool.js';

export const hookPart = ({ name }: Hook): string => `hook ${name}`;

export const hookInput = (hook: Hook) => ({
  LifecycleHookName: hook.name,
  LifecycleTransition: `autoscaling:EC2_INSTANCE_${hook.on === 'launch' ? 'LAUNCHING' : 'TERMINATING'}`,
  ...writeSettings(HOOK_FIELDS, hook),
});

/** The hooks that are wanted or recorded. */
export const observeHooks = (live: Pool, wanted: Hook[], scope: Scope): Hook[] =>
  (scope.ask('hooks', poolNameIn(live)) ?? [])
    .filter((hook) => wanted.some(({ name }) => name === hook.name) || isRecorded(live.tags, hookPart(hook)))
    .map(({ notifies: _, ...hook }) => hook);

/** Returns the steps that put hooks in place, which whatever launches a member has to follow. */
export function changeHooks(existing: Hook[], wanted: Hook[], steps: Steps): Draft[] {
  const pool = { AutoScalingGroupName: poolNameIn(steps) };
  const { added, removed, kept } = diffSet(existing, wanted, hookPart);
  for (const { name } of removed)
    steps.call(`delete the hook ${name}`, 'autoscaling:DeleteLifecycleHook', { ...pool, LifecycleHookName: name });
  const changed = kept.filter((pair) => differs(pair.existing, pair.wanted)).map((pair) => pair.wanted);
  return [...added, ...changed].map((hook) =>
    steps.call(`set the hook ${hook.name}`, 'autoscaling:PutLifecycleHook', { ...pool, ...hookInput(hook) }),
  );
}
