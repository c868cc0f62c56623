/** A load balancer gets rules in the template's security groups, so it may not reach members that are in older ones. */
import type { Id } from '../../../model/id.js';
import type { Member } from '../../../model/kinds/pools/auto-scaling-group.js';
import { type Draft, relate } from '../../contract/draft.js';
import { targetsHealthy } from '../balancing/keys.js';
import { isSentTo } from '../balancing/senders.js';
import { groupsGettingTraffic } from '../balancing/targets/health.js';
import type { PoolFields, Steps } from './pool.js';
import { staleMembers } from './rollout.js';
import { launchedMachine } from './versions.js';

/** Whether this plan's rollout replaces members that have none of the template's security groups. */
function hasUnreachableMembers(wanted: PoolFields, steps: Steps): boolean {
  const { live, node } = steps;
  const rollout = node.declared?.spec.rollout;
  if (!live || rollout === false || !rollout?.wait) return false;
  const groups = launchedMachine(wanted, steps)?.securityGroups ?? [];
  const isUnreachable = ({ id }: Member) =>
    steps.withId('Instance', id)?.live?.fields.securityGroups.every((group) => !groups.includes(group));
  return groups.length > 0 && staleMembers(live, wanted, node).some(isUnreachable);
}

/** A pool joins a registry before its rollout, and members that the load balancer cannot reach would never pass. */
export function checkOpened(added: Id[], wanted: PoolFields, steps: Steps): void {
  const joined = added.find((id) => steps.graph.withId(id));
  if (!joined || !hasUnreachableMembers(wanted, steps)) return;
  const cause = `Its members would have to pass in ${steps.label(joined)} before they get their new security groups.`;
  const fix = `Make the two changes in two applies, or use --replace ${steps.node.address}.`;
  steps.refuse('/spec/launchTemplate', cause, fix);
}

/** A target group's first traffic waits for the rollout, since old members may pass its check on another, open port. */
export function holdBackTraffic(rollout: Draft, wanted: PoolFields, steps: Steps): void {
  const { graph } = steps;
  const gaining = wanted.targetGroups.filter((id) => graph.index(groupsGettingTraffic).has(id) && !isSentTo(id, graph));
  if (gaining.length > 0 && hasUnreachableMembers(wanted, steps))
    relate(rollout, { readies: gaining.map(targetsHealthy) });
}
