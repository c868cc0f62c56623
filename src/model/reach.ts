/** What `trueup reach` asks and answers. */
import type { Kind } from './address.js';
import type { AccessPath } from './plan.js';
import type { Position } from './problem.js';

/** The kinds that have network interfaces, or stand for others that do. */
export const PARTY_KINDS: readonly Kind[] = [
  'Instance',
  'AutoScalingGroup',
  'LoadBalancer',
  'ClassicLoadBalancer',
  'NetworkInterface',
  'SecurityGroup',
  'TargetGroup',
  'Subnet',
  'Vpc',
];

export interface ReachQuery {
  from?: string | undefined;
  to?: string | undefined;
  port?: number | undefined;
  protocol?: string | undefined;
  /** Answer for the state after the plan. */
  planned?: boolean | undefined;
}

export interface ReachHop {
  /** Null where that cannot be known. */
  passes: boolean | null;
  text: string;
  /** What would open the hop. It has an address and a position where the stack owns the thing to change. */
  fix?: { text: string; address?: string | undefined; position?: Position | undefined } | undefined;
}

/** It has hops only where both ends were named. */
export type ReachPath = AccessPath & { hops?: ReachHop[] };

export interface ReachAnswer {
  /** Only where both ends were named. Null where it cannot be known. */
  reachable?: boolean | null;
  /** Those that are open, or may be. */
  paths: ReachPath[];
  blocked?: ReachPath[];
  /** Why there is no path to show, or no sure answer. */
  notes: string[];
}

export interface Reach extends ReachQuery, ReachAnswer {
  formatVersion: 1;
  stack: string;
  account: string;
  region: string;
}
