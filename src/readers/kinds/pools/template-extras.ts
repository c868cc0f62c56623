/** Picks out of AWS's replies what a launch template has beyond its fields. */
import type { LaunchTemplateBlockDeviceMapping, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { TemplateExtras } from '../../../model/kinds/pools/template-extras.js';
import { omitting, unusual } from './unusual.js';

/** The keys that the machine fields stand for, and those that AWS only reports. */
const MACHINE_KEYS = {
  template: [
    'ImageId',
    'InstanceType',
    'SecurityGroupIds',
    'KeyName',
    'IamInstanceProfile',
    'Monitoring',
    'UserData',
    'Operator',
  ],
  disk: [
    'VolumeSize',
    'VolumeType',
    'Iops',
    'Throughput',
    'Encrypted',
    'KmsKeyId',
    'SnapshotId',
    'DeleteOnTermination',
  ],
  metadata: ['HttpTokens', 'HttpPutResponseHopLimit', 'InstanceMetadataTags', 'State'],
};

function diskExtrasOf(mapping: LaunchTemplateBlockDeviceMapping) {
  if (!mapping.Ebs) return mapping;
  const Ebs = unusual(omitting(mapping.Ebs, MACHINE_KEYS.disk));
  return Ebs ? { DeviceName: mapping.DeviceName, Ebs } : [];
}

export function templateExtrasOf(data: ResponseLaunchTemplateData): TemplateExtras {
  const { InstanceMarketOptions: market, BlockDeviceMappings = [], MetadataOptions } = data;
  const SpotOptions = unusual(omitting(market?.SpotOptions, ['MaxPrice']), { SpotInstanceType: 'one-time' });
  const extras = unusual({
    ...omitting(data, MACHINE_KEYS.template),
    BlockDeviceMappings: BlockDeviceMappings.flatMap(diskExtrasOf),
    MetadataOptions: omitting(MetadataOptions, MACHINE_KEYS.metadata),
    InstanceMarketOptions: market?.MarketType === 'spot' ? { SpotOptions } : market,
  });
  // A snapshot is JSON, so dates become text.
  return JSON.parse(JSON.stringify(extras ?? {}));
}
