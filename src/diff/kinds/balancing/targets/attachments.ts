/** Auto Scaling groups behind target groups and Classic load balancers, whichever side declares it. */

import { groupByEach, isDefined, sortedSet } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { type Target, type TargetSpec, targetKey } from '../../../../model/kinds/balancing/targets.js';
import { poolId, poolName } from '../../../../model/kinds/pools/auto-scaling-group.js';
import { isRecorded, recordsMoreThan } from '../../../../model/ownership.js';
import { isPlaceholder } from '../../../../model/placeholder.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Graph } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import type { Registry } from './registry.js';

type Pool = Resource<'AutoScalingGroup'>;

export const registriesOf = ({ targetGroups, classicLoadBalancers }: Pool['fields']): Id[] => [
  ...targetGroups,
  ...classicLoadBalancers,
];

export const memberIdsOf = ({ facts }: Pool): Id[] => facts.members.map(({ id }) => id);

/** The stack's own pools that want each registry. */
const poolsByRegistry = (graph: Graph) =>
  groupByEach(graph.declaredOf('AutoScalingGroup'), ({ wanted }) => (wanted ? registriesOf(wanted) : []));

export const ownPoolsOf = (registry: Id, { graph }: Scope) => graph.index(poolsByRegistry).get(registry) ?? [];

/** Whether any pool is to be attached to the registry, the stack's own or someone else's. */
export const hasPools = ({ id, pools = [] }: Registry, scope: Scope): boolean =>
  ownPoolsOf(id, scope).length + pools.length > 0;

/** The pools that are attached to a registry now, whoever owns them. */
export const attachedTo = (registry: Id, { graph }: Scope): Pool[] =>
  isPlaceholder(registry) ? [] : graph.inquiry.resources(graph.inquiry.ask('pools', registry));

/** The name of the pool that launched a target, if one did. */
export const poolOfTarget = (id: Id, scope: Scope): string | undefined =>
  id.startsWith('i-') && !scope.graph.withId(id) ? scope.withId('Instance', id)?.live?.facts.pool : undefined;

/** Leaves out the targets that a pool has registered. The pool deregisters them too, so trueup never does. */
export function withoutMembers(found: Target[], registry: Registry, scope: Scope): Target[] {
  const listed = new Set(registry.targets?.map(({ id }) => id));
  const isRegistering = (pool: string) =>
    registry.pools?.includes(pool) ||
    scope.graph.withId(poolId(pool)) ||
    attachedTo(registry.id, scope).some(({ awsName }) => awsName === pool);
  return found.filter(({ id }) => {
    const pool = listed.has(id) ? undefined : poolOfTarget(id, scope);
    return !(pool && isRegistering(pool));
  });
}

const poolPart = (name: string): string => `pool ${name}`;

export const poolNamed = (name: string, { graph }: Scope): Pool | undefined =>
  graph.inquiry.find('name', { kind: 'AutoScalingGroup' as const, name }).find(({ isGoing }) => !isGoing);

/** The names of the pools that a list of targets attaches. */
export function resolvePools(specs: TargetSpec[] | undefined, at: string, scope: Scope): string[] | undefined {
  const names = sortedSet((specs ?? []).flatMap((spec) => ('autoScalingGroup' in spec ? [spec.autoScalingGroup] : [])));
  for (const name of names) {
    const pool = poolNamed(name, scope);
    const own = pool && scope.graph.withId(pool.id);
    if (!pool) scope.refuse(at, `There is no Auto Scaling group "${name}".`, 'Give its name in AWS.');
    else if (own) scope.refuse(at, `"${name}" is ${own.address}.`, 'Declare the attachment there.');
  }
  return specs && names;
}

/** Of the pools attached to a registry, those that it wants or recorded. */
export function observePools({ id, tags }: Resource, wanted: string[], scope: Scope): string[] {
  if (wanted.length === 0 && !recordsMoreThan(tags, [])) return [];
  const names = sortedSet(attachedTo(id, scope).map((pool) => poolName(pool.id)));
  return names.filter((name) => wanted.includes(name) || isRecorded(tags, poolPart(name)));
}

/** A registry that leaves its targets as found also keeps the record of the pools that it once attached. */
export function poolParts({ pools }: Pick<Registry, 'pools'>, scope: Scope): string[] {
  const { current } = scope.node;
  return (pools ?? (current ? observePools(current, [], scope) : [])).map(poolPart);
}

export const showMembers = (targets: Target[] = [], pools: string[] = []): string[] => [
  ...targets.map(targetKey),
  ...pools.map((name) => `the Auto Scaling group ${name}`),
];

/** The members that the pools which want a registry have now. */
export function stayingMembers({ id, pools = [] }: Registry, scope: Scope): Id[] {
  const own = ownPoolsOf(id, scope).map(({ current }) => current);
  const staying = [...own, ...pools.map((name) => poolNamed(name, scope))];
  return staying.filter(isDefined).flatMap(memberIdsOf);
}

const livePoolsByRegistry = (graph: Graph) =>
  groupByEach(graph.candidatesOf('AutoScalingGroup'), ({ fields }) => registriesOf(fields));

/** The members of pools that are leaving a registry, whose health is no reason to trust it with traffic. */
export function leavingMembers({ id, pools = [] }: Registry, scope: Scope): Id[] {
  const own = scope.graph.index(livePoolsByRegistry).get(id) ?? [];
  const staying = ownPoolsOf(id, scope).map((node) => node.id);
  const live = scope.graph.withId(id)?.current;
  const dropped = live ? observePools(live, pools, scope).filter((name) => !pools.includes(name)) : [];
  const leaving = [
    ...own.filter((pool) => !staying.includes(pool.id)),
    ...dropped.flatMap((name) => poolNamed(name, scope) ?? []),
  ];
  return leaving.flatMap(memberIdsOf);
}
