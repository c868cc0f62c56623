/** A template's fields that may be left as found. Each stays among the extras until a manifest gives it. */
import { filterKeys, orNothing, sortBy } from '../../collections.js';
import { differs, merged, valueAt, withoutPaths, withValues } from '../../json.js';
import { readSettings, type Setting, settingsOf, withoutSettings, writeSettings } from '../../setting.js';
import { instanceStoresInput } from '../machines/disks.js';
import { persistence } from '../machines/spot.js';
import type { TemplateExtras } from './template-extras.js';
import { ALL_TEMPLATE_FIELDS, type TemplateFields } from './template-fields.js';
import {
  beyondInterfaceFields,
  interfacesInput,
  PLAIN_INTERFACES,
  primaryInterfaceIn,
  readInterfaces,
} from './template-interfaces.js';

interface FieldInExtras {
  read(extras: TemplateExtras): unknown;
  remove(extras: TemplateExtras): TemplateExtras;
  /** Adds the wanted value to extras from which the field has been removed. */
  add(extras: TemplateExtras, wanted: TemplateFields): TemplateExtras;
  /** What `read` gives where the extras say nothing of it. */
  unsaid?: unknown;
  setting?: Setting;
}

export type FieldsInExtras = Record<string, FieldInExtras>;

function ofSetting(name: string, setting: Setting): FieldInExtras {
  const table = { [name]: { ...setting, aws: { ...setting.aws, reply: setting.aws.request } } };
  return {
    read: (extras) => valueAt(readSettings(table, extras), name),
    remove: (extras) => withoutSettings(table, extras),
    add: (extras, wanted) => merged(writeSettings(table, wanted as object) as TemplateExtras, extras),
    setting,
  };
}

const networkInterfaces: FieldInExtras = {
  read: (extras) => readInterfaces(extras.NetworkInterfaces),
  remove: (extras) => ({ ...extras, NetworkInterfaces: orNothing(beyondInterfaceFields(extras.NetworkInterfaces)) }),
  add(extras, wanted) {
    const given = wanted.networkInterfaces ?? (extras.NetworkInterfaces && PLAIN_INTERFACES);
    return { ...extras, NetworkInterfaces: given && interfacesInput(given, extras.NetworkInterfaces) };
  },
  unsaid: PLAIN_INTERFACES,
};

const onPrimaryInterface = (key: 'Ipv6AddressCount' | 'PrimaryIpv6', name: keyof TemplateFields): FieldInExtras => ({
  read: (extras) => primaryInterfaceIn(extras.NetworkInterfaces)?.[key],
  remove(extras) {
    const primary = primaryInterfaceIn(extras.NetworkInterfaces);
    if (primary?.[key] === undefined) return extras;
    const rest = extras.NetworkInterfaces?.map((one) => (one === primary ? withoutPaths(one, [key]) : one));
    return { ...extras, NetworkInterfaces: differs(rest, [{ DeviceIndex: 0 }]) ? rest : undefined };
  },
  add(extras, wanted) {
    const { NetworkInterfaces: all = [] } = extras;
    const primary = primaryInterfaceIn(all);
    if (wanted[name] === undefined) return extras;
    return {
      ...extras,
      NetworkInterfaces: [{ DeviceIndex: 0, ...primary, [key]: wanted[name] }, ...all.filter((one) => one !== primary)],
    };
  },
});

const instanceStores: FieldInExtras = {
  read: ({ BlockDeviceMappings = [] }) =>
    sortBy(
      BlockDeviceMappings.filter(({ VirtualName }) => VirtualName),
      ({ VirtualName = '' }) => Number(VirtualName.replace('ephemeral', '')),
    ).map(({ DeviceName }) => DeviceName),
  remove: (extras) => ({
    ...extras,
    BlockDeviceMappings: extras.BlockDeviceMappings?.filter(({ VirtualName }) => !VirtualName),
  }),
  add: (extras, wanted) => ({
    ...extras,
    BlockDeviceMappings: [...(extras.BlockDeviceMappings ?? []), ...instanceStoresInput(wanted.instanceStores)],
  }),
  unsaid: [],
};

const PERSISTENCE_PATHS = Object.keys(persistence({})).map((key) => `InstanceMarketOptions.SpotOptions.${key}`);

const persistentSpot: FieldInExtras = {
  read: (extras) => extras.InstanceMarketOptions?.SpotOptions?.SpotInstanceType === 'persistent',
  remove: (extras) => withoutPaths(extras, PERSISTENCE_PATHS),
  add: (extras, wanted) =>
    wanted.persistentSpot ? merged(extras, { InstanceMarketOptions: { SpotOptions: persistence(wanted) } }) : extras,
  unsaid: false,
};

/** These are no settings, so the kind itself records that a manifest gave them. */
export const PARTS_IN_EXTRAS: FieldsInExtras = { networkInterfaces, instanceStores, persistentSpot };

export const FIELDS_IN_EXTRAS: FieldsInExtras = {
  ...Object.fromEntries(
    settingsOf(ALL_TEMPLATE_FIELDS)
      .filter(([, { leftAsFound }]) => leftAsFound)
      .map(([name, setting]) => [name, ofSetting(name, setting)]),
  ),
  ipv6Addresses: onPrimaryInterface('Ipv6AddressCount', 'ipv6Addresses'),
  primaryIpv6: onPrimaryInterface('PrimaryIpv6', 'primaryIpv6'),
  ...PARTS_IN_EXTRAS,
};

export const fieldsInExtras = (isChosen: (name: string, field: FieldInExtras) => boolean): FieldsInExtras =>
  filterKeys(FIELDS_IN_EXTRAS, isChosen);

/** Adds these fields to `base`. One of which the extras say nothing has a value only where `wanted` has one too. */
export function readFields<T extends object>(
  fields: FieldsInExtras,
  extras: TemplateExtras,
  base: T,
  wanted: object = {},
): T {
  const values = Object.entries(fields).map(([name, { read, unsaid }]): [string, unknown] => {
    const value = read(extras);
    return [name, differs(value, unsaid) || valueAt(wanted, name) !== undefined ? value : undefined];
  });
  return withValues(base, values);
}

export const removeFields = (fields: FieldsInExtras, extras: TemplateExtras): TemplateExtras =>
  Object.values(fields).reduce((rest, { remove }) => remove(rest), extras);

/** The extras, with these fields as they are wanted. */
export const replaceFields = (fields: FieldsInExtras, extras: TemplateExtras, wanted: TemplateFields): TemplateExtras =>
  Object.values(fields).reduce((all, { add }) => add(all, wanted), removeFields(fields, extras));
