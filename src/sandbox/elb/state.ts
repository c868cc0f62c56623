import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import type { Table, Tags } from '../data.js';
import type { BalancerNode, Target } from '../elbv2/state.js';

export interface ClassicListener {
  port: number;
  protocol: string;
  instancePort: number;
  instanceProtocol: string;
  certificate?: string;
  policyNames: string[];
}

export interface ClassicLoadBalancer {
  name: string;
  tags: Tags;
  scheme: string;
  dnsName: string;
  vpcId: string;
  createdAt: number;
  nodes: BalancerNode[];
  groupIds: string[];
  listeners: ClassicListener[];
  healthCheck: {
    target: string;
    interval: number;
    timeout: number;
    healthyThreshold: number;
    unhealthyThreshold: number;
  };
  attributes: Elb.LoadBalancerAttributes;
  policies: Table<{ type: string; attributes: Table<string> }>;
  /** Policy names by instance port. */
  backendPolicies: Table<string[]>;
  /** By instance id. */
  instances: Table<Omit<Target, 'port'>>;
}

export interface ClassicState {
  /** By name. */
  classicLoadBalancers: Table<ClassicLoadBalancer>;
}
