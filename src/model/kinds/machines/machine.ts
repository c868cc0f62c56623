/** What a machine is, whether one instance or every member of a pool. */

import type { Instance } from '@aws-sdk/client-ec2';
import type { Id } from '../../id.js';
import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import { type DecodedProperties, defaulted, optional, required, type Schema } from '../../schema.js';
import {
  asWords,
  nested,
  readBy,
  readSettings,
  refuseMisfits,
  type Setting,
  type SettingValues,
  settingsIn,
  writeBy,
  writeSettings,
} from '../../setting.js';
import { anyOf, flag, integer, lowerCase, object, oneOf, oneOrMany, text } from '../../values.js';
import { roleReference } from '../identity/role.js';
import { refuseClashes } from './clashes.js';
import { checkDisks, type Disk, disks, instanceStores } from './disks.js';
import { checkIpv6, IPV6_FIELDS } from './ipv6.js';
import { type Launch, OPTION_FIELDS } from './options.js';
import { spot, spotFieldsOf } from './spot.js';
import { type UserData, userData } from './user-data.js';

export type ImageLookup = { ssm: string } | { owner: string; name: string };

/** Snapshots store the image or the type that a template lacks as empty text. */
export const UNSTATED = '';

/** The fields that are no settings, or that always have a value although a manifest may omit them. */
export interface MachineBasics {
  image: string;
  /** The digest of the lookup that found the image. */
  imageLookup?: string | undefined;
  type: string;
  /** Empty for the VPC's default group. */
  securityGroups: Id[];
  instanceProfile?: string | undefined;
  /** In place of `instanceProfile`. A read shows only the profile. */
  role?: Id | undefined;
  publicIp?: boolean | undefined;
  monitoring: boolean;
  /** The highest price, or `market`. */
  spot?: string | undefined;
  /** Undefined where it is left as found. */
  persistentSpot?: boolean | undefined;
  imds: SettingValues<typeof IMDS_FIELDS>;
  userData?: UserData | undefined;
  /** Sorted by device. */
  disks: Disk[];
  instanceStores?: string[] | undefined;
}

export type Machine = MachineBasics & SettingValues<typeof MACHINE_FIELDS>;

/** Something of AWS's that describes a machine. With `instanceGroup`, its user data is rewritten for that kOps group. */
export interface MachineSource {
  from: 'autoScalingGroup' | 'launchConfiguration' | 'launchTemplate';
  name: string;
  instanceGroup?: string | undefined;
}

export const instanceType = lowerCase('^[a-z][a-z0-9-]*\\.[a-z0-9-]+$', 'an instance type such as t3.micro');

const image = anyOf(
  lowerCase('^ami-[0-9a-f]+$', 'an image id'),
  object({ ssm: required(text({ minLength: 1 }), 'An SSM parameter that holds an image id.') }),
  object({
    owner: required(text({ minLength: 1 }), 'An account id, `amazon` or `self`.'),
    name: required(text({ minLength: 1 }), 'With `*` for any run of characters. The newest match is taken.'),
  }),
);

const option = settingsIn<NonNullable<Instance['MetadataOptions']>, NonNullable<Launch['MetadataOptions']>>();

const IMDS_FIELDS = {
  tokens: option(defaulted(oneOf('required', 'optional'), 'required', '`optional` also allows IMDSv1.'), {
    at: 'HttpTokens',
    awsDefault: 'optional',
  }),
  hopLimit: option(optional(integer(1, 64), "By default the image's or the account's."), {
    at: 'HttpPutResponseHopLimit',
  }),
  tags: option(
    defaulted(
      flag,
      false,
      'Whether the machine can read its tags. Their keys may then hold only letters, digits and `_+=,.@:-`.',
    ),
    { at: 'InstanceMetadataTags', spelling: asWords('enabled', 'disabled'), awsDefault: false },
  ),
};

const setting = settingsIn<Instance, Launch>();

/**
 * The rows as an instance has them; a template's follow from these. Each is optional, since a template or a source may
 * give it.
 */
