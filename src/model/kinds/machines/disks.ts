import type { CreateVolumeRequest, Volume, VolumeType } from '@aws-sdk/client-ec2';
import { filterKeys, repeats } from '../../collections.js';
import type { Id } from '../../id.js';
import { isListedKey, keyList } from '../../ownership.js';
import type { Refuse } from '../../problem.js';
import { type DecodedProperties, decoded, defaulted, optional, required } from '../../schema.js';
import { type SettingValues, settingsIn } from '../../setting.js';
import { type Tags, userTags } from '../../tags.js';
import { flag, integer, list, lowerCase, matching, object, oneOf, text } from '../../values.js';

/** An image or a template may leave any of these out. */
export type Storage = Partial<SettingValues<typeof STORAGE_FIELDS>> & { encrypted?: boolean | undefined };

/** What one modification can change. */
export const PERFORMANCE = ['size', 'type', 'iops', 'throughput'] as const;

export type Performance = Pick<Storage, (typeof PERFORMANCE)[number]>;

export interface Disk extends Storage {
  /** `root`, or a device name. */
  device: string;
  deleteOnTermination?: boolean | undefined;
  /** Of a live disk, all of them. */
  tags?: Tags | undefined;
}

export interface LiveDisk extends Disk {
  id: Id;
  /** `loose` was made for the instance or is being taken off it, and is not attached. */
  state: 'attached' | 'attaching' | 'detaching' | 'loose';
  /** Set while trueup is half way through adding or removing it: whether it may go with its instance. */
  mark?: 'discard' | 'keep' | undefined;
}

export interface Modification extends Performance {
  state: 'modifying' | 'optimizing';
}

/** Marks a disk that is being added or removed: the instance's id, the device, and `keep` if it is to outlive that. */
export const LOOSE_DISK_TAG = 'trueup:disk';

/** Lists the keys of the tags that a disk's own entry gave it. */
export const DISK_KEYS_TAG = 'trueup:disk-keys';

export const diskTagsRecord = (keys: string[]): Tags => (keys.length > 0 ? { [DISK_KEYS_TAG]: keyList(keys) } : {});

export const givenDiskTags = (tags: Tags): Tags => filterKeys(tags, isListedKey(tags[DISK_KEYS_TAG]));

const takesIops = (type: string | undefined): boolean => type === 'gp3' || type === 'io1' || type === 'io2';

/** Fills in what AWS gives a type, and drops what it only reports. */
export const normalPerformance = ({ size, type, iops, throughput }: Performance): Performance => ({
  size,
  type,
  iops: type === 'gp3' ? (iops ?? 3000) : takesIops(type) ? iops : undefined,
  throughput: type === 'gp3' ? (throughput ?? 125) : undefined,
});

/** Images name their root device in one of two ways. */
export const rootOr = (device: string): string => (/^(\/dev\/)?(xvda|sda1?)$/.test(device) ? 'root' : device);

/** `/dev/sdf` and `/dev/xvdf` are one slot. */
export const slotOf = (device: string): string => rootOr(device).replace(/^(\/dev\/)?(sd|xvd)/, '');

export const deviceName = lowerCase('^(/dev/)?(sd|xvd)[a-z]{1,2}\\d*$', 'a device such as /dev/sdf');

const setting = settingsIn<Volume, CreateVolumeRequest>();

/** A machine's disk has these under the same names as a volume, but for its size. */
export const STORAGE_FIELDS = {
  size: setting(
    optional(integer(1, 65536), "GiB; by default the snapshot's or the image's. It can grow and never shrink."),
    { at: 'Size' },
  ),
  type: setting(
    defaulted<VolumeType>(oneOf('gp3', 'gp2', 'io1', 'io2', 'st1', 'sc1', 'standard'), 'gp3', 'The volume type.'),
    {
      at: 'VolumeType',
    },
  ),
  iops: setting(optional(integer(100, 256000), 'For io1 and io2, and for gp3, where it is 3000 by default.'), {
    at: 'Iops',
  }),
  throughput: setting(optional(integer(125, 2000), 'MiB/s, for gp3; by default 125.'), { at: 'Throughput' }),
  kmsKey: setting(
    optional(text({ minLength: 1 }), 'The key. An alias counts only at creation.', { change: 'replace' }),
    { at: 'KmsKeyId' },
  ),
  snapshot: setting(
    optional(matching('^snap-[0-9a-f]+$', 'a snapshot id'), 'What it starts from.', { change: 'replace' }),
    { at: 'SnapshotId' },
  ),
};

export function checkStorage(
  spec: DecodedProperties<typeof STORAGE_FIELDS> & Storage,
  isRoot: boolean,
  at: string,
  refuse: Refuse,
): void {
  const { size, type, iops, throughput, snapshot, encrypted, kmsKey } = spec;
  if (!size && !snapshot && !isRoot) refuse(at, 'It has no size.', 'Give size or snapshot.');
  if (iops && !takesIops(type))
    refuse(`${at}/iops`, `AWS sets the IOPS of ${type} itself.`, 'Remove iops, or use gp3, io1 or io2.');
  if (!iops && type.startsWith('io')) refuse(`${at}/type`, `A volume of type ${type} needs iops.`, 'Add iops.');
  if (throughput && type !== 'gp3')
    refuse(`${at}/throughput`, 'Only gp3 takes a throughput.', 'Remove it, or use gp3.');
  if (kmsKey && encrypted === false) refuse(`${at}/kmsKey`, 'A key needs encryption.', 'Remove one of the two.');
}

export const disks = list(
  object({
    device: required(
      decoded(lowerCase(`^root$|${deviceName.pattern}`, '`root` or a device such as /dev/sdf'), rootOr),
      "`root` is the image's root device.",
    ),
    ...STORAGE_FIELDS,
    encrypted: optional(flag, "By default as the image and the account's settings have it.", { change: 'replace' }),
    deleteOnTermination: defaulted(flag, true, 'Whether it goes with the machine.'),
    tags: optional({ ...userTags, minProperties: 1 }, 'On an instance: for this disk alone.'),
  }),
);

export const instanceStores = list(
  decoded(deviceName, (device) => device.replace(/^(\/dev\/)?/, '/dev/')),
  { minItems: 1, maxItems: 24 },
);

export const instanceStoresInput = (devices: string[] = []) =>
  devices.map((DeviceName, index) => ({ DeviceName, VirtualName: `ephemeral${index}` }));

export function checkDisks(
  specs: (DecodedProperties<typeof STORAGE_FIELDS> & Disk)[],
  stores: string[],
  refuse: Refuse,
): void {
  for (const [index, disk] of specs.entries())
    checkStorage(disk, disk.device === 'root', `/spec/disks/${index}`, refuse);
  for (const [{ device }, index] of repeats(specs, (disk) => slotOf(disk.device))) {
    const cause = device === 'root' ? 'There are two root disks.' : `An earlier disk already has the device ${device}.`;
    refuse(`/spec/disks/${index}/device`, cause, 'Remove one, or give it another device.');
  }
  const taken = ['root', ...specs.map(({ device }) => slotOf(device))];
  for (const [index, device] of stores.entries()) {
    if (taken.includes(slotOf(device)))
      refuse(`/spec/instanceStores/${index}`, `Another disk has the device ${device}.`, 'Give it another device.');
    taken.push(slotOf(device));
  }
}
