/** Picks out of AWS's replies what a launch template has beyond its fields. */
import type { LaunchTemplateBlockDeviceMapping, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { withoutPaths } from '../../../model/json.js';
import { STORAGE_FIELDS } from '../../../model/kinds/machines/disks.js';
import { TEMPLATE_FIELDS } from '../../../model/kinds/machines/machine.js';
import type { TemplateExtras } from '../../../model/kinds/pools/template-extras.js';
import { withoutSettings } from '../../../model/setting.js';
import { unusual } from '../../extras/extra.js';

/** Where a template has the machine fields that are no settings. */
const MACHINE_KEYS = ['ImageId', 'SecurityGroupIds', 'IamInstanceProfile', 'UserData'];
const DISK_KEYS = ['VolumeSize', 'Encrypted', 'DeleteOnTermination'];
const ONLY_REPORTED = ['Operator', 'MetadataOptions.State'];

function diskExtrasOf(mapping: LaunchTemplateBlockDeviceMapping) {
  if (!mapping.Ebs) return mapping;
  const Ebs = unusual(withoutPaths(withoutSettings(STORAGE_FIELDS, mapping.Ebs), DISK_KEYS));
  return Ebs ? { DeviceName: mapping.DeviceName, Ebs } : [];
}

export function templateExtrasOf(data: ResponseLaunchTemplateData): TemplateExtras {
  const { InstanceMarketOptions: market, BlockDeviceMappings = [] } = data;
  const SpotOptions = unusual({ ...market?.SpotOptions, MaxPrice: undefined }, { SpotInstanceType: 'one-time' });
  const extras = unusual({
    ...withoutPaths(withoutSettings(TEMPLATE_FIELDS, data), [...MACHINE_KEYS, ...ONLY_REPORTED]),
    BlockDeviceMappings: BlockDeviceMappings.flatMap(diskExtrasOf),
    InstanceMarketOptions: market?.MarketType === 'spot' ? { SpotOptions } : market,
  });
  // A snapshot is JSON, so dates become text.
  return JSON.parse(JSON.stringify(extras ?? {}));
}
