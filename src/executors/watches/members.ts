/** Follows a pool's members from one look to the next, to tell one that is starting from one that has failed. */
import type { AutoScalingGroup, Instance } from '@aws-sdk/client-auto-scaling';
import { ignoring } from '../../aws/errors.js';
import { listHealth } from '../../aws/listings.js';
import { type Having, having, type Reply } from '../../aws/replies.js';
import { remembered, sumBy } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import type { TargetHealth } from '../../model/kinds/balancing/targets.js';
import type { MemberChecks } from '../../model/waits.js';
import type { Job } from '../job.js';

const RECENT_ACTIVITIES = 10;
const RECENT_MS = 600_000;

type Member = Having<Reply<Instance>, 'InstanceId'>;

/** The members that do not pass yet: since when, and why each fails if it does. */
type History = Map<Id, { since: number; fault: string | undefined }>;

/** One for each wait. */
const historyOf = remembered((_: Job): History => new Map());

export const inService = ({ Instances = [] }: Reply<AutoScalingGroup>): Member[] =>
  Instances.filter(({ LifecycleState }) => LifecycleState === 'InService').map((one) => having(one, 'InstanceId'));

export const capacityOf = (members: Member[]): number =>
  sumBy(members, ({ WeightedCapacity }) => Number(WeightedCapacity) || 1);

/** Where no listener sends traffic, AWS checks nothing. */
const passes = (target: TargetHealth | undefined) => target?.state === 'healthy' || target?.state === 'unused';

/** `failure` names a member that is still unhealthy after its grace period, or that left the pool unhealthy. */
export async function checkMembers(members: Member[], { registries, grace }: MemberChecks, job: Job) {
  const reports = await Promise.all(registries.map((registry) => listHealth(job.aws, registry)));
  const history = historyOf(job);
  const now = job.aws.clock.now();
  for (const { InstanceId: id } of members) {
    const targets = reports.map((report) => report.find((target) => target.id === id));
    const unhealthy = targets.find((target) => target?.state === 'unhealthy');
    const { since = now, fault } = history.get(id) ?? {};
    if (targets.every(passes)) history.delete(id);
    else history.set(id, { since, fault: unhealthy ? (unhealthy.reason ?? unhealthy.state) : fault });
  }
  const isGone = (id: Id) => !members.some(({ InstanceId }) => InstanceId === id);
  const [failure] = [...history].flatMap(([id, { since, fault }]) =>
    fault && (isGone(id) || now - since >= grace * 1000)
      ? `The new member ${id} fails its load balancer's health check (${fault.replace(/\.$/, '')}).`
      : [],
  );
  return { passing: members.filter(({ InstanceId }) => !history.has(InstanceId)), failure };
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
