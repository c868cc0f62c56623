import type { Details } from './kind.js';
import type { TargetHealth } from './kinds/balancing/targets.js';
import type { Diagnosis } from './reach.js';

export interface ResourceStatus {
  address: string;
  /** `missing` is declared and not there; `undeclared` is owned and no longer declared. */
  state: 'present' | 'missing' | 'undeclared' | 'deleting';
  id?: string;
  awsName?: string | undefined;
  details: Details;
  /** An unhealthy one has a diagnosis. */
  targets?: (TargetHealth & { diagnosis?: Diagnosis })[];
}

export interface Status {
  formatVersion: 1;
  stack: string;
  account: string;
  region: string;
  resources: ResourceStatus[];
}

/** Where clients connect. */
export interface Endpoint {
  address: string;
  dnsName: string;
  listeners: string[];
}

export interface StackSummary {
  name: string;
  /** How many it has, apart from those of its optional `services`. */
  resources: number;
  services: string[];
}

export interface Stacks {
  formatVersion: 1;
  account: string;
  region: string;
  stacks: StackSummary[];
}
