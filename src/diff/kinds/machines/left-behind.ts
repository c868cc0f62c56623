/** What others attached to an instance, or changed on its disks, and its successor will lack. */

import { without } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import { type Disk, type LiveDisk, normalPerformance, slotOf } from '../../../model/kinds/machines/disks.js';
import type { InstanceFields, InstanceInterface } from '../../../model/kinds/machines/instance.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Scope } from '../../contract/scope.js';
import { othersAddress } from '../network/exclusive.js';
import { diskPart, ownDisks } from './disks.js';
import { interfacePart } from './interfaces.js';
import { imageWithId } from './launchable.js';
import { describeDisk } from './machine.js';
import { requestLeftBehind } from './spot.js';
import { unlistedEncryption } from './storage.js';

/** `listed` is the disk as the manifest has it, and `inImage` as the successor's image has it. */
function changesTo(disk: LiveDisk, listed: Disk | undefined, inImage: Disk | undefined, scope: Scope): string[] {
  const { device, size, type, iops, throughput, deleteOnTermination } = disk;
  const name = `its disk ${device}`;
  if (!listed && !inImage) return [`${name}, ${disk.id}`];
  const next = { ...inImage, ...listed, size: listed?.size ?? inImage?.size ?? size };
  const isResized = !listed?.size && (size ?? 0) > (next.size ?? 0);
  const isRetuned =
    !listed && differs(normalPerformance({ type, iops, throughput }), normalPerformance({ ...next, size: undefined }));
  return [
    ...(isResized || isRetuned
      ? [`the size and speed of its disk ${describeDisk({ device, size, type, iops, throughput })}`]
      : []),
    ...(!listed && !deleteOnTermination && next.deleteOnTermination ? [`the keeping of ${name} on termination`] : []),
    ...unlistedEncryption(disk, listed ?? {}, name, scope),
  ];
}

export function leftOnInstance(live: Resource<'Instance'>, wanted: InstanceFields, scope: Scope): string[] {
  const image = imageWithId(wanted.image, scope);
  const disks = ownDisks(live, scope.check('disks', live.id) ?? [], scope).flatMap((disk) => {
    const inSlot = ({ device }: Disk) => slotOf(device) === slotOf(disk.device);
    const listed = wanted.disks.find(inSlot);
    // The plan shows a recorded disk going as a change of `disks`. If the image is unknown, so is its root disk.
    if (!listed && (isRecorded(live.tags, diskPart(disk)) || (!image && disk.device === 'root'))) return [];
    return changesTo(disk, listed, image?.disks.find(inSlot), scope);
  });
  const isOurs = (one: InstanceInterface) =>
    one.index === 0 ||
    isRecorded(live.tags, interfacePart(one)) ||
    wanted.networkInterfaces.some(({ index }) => index === one.index);
  return [
    ...disks,
    ...live.fields.networkInterfaces
      .filter((one) => !isOurs(one))
      .map(({ index, id }) => `its interface ${index}, ${id}`),
    ...othersAddress(live, wanted, scope),
    ...requestLeftBehind(live, wanted, scope),
    ...(wanted.licenses ? without(live.fields.licenses ?? [], wanted.licenses) : []).map((arn) => `the licence ${arn}`),
  ];
}
