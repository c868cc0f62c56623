/** What target health says about traffic. Each question here costs a read, so it is asked only when a change needs it. */

import { isDefined, sortedSet } from '../../../../model/collections.js';
import { groupsFedBy, groupsFedThrough, type ListenerAction } from '../../../../model/kinds/balancing/listeners.js';
import type { TargetHealth } from '../../../../model/kinds/balancing/targets.js';
import { isPlaceholder } from '../../../../model/placeholder.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Graph } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { registryKind } from './registry.js';

/** The state of a target group whose targets have passed their health checks. */
export const healthOf = (group: string): string => `${group} is healthy`;

/** The part of that state which the checks alone give, before any Auto Scaling group is attached. */
export const checksOf = (group: string): string => `${group} passes its checks`;

/** The state of a target group in which the members of a new pool have passed. */
export const newPoolServes = (group: string): string => `${group} has its new members`;

/** What an instance can be registered as: its id, or one of its private addresses. */
export const targetIdsOf = ({ id, fields, facts }: Resource<'Instance'>): string[] =>
  sortedSet([id, facts.privateIp, ...fields.networkInterfaces.map(({ privateIp }) => privateIp)].filter(isDefined));

/** The state of a target whose connections have drained. */
export const drainingOf = (instance: string): string => `${instance} is drained`;

/** The state of a target group that a listener names. AWS checks no target before that. */
export const listenedTo = (group: string): string => `${group} has a listener`;

export const targetsIn = (group: string, scope: Scope): TargetHealth[] =>
  isPlaceholder(group) ? [] : (scope.ask('health', { kind: registryKind(group), id: group }) ?? []);

export const isHealthy = ({ state }: TargetHealth): boolean => state === 'healthy';

export const serves = (action: ListenerAction, scope: Scope): boolean =>
  groupsFedBy(action)
    .flatMap((group) => targetsIn(group, scope))
    .some(isHealthy);

/** The target groups that the stack's listeners will send traffic to, each with its load balancer's subnets. */
export const fedGroups = (graph: Graph) =>
  new Map(
    graph
      .declaredOf('LoadBalancer')
      .flatMap(({ wanted }) =>
        wanted ? groupsFedThrough(wanted.listeners).map((group) => [group, wanted.subnets] as const) : [],
      ),
  );

/** The exclusive slot that a target group has on its one load balancer. */
export const seatOn = (balancer: string, group: string): string => `${group} on ${balancer}`;
