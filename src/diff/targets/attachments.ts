/** Auto Scaling groups behind target groups and Classic load balancers, whichever side declares it. */

import { append, chunks, countOf, groupBy, sortedSet } from '../../model/collections.js';
import { poolId, poolName } from '../../model/kinds/auto-scaling-group.js';
import { isRecorded, recordsMoreThan } from '../../model/ownership.js';
import { isPlaceholder } from '../../model/placeholder.js';
import type { Resource } from '../../model/snapshot.js';
import type { Target, TargetSpec } from '../../model/targets.js';
import { diffSet } from '../diff-set.js';
import type { Draft, Relations } from '../draft.js';
import type { Drafter } from '../drafter.js';
import type { DeclaredNode, Graph } from '../graph.js';
import { gatesOf } from '../listeners/handover.js';
import { orNothing } from '../machines/input.js';
import type { Scope } from '../scope.js';
import { checksOf, healthOf, isHealthy, targetsIn } from './health.js';
import { changeMembers, nameIn, type Registry, registryKind, registryWithId } from './registry.js';
import { isLosingTraffic, leavingUnfed } from './settling.js';
import { awaitDrained } from './targets.js';

type Pool = Resource<'AutoScalingGroup'>;

export const MOST_ATTACHMENTS_A_CALL = 10;

export const registriesOf = ({ targetGroups, classicLoadBalancers }: Pool['fields']): string[] => [
  ...targetGroups,
  ...classicLoadBalancers,
];

/** The stack's own pools that want each registry. */
export function poolsByRegistry(graph: Graph): Map<string, DeclaredNode<'AutoScalingGroup'>[]> {
  const pools = new Map<string, DeclaredNode<'AutoScalingGroup'>[]>();
  for (const node of graph.declaredOf('AutoScalingGroup'))
    for (const id of node.wanted ? registriesOf(node.wanted) : []) append(pools, id, node);
  return pools;
}

export const attachedTo = (registry: string, { graph }: Scope): Pool[] =>
  isPlaceholder(registry)
    ? []
    : (graph.inquiry.resources<'AutoScalingGroup'>(graph.inquiry.ask('pools', registry)) ?? []);

/** A pool's members are its own business, and never strays. */
export function withoutMembers(found: Target[], registry: Registry, scope: Scope): Target[] {
  const listed = new Set(registry.targets?.map(({ id }) => id));
  const unlisted = found.filter(({ id }) => !listed.has(id) && id.startsWith('i-') && !scope.graph.withId(id));
  const members = new Set(
    unlisted.flatMap(({ id }) => {
      const pool = scope.withId('Instance', id)?.live?.facts.pool;
      const isJoining = pool && (registry.pools?.includes(pool) || scope.graph.withId(poolId(pool)));
      return isJoining || (pool && attachedTo(registry.id, scope).some(({ awsName }) => awsName === pool)) ? [id] : [];
    }),
  );
  return found.filter(({ id }) => !members.has(id));
}

type Verb = 'attach' | 'detach';

const CALLS = {
  attach: ['autoscaling:AttachLoadBalancerTargetGroups', 'autoscaling:AttachLoadBalancers'],
  detach: ['autoscaling:DetachLoadBalancerTargetGroups', 'autoscaling:DetachLoadBalancers'],
} as const;

/** `trafficSources` are those of the registries that only DetachTrafficSources can detach. */
function change(
  verb: Verb,
  AutoScalingGroupName: string,
  registries: string[],
  steps: Drafter,
  relationsOf: (batch: string[]) => Relations,
  trafficSources: string[] = [],
): Draft[] {
  const [groupCall, classicCall] = CALLS[verb];
  const alike = groupBy(registries, (id) => `${registryKind(id)} ${trafficSources.includes(id)}`);
  const batches = [...alike.values()].flatMap((ids) => chunks(ids, MOST_ATTACHMENTS_A_CALL));
  return batches.map((batch) => {
    const [first = ''] = batch;
    const kind = registryKind(first);
    const what = batch.length > 2 ? countOf(batch, kind) : batch.map((id) => steps.label(id)).join(' and ');
    const summary = `${verb} ${batch.includes(steps.id) ? `the Auto Scaling group ${AutoScalingGroupName}` : what}`;
    const relations = relationsOf(batch);
    const keys = kind === 'TargetGroup' ? batch : batch.map(nameIn);
    if (trafficSources.includes(first)) {
      const TrafficSources = keys.map((Identifier) => ({ Identifier }));
      return steps.call(
        summary,
        'autoscaling:DetachTrafficSources',
        { AutoScalingGroupName, TrafficSources },
        relations,
      );
    }
    return kind === 'TargetGroup'
      ? steps.call(summary, groupCall, { AutoScalingGroupName, TargetGroupARNs: keys }, relations)
      : steps.call(summary, classicCall, { AutoScalingGroupName, LoadBalancerNames: keys }, relations);
  });
}

/** A pool that names a deleted registry cannot launch, and it names a detached one until the members have left. */
export function awaitDetached({ id, facts }: Pool, registries: string[], steps: Drafter, after: Draft[]): Draft[] {
  if (registries.length === 0) return [];
  const trafficSources = orNothing(registries.filter((one) => facts.trafficSources?.includes(one)));
  const input = { pool: poolName(id), registries, trafficSources };
  const summary = `wait until ${registries.map((one) => steps.label(one)).join(' and ')} is detached`;
  return [steps.wait(summary, 'detached', input, { after, releases: registries, onBehalfOf: id, keep: 'required' })];
}

/**
 * A pool that heeds its load balancers would replace every member that fails in a new one. So there the members are
 * registered directly, and the pool is attached only once they pass. Someone else's registry is only ever attached.
 */
