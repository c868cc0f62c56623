/** Follows a pool's members from one look to the next, to tell one that is starting from one that has failed. */

import type { AutoScalingGroup, Instance } from '@aws-sdk/client-auto-scaling';
import { ignoring } from '../../aws/errors.js';
import { listHealth } from '../../aws/listings.js';
import type { TargetHealth } from '../../model/kinds/balancing/targets.js';
import type { MemberChecks } from '../../model/waits.js';
import type { Job } from '../job.js';

const RECENT_ACTIVITIES = 10;
const RECENT_MS = 600_000;

/** For each wait, its members that do not pass yet: since when, and why each fails if it does. */
const histories = new WeakMap<Job, Map<string, { since: number; fault: string | undefined }>>();

export const inService = ({ Instances = [] }: AutoScalingGroup): Instance[] =>
  Instances.filter(({ LifecycleState }) => LifecycleState === 'InService');

export const capacityOf = (members: Instance[]): number =>
  members.reduce((sum, { WeightedCapacity }) => sum + (Number(WeightedCapacity) || 1), 0);

/** Where no listener sends traffic, AWS checks nothing. */
const passes = (target: TargetHealth | undefined) => target?.state === 'healthy' || target?.state === 'unused';

/** `failure` names a member that is still unhealthy after its grace, or that left the pool unhealthy. */
export async function checkMembers(members: Instance[], { registries, grace }: MemberChecks, job: Job) {
  const reports = await Promise.all(registries.map((registry) => listHealth(job.aws, registry)));
  const history = histories.get(job) ?? new Map();
  histories.set(job, history);
  const now = job.aws.clock.now();
  const passing = members.filter(({ InstanceId: id = '' }) => {
    const targets = reports.map((report) => report.find((target) => target.id === id));
    if (targets.every(passes)) return history.delete(id) || true;
    const sick = targets.find((target) => target?.state === 'unhealthy');
    const { since = now, fault = undefined } = history.get(id) ?? {};
    history.set(id, { since, fault: sick ? (sick.reason ?? sick.state) : fault });
    return false;
  });
  const isGone = (id: string) => !members.some(({ InstanceId }) => InstanceId === id);
  const [id, { fault } = { fault: undefined }] =
    [...history].find(([one, { since, fault }]) => fault && (isGone(one) || now - since >= grace * 1000)) ?? [];
  return {
    passing,
    failure: id && `The new member ${id} fails its load balancer's health check (${fault?.replace(/\.$/, '')}).`,
  };
}

/** Why the pool has lately failed to launch a member, or has replaced one. Only its activities tell. */
export async function recentTrouble(AutoScalingGroupName: string, { aws }: Job): Promise<string | undefined> {
  const input = { AutoScalingGroupName, MaxRecords: RECENT_ACTIVITIES };
  // A group that is new may be listed by one call and still be unknown to the next.
  const { Activities = [] } =
    (await aws.call('autoscaling:DescribeScalingActivities', input).catch(ignoring('ValidationError'))) ?? {};
  return Activities.filter(({ StartTime }) => aws.clock.now() - Number(StartTime) < RECENT_MS)
    .map(({ StatusCode, StatusMessage, Cause }) => {
      if (StatusCode === 'Failed' || StatusCode === 'Cancelled') return StatusMessage;
      const [, reason] = Cause?.match(/in response to (an? [^.]*(?:health.check|failure)[^.]*)/) ?? [];
      return reason && `a member was replaced after ${reason}`;
    })
    .find(Boolean);
}
