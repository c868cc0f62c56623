/** The machine fields as AWS takes them. */
import { STORAGE_FIELDS, type Storage } from '../../../model/kinds/machines/disks.js';
import { MACHINE_FIELDS, type Machine } from '../../../model/kinds/machines/machine.js';
import { writeSettings } from '../../../model/setting.js';
import type { Drafter } from '../../contract/drafter.js';
import { userDataInput } from './user-data.js';

/** AWS takes a key only beside the order to encrypt. */
export const encryptionOf = ({ encrypted, kmsKey }: Storage) => encrypted ?? (kmsKey ? true : undefined);

export const profileInput = (profile: string) => (profile.startsWith('arn:') ? { Arn: profile } : { Name: profile });

export const orNothing = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

function diskInput({ image, disks }: Machine, steps: Drafter) {
  const root = disks.some(({ device }) => device === 'root') ? steps.ask('rootDevice', image) : undefined;
  if (root === null) steps.refuse('/spec/image', `There is no image ${image}.`, 'Check it, and the region.');
  return disks.map(({ size, ...disk }) => ({
    DeviceName: disk.device === 'root' ? (root ?? undefined) : disk.device,
    Ebs: {
      VolumeSize: size,
      ...writeSettings(STORAGE_FIELDS, disk),
      Encrypted: encryptionOf(disk),
      DeleteOnTermination: disk.deleteOnTermination,
    },
  }));
}

/** All but the network, which a launch and a template say differently. */
export function machineInput(machine: Machine, steps: Drafter) {
  const { image, instanceProfile, spot, userData } = machine;
  const SpotOptions = { SpotInstanceType: 'one-time' as const, MaxPrice: spot === 'market' ? undefined : spot };
  return {
    ...writeSettings(MACHINE_FIELDS, machine),
    ImageId: image || undefined,
    IamInstanceProfile: instanceProfile ? profileInput(instanceProfile) : undefined,
    InstanceMarketOptions: spot ? { MarketType: 'spot' as const, SpotOptions } : undefined,
    UserData: userDataInput(userData, steps),
    BlockDeviceMappings: orNothing(diskInput(machine, steps)),
  };
}
