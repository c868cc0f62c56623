/** What AWS has to launch a machine from. */
import type { Disk } from './disks.js';

export interface Image {
  state: string;
  architecture?: string | undefined;
  /** Absent if the image boots either way. */
  bootMode?: string | undefined;
  /** Whether it has the driver for the Elastic Network Adapter. Absent if AWS does not say. */
  hasEna?: boolean | undefined;
  disks: Disk[];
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
}

/** A family is read whole, so that a saved snapshot can check a change of size. */
export const familyOf = (type: string): string => type.replace(/\..*/, '');
