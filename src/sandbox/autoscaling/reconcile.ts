import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import { healthOf } from '../health.js';
import { runHealthChecksFor } from '../health-rounds.js';
import { attachmentsOf, checkedTargets, settleAttachments } from './attachments.js';
import { advanceMember, launchMember, retire } from './members.js';
import { headcountOf, sourceToLaunch, stepRefresh } from './refreshes.js';
import { activeMembers, activeRefresh, isSuspended, wake } from './resources.js';
import { matchesSource } from './sources.js';
import type { Group, Member } from './state.js';
import { drawWarmMember, isWarmed, returnToWarmPool, tendWarmPool } from './warm-pools.js';

function scaleTo(cloud: Cloud, group: Group, size: number): void {
  const source = sourceToLaunch(group);
  if ((group.retryAt ?? 0) <= cloud.now) delete group.retryAt;
  const canLaunch = () => group.retryAt === undefined && !isSuspended(group, 'Launch');
  for (let count = activeMembers(group).length; count < size && canLaunch(); count++)
    if (!drawWarmMember(cloud, group)) launchMember(cloud, group, source);
  if (isSuspended(group, 'Terminate')) return;
  const members = activeMembers(group);
  // First those that do not serve yet, then those of an older source, then the oldest.
  const rankToKeep = (member: Member) =>
    2 * Number(member.state === 'InService') + Number(matchesSource(cloud, member, source));
  const candidates = members
    .filter((member) => !member.protected)
    .sort((left, right) => rankToKeep(left) - rankToKeep(right));
  for (const member of candidates.slice(0, Math.max(0, members.length - size)))
    if (!returnToWarmPool(cloud, group, member)) retire(cloud, group, member);
}

function isBusy(cloud: Cloud, group: Group): boolean {
  const mayFail = ({ id }: Member) =>
    checkedTargets(cloud, group, id).some(
      (target) =>
        target.health.finding.startsWith('unhealthy') ||
        ['initial', 'unhealthy'].includes(healthOf(target, cloud.now).state),
    );
  return (
    activeRefresh(group) !== undefined ||
    group.retryAt !== undefined ||
    !(group.warmMembers ?? []).every(isWarmed) ||
    group.deleting ||
    group.members.some((member) => member.state !== 'InService' || mayFail(member)) ||
    attachmentsOf(cloud, group).some(({ attachment }) => attachment.state !== 'Added')
  );
}

/** What Auto Scaling does by itself, each time that a group looks at its members. */
export function reconcile(cloud: Cloud, name: string): void {
  const group = lookup(cloud.state.autoScalingGroups, name);
  if (!group || group.reconcileAt !== cloud.now) return;
  runHealthChecksFor(cloud, group);
  delete group.reconcileAt;
  settleAttachments(cloud, group);
  for (const member of group.members) advanceMember(cloud, group, member);
  if (group.deleting && group.members.length === 0 && !group.warmMembers?.length) {
    delete cloud.state.autoScalingGroups[name];
    return;
  }
  const refresh = activeRefresh(group);
  scaleTo(cloud, group, refresh ? stepRefresh(cloud, group, refresh) : headcountOf(group));
  tendWarmPool(cloud, group, sourceToLaunch(group));
  if (isBusy(cloud, group)) wake(cloud, group);
}
