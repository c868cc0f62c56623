/** A pool's lifecycle hooks. Those that others made stay, and so do the metadata and the target that others gave to one. */
import { differs } from '../../../model/json.js';
import { HOOK_FIELDS, type Hook } from '../../../model/kinds/pools/hooks.js';
import { isRecorded } from '../../../model/ownership.js';
import { writeSettings } from '../../../model/setting.js';
import type { Draft } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { type Pool, poolNameIn, type Steps } from './pool.js';

const DETAILS = ['metadata', 'notify'] as const;

export const hookPart = ({ name }: Hook): string => `hook ${name}`;

const detailPart = (hook: Hook, detail: (typeof DETAILS)[number]) => `${hookPart(hook)} ${detail}`;

export const hookParts = (hook: Hook): string[] => [
  hookPart(hook),
  ...DETAILS.filter((detail) => hook[detail]).map((detail) => detailPart(hook, detail)),
];

export const hookInput = (hook: Hook) => ({
  LifecycleHookName: hook.name,
  LifecycleTransition: `autoscaling:EC2_INSTANCE_${hook.on === 'launch' ? 'LAUNCHING' : 'TERMINATING'}`,
  ...writeSettings(HOOK_FIELDS, hook),
});

/** A live hook with only the details that are wanted or recorded. */
export function ownPartOf(hook: Hook, wanted: Hook | undefined, { tags }: Pool): Hook {
  const { metadata, notify, notifyAs, name, on, timeout, defaultResult } = hook;
  const [hasMetadata, notifies] = DETAILS.map(
    (detail) => wanted?.[detail] || isRecorded(tags, detailPart(hook, detail)),
  );
  return {
    name,
    on,
    timeout,
    defaultResult,
    ...(hasMetadata && { metadata }),
    ...(notifies && notify && { notify, notifyAs }),
  };
}

/** The hooks that are wanted or recorded. */
export const observeHooks = (live: Pool, wanted: Hook[], scope: Scope): Hook[] =>
  (scope.ask('hooks', poolNameIn(live)) ?? []).flatMap((hook) => {
    const given = wanted.find(({ name }) => name === hook.name);
    return given || isRecorded(live.tags, hookPart(hook)) ? ownPartOf(hook, given, live) : [];
  });

function deleteHook({ name }: Hook, steps: Steps): Draft {
  const input = { AutoScalingGroupName: poolNameIn(steps), LifecycleHookName: name };
  return steps.call(`delete the hook ${name}`, 'autoscaling:DeleteLifecycleHook', input);
}

/** A put keeps what it omits, and takes no empty metadata. So a hook loses that only by being made anew. */
function putHook(existing: Hook | undefined, wanted: Hook, steps: Steps): Draft {
  const pool = poolNameIn(steps);
  const deleted = existing?.metadata && !wanted.metadata ? deleteHook(wanted, steps) : undefined;
  const found = deleted && steps.ask('hooks', pool)?.find(({ name }) => name === wanted.name);
  const drops = found?.notify && !existing?.notify ? [`the notification of the hook ${wanted.name}`] : [];
  const silenced = existing?.notify && !deleted && { NotificationTargetARN: '' };
  const input = { AutoScalingGroupName: pool, ...silenced, ...hookInput(wanted) };
  return steps.call(`set the hook ${wanted.name}`, 'autoscaling:PutLifecycleHook', input, { after: [deleted], drops });
}

/** Returns the steps that put hooks in place, which whatever launches a member has to follow. */
export function changeHooks(existing: Hook[], wanted: Hook[], steps: Steps): Draft[] {
  const { added, removed, kept } = diffSet(existing, wanted, hookPart);
  for (const hook of removed) deleteHook(hook, steps);
  const changed = kept.filter((pair) => differs(pair.existing, pair.wanted));
  return [
    ...added.map((hook) => putHook(undefined, hook, steps)),
    ...changed.map((pair) => putHook(pair.existing, pair.wanted, steps)),
  ];
}
