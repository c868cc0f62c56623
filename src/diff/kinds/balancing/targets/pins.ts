/** A sticky action pins each client to the target group that it first met, and a weight of 0 does not unpin it. */
import type { Id } from '../../../../model/id.js';
import { groupsNamedBy, type ListenerAction } from '../../../../model/kinds/balancing/listeners.js';
import type { Scope } from '../../../contract/scope.js';
import { liveActions, wantedSenders } from '../senders.js';

const pinTimesIn = (actions: readonly ListenerAction[], group: Id): number[] =>
  actions.flatMap((action) =>
    'forward' in action && typeof action.stickiness === 'number' && groupsNamedBy(action).includes(group)
      ? action.stickiness
      : [],
  );

/**
 * For a group that is losing its traffic and its targets: the seconds for which pinned clients go on using it. The plan
 * says so, or that it breaks the pins.
 */
export function pinTimeOf(group: Id, scope: Scope): number {
  const { graph } = scope;
  const seconds = Math.max(0, ...pinTimesIn(graph.index(liveActions), group));
  // A second is what a parked group gets, only because AWS asks for some stickiness.
  if (seconds <= 1 || graph.options.turn || graph.options.destroy) return 0;
  const wanted = graph.index(wantedSenders).flatMap(({ actions }) => actions);
  const name = scope.label(group);
  if (pinTimesIn(wanted, group).length === 0) {
    scope.warn(`Clients that are pinned to ${name} lose their pins and go elsewhere, before it loses its targets.`);
    return 0;
  }
  scope.warn(
    `Clients stay pinned to ${name} for ${seconds} s after its weight is 0, so it keeps its targets that long. To break the pins instead, take it out of the action.`,
  );
  return seconds;
}
