import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Table, Tags } from '../data.js';

export interface Rule {
  arn: string;
  tags: Tags;
  priority: number;
  conditions: Elb.RuleCondition[];
  actions: Elb.Action[];
  transforms?: Elb.RuleTransform[];
}

export interface Listener {
  arn: string;
  tags: Tags;
  port: number;
  protocol: Elb.ProtocolEnum;
  sslPolicy?: string;
  alpnPolicy?: string[];
  mutualAuthentication?: Elb.MutualAuthenticationAttributes;
  /** Only the attributes that a call has set. */
  attributes?: Table<string>;
  defaultCertificate?: string;
  extraCertificates: string[];
  defaultActions: Elb.Action[];
  defaultRuleArn: string;
  rules: Rule[];
}

/** A load balancer's network interface in one zone. */
export interface BalancerNode {
  zone: string;
  subnetId: string;
  interfaceId: string;
  allocationId?: string;
  privateIp?: string;
  ipv6Address?: string;
  sourceNatPrefix?: string;
}

/** What every load balancer has, a Classic one included. */
export interface Balancer {
  name: string;
  tags: Tags;
  scheme: Elb.LoadBalancerSchemeEnum;
  dnsName: string;
  vpcId: string;
  createdAt: number;
  nodes: BalancerNode[];
  groupIds: string[];
}

export interface LoadBalancer extends Balancer {
  arn: string;
  type: 'application' | 'network';
  state: 'provisioning' | 'active';
  ipAddressType: Elb.IpAddressType;
  attributes: Table<string>;
  listeners: Listener[];
  enforcesOnPrivateLink?: 'on' | 'off';
  sourceNat?: 'on' | 'off';
  ipamPools?: Elb.IpamPools;
  customerOwnedPool?: string;
  reservedCapacity?: number;
  /** What other services have put on the load balancer. */
  webAclArn?: string;
  endpointServiceId?: string;
}

export interface HealthReport {
  state: 'unused' | 'initial' | 'healthy' | 'unhealthy' | 'draining' | 'unavailable';
  reason?: Elb.TargetHealthReasonEnum;
}

/** What the checks find now, and the reports that follow if nothing changes. Earliest first. */
export interface Health {
  finding: string;
  timeline: (HealthReport & { at: number })[];
}

export interface Target {
  id: string;
  port: number;
  /** `all` for an address outside the VPC, a function and a load balancer. */
  zone: string;
  /** As its group is. */
  isIpv6?: true;
  health: Health;
  drainedAt?: number;
}

export interface CheckTiming {
  interval: number;
  timeout: number;
  healthyThreshold: number;
  unhealthyThreshold: number;
}

export interface HealthCheck extends CheckTiming {
  protocol: Elb.ProtocolEnum;
  port: string;
  path?: string;
  matcher?: Elb.Matcher;
  /** Only a function can go unchecked. */
  isDisabled?: true;
}

/** A group of the type `lambda` has no VPC, protocol or port. It is kept as an HTTP one on port 0, which no read shows. */
export interface TargetGroup {
  arn: string;
  name: string;
  tags: Tags;
  vpcId: string;
  protocol: Elb.ProtocolEnum;
  protocolVersion?: string;
  port: number;
  targetType: Elb.TargetTypeEnum;
  ipAddressType: Elb.TargetGroupIpAddressTypeEnum;
  controlPort?: number;
  healthCheck: HealthCheck;
  attributes: Table<string>;
  /** By `id:port`. */
  targets: Table<Target>;
  loadBalancerArn?: string;
}

export interface Elbv2State {
  loadBalancers: Table<LoadBalancer>;
  targetGroups: Table<TargetGroup>;
  /** By name. */
  targetGroupArns: Table<string>;
}
