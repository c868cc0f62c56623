/** The waits for a pool's members: until they are in service, and until they pass their load balancers' checks. */

import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import { unitsOf } from '../../../model/kinds/pools/auto-scaling-group.js';
import { rolloutIn } from '../../../model/kinds/pools/rollout.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import type { MemberChecks } from '../../../model/waits.js';
import type { Draft } from '../../contract/draft.js';
import type { State } from '../../contract/keys.js';
import { checksPassed, newMembersHealthy, targetsHealthy } from '../balancing/keys.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { groupsGettingTraffic, isServing, targetsIn } from '../balancing/targets/health.js';
import { secondsToPass } from '../balancing/targets/registry.js';
import { healthWaitRelations } from '../balancing/targets/settling.js';
import { type PoolFields, poolNameIn, type Steps } from './pool.js';
import { fitted } from './size.js';
import { launchedBy, launchedMachine } from './versions.js';

/** A machine fails its checks while it boots, and a pool that ignores its load balancers often has no grace for that. */
const LEAST_GRACE_SECONDS = 300;

export function graceOf({ healthCheck }: PoolFields, { node }: Steps): number {
  const spec = node.declared?.spec;
  const { warmup = spec?.warmup || 0 } = rolloutIn(spec);
  return Math.max(LEAST_GRACE_SECONDS, healthCheck.grace, warmup);
}

/** Undefined for a pool that stands behind no load balancer. */
export function memberChecks(wanted: PoolFields, steps: Steps): MemberChecks | undefined {
  const registries = registriesOf(wanted);
  if (registries.length === 0) return undefined;
  return { registries, grace: graceOf(wanted, steps) };
}

/**
 * With `elb` checks, a member that one of its target groups has yet to pass does not count as healthy, and a rollout
 * would terminate it at once. So a pool that serves first passes in the groups that a listener is only now to send to.
 */
export function firstChecks(wanted: PoolFields, steps: Steps): State[] {
  const { healthCheck, targetGroups } = wanted;
  if (healthCheck.type !== 'elb' || targetGroups.length < 2 || !steps.live) return [];
  // Members in other security groups than the template's may pass only once they are replaced.
  const [before, after] = [launchedBy(steps.live, steps)?.machine, launchedMachine(wanted, steps)];
  if (differs(before?.securityGroups, after?.securityGroups)) return [];
  const sentTo = targetGroups.filter((group) => steps.graph.index(groupsGettingTraffic).has(group));
  const unproven = sentTo.filter((group) => !isServing(group, steps));
  const isStarting = (group: Id) => targetsIn(group, steps).every(({ state }) => state !== 'unhealthy');
  return targetGroups.some((group) => isServing(group, steps)) ? unproven.filter(isStarting).map(checksPassed) : [];
}

export function awaitMembers({ min, max }: PoolFields['size'], steps: Steps, after: (Draft | undefined)[]) {
  const { live } = steps;
  const inService = (live?.facts.members ?? []).filter(({ state }) => state === 'InService');
  if (live && unitsOf(inService) >= fitted({ min, max }, live.facts.capacity.count).count) return undefined;
  const input = { pool: poolNameIn(steps), state: 'filled' } as const;
  return steps.wait('wait until its members are in service', 'poolState', input, {
    stage: 'join',
    after,
    keep: live ? undefined : 'advisory',
  });
}

export const servingInput = (registry: Id, wanted: PoolFields, steps: Steps) => ({
  pool: poolNameIn(steps),
  registry,
  grace: graceOf(wanted, steps),
  within: secondsToPass(registry, steps),
});

/** A pool replaces members that fail, so a registry with no failing target does not show that a new pool serves. */
export function awaitServing(wanted: PoolFields, steps: Steps, after: Draft[]): void {
  const { live, node } = steps;
  if (live?.facts.members.length && !node.predecessor) return;
  for (const registry of registriesOf(wanted)) {
    const input = { ...servingInput(registry, wanted, steps), isNew: isPlaceholder(registry) || undefined };
    steps.wait(`wait until its members are healthy in ${steps.label(registry)}`, 'poolServing', input, {
      ...healthWaitRelations(registry, steps),
      after,
      readies: [targetsHealthy(registry), ...(live ? [] : [newMembersHealthy(registry)])],
      keep: live ? undefined : 'advisory',
    });
  }
}
