import type { Volume } from '@aws-sdk/client-ec2';
import { equalTo, listBy } from '../../../aws/filters.js';
import { listVolumeModifications, listVolumes } from '../../../aws/listings.js';
import { groupBy, sortBy } from '../../../model/collections.js';
import {
  type LiveDisk,
  LOOSE_DISK_TAG,
  type Modification,
  normalPerformance,
  rootOr,
  type Storage,
} from '../../../model/kinds/machines/disks.js';
import { ownerOf } from '../../../model/ownership.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reading } from '../../reader.js';

export const toStorage = (found: Omit<Volume, 'State' | 'Attachments'>): Storage => ({
  ...normalPerformance({ size: found.Size, type: found.VolumeType, iops: found.Iops, throughput: found.Throughput }),
  encrypted: found.Encrypted,
  kmsKey: found.KmsKeyId,
  snapshot: found.SnapshotId || undefined,
});

export const attachmentOf = ({ Attachments = [] }: Volume) => Attachments.find(({ State }) => State !== 'detached');

function toDisks(found: Volume): { instance: string; disk: LiveDisk }[] {
  const tags = fromAwsTags(found.Tags);
  const attachment = attachmentOf(found);
  const [markedFor, markedAs, keep] = tags[LOOSE_DISK_TAG]?.split(' ') ?? [];
  const [instance = '', device = ''] = attachment ? [attachment.InstanceId, attachment.Device] : [markedFor, markedAs];
  const mark = markedFor === instance ? (keep ? 'keep' : 'discard') : undefined;
  if (ownerOf(tags)?.address.startsWith('Volume/') || found.State?.startsWith('delet')) return [];
  const state = attachment
    ? attachment.State === 'attached' || attachment.State === 'attaching'
      ? attachment.State
      : 'detaching'
    : 'loose';
  const disk = {
    ...toStorage(found),
    id: found.VolumeId ?? '',
    device: rootOr(device),
    deleteOnTermination: attachment ? attachment.DeleteOnTermination : false,
  };
  return [{ instance, disk: { ...disk, state, mark } }];
}

/** Each instance's disks, but for those that are a stack's `Volume`. */
export async function readDisks(instances: string[], { aws }: Reading): Promise<LiveDisk[][]> {
  const [attached, marked] = await Promise.all([
    listBy('attachment.instance-id', instances, (filters) => listVolumes(aws, filters)),
    listVolumes(aws, [equalTo('tag-key', [LOOSE_DISK_TAG])]),
  ]);
  const found = groupBy(
    [...attached, ...marked.filter((one) => !attachmentOf(one))].flatMap(toDisks),
    ({ instance }) => instance,
  );
  return instances.map((id) =>
    sortBy(
      (found.get(id) ?? []).map(({ disk }) => disk),
      (disk) => `${disk.device} ${disk.id}`,
    ),
  );
}

export async function readModifications(volumes: string[], { aws }: Reading): Promise<(Modification | null)[]> {
  const found = await listBy('volume-id', volumes, (filters) => listVolumeModifications(aws, filters));
  return volumes.map((id) => {
    for (const {
      VolumeId,
      ModificationState: state,
      TargetSize,
      TargetVolumeType,
      TargetIops,
      TargetThroughput,
    } of found) {
      if (VolumeId !== id || (state !== 'modifying' && state !== 'optimizing')) continue;
      return {
        state,
        ...normalPerformance({
          size: TargetSize,
          type: TargetVolumeType,
          iops: TargetIops,
          throughput: TargetThroughput,
        }),
      };
    }
    return null;
  });
}
