/** The steps that attach an Auto Scaling group to target groups and Classic load balancers, and detach it. */
import { chunks, countOf, groupBy } from '../../../../model/collections.js';
import { poolName } from '../../../../model/kinds/pools/auto-scaling-group.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { diffSet } from '../../../sets/diff-set.js';
import { orNothing } from '../../machines/input.js';
import { checksPassed, targetsHealthy } from '../keys.js';
import { healthGates } from '../listeners/handover.js';
import { attachedTo, poolNamed, poolsByRegistry } from './attachments.js';
import { isHealthy, targetsIn } from './health.js';
import { changeMembers, classicNameOf, registryKind, registryWithId } from './registry.js';
import { afterTrafficStops, isLosingTraffic } from './settling.js';
import { awaitDrained } from './targets.js';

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
    const keys = kind === 'TargetGroup' ? batch : batch.map(classicNameOf);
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
    uses: batch.map(checksPassed),
    readies: batch.map(targetsHealthy),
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
    return others.length + pools.length === 0 && !graph.index(poolsByRegistry).has(id);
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
        ...(members.size > 0 && afterTrafficStops(batch, steps)),
        gatedBy: healthGates(batch.flatMap(heirOf), steps),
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
