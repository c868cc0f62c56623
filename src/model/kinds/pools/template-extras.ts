/** What a launch template's version says beyond the machine fields. */
import type { RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import { isRecord, sortedSet } from '../../collections.js';
import type { MachineSource } from '../machines/machine.js';
import type { TemplateFields } from './template-fields.js';
import { primaryInterfaceIn } from './template-interfaces.js';

/** In AWS's own words. Of a disk, the spot options and the metadata options, only what the machine fields leave out. */
export type TemplateExtras = RequestLaunchTemplateData;

/** All that a version of a template, or a launch configuration, launches. */
export interface LaunchSettings {
  machine: TemplateFields;
  extras: TemplateExtras;
}

/** With no `version`, a template stands for its default one. */
export type VersionedSource = MachineSource & { version?: string | undefined };

/** One line for each value, such as `Placement.Tenancy=dedicated`. A disk goes by its device, and a tag by its key. */
export function settingLines(value: unknown, path = ''): string[] {
  if (value === undefined) return [];
  if (Array.isArray(value)) return sortedSet(value.flatMap((item) => settingLines(item, path)));
  if (!isRecord(value)) return [`${path}=${value}`];
  const { DeviceName, InstanceType, Key, ...settings } = value;
  const name = DeviceName ?? InstanceType ?? Key;
  const prefix = name ? `${path}[${name}]` : path;
  return Object.entries(settings).flatMap(([key, item]) => settingLines(item, prefix ? `${prefix}.${key}` : key));
}

const AWS_DEFAULTS =
  /^\w+=(false)?$|^MetadataOptions\.(HttpEndpoint=enabled|HttpProtocolIpv6=disabled)$|\.(NetworkCardIndex=0|InterfaceType=interface|Description=)$/;

/** Without AWS's defaults, and without what the machine fields say of the primary interface. */
export function describeExtras({ NetworkInterfaces = [], ...extras }: TemplateExtras): string[] {
  const primary = primaryInterfaceIn(NetworkInterfaces);
  const interfaces = NetworkInterfaces.map((one) =>
    one === primary ? { ...one, DeviceIndex: undefined, Groups: undefined, AssociatePublicIpAddress: undefined } : one,
  );
  return settingLines({ ...extras, NetworkInterfaces: interfaces }).filter((line) => !AWS_DEFAULTS.test(line));
}

/** The lines that only `before` has, each as a noun for a plan to show. */
export const lostSettings = (before: string[], after: string[]): string[] =>
  before.filter((line) => !after.includes(line)).map((line) => `the setting ${line}`);
