/** What every file about a pool needs. */
import type { ActionInput } from '../../../model/actions.js';
import { sortBy } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { differs, valueAt } from '../../../model/json.js';
import type { Fields } from '../../../model/kinds/index.js';
import { type LaunchGoal, poolName } from '../../../model/kinds/pools/auto-scaling-group.js';
import type { Launch } from '../../../model/kinds/pools/mix.js';
import { generationOf } from '../../../model/ownership.js';
import { isPlaceholder, outputOf } from '../../../model/placeholder.js';
import { previousIn } from '../../../model/previous.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { mayStay, type Node } from '../../contract/graph.js';

export type Pool = Resource<'AutoScalingGroup'>;
export type PoolFields = Fields<'AutoScalingGroup'>;
export type Steps = Drafter<'AutoScalingGroup'>;
type PoolChanges = Partial<ActionInput<'autoscaling:UpdateAutoScalingGroup'>>;

/** The name by which calls know the pool. A new pool's comes from the step that creates it. */
export const poolNameIn = ({ id }: { id: Id }): string => (isPlaceholder(id) ? outputOf(id, 'name') : poolName(id));

export function updatePool(summary: string, changes: PoolChanges, steps: Steps, relations: Relations): Draft {
  const input = { AutoScalingGroupName: poolNameIn(steps), ...changes };
  return steps.call(summary, 'autoscaling:UpdateAutoScalingGroup', input, relations);
}

/** The members that are protected from scale-in. */
export const protectedMembers = ({ facts }: Pool): Id[] =>
  facts.members.filter(({ isProtected }) => isProtected).map(({ id }) => id);

/** The pool whose state carries on: of several generations, the first is the one that has been serving. */
export const oldestAt = ({ candidates }: Node<'AutoScalingGroup'>): Pool | undefined =>
  sortBy(candidates.filter(mayStay), ({ tags }) => generationOf(tags))[0];

/** The pool's own template, and those of single types. */
export const launchesOf = ({ launchTemplate, mix }: LaunchGoal): Launch[] => [
  launchTemplate,
  ...Object.values(mix?.templates ?? {}),
];

export const droppedTemplates = (before: LaunchGoal, after: LaunchGoal): Id[] =>
  launchesOf(before)
    .map(({ id }) => id)
    .filter((id) => !launchesOf(after).some((kept) => kept.id === id));

export const GOAL_FIELDS = ['launchTemplate', 'mix'] as const;

export const isOtherGoal = (one: LaunchGoal, other: LaunchGoal): boolean =>
  GOAL_FIELDS.some((name) => differs(one[name], other[name]));

const isGoal = (value: unknown): value is LaunchGoal =>
  ['launchTemplate.id', 'launchTemplate.version'].every((path) => typeof valueAt(value, path) === 'string') &&
  (!valueAt(value, 'mix') || Array.isArray(valueAt(value, 'mix.types')));

/** What the pool launched before a rollout whose end nobody has seen. */
export function recordedGoal({ tags }: Pool): LaunchGoal | undefined {
  const previous = previousIn(tags);
  return isGoal(previous) ? previous : undefined;
}
