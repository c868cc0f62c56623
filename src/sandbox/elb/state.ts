import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import type { Table } from '../data.js';
import type { Balancer, CheckTiming, Target } from '../elbv2/state.js';

export interface ClassicListener {
  port: number;
  protocol: string;
  instancePort: number;
  instanceProtocol: string;
  certificate?: string;
  policyNames: string[];
}

export interface ClassicLoadBalancer extends Balancer {
  listeners: ClassicListener[];
  healthCheck: CheckTiming & { target: string };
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
