/** What an Auto Scaling group has in AWS that no manifest field says. Whatever is at AWS's default is left out. */
import type {
  CreateAutoScalingGroupType,
  InstancesDistribution,
  LaunchTemplateOverrides,
} from '@aws-sdk/client-auto-scaling';

/** The scaling policies and scheduled actions that trueup makes. It touches no others. */
export const POLICY_NAMES = { cpu: 'trueup-cpu', requestsPerTarget: 'trueup-requests' } as const;
export const SCHEDULE_NAMES = { down: 'trueup-down', up: 'trueup-up' } as const;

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
  /** The settings that no row covers. A successor is created with them. */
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
  /** Policies and schedules include trueup's own, and are read only for the stack's own pools. */
  policies?: ScalingPolicy[] | undefined;
  schedules?: ScheduledAction[] | undefined;
}

/** Without the policies and scheduled actions that trueup makes. */
export function othersOf<T extends { name: string }>(automation: T[] = []): T[] {
  const ours: string[] = [...Object.values(POLICY_NAMES), ...Object.values(SCHEDULE_NAMES)];
  return automation.filter(({ name }) => !ours.includes(name));
}

/** The extras that are bound to one pool, and that a successor therefore lacks. Each is a noun. */
export const describeAutomation = (extras: PoolExtras = {}): string[] => [
  ...othersOf(extras.policies).map(({ name }) => `the scaling policy ${name}`),
  ...othersOf(extras.schedules).map(({ name }) => `the scheduled action ${name}`),
  ...(extras.suspendedProcesses ?? []).map((name) => `the suspension of ${name}`),
  ...(extras.hasMetrics ? ['the collection of group metrics'] : []),
  ...(extras.hasWarmPool ? ['the warm pool'] : []),
  ...(extras.serviceRole ? [`the service-linked role ${extras.serviceRole}`] : []),
];
