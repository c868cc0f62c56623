/** The steps that attach an Auto Scaling group to target groups and Classic load balancers, and detach it. */

import { chunks, countOf, groupBy, orNothing } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { isHealthy, type TargetHealth } from '../../../../model/kinds/balancing/targets.js';
import { poolName } from '../../../../model/kinds/pools/auto-scaling-group.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import { diffSet } from '../../../sets/diff-set.js';
import { checksPassed, targetsHealthy } from '../keys.js';
import { attachedTo, memberIdsOf, ownPoolsOf, poolNamed } from './attachments.js';
import { isDeclaredIpv6, readyForIpv6 } from './families.js';
import { notDrainingIn, targetsIn } from './health.js';
import { changeMembers, classicNameOf, registryKind, registryWithId } from './registry.js';
import { afterTrafficStops, isLosingTraffic } from './settling.js';
import { awaitDrained, healthGates } from './targets.js';

type Pool = Resource<'AutoScalingGroup'>;

export const MOST_ATTACHMENTS_A_CALL = 10;

type Verb = 'attach' | 'detach';

const CALLS = {
  attach: ['autoscaling:AttachLoadBalancerTargetGroups', 'autoscaling:AttachLoadBalancers'],
  detach: ['autoscaling:DetachLoadBalancerTargetGroups', 'autoscaling:DetachLoadBalancers'],
} as const;

/** `trafficSources` are those of the registries that only DetachTrafficSources can detach. */
function change(
  verb: Verb,
  AutoScalingGroupName: string,
  registries: Id[],
  steps: Drafter,
  relationsOf: (batch: Id[]) => Relations,
  trafficSources: Id[] = [],
): Draft[] {
  const [groupCall, classicCall] = CALLS[verb];
  const alike = groupBy(registries, (id) => `${registryKind(id)} ${trafficSources.includes(id)}`);
  const batches = [...alike.values()].flatMap((ids) => chunks(ids, MOST_ATTACHMENTS_A_CALL));
  return batches.map((batch) => {
    const [first] = batch;
    const kind = registryKind(first);
    const what = batch.length > 2 ? countOf(batch, kind) : batch.map((id) => steps.label(id)).join(' and ');
    const summary = `${verb} ${batch.includes(steps.id) ? `the Auto Scaling group ${AutoScalingGroupName}` : what}`;
    const relations = relationsOf(batch);
    const keys = kind === 'TargetGroup' ? batch : batch.map(classicNameOf);
    if (trafficSources.includes(first)) {
      const input = { AutoScalingGroupName, TrafficSources: keys.map((Identifier) => ({ Identifier })) };
      return steps.call(summary, 'autoscaling:DetachTrafficSources', input, relations);
    }
    return kind === 'TargetGroup'
      ? steps.call(summary, groupCall, { AutoScalingGroupName, TargetGroupARNs: keys }, relations)
      : steps.call(summary, classicCall, { AutoScalingGroupName, LoadBalancerNames: keys }, relations);
  });
}

/** A pool goes on naming a detached registry until its members have left, and cannot launch if that is deleted first. */
export function awaitDetached({ id, facts }: Pool, registries: Id[], steps: Drafter, after: Draft[]): Draft[] {
  if (registries.length === 0) return [];
  const trafficSources = orNothing(registries.filter((one) => facts.trafficSources?.includes(one)));
  const input = { pool: poolName(id), registries, trafficSources };
  const summary = `wait until ${registries.map((one) => steps.label(one)).join(' and ')} is detached`;
  return [steps.wait(summary, 'detached', input, { after, releases: registries, onBehalfOf: id, keep: 'required' })];
}

/**
 * A pool with `elb` health checks would replace every member that fails in a new registry. So its members are first
 * registered directly, in the stack's own registries, and the pool is attached only once they pass.
 */
