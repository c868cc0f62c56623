import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import { hasLoneTarget } from '../../../../model/kinds/balancing/target-group.js';
import { isBalancer, type Target } from '../../../../model/kinds/balancing/targets.js';
import type { FieldName } from '../../../../model/kinds/index.js';
import type { Resource } from '../../../../model/snapshot.js';
import { type Draft, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { endsEmpty } from '../../pools/size.js';
import { inZonesLeft, warnOfOtherZones, withinReach } from '../balancers/zones.js';
import { newMembersHealthy } from '../keys.js';
import { changePools } from './attaching.js';
import { hasPools, leavingMembers, observePools, ownPoolsOf, poolNamed, stayingMembers } from './attachments.js';
import { groupsTakingOver } from './health.js';
import { changeLoneTarget } from './lone.js';
import type { Registry, RegistryKind } from './registry.js';
import { awaitHealth, changeTargets, healthGates, restartingIn } from './targets.js';

const MEMBER_FIELDS: { [K in RegistryKind]: { targets: FieldName<K>; pools: FieldName<K> } } = {
  TargetGroup: { targets: 'targets', pools: 'pools' },
  ClassicLoadBalancer: { targets: 'instances', pools: 'pools' },
};

/** Resolves the registry's targets and pools. `hasListener` says that one will use it: AWS checks no target otherwise. */
export function diffMembers<K extends RegistryKind>(
  existing: Omit<Registry, 'id'>,
  registry: Registry,
  hasListener: boolean,
  steps: Drafter<K>,
): void {
  const { id, targets, pools } = registry;
  const fields = MEMBER_FIELDS[steps.node.kind];
  const poolMembers = hasPools(registry, steps) ? stayingMembers(registry, steps) : undefined;
  const hasNewTargets = steps.changing(fields.targets, () =>
    hasLoneTarget(registry)
      ? changeLoneTarget(existing.targets ?? [], registry, steps)
      : changeTargets(existing.targets ?? [], registry, poolMembers, steps),
  );
  const restarting = restartingIn(id, steps);
  const restartingOf = (list: Target[] = []) => list.filter((target) => restarting.has(target.id));
  if (differs(restartingOf(existing.targets), restartingOf(targets))) steps.needsNoStep(fields.targets);
  if (pools) steps.changing(fields.pools, () => changePools(existing.pools ?? [], pools, steps));
  if (hasListener) awaitMembers(existing.targets ?? [], registry, hasNewTargets, steps);
}

/** A load balancer passes its check once its own action works, but as a successor it has to serve every rule. */
const groupsBehindSuccessors = (targets: Target[], steps: Drafter): Id[] =>
  targets.flatMap(({ id }) => {
    const { predecessor, wanted } = (isBalancer(id) && steps.graph.withId<'LoadBalancer'>(id)) || {};
    return predecessor && wanted ? groupsTakingOver(predecessor, wanted.listeners, steps) : [];
  });

/** Drafts the wait for the health of the members that stay or join. */
function awaitMembers(existing: Target[], registry: Registry, hasNewTargets: boolean, steps: Drafter): void {
  const own = ownPoolsOf(registry.id, steps);
  const isListed = ({ id }: Target) => registry.targets?.some((target) => target.id === id);
  const leaving = [
    ...leavingMembers(registry, steps),
    ...inZonesLeft(registry.id, steps),
    ...existing.filter((one) => !isListed(one)).map(({ id }) => id),
  ];
  const { targets, subnets, pools = [] } = registry;
  if (subnets) for (const pool of own) warnOfOtherZones(pool, subnets, steps);
  const checked = targets && subnets ? withinReach(targets, subnets, steps) : targets;
  const awaited = { ...registry, targets: hasPools(registry, steps) ? undefined : checked };
  const health = awaitHealth(awaited, leaving, hasNewTargets, steps);
  // A pool replaces members that fail, so only its own wait can name the cause.
  relate(health, { uses: [newMembersHealthy(registry.id)] });
  relate(health, { gatedBy: healthGates(groupsBehindSuccessors(targets ?? [], steps), steps) });
  const isVacant = (name: string) => poolNamed(name, steps)?.facts.capacity.count === 0;
  const isEmpty = checked?.length === 0 && own.every(endsEmpty) && pools.every(isVacant);
  if (isEmpty) Object.assign(health, { cannotSucceed: `${steps.node.address} will have no target`, keep: undefined });
}

/** Before a registry is deleted. The stack's own pools detach themselves. */
export const detachPools = (live: Resource, steps: Drafter): Draft[] =>
  changePools(observePools(live, [], steps), [], steps);
