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

export interface LoadBalancer {
  arn: string;
  name: string;
  tags: Tags;
  type: 'application' | 'network';
  scheme: Elb.LoadBalancerSchemeEnum;
  state: 'provisioning' | 'active';
  dnsName: string;
  vpcId: string;
  ipAddressType: Elb.IpAddressType;
  createdAt: number;
  nodes: BalancerNode[];
  groupIds: string[];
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
  state: 'unused' | 'initial' | 'healthy' | 'unhealthy' | 'draining';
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
  /** `all` for an address outside the VPC. */
  zone: string;
  health: Health;
  drainedAt?: number;
}

export interface HealthCheck {
  protocol: Elb.ProtocolEnum;
  port: string;
  path?: string;
  matcher?: Elb.Matcher;
  interval: number;
  timeout: number;
  healthyThreshold: number;
  unhealthyThreshold: number;
}

export interface TargetGroup {
  arn: string;
  name: string;
  tags: Tags;
  vpcId: string;
  protocol: Elb.ProtocolEnum;
  protocolVersion?: string;
  port: number;
  targetType: 'instance' | 'ip';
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
