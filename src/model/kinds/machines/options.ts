/** A machine's hardware, place and safeguards. Each is left as found until a manifest gives it. */
import type { Instance, RequestLaunchTemplateData, RunInstancesRequest } from '@aws-sdk/client-ec2';
import { sortedSet } from '../../collections.js';
import { decoded, optional, required, type Schema, type Traits } from '../../schema.js';
import type { CallOutput } from '../../sdk.js';
import {
  asWords,
  readBy,
  readSettings,
  type SettingValues,
  type Spelling,
  settingGroup,
  settingsIn,
  writeBy,
  writeSettings,
} from '../../setting.js';
import { flag, integer, list, matching, object, oneOf, text } from '../../values.js';

/** What RunInstances and a launch template take in the same place. */
export type Launch = Pick<
  RunInstancesRequest & RequestLaunchTemplateData,
  keyof RunInstancesRequest & keyof RequestLaunchTemplateData
>;

const row = settingsIn<Instance, Launch>();

/** An inline policy has little room, and the read of an attribute also shows user data. */
const setting: typeof row = (field, aws) => row(field, { ...aws, isGrantedIfGiven: true });

const count = settingsIn<NonNullable<Instance['CpuOptions']>, NonNullable<Launch['CpuOptions']>>();

const option = <T>(schema: Schema<T>, description: string, change?: Traits['change']) =>
  optional(schema, description, { leftAsFound: true, ...(change && { change }) });

const CPU_FIELDS = {
  cores: count(required(integer(1, 1024), 'The number of cores.'), { at: 'CoreCount' }),
  threads: count(required(integer(1, 2), 'For each core; 1 turns multithreading off.'), { at: 'ThreadsPerCore' }),
};

export type Cpu = SettingValues<typeof CPU_FIELDS>;

/** A template can have other CPU options and no counts. */
const cpuSpelling: Spelling<Cpu> = {
  read: (found: { CoreCount?: number }) => (found.CoreCount ? readSettings(CPU_FIELDS, found) : undefined),
  write: (cpu) => writeSettings(CPU_FIELDS, cpu),
  table: CPU_FIELDS,
};

type Reservation = NonNullable<Launch['CapacityReservationSpecification']>;

export const isReservationId = (value: string | undefined): value is `cr-${string}` =>
  value?.startsWith('cr-') ?? false;

function reservationInput(value: string): Reservation {
  if (isReservationId(value)) return { CapacityReservationTarget: { CapacityReservationId: value } };
  if (value.startsWith('arn:')) return { CapacityReservationTarget: { CapacityReservationResourceGroupArn: value } };
  return { CapacityReservationPreference: value === 'open' || value === 'none' ? value : 'capacity-reservations-only' };
}

export const reservationIn = ({
  CapacityReservationTarget = {},
  CapacityReservationPreference = 'open',
}: Reservation) =>
  Object.values(CapacityReservationTarget).find(Boolean) ??
  CapacityReservationPreference.replace('capacity-reservations-', '');

const licenses = decoded(
  list(matching('^arn:[^:]+:license-manager:[^*?$]+$', "a license configuration's ARN"), { minItems: 1 }),
  (arns) => sortedSet(arns),
);

const notForSpot = (name: string) => (machine: { spot?: unknown }) =>
  machine.spot ? { cause: `AWS gives a spot instance no ${name}.`, fix: `Remove ${name}, or spot.` } : undefined;

const attribute = <Value>(
  Attribute: 'disableApiTermination' | 'disableApiStop' | 'instanceInitiatedShutdownBehavior',
  value: (reply: CallOutput<'ec2:DescribeInstanceAttribute'>) => Value,
) => readBy('ec2:DescribeInstanceAttribute', ([InstanceId]) => ({ InstanceId, Attribute }), value);

