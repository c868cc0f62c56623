/** What AWS has to launch a machine from. */
import type { Disk } from './disks.js';
import type { Cpu } from './options.js';

export interface Image {
  state: string;
  architecture?: string | undefined;
  /** Absent if the image boots either way. */
  bootMode?: string | undefined;
  /** Whether it has the driver for the Elastic Network Adapter. Absent if AWS does not say. */
  hasEna?: boolean | undefined;
  disks: Disk[];
}

/** The machine fields that only some types support. */
export type Feature = 'ebsOptimized' | 'hibernation' | 'enclaves' | 'amdSevSnp';

interface TypeOptions {
  lacks: Feature[];
  /** The counts that can be chosen. These and `cpu` are missing for a type whose counts are fixed. */
  cores: number[];
  threads: number[];
  cpu?: Cpu | undefined;
  cards: number;
  efas: number;
  /** Of the placement groups that it can be in. */
  strategies?: string[] | undefined;
}

export interface CapacityReservation {
  type: string;
  zone: string;
  isFull: boolean;
}

export interface InstanceType {
  architectures: string[];
  bootModes: string[];
  needsEna: boolean;
  takesSpot: boolean;
  hasInstanceStore: boolean;
  mostInterfaces: number;
  mostAddressesPerInterface: number;
  /** The zones that offer the type. */
  zones: string[];
  /** Absent from a snapshot of an earlier release. */
  options?: TypeOptions | undefined;
}

/** A family is read whole, so that a saved snapshot can check a change of size. */
export const familyOf = (type: string): string => type.replace(/\..*/, '');
