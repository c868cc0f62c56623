/** What people ask of the network, and the answers: `trueup reach`, and why a target is unhealthy. */
import type { Kind } from './address.js';
import type { Id } from './id.js';
import type { TargetHealth } from './kinds/balancing/targets.js';
import type { AccessPath } from './plan.js';
import type { Position } from './problem.js';

/** What a party's lookup searches, unless it names a kind. */
export const SEARCHED_KINDS: readonly Kind[] = [
  'Instance',
  'AutoScalingGroup',
  'LoadBalancer',
  'ClassicLoadBalancer',
  'NetworkInterface',
  'VpcEndpoint',
  'SecurityGroup',
];

/** The kinds that have network interfaces, or stand for others that do. */
export const PARTY_KINDS: readonly Kind[] = [...SEARCHED_KINDS, 'TargetGroup', 'Subnet', 'Vpc', 'PrefixList'];

export interface ReachQuery {
  from?: string | undefined;
  to?: string | undefined;
  port?: number | undefined;
  /** By default `all`. A port needs `tcp` or `udp`. */
  protocol?: string | undefined;
  /** Answer for the state after the plan. */
  planned?: boolean | undefined;
}

export interface ReachHop {
  /** Null where that cannot be known. */
  passes: boolean | null;
  text: string;
  /** What would open the hop. It has an address and a position where the stack owns the thing to change. */
  fix?: { text: string; address?: string; at?: string; position?: Position | undefined } | undefined;
}

/** It has hops only where both ends were named. */
export type ReachPath = AccessPath & { hops?: ReachHop[] };

export interface ReachAnswer {
  /** Only where both ends were named. Null where it cannot be known. */
  reachable?: boolean | null;
  /** Those that are open, or may be. */
  paths: ReachPath[];
  /** Only where both ends were named. Beside an open path, these are the machines that it leaves out. */
  blocked?: ReachPath[];
  /** Why there is no path to show, or no sure answer. */
  notes: string[];
  /** What could not be read. */
  warnings: string[];
}

export interface Reach extends ReachQuery, ReachAnswer {
  formatVersion: 1;
  stack: string;
  account: string;
  region: string;
}

export interface FailingTarget extends TargetHealth {
  registry: Id;
}

export interface Diagnosis {
  /** Whether the network lets the health check through. */
  network: 'open' | 'blocked' | 'unknown';
  text: string;
}

export type DiagnosedTarget = FailingTarget & { diagnosis: Diagnosis };

export const unknownCause = (reason: string): Diagnosis => ({
  network: 'unknown',
  text: `Whether the network is at fault is not known. ${reason.replace(/\.?$/, '.')}`,
});

export const PARTY_FORMS =
  'A party is internet, a CIDR, an IP address, an AWS id, or an address in the stack such as Instance/db.';