export function attach(name: string, pool: Pool | undefined, registries: Id[], steps: Drafter): Draft[] {
  for (const id of registries.filter((one) => isDeclaredIpv6(one, steps)))
    readyForIpv6(pool ? memberIdsOf(pool) : [], id, steps);
  const members =
    pool?.fields.healthCheck.type === 'elb' ? pool.facts.members.filter(({ state }) => state === 'InService') : [];
  if (members.length === 0) return change('attach', name, registries, steps, () => ({ stage: 'join' }));
  const after = registries
    .filter((id) => steps.graph.withId(id))
    .flatMap((id) => {
      const registry = registryWithId(id, steps);
      const present = new Set(notDrainingIn(id, steps).map((target) => target.id));
      const missing = members.filter((member) => !present.has(member.id)).map((member) => ({ id: member.id }));
      return registry ? changeMembers('register', missing, registry, steps, () => ({ stage: 'join' })) : [];
    });
  return change('attach', name, registries, steps, (batch) => ({
    after,
    uses: batch.map(checksPassed),
    readies: batch.map(targetsHealthy),
  }));
}

/** Those of a registry's targets that are the pool's members. */
export function membersIn(registry: Id, pool: Pool, scope: Scope): TargetHealth[] {
  const members = new Set(memberIdsOf(pool));
  return members.size === 0 ? [] : targetsIn(registry, scope).filter((target) => members.has(target.id));
}

export function awaitMembersDrained(members: TargetHealth[], id: Id, steps: Drafter, after: Draft[] = []): Draft[] {
  const registry = registryWithId(id, steps);
  const drained = registry && awaitDrained(members, registry, steps, { stage: 'leave', after });
  return drained ? [drained] : [];
}

/** Returns the steps after which the members have drained. */
export function detach(pool: Pool, registries: Id[], steps: Drafter, after: Draft[]): Draft[] {
  const { graph } = steps;
  const members = new Set(memberIdsOf(pool));
  const isServing = (id: Id) => !graph.isRetiring(id) && membersIn(id, pool, steps).some(isHealthy);
  const isLast = (id: Id) => {
    const { targets, pools = [] } = registryWithId(id, steps) ?? {};
    const others = targets ?? targetsIn(id, steps).filter((target) => !members.has(target.id));
    return others.length + pools.length + ownPoolsOf(id, steps).length === 0;
  };

  /** The registry that will answer the requests which the members answer now. */
  const nextRegistryOf = (id: Id): Id[] => {
    if (!graph.isRetiring(id)) return isServing(id) && !isLast(id) ? [id] : [];
    const successor = graph.withId(id);
    return successor?.declared && membersIn(id, pool, steps).some(isHealthy) ? [successor.id] : [];
  };

  function leaving(batch: Id[]): Relations {
    const emptied = batch.filter((id) => isServing(id) && isLast(id) && !isLosingTraffic(id, steps));
    const names = emptied.map((id) => steps.label(id)).join(' and ');
    return {
      stage: 'leave',
      after,
      releases: batch,
      onBehalfOf: pool.id,
      ...(members.size > 0 && afterTrafficStops(batch, steps, (id) => nextRegistryOf(id).includes(id))),
      gatedBy: healthGates(batch.flatMap(nextRegistryOf), steps),
      hazards: { downtime: emptied.length > 0 && `leaves ${names} with no target` },
    };
  }

  const detached = change('detach', poolName(pool.id), registries, steps, leaving, pool.facts.trafficSources);
  const drained = registries
    .filter((id) => !graph.isRetiring(id))
    .flatMap((id) => awaitMembersDrained(membersIn(id, pool, steps), id, steps, detached));
  return [...detached, ...drained];
}

/** For the pools that a registry's own manifest attaches, by name. Returns the steps that detach. */
export function changePools(existing: string[], wanted: string[], steps: Drafter): Draft[] {
  const { added, removed } = diffSet(existing, wanted);
  const attached = added.flatMap((name) => attach(name, poolNamed(name, steps), [steps.id], steps));
  if (removed.length === 0) return [];
  return attachedTo(steps.id, steps)
    .filter(({ id }) => removed.includes(poolName(id)))
    .flatMap((pool) => {
      const detached = detach(pool, [steps.id], steps, attached);
      return [...detached, ...awaitDetached(pool, steps.graph.isRetiring(steps.id) ? [steps.id] : [], steps, detached)];
    });
}
