/** Reads what a machine is from a launch template, a launch configuration or a pool. */

import type { LaunchConfiguration } from '@aws-sdk/client-auto-scaling';
import type { _InstanceType, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { ignoring } from '../../../aws/errors.js';
import type { Reply } from '../../../aws/replies.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import { asId, looksLikeId } from '../../../model/id.js';
import { rootOr } from '../../../model/kinds/machines/disks.js';
import {
  type Machine,
  type MachineSource,
  readMachineSettings,
  TEMPLATE_FIELDS,
  UNSTATED,
} from '../../../model/kinds/machines/machine.js';
import { fingerprint } from '../../../model/kinds/machines/user-data.js';
import type { LaunchSettings, VersionedSource } from '../../../model/kinds/pools/template-extras.js';
import { primaryInterfaceIn } from '../../../model/kinds/pools/template-interfaces.js';
import { secretPlaceholder } from '../../../model/placeholder.js';
import type { Reading } from '../../reader.js';
import { launchOf, listPools, mixOf } from '../pools/pools.js';
import { templateExtrasOf } from '../pools/template-extras.js';
import { toStorage } from './disks.js';

const NO_TEMPLATE = [
  'InvalidLaunchTemplateName.NotFoundException',
  'InvalidLaunchTemplateId.NotFound',
  'InvalidLaunchTemplateId.VersionNotFound',
];

type TemplateData = Reply<ResponseLaunchTemplateData>;

export function toMachine(data: TemplateData): Machine {
  const primary = primaryInterfaceIn(data.NetworkInterfaces);
  const { MarketType, SpotOptions } = data.InstanceMarketOptions ?? {};
  const disks = (data.BlockDeviceMappings ?? []).flatMap(({ DeviceName, Ebs }) => {
    if (!DeviceName || !Ebs) return [];
    const storage = toStorage({ ...Ebs, Size: Ebs.VolumeSize });
    return { device: rootOr(DeviceName), ...storage, deleteOnTermination: Ebs.DeleteOnTermination };
  });
  return {
    ...readMachineSettings(TEMPLATE_FIELDS, data),
    image: data.ImageId ?? UNSTATED,
    securityGroups: sortedSet([...(data.SecurityGroupIds ?? []), ...(primary?.Groups ?? []).map(asId)]),
    instanceProfile: data.IamInstanceProfile?.Arn || data.IamInstanceProfile?.Name || undefined,
    publicIp: primary?.AssociatePublicIpAddress,
    spot: MarketType === 'spot' ? String(Number(SpotOptions?.MaxPrice) || 'market') : undefined,
    userData: data.UserData ? fingerprint(Buffer.from(data.UserData, 'base64')) : undefined,
    disks: sortBy(disks, ({ device }) => device),
  };
}

/** The two services have the same values here, which Auto Scaling types as free text. */
function asTemplateData(found: LaunchConfiguration) {
  const { ImageId, InstanceType, KeyName, UserData, BlockDeviceMappings, MetadataOptions, SpotPrice } = found;
  return {
    ImageId,
    InstanceType,
    KeyName,
    UserData,
    BlockDeviceMappings,
    MetadataOptions,
    EbsOptimized: found.EbsOptimized,
    KernelId: found.KernelId,
    RamDiskId: found.RamdiskId,
    Placement: { Tenancy: found.PlacementTenancy },
    IamInstanceProfile: { Name: found.IamInstanceProfile },
    NetworkInterfaces: [{ Groups: found.SecurityGroups, AssociatePublicIpAddress: found.AssociatePublicIpAddress }],
    Monitoring: found.InstanceMonitoring,
    InstanceMarketOptions: SpotPrice ? { MarketType: 'spot', SpotOptions: { MaxPrice: SpotPrice } } : undefined,
  } as TemplateData;
}

export async function templateData(key: string, version: string, { aws }: Reading) {
  const input = { [looksLikeId(key) ? 'LaunchTemplateId' : 'LaunchTemplateName']: key, Versions: [version] };
  const found = await aws
    .list('ec2:DescribeLaunchTemplateVersions', input, (page) => page.LaunchTemplateVersions)
    .catch(ignoring(...NO_TEMPLATE));
  return found?.[0]?.LaunchTemplateData;
}

async function dataOf(
  { from, name, version: given = '$Default' }: VersionedSource,
  reading: Reading,
): Promise<TemplateData | undefined> {
  if (from === 'launchTemplate') return templateData(name, given, reading);
  if (from === 'launchConfiguration') {
    const [found] = await reading.aws.list(
      'autoscaling:DescribeLaunchConfigurations',
      { LaunchConfigurationNames: [name] },
      (page) => page.LaunchConfigurations,
    );
    return found && asTemplateData(found);
  }
  const pool = (await listPools(reading)).find(({ AutoScalingGroupName }) => AutoScalingGroupName === name);
  if (!pool) return undefined;
  if (pool.LaunchConfigurationName)
    return dataOf({ from: 'launchConfiguration', name: pool.LaunchConfigurationName }, reading);
  const { id, version } = launchOf(pool);
  const data = await templateData(id, version, reading);
  // The template of a mix need not have a type.
  return data && { ...data, InstanceType: data.InstanceType ?? (mixOf(pool)?.types[0] as _InstanceType | undefined) };
}

/** Byte for byte but for the two places where kOps names the instance group. */
function forInstanceGroup(instanceGroup: string, content: Buffer): Buffer {
  const places = /((?:InstanceGroupName|kops\.k8s\.io\/instancegroup)"?(?::[ \t]*|=)"?)[A-Za-z0-9._-]+/g;
  return Buffer.from(
    content.toString('latin1').replace(places, (_, lead) => lead + instanceGroup),
    'latin1',
  );
}

/** The user data itself goes to the reading's secrets, and never into the snapshot. */
export async function readMachineSource(source: MachineSource, reading: Reading): Promise<Machine | null> {
  const data = await dataOf(source, reading);
  if (!data?.UserData) return data ? toMachine(data) : null;
  const found = Buffer.from(data.UserData, 'base64');
  const content = source.instanceGroup ? forInstanceGroup(source.instanceGroup, found) : found;
  const userData = fingerprint(content);
  reading.secrets.set(secretPlaceholder(userData.digest), content.toString('base64'));
  return { ...toMachine(data), userData };
}

export async function readLaunchSettings(source: VersionedSource, reading: Reading): Promise<LaunchSettings | null> {
  const data = await dataOf(source, reading);
  return data ? { machine: toMachine(data), extras: templateExtrasOf(data) } : null;
}
