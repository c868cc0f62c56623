/** What an Auto Scaling group has in AWS that its manifest need not say. Whatever is at AWS's default is left out. */
import type {
  CreateAutoScalingGroupType,
  InstancesDistribution,
  LaunchTemplateOverrides,
} from '@aws-sdk/client-auto-scaling';
import type { Policy } from './policies.js';
import { POLICY_NAMES } from './scaling.js';
import type { SizeSchedule } from './schedules.js';

/** The scheduled actions of `turndown`. */
export const SCHEDULE_NAMES = { down: 'trueup-down', up: 'trueup-up' } as const;

export interface MixExtras {
  /** The whole list without what `mix` says of each entry, if any entry says more. */
  Overrides?: LaunchTemplateOverrides[] | undefined;
  InstancesDistribution?: InstancesDistribution | undefined;
}

export interface ScalingPolicy {
  name: string;
  arn?: string | undefined;
  /** The predefined metric that it tracks, and for requests the label of their target group. */
  metric?: string | undefined;
  label?: string | undefined;
  isDisabled?: true | undefined;
  neverScalesIn?: true | undefined;
  warmup?: number | undefined;
  /** As a manifest would say it. */
  form?: Policy | undefined;
}

/** The `start` of one that recurs is its next run. */
export type ScheduledAction = SizeSchedule & { isPostponed?: true | undefined };

export interface PoolExtras {
  /** The settings that no row covers. A successor is created with them. */
  settings?: Partial<CreateAutoScalingGroupType> | undefined;
  /** The types beside `EC2` and `ELB`. */
  healthChecks?: string[] | undefined;
  mix?: MixExtras | undefined;
  /** The keys of the tags that members do not get. */
  unpropagatedTags?: string[] | undefined;
  deletionProtection?: string | undefined;
  /** Policies and schedules include trueup's own, and are read only for the stack's own pools. */
  policies?: ScalingPolicy[] | undefined;
  schedules?: ScheduledAction[] | undefined;
}

type Named = { name: string };

/** Without the policies and scheduled actions that have trueup's fixed names, and without `ours`. */
export function othersOf<T extends Named>(automation: T[] = [], ours: Named[] = []): T[] {
  const names = [...Object.values(POLICY_NAMES), ...Object.values(SCHEDULE_NAMES), ...ours.map(({ name }) => name)];
  return automation.filter(({ name }) => !names.includes(name));
}

/** The policies and scheduled actions beside those that a manifest gives. Each is a noun. */
export const describeAutomation = (extras: PoolExtras | undefined, policies: Named[], schedules: Named[]): string[] => [
  ...othersOf(extras?.policies, policies).map(({ name }) => `the scaling policy ${name}`),
  ...othersOf(extras?.schedules, schedules).map(({ name }) => `the scheduled action ${name}`),
];