export const OPTION_FIELDS = {
  cpu: setting(option(object(CPU_FIELDS), 'Fewer cores or threads than the type has.', 'while stopped'), {
    at: 'CpuOptions',
    spelling: cpuSpelling,
    write: writeBy('ec2:ModifyInstanceCpuOptions', (InstanceId, cpu) => ({
      InstanceId,
      ...writeSettings(CPU_FIELDS, cpu),
    })),
    awsDefault: ({ cpuOfType }: { cpuOfType?: Cpu }) => cpuOfType,
    noun: 'the cores and threads',
  }),
  amdSevSnp: setting(option(flag, "AMD's encryption of its memory.", 'replace'), {
    at: 'CpuOptions.AmdSevSnp',
    spelling: asWords('enabled', 'disabled'),
    awsDefault: false,
  }),
  ebsOptimized: setting(
    option(flag, 'Bandwidth set aside for its disks. Newer types always have it.', 'while stopped'),
    {
      at: 'EbsOptimized',
      write: writeBy('ec2:ModifyInstanceAttribute', (InstanceId, Value) => ({ InstanceId, EbsOptimized: { Value } })),
      awsDefault: false,
      noun: 'EBS optimization',
    },
  ),
  enclaves: setting(option(flag, 'Whether it can run Nitro Enclaves.', 'while stopped'), {
    at: 'EnclaveOptions.Enabled',
    write: writeBy('ec2:ModifyInstanceAttribute', (InstanceId, Enabled) => ({
      InstanceId,
      EnclaveOptions: { Enabled },
    })),
    awsDefault: false,
    noun: 'Nitro Enclaves',
  }),
  hibernation: setting(option(flag, 'Whether it can hibernate. That takes an encrypted root disk.', 'replace'), {
    at: 'HibernationOptions.Configured',
    awsDefault: false,
  }),
  placement: settingGroup('Where it runs.', {
    tenancy: setting(option(oneOf('default', 'dedicated', 'host'), 'Whose hardware it may share.', 'replace'), {
      at: 'Placement.Tenancy',
      awsDefault: 'default',
    }),
    group: setting(option(text({ minLength: 1, maxLength: 255 }), 'The name of a placement group.', 'while stopped'), {
      at: 'Placement.GroupName',
      write: writeBy('ec2:ModifyInstancePlacement', (InstanceId, GroupName) => ({ InstanceId, GroupName })),
      awsDefault: '',
      summary: (group) => (group ? `join the placement group ${group}` : 'leave the placement group'),
    }),
  }),
  capacityReservation: setting(
    option(
      matching(
        '^(open|none|only|cr-[0-9a-f]+|arn:[^:]+:resource-groups:[^*?$]+)$',
        "`open`, `none`, `only`, a reservation's id or the ARN of a group of reservations",
      ),
      '`open` uses any reservation that fits, and `only` does not start without one.',
      'while stopped',
    ),
    {
      at: 'CapacityReservationSpecification',
      spelling: { read: reservationIn, write: reservationInput },
      write: writeBy('ec2:ModifyInstanceCapacityReservationAttributes', (InstanceId, value) => ({
        InstanceId,
        CapacityReservationSpecification: reservationInput(value),
      })),
      awsDefault: 'open',
      noun: 'the capacity reservation',
    },
  ),
  licenses: setting(
    option(licenses, "License Manager's configurations. An instance gets them at its launch.", 'uncompared'),
    {
      reply: 'Licenses',
      request: 'LicenseSpecifications',
      spelling: {
        read: (found: { LicenseConfigurationArn: string }[]) =>
          found.length > 0 ? sortedSet(found.map((one) => one.LicenseConfigurationArn)) : undefined,
        write: (arns) => arns.map((LicenseConfigurationArn) => ({ LicenseConfigurationArn })),
      },
    },
  ),
  privateDns: settingGroup('Its names in the VPC. A new machine has by default what its subnet says.', {
    hostname: setting(
      option(oneOf('ip-name', 'resource-name'), 'Made from its address, or from its id.', 'while stopped'),
      {
        at: 'PrivateDnsNameOptions.HostnameType',
        write: writeBy('ec2:ModifyPrivateDnsNameOptions', (InstanceId, PrivateDnsHostnameType) => ({
          InstanceId,
          PrivateDnsHostnameType,
        })),
        awsDefault: 'ip-name',
        noun: 'the type of its host name',
      },
    ),
    aRecord: setting(option(flag, 'Whether the name that is made from its id has an A record.', 'in place'), {
      at: 'PrivateDnsNameOptions.EnableResourceNameDnsARecord',
      write: writeBy('ec2:ModifyPrivateDnsNameOptions', (InstanceId, EnableResourceNameDnsARecord) => ({
        InstanceId,
        EnableResourceNameDnsARecord,
      })),
      awsDefault: false,
      noun: 'its A record',
    }),
    aaaaRecord: setting(option(flag, 'Whether that name has an AAAA record.', 'in place'), {
      at: 'PrivateDnsNameOptions.EnableResourceNameDnsAAAARecord',
      write: writeBy('ec2:ModifyPrivateDnsNameOptions', (InstanceId, EnableResourceNameDnsAAAARecord) => ({
        InstanceId,
        EnableResourceNameDnsAAAARecord,
      })),
      awsDefault: false,
      noun: 'its AAAA record',
    }),
  }),
  autoRecovery: setting(option(flag, 'Whether AWS moves it off hardware that has failed.'), {
    at: 'MaintenanceOptions.AutoRecovery',
    spelling: asWords('default', 'disabled'),
    write: writeBy('ec2:ModifyInstanceMaintenanceOptions', (InstanceId, isOn) => ({
      InstanceId,
      AutoRecovery: isOn ? 'default' : 'disabled',
    })),
    awsDefault: true,
    noun: 'automatic recovery',
  }),
  onShutdown: setting(option(oneOf('stop', 'terminate'), 'What becomes of it when it shuts itself down.'), {
    request: 'InstanceInitiatedShutdownBehavior',
    read: attribute(
      'instanceInitiatedShutdownBehavior',
      (reply) => reply.InstanceInitiatedShutdownBehavior?.Value || 'stop',
    ),
    write: writeBy('ec2:ModifyInstanceAttribute', (InstanceId, Value) => ({
      InstanceId,
      InstanceInitiatedShutdownBehavior: { Value },
    })),
    awsDefault: 'stop',
    misfit: notForSpot('onShutdown'),
    noun: 'the shutdown behaviour',
  }),
  terminationProtection: setting(option(flag, 'While it is on, a plan that would terminate the instance is refused.'), {
    request: 'DisableApiTermination',
    read: attribute('disableApiTermination', (reply) => reply.DisableApiTermination?.Value ?? false),
    write: writeBy('ec2:ModifyInstanceAttribute', (InstanceId, Value) => ({
      InstanceId,
      DisableApiTermination: { Value },
    })),
    awsDefault: false,
    misfit: notForSpot('terminationProtection'),
    noun: 'termination protection',
  }),
  stopProtection: setting(
    option(flag, 'While it is on, a plan that would stop or terminate the instance is refused.'),
    {
      request: 'DisableApiStop',
      read: attribute('disableApiStop', (reply) => reply.DisableApiStop?.Value ?? false),
      write: writeBy('ec2:ModifyInstanceAttribute', (InstanceId, Value) => ({ InstanceId, DisableApiStop: { Value } })),
      awsDefault: false,
      misfit: notForSpot('stopProtection'),
      noun: 'stop protection',
    },
  ),
};
