/** What the nodes of the load balancers know, and knew. nodes.ts keeps it up to date. */
import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Table } from './data.js';
import type { Instance } from './ec2/state.js';
import type { Rule } from './elbv2/state.js';

export interface RoutedListener {
  port: number;
  protocol: string;
  /** Only for a Classic listener, which has no actions. */
  instancePort?: number;
  defaultActions: Elb.Action[];
  rules: Pick<Rule, 'priority' | 'conditions' | 'actions'>[];
}

/** One version of a load balancer's listeners. */
export interface Routing {
  listeners: RoutedListener[];
  /** When the last node stops using this version. Absent for the current version. */
  until?: number;
}

/** A stretch of time in which nodes send requests to one target. */
export interface ServicePeriod {
  id: string;
  /** Absent behind a Classic load balancer, whose listeners give the port. */
  port?: number;
  zone: string;
  /** When every node knows the target. */
  from: number;
  /** When the last node stops sending to the target, and when its last connection ends. Absent while in service. */
  until?: { requests: number; connections: number };
  /** What the machine ran. It is noted when the period ends, since metrics outlast the machine. */
  software?: Software;
}

export type Software = Pick<Instance, 'imageId' | 'userData'>;

export interface NodeState {
  /** By a load balancer's ARN or a Classic one's name. Oldest first. */
  routings: Table<Routing[]>;
  /** By a target group's ARN or a Classic load balancer's name. */
  services: Table<ServicePeriod[]>;
}
