import type { Volume } from '@aws-sdk/client-ec2';
import { equalTo, listBy } from '../../../aws/filters.js';
import { type Listed, listVolumeModifications, listVolumes } from '../../../aws/listings.js';
import { filterKeys, groupBy, sortBy } from '../../../model/collections.js';
import { asId, type Id } from '../../../model/id.js';
import {
  type LiveDisk,
  LOOSE_DISK_TAG,
  type Modification,
  normalPerformance,
  rootOr,
  STORAGE_FIELDS,
  type Storage,
} from '../../../model/kinds/machines/disks.js';
import { isOwnerTag, ownerOf } from '../../../model/ownership.js';
import { readSettings } from '../../../model/setting.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reading } from '../../reader.js';

type ListedVolume = Listed<typeof listVolumes>;

export function toStorage(found: Omit<Volume, 'State' | 'Attachments'>): Storage {
  const storage = readSettings(STORAGE_FIELDS, found);
  return { ...storage, ...normalPerformance(storage), encrypted: found.Encrypted };
}

/** A volume that a service such as Fargate has attached names no instance. */
export function attachmentOf({ Attachments = [] }: ListedVolume) {
  const { InstanceId, Device, State, DeleteOnTermination } = Attachments.find((one) => one.State !== 'detached') ?? {};
  if (!InstanceId || !Device || !State) return undefined;
  return { instance: InstanceId, device: Device, state: State, isDeletedWithInstance: DeleteOnTermination };
}

function stateOf(attachment: { state: string } | undefined): LiveDisk['state'] {
  if (!attachment) return 'loose';
  return attachment.state === 'attached' || attachment.state === 'attaching' ? attachment.state : 'detaching';
}

function toDisks(found: ListedVolume): { instance: Id; disk: LiveDisk }[] {
  const tags = fromAwsTags(found.Tags);
  const attachment = attachmentOf(found);
  const [markedFor, markedAs, keep] = tags[LOOSE_DISK_TAG]?.split(' ') ?? [];
  const { instance, device } = attachment ?? { instance: markedFor, device: markedAs };
  if (!instance || !device) return [];
  if (ownerOf(tags)?.address.startsWith('Volume/') || found.State?.startsWith('delet')) return [];
  const disk: LiveDisk = {
    ...toStorage(found),
    id: found.VolumeId,
    device: rootOr(device),
    deleteOnTermination: attachment ? attachment.isDeletedWithInstance : false,
    tags: filterKeys(tags, (key) => !isOwnerTag(key)),
    state: stateOf(attachment),
    mark: markedFor === instance ? (keep ? 'keep' : 'discard') : undefined,
  };
  return [{ instance: asId(instance), disk }];
}

/** Each instance's disks, but for those that are a stack's `Volume`. */
export async function readDisks(instances: Id[], { aws }: Reading): Promise<LiveDisk[][]> {
  const [attached, marked] = await Promise.all([
    listBy('attachment.instance-id', instances, (filters) => listVolumes(aws, filters)),
    listVolumes(aws, [equalTo('tag-key', [LOOSE_DISK_TAG])]),
  ]);
  const all = [...attached, ...marked.filter((one) => !attachmentOf(one))].flatMap(toDisks);
  const inOrder = sortBy(all, ({ disk }) => `${disk.device} ${disk.id}`);
  const byInstance = groupBy(inOrder, ({ instance }) => instance);
  return instances.map((id) => (byInstance.get(id) ?? []).map(({ disk }) => disk));
}

export async function readModifications(volumes: Id[], { aws }: Reading): Promise<(Modification | null)[]> {
  const found = await listBy('volume-id', volumes, (filters) => listVolumeModifications(aws, filters));
  return volumes.map((id) => {
    for (const { VolumeId, ModificationState: state, ...goal } of found) {
      if (VolumeId !== id || (state !== 'modifying' && state !== 'optimizing')) continue;
      const { TargetSize: size, TargetVolumeType: type, TargetIops: iops, TargetThroughput: throughput } = goal;
      return { state, ...normalPerformance({ size, type, iops, throughput }) };
    }
    return null;
  });
}
