/** All that stands behind a target group or a Classic load balancer: its own list, and pools. */

import type { Target } from '../../../../model/kinds/balancing/targets.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Draft } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { endsEmpty } from '../../pools/size.js';
import { inZonesLeft, warnOfOtherZones, withinReach } from '../balancers/zones.js';
import { newMembersHealthy } from '../keys.js';
import { diffPools } from './attaching.js';
import { leavingMembers, observePools, poolNamed, poolsByRegistry, stayingMembers } from './attachments.js';
import type { Registry } from './registry.js';
import { awaitHealth, diffTargets } from './targets.js';

/** `isChecked` says that a listener will use it: AWS checks no target otherwise. */
export function diffMembers(
  existing: Omit<Registry, 'id'>,
  registry: Registry,
  isChecked: boolean,
  steps: Drafter,
): void {
  const { pools } = registry;
  const own = steps.graph.index(poolsByRegistry).get(registry.id) ?? [];
  const hasPools = own.length > 0 || Boolean(pools?.length);
  const hasNewTargets = diffTargets(
    existing.targets ?? [],
    registry,
    hasPools ? stayingMembers(registry, steps) : undefined,
    steps,
  );
  if (pools) diffPools(existing.pools ?? [], pools, steps);
  if (!isChecked) return;

  const isListed = ({ id }: Target) => registry.targets?.some((target) => target.id === id);
  const leaving = [
    ...leavingMembers(registry, steps),
    ...inZonesLeft(registry.id, steps),
    ...(existing.targets ?? []).filter((one) => !isListed(one)).map(({ id }) => id),
  ];
  const { targets, subnets } = registry;
  if (subnets) for (const pool of own) warnOfOtherZones(pool, subnets, steps);
  const checked = targets && subnets ? withinReach(targets, subnets, steps) : targets;
  const awaited = { ...registry, targets: hasPools ? undefined : checked };
  const health = awaitHealth(awaited, leaving, hasNewTargets, steps);
  // A pool replaces members that fail, so only its own wait can name the cause.
  health.uses = [...(health.uses ?? []), newMembersHealthy(registry.id)];
  const isVacant = (name: string) => poolNamed(name, steps)?.facts.capacity.count === 0;
  const isEmpty = checked?.length === 0 && own.every(endsEmpty) && (pools ?? []).every(isVacant);
  if (isEmpty) Object.assign(health, { cannotSucceed: `${steps.node.address} will have no target`, keep: undefined });
}

/** Before a registry is deleted. The stack's own pools detach themselves. */
export const detachPools = (live: Resource, steps: Drafter): Draft[] =>
  diffPools(observePools(live, [], steps), [], steps);