export function attach(name: string, pool: Pool | undefined, registries: string[], steps: Drafter): Draft[] {
  const members =
    pool?.fields.healthCheck.type === 'elb' ? pool.facts.members.filter(({ state }) => state === 'InService') : [];
  if (members.length === 0) return change('attach', name, registries, steps, () => ({ stage: 'join' }));
  const after = registries
    .filter((id) => steps.graph.withId(id))
    .flatMap((id) => {
      const registry = registryWithId(id, steps);
      const present = new Set(
        targetsIn(id, steps)
          .filter(({ state }) => state !== 'draining')
          .map((target) => target.id),
      );
      const missing = members.filter((member) => !present.has(member.id)).map((member) => ({ id: member.id }));
      return registry ? changeMembers('register', missing, registry, steps, () => ({ stage: 'join' })) : [];
    });
  return change('attach', name, registries, steps, (batch) => ({
    after,
    uses: batch.map(checksOf),
    readies: batch.map(healthOf),
  }));
}

/** Returns the steps after which the members have drained. */
export function detach(pool: Pool, registries: string[], steps: Drafter, after: Draft[]): Draft[] {
  const { graph } = steps;
  const members = new Set(pool.facts.members.map(({ id }) => id));
  const membersIn = (id: string) =>
    members.size === 0 ? [] : targetsIn(id, steps).filter((target) => members.has(target.id));
  const isServing = (id: string) => !graph.isRetiring(id) && membersIn(id).some(isHealthy);
  const isLast = (id: string) => {
    const { targets, pools = [] } = registryWithId(id, steps) ?? {};
    const others = targets ?? targetsIn(id, steps).filter((target) => !members.has(target.id));
    return others.length + pools.length === 0 && !graph.memo(poolsByRegistry).has(id);
  };

  /** Where the traffic goes that the members answer now. */
  const heirOf = (id: string): string[] => {
    if (!graph.isRetiring(id)) return isServing(id) && !isLast(id) ? [id] : [];
    const heir = graph.withId(id);
    return heir?.declared && membersIn(id).some(isHealthy) ? [heir.id] : [];
  };

  const detached = change(
    'detach',
    pool.awsName ?? '',
    registries,
    steps,
    (batch) => {
      const emptied = batch.filter((id) => isServing(id) && isLast(id) && !isLosingTraffic(id, steps));
      return {
        stage: 'leave',
        after,
        releases: batch,
        onBehalfOf: pool.id,
        ...(members.size > 0 && leavingUnfed(batch, steps)),
        gatedBy: gatesOf(batch.flatMap(heirOf), steps),
        hazards: {
          downtime: emptied.length > 0 && `leaves ${emptied.map((id) => steps.label(id)).join(' and ')} with no target`,
        },
      };
    },
    pool.facts.trafficSources,
  );
  const drained = registries.flatMap((id) => {
    const registry = graph.isRetiring(id) ? undefined : registryWithId(id, steps);
    return (registry && awaitDrained(membersIn(id), registry, steps, { stage: 'leave', after: detached })) ?? [];
  });
  return [...detached, ...drained];
}

export const poolPart = (name: string): string => `pool ${name}`;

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
  const names = attachedTo(id, scope).map((pool) => poolName(pool.id));
  return names.filter((name) => wanted.includes(name) || isRecorded(tags, poolPart(name)));
}

/** A registry that leaves its targets as found also keeps the record of the pools that it once attached. */
export const keptPools = (scope: Scope): string[] =>
  scope.node.keeper ? observePools(scope.node.keeper, [], scope) : [];

export function diffPools(existing: string[], wanted: string[], steps: Drafter): Draft[] {
  const { added, removed } = diffSet(existing, wanted);
  const attached = added.flatMap((name) => attach(name, poolNamed(name, steps), [steps.id], steps));
  if (removed.length === 0) return [];
  return attachedTo(steps.id, steps)
    .filter(({ awsName = '' }) => removed.includes(awsName))
    .flatMap((pool) => {
      const detached = detach(pool, [steps.id], steps, attached);
      return [...detached, ...awaitDetached(pool, steps.graph.isRetiring(steps.id) ? [steps.id] : [], steps, detached)];
    });
}

/** The members that the pools which want a registry have now. */
export function stayingMembers({ id, pools = [] }: Registry, scope: Scope): string[] {
  const own = (scope.graph.memo(poolsByRegistry).get(id) ?? []).map(({ keeper }) => keeper);
  const staying = [...own, ...pools.map((name) => poolNamed(name, scope))];
  return staying.flatMap((pool) => pool?.facts.members.map((member) => member.id) ?? []);
}

/** The members of pools that are leaving a registry, whose health says nothing of its future. */
export function leavingMembers({ id, pools = [] }: Registry, scope: Scope): string[] {
  const own = scope.graph.memo(livePoolsByRegistry).get(id) ?? [];
  const staying = (scope.graph.memo(poolsByRegistry).get(id) ?? []).map((node) => node.id);
  const live = scope.graph.withId(id)?.keeper;
  const dropped = live ? observePools(live, pools, scope).filter((name) => !pools.includes(name)) : [];
  const leaving = [
    ...own.filter((pool) => !staying.includes(pool.id)),
    ...dropped.flatMap((name) => poolNamed(name, scope) ?? []),
  ];
  return leaving.flatMap(({ facts }) => facts.members.map((member) => member.id));
}

function livePoolsByRegistry(graph: Graph): Map<string, Pool[]> {
  const pools = new Map<string, Pool[]>();
  for (const pool of graph.nodesOf('AutoScalingGroup').flatMap(({ candidates }) => candidates)) {
    for (const id of registriesOf(pool.fields)) append(pools, id, pool);
  }
  return pools;
}
