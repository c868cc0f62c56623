/** What CloudWatch calls a resource, and what it publishes about one. */
import { asId, type Id } from '../../id.js';
import { poolId } from '../pools/auto-scaling-group.js';

/** The kinds that an alarm can be `of`, each with the dimension that names one. */
export const DIMENSION_NAMES = {
  TargetGroup: 'TargetGroup',
  LoadBalancer: 'LoadBalancer',
  ClassicLoadBalancer: 'LoadBalancerName',
  AutoScalingGroup: 'AutoScalingGroupName',
  Volume: 'VolumeId',
  Instance: 'InstanceId',
  NatGateway: 'NatGatewayId',
} as const;

export type WatchedKind = keyof typeof DIMENSION_NAMES;

export const WATCHED_KINDS = Object.keys(DIMENSION_NAMES) as WatchedKind[];

/** A target group has metrics only together with its load balancer. */
export const dimensionNamesOf = (kind: WatchedKind): string[] =>
  kind === 'TargetGroup' ? [DIMENSION_NAMES.TargetGroup, DIMENSION_NAMES.LoadBalancer] : [DIMENSION_NAMES[kind]];

export const BALANCER_NAMESPACES = { application: 'AWS/ApplicationELB', network: 'AWS/NetworkELB' };

/** `type` is that of the load balancer, for a kind that has one. */
export function namespaceOf(kind: WatchedKind, metric: string, type: keyof typeof BALANCER_NAMESPACES | undefined) {
  const balancing = type && BALANCER_NAMESPACES[type];
  return {
    TargetGroup: balancing,
    LoadBalancer: balancing,
    ClassicLoadBalancer: 'AWS/ELB',
    // Auto Scaling counts a pool's members, and EC2 measures them.
    AutoScalingGroup: /^(Group|WarmPool|PredictiveScaling)/.test(metric) ? 'AWS/AutoScaling' : 'AWS/EC2',
    Volume: 'AWS/EBS',
    Instance: 'AWS/EC2',
    NatGateway: 'AWS/NATGateway',
  }[kind];
}

/** The resource that a dimension's value stands for. `balancing` is how the account's ARNs for load balancing start. */
export function idInDimension(kind: WatchedKind, value: string, balancing: string): Id {
  if (kind === 'AutoScalingGroup') return poolId(value);
  if (kind === 'TargetGroup') return asId(balancing + value);
  return asId(kind.endsWith('LoadBalancer') ? `${balancing}loadbalancer/${value}` : value);
}

/** What a load balancer publishes only for each of its target groups. */
export const PER_GROUP_METRICS = ['HealthyHostCount', 'UnHealthyHostCount'];

/** What a load balancer publishes only as a whole. */
export const isPerBalancer = (metric: string): boolean =>
  /^(HTTPCode_ELB_|(Active|New|Rejected)ConnectionCount$|ConsumedLCUs$)/.test(metric);

/** The usual ones, for their spelling. */
export const USUAL_METRICS = [
  ...PER_GROUP_METRICS,
  'RequestCount',
  'RequestCountPerTarget',
  'TargetResponseTime',
  'TargetConnectionErrorCount',
  'RejectedConnectionCount',
  'HTTPCode_Target_4XX_Count',
  'HTTPCode_Target_5XX_Count',
  'HTTPCode_ELB_4XX_Count',
  'HTTPCode_ELB_5XX_Count',
  'HTTPCode_Backend_5XX',
  'HTTPCode_ELB_5XX',
  'Latency',
  'TCP_Target_Reset_Count',
  'CPUUtilization',
  'CPUCreditBalance',
  'StatusCheckFailed',
  'NetworkIn',
  'NetworkOut',
  'GroupInServiceInstances',
  'BurstBalance',
  'VolumeQueueLength',
  'ErrorPortAllocation',
  'PacketsDropCount',
];
