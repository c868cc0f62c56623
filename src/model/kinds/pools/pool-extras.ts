/** What an Auto Scaling group has in AWS that no manifest field says. Whatever is at AWS's default is left out. */
import type {
  CreateAutoScalingGroupType,
  InstancesDistribution,
  LaunchTemplateOverrides,
} from '@aws-sdk/client-auto-scaling';
import { POLICY_NAMES, SCHEDULE_NAMES } from './auto-scaling-group.js';

export interface MixExtras {
  /** The whole list, if any entry says more than an instance type. */
  Overrides?: LaunchTemplateOverrides[] | undefined;
  InstancesDistribution?: InstancesDistribution | undefined;
}

export interface ScalingPolicy {
  name: string;
  /** The predefined metric that it tracks, and for requests the label of their target group. */
  metric?: string | undefined;
  label?: string | undefined;
  isDisabled?: true | undefined;
  neverScalesIn?: true | undefined;
  warmup?: number | undefined;
}

export interface ScheduledAction {
  name: string;
  cron?: string | undefined;
  timeZone?: string | undefined;
  end?: string | undefined;
}

export interface PoolExtras {
  /** Those that a successor is created with. */
  settings?: Partial<CreateAutoScalingGroupType> | undefined;
  /** The types beside `EC2` and `ELB`. */
  healthChecks?: string[] | undefined;
  mix?: MixExtras | undefined;
  /** The keys of the tags that members do not get. */
  unpropagatedTags?: string[] | undefined;
  suspendedProcesses?: string[] | undefined;
  deletionProtection?: string | undefined;
  serviceRole?: string | undefined;
  hasMetrics?: true | undefined;
  hasWarmPool?: true | undefined;
  /** These two include trueup's own, and are known only in the stack's own groups. */
  policies?: ScalingPolicy[] | undefined;
  schedules?: ScheduledAction[] | undefined;
}

export function othersOf<T extends { name: string }>(automation: T[] = []): T[] {
  const ours: string[] = [...Object.values(POLICY_NAMES), ...Object.values(SCHEDULE_NAMES)];
  return automation.filter(({ name }) => !ours.includes(name));
}

/** What hangs on the group itself, so that a successor lacks it. Each is a noun. */
export const describeAutomation = (extras: PoolExtras = {}): string[] => [
  ...othersOf(extras.policies).map(({ name }) => `the scaling policy ${name}`),
  ...othersOf(extras.schedules).map(({ name }) => `the scheduled action ${name}`),
  ...(extras.suspendedProcesses ?? []).map((name) => `the suspension of ${name}`),
  ...(extras.hasMetrics ? ['the collection of group metrics'] : []),
  ...(extras.hasWarmPool ? ['the warm pool'] : []),
  ...(extras.serviceRole ? [`the service-linked role ${extras.serviceRole}`] : []),
];