export const MACHINE_FIELDS = {
  image: optional(image, 'A lookup is resolved again only when its text changes.', { change: 'replace' }),
  type: setting(optional(instanceType, 'The instance type.', { change: 'while stopped' }), {
    at: 'InstanceType',
    write: writeBy('ec2:ModifyInstanceAttribute', (InstanceId, Value) => ({ InstanceId, InstanceType: { Value } })),
    awsDefault: UNSTATED,
    summary: (type) => `change the type to ${type}`,
  }),
  securityGroups: optional(oneOrMany(reference('SecurityGroup'), { minItems: 1 }), "By default the VPC's own group."),
  keyName: setting(optional(text({ minLength: 1 }), 'An SSH key pair.', { change: 'replace' }), { at: 'KeyName' }),
  instanceProfile: optional(text({ minLength: 1 }), 'An IAM instance profile, by name or ARN.'),
  role: optional(roleReference, 'In place of `instanceProfile`.'),
  publicIp: optional(flag, 'Whether it gets a public address; by default as its subnet says.', { change: 'replace' }),
  ...IPV6_FIELDS,
  monitoring: setting(optional(flag, 'Detailed monitoring; off by default.'), {
    request: 'Monitoring.Enabled',
    awsDefault: false,
  }),
  cpuCredits: setting(
    optional(oneOf('standard', 'unlimited'), 'For a burstable type: whether it may pay to burst beyond its credits.', {
      leftAsFound: true,
    }),
    {
      request: 'CreditSpecification.CpuCredits',
      read: readBy(
        'ec2:DescribeInstanceCreditSpecifications',
        (InstanceIds) => ({ InstanceIds }),
        (reply, id) => reply.InstanceCreditSpecifications?.find(({ InstanceId }) => InstanceId === id)?.CpuCredits,
        100,
      ),
      write: writeBy('ec2:ModifyInstanceCreditSpecification', (InstanceId, CpuCredits) => ({
        InstanceCreditSpecifications: [{ InstanceId, CpuCredits }],
      })),
      awsDefault: ({ type }: MachineBasics) => (type.startsWith('t2.') ? 'standard' : 'unlimited'),
      misfit: ({ type }: Partial<MachineBasics>) =>
        type && !/^t[2-9]/.test(type)
          ? {
              cause: `${type} is not burstable, so it has no CPU credits.`,
              fix: 'Remove cpuCredits, or choose a T type.',
            }
          : undefined,
      noun: 'the CPU credits',
    },
  ),
  spot: optional(spot, 'Run as a spot instance.', { change: 'replace' }),
  imds: setting(optional(object(IMDS_FIELDS), 'The instance metadata service.'), {
    at: 'MetadataOptions',
    spelling: nested(IMDS_FIELDS),
    write: writeBy('ec2:ModifyInstanceMetadataOptions', (InstanceId, imds) => ({
      InstanceId,
      ...writeSettings(IMDS_FIELDS, imds),
    })),
    awsDefault: readSettings(IMDS_FIELDS, {}),
    noun: 'the metadata options',
  }),
  userData: optional(userData, 'Run at first boot. Shown only as a size and a digest.', { change: 'replace' }),
  disks: optional(disks, 'Disks that belong to the machine. Those of the image that are not listed are left as found.'),
  instanceStores: optional(instanceStores, "Devices for the type's own disks, in their order. NVMe ones need none.", {
    change: 'replace',
  }),
  ...OPTION_FIELDS,
};

/**
 * A template changes only by a new version, and describes a setting where its request had it. One that may be left as
 * found is not read with the fields: it stays among the extras until a manifest gives it.
 */
function forTemplate({ change, aws, ...field }: Schema & Partial<Pick<Setting, 'aws'>>): Schema | Setting {
  if (field.isGroup) return { ...field, properties: forTemplates(field.properties ?? {}) };
  if (!aws) return field;
  const { request, spelling, misfit, awsDefault } = aws;
  return { ...field, aws: { request, spelling, misfit, ...(!field.leftAsFound && { reply: request, awsDefault }) } };
}

const forTemplates = (table: Record<string, Schema>): Record<string, Schema> =>
  Object.fromEntries(Object.entries(table).map(([name, field]) => [name, forTemplate(field)]));

export const TEMPLATE_FIELDS = forTemplates({
  ...MACHINE_FIELDS,
  instanceStores: { ...MACHINE_FIELDS.instanceStores, leftAsFound: 'until set' },
}) as typeof MACHINE_FIELDS;

/** The settings in a description of an instance or a template. Their defaults stand in for what that lacks. */
export const readMachineSettings = (table: typeof MACHINE_FIELDS, found: object) =>
  readSettings(table, found) as SettingValues<typeof MACHINE_FIELDS> & Pick<Machine, 'type' | 'monitoring' | 'imds'>;

/** What a manifest means by the fields that it omits, where no template or source gives them. */
export const PLAIN_MACHINE: Machine = {
  ...readMachineSettings(TEMPLATE_FIELDS, {}),
  image: UNSTATED,
  securityGroups: [],
  imds: { tokens: 'required', tags: false },
  disks: [],
};

export type MachineSpec = DecodedProperties<typeof MACHINE_FIELDS>;

export function checkMachine(spec: MachineSpec, source: unknown, sourceField: string, refuse: Refuse): void {
  for (const field of source ? [] : (['image', 'type'] as const)) {
    if (!spec[field]) refuse('/spec', `It has no ${field}.`, `Add ${field}, or ${sourceField}.`);
  }
  if (spec.role && spec.instanceProfile)
    refuse(
      '/spec/role',
      'A machine has one instance profile, and a Role brings its own.',
      'Remove role or instanceProfile.',
    );
  refuseMisfits(MACHINE_FIELDS, spec, refuse);
  refuseClashes({ ...spec, ...spotFieldsOf(spec.spot) }, refuse);
  checkIpv6(spec, refuse);
  checkDisks(spec.disks ?? [], spec.instanceStores ?? [], refuse);
}
