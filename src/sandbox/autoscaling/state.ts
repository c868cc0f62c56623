import type * as Scaling from '@aws-sdk/client-auto-scaling';
import type { Table } from '../data.js';

export interface Member {
  id: string;
  state: 'Pending' | 'Pending:Wait' | 'InService' | 'Terminating' | 'Terminating:Wait' | 'Terminating:Proceed';
  /** When the member entered that state. */
  changedAt: number;
  protected: boolean;
  /** With the version as a number. */
  template?: Scaling.LaunchTemplateSpecification;
  launchConfiguration?: string;
  /** The units of capacity that the member counts for, in a weighted mix. */
  weight?: string;
}

export interface WarmMember extends Omit<Member, 'state'> {
  state: Extract<Scaling.LifecycleState, `Warmed:${string}`>;
  /** When it was launched into the warm pool, or 0 if it came back from the group. */
  bornAt: number;
}

export const SOURCE_FIELDS = ['LaunchTemplate', 'MixedInstancesPolicy', 'LaunchConfigurationName'] as const;

/** What a group launches: exactly one of the three. */
export type LaunchSource = Pick<Scaling.AutoScalingGroup, (typeof SOURCE_FIELDS)[number]>;

export interface Refresh {
  id: string;
  status: Scaling.InstanceRefreshStatus;
  reason?: string;
  preferences: Scaling.RefreshPreferences;
  desired?: Scaling.DesiredConfiguration;
  startedAt: number;
  endedAt?: number;
  rollbackStartedAt?: number;
  /** When the refresh last had nothing but draining to wait for. */
  progressedAt: number;
  /** The members still to be replaced. */
  outdatedIds: string[];
  total: number;
  checkpointsPassed?: number;
  /** The end of the wait at the last checkpoint. */
  pausedUntil?: number;
}

export interface ScheduledAction {
  recurrence?: string;
  timeZone?: string;
  startAt: number;
  endAt?: number;
  min?: number;
  max?: number;
  desired?: number;
}

export interface Activity {
  id: string;
  description: string;
  at: number;
  cause?: string;
  failure?: string;
}

export interface Attachment {
  state: 'Adding' | 'Added' | 'Removing';
  /** Made by AttachTrafficSources. The calls for target groups and load balancers can neither describe nor detach it. */
  isTrafficSource?: true;
}

export const GROUP_SETTINGS = [
  'DefaultCooldown',
  'DefaultInstanceWarmup',
  'HealthCheckType',
  'HealthCheckGracePeriod',
  'TerminationPolicies',
  'NewInstancesProtectedFromScaleIn',
  'CapacityRebalance',
  'MaxInstanceLifetime',
  'InstanceMaintenancePolicy',
  'DeletionProtection',
  'ServiceLinkedRoleARN',
  'AvailabilityZoneDistribution',
  'AvailabilityZoneImpairmentPolicy',
  'CapacityReservationSpecification',
  'InstanceLifecyclePolicy',
  'PlacementGroup',
  'DesiredCapacityType',
] as const;

export type GroupSettings = Pick<Scaling.AutoScalingGroup, (typeof GROUP_SETTINGS)[number]>;

export interface Group {
  name: string;
  arn: string;
  createdAt: number;
  deleting?: true;
  /** When the group next looks at its members. */
  reconcileAt?: number;
  /** After a failed launch, when the group tries again. */
  retryAt?: number;
  source: LaunchSource;
  min: number;
  max: number;
  desired: number;
  subnetIds: string[];
  settings: GroupSettings;
  tags: Table<{ value: string; propagate: boolean }>;
  /** By ARN. */
  targetGroups: Table<Attachment>;
  /** By name. */
  classicLoadBalancers: Table<Attachment>;
  members: Member[];
  policies: Table<Scaling.ScalingPolicy & { PolicyARN: string }>;
  hooks: Table<Scaling.LifecycleHook>;
  scheduledActions: Table<ScheduledAction>;
  /** Newest first. */
  refreshes: Refresh[];
  /** Newest first. */
  activities: Activity[];
  suspendedProcesses?: string[];
  metrics?: string[];
  /** The events that each topic is told of, by its ARN. */
  notifications?: Table<string[]>;
  warmPool?: Scaling.WarmPoolConfiguration;
  warmMembers?: WarmMember[];
}

export interface LaunchConfiguration {
  createdAt: number;
  arn: string;
  settings: Scaling.CreateLaunchConfigurationType;
}

export interface AutoScalingState {
  /** By name. */
  autoScalingGroups: Table<Group>;
  /** By name. */
  launchConfigurations: Table<LaunchConfiguration>;
}
