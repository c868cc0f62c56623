/** A load balancer opens the template's security groups, so it may not reach members that are still in the old ones. */

import { activeGroupsBehind } from '../../../model/kinds/balancing/listeners.js';
import type { Member, PoolFields } from '../../../model/kinds/pools/auto-scaling-group.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { targetsHealthy } from '../balancing/keys.js';
import { groupsGettingTraffic } from '../balancing/targets/health.js';
import { launchedMachine } from './input.js';
import { staleMembers } from './rollout.js';

type Steps = Drafter<'AutoScalingGroup'>;

/** Whether this plan's rollout replaces members that have none of the template's security groups. */
function hasUnopenedMembers(wanted: PoolFields, steps: Steps): boolean {
  const { live, node } = steps;
  const rollout = node.declared?.spec.rollout;
  if (!live || rollout === false || !rollout?.wait) return false;
  const groups = launchedMachine(wanted, steps)?.securityGroups ?? [];
  const isLeftOut = ({ id }: Member) =>
    steps.withId('Instance', id)?.live?.fields.securityGroups.every((group) => !groups.includes(group));
  return groups.length > 0 && staleMembers(live, wanted).some(isLeftOut);
}

/** A pool joins a registry before its rollout, so there such members would never pass. */
export function checkOpened(added: string[], wanted: PoolFields, steps: Steps): void {
  const joined = added.find((id) => steps.graph.withId(id));
  if (!joined || !hasUnopenedMembers(wanted, steps)) return;
  const cause = `Its members would have to pass in ${steps.label(joined)} before they get their new security groups.`;
  const fix = `Make the two changes in two applies, or use --replace ${steps.node.address}.`;
  steps.refuse('/spec/launchTemplate', cause, fix);
}

/** A target group that gets no traffic yet gets it after the rollout: its check may pass on a port that is open. */
export function holdBackTraffic(rollout: Draft, wanted: PoolFields, steps: Steps): void {
  const { graph } = steps;
  const balancers = graph.nodesOf('LoadBalancer').flatMap(({ candidates }) => candidates);
  const fedNow = balancers.flatMap(({ fields }) => activeGroupsBehind(fields.listeners));
  const gaining = wanted.targetGroups.filter((id) => graph.index(groupsGettingTraffic).has(id) && !fedNow.includes(id));
  if (gaining.length > 0 && hasUnopenedMembers(wanted, steps))
    rollout.readies = [...(rollout.readies ?? []), ...gaining.map(targetsHealthy)];
}
