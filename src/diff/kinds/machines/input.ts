/** The machine fields as AWS takes them. */
import type { _InstanceType, HttpTokensState, VolumeType } from '@aws-sdk/client-ec2';
import type { Performance } from '../../../model/kinds/machines/disks.js';
import type { Machine } from '../../../model/kinds/machines/machine.js';
import type { Drafter } from '../../contract/drafter.js';
import { userDataInput } from './user-data.js';

export const performanceInput = ({ type, iops, throughput }: Performance) => ({
  VolumeType: type as VolumeType | undefined,
  Iops: iops,
  Throughput: throughput,
});

export const profileInput = (profile: string) => (profile.startsWith('arn:') ? { Arn: profile } : { Name: profile });

export const metadataInput = ({ tokens, hopLimit, tags }: Machine['imds']) => ({
  HttpTokens: tokens as HttpTokensState,
  HttpPutResponseHopLimit: hopLimit,
  InstanceMetadataTags: tags ? ('enabled' as const) : ('disabled' as const),
});

export const orNothing = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

function diskInput({ image, disks }: Machine, steps: Drafter) {
  const root = disks.some(({ device }) => device === 'root') ? steps.ask('rootDevice', image) : undefined;
  if (root === null) steps.refuse('/spec/image', `There is no image ${image}.`, 'Check it, and the region.');
  return disks.map((disk) => ({
    DeviceName: disk.device === 'root' ? (root ?? '') : disk.device,
    Ebs: {
      VolumeSize: disk.size,
      ...performanceInput(disk),
      Encrypted: disk.encrypted ?? (disk.kmsKey ? true : undefined),
      KmsKeyId: disk.kmsKey,
      SnapshotId: disk.snapshot,
      DeleteOnTermination: disk.deleteOnTermination,
    },
  }));
}

/** All but the network, which a launch and a template say differently. */
export function machineInput(machine: Machine, steps: Drafter) {
  const { image, type, keyName, instanceProfile, monitoring, spot, imds, userData } = machine;
  const SpotOptions = { SpotInstanceType: 'one-time' as const, MaxPrice: spot === 'market' ? undefined : spot };
  return {
    ImageId: image || undefined,
    InstanceType: (type || undefined) as _InstanceType | undefined,
    KeyName: keyName,
    IamInstanceProfile: instanceProfile ? profileInput(instanceProfile) : undefined,
    Monitoring: { Enabled: monitoring },
    InstanceMarketOptions: spot ? { MarketType: 'spot' as const, SpotOptions } : undefined,
    MetadataOptions: metadataInput(imds),
    UserData: userDataInput(userData, steps),
    BlockDeviceMappings: orNothing(diskInput(machine, steps)),
  };
}
