/** What target health says about traffic. Each question here costs a read, so it is asked only when a change needs it. */

import { isDefined, sortedSet } from '../../../../model/collections.js';
import { asId, type Id } from '../../../../model/id.js';
import {
  activeGroupsBehind,
  activeGroupsOf,
  type Listener,
  type ListenerAction,
} from '../../../../model/kinds/balancing/listeners.js';
import { isDraining, isHealthy, type TargetHealth } from '../../../../model/kinds/balancing/targets.js';
import { isPlaceholder } from '../../../../model/placeholder.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Graph } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { wantedSenders } from '../senders.js';
import { registryKind } from './registry.js';

/** What an instance can be registered as: its id, or one of its private addresses. */
export const targetIdsOf = ({ id, fields, facts }: Resource<'Instance'>): Id[] =>
  sortedSet([id, facts.privateIp, ...fields.networkInterfaces.map(({ privateIp }) => privateIp)].filter(isDefined)).map(
    asId,
  );

export const targetsIn = (group: Id, scope: Scope): TargetHealth[] =>
  isPlaceholder(group) ? [] : (scope.ask('health', { kind: registryKind(group), id: group }) ?? []);

export const notDrainingIn = (group: Id, scope: Scope): TargetHealth[] =>
  targetsIn(group, scope).filter((target) => !isDraining(target));

export const isServing = (group: Id, scope: Scope): boolean => targetsIn(group, scope).some(isHealthy);

/** Whether the action sends traffic to a healthy target. */
export const serves = (action: ListenerAction, scope: Scope): boolean =>
  activeGroupsOf(action)
    .flatMap((group) => targetsIn(group, scope))
    .some(isHealthy);

/** The target groups that the stack's listeners will send traffic to, each with its load balancer's subnets. */
export const groupsGettingTraffic = (graph: Graph) =>
  new Map(
    wantedSenders(graph).flatMap(({ actions, subnets }) =>
      actions.flatMap(activeGroupsOf).map((group) => [group, subnets] as const),
    ),
  );

/** The groups that a load balancer's successor has to have healthy. One that serves nobody now must not hold it up for good. */
export function groupsTakingOver({ fields }: Resource<'LoadBalancer'>, wanted: Listener[], scope: Scope): Id[] {
  const idle = activeGroupsBehind(fields.listeners).filter((group) => !isServing(group, scope));
  return activeGroupsBehind(wanted).filter(
    (successor) => !idle.some((group) => scope.graph.withId(group)?.id === successor),
  );
}
