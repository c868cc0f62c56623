/** An instance's own disks. Only those that it recorded are ever taken off it. */
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import { type Disk, type LiveDisk, LOOSE_DISK_TAG, slotOf } from '../../../model/kinds/machines/disks.js';
import { isRootVolume } from '../../../model/kinds/machines/instance.js';
import { isRecorded } from '../../../model/ownership.js';
import { placeholder } from '../../../model/placeholder.js';
import type { Resource } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { DISK_TAGS_PART, observeDiskTags, retagDisk, tagDiskOfLaunch, withRecord } from './disk-tags.js';
import { takenFromRunning } from './power.js';
import { observeStorage, VolumeSteps } from './storage.js';

type Instance = Resource<'Instance'>;

const SLOTS = [...'bcdefghijklmnopqrstuvwxyz'];

export const diskPart = ({ device }: Pick<Disk, 'device'>): string => `disk ${slotOf(device)}`;

/** A disk that a Volume is adopting is no longer the instance's to change or delete. */
export const ownDisks = ({ facts }: Instance, found: LiveDisk[], scope: Scope): LiveDisk[] =>
  found
    .filter(({ id }) => !scope.graph.withId(id))
    .map((disk) => (facts.boundVolumes?.includes(disk.id) ? { ...disk, deleteOnTermination: true } : disk))
    .map((disk) => (isRootVolume(facts, disk.id) ? { ...disk, device: 'root' } : disk));

function compare(live: Instance, wanted: Disk[], scope: Scope) {
  const hasRecords = [...SLOTS, ...Object.keys(live.facts.volumes)].some((device) =>
    isRecorded(live.tags, diskPart({ device })),
  );
  const found =
    (wanted.length > 0 || hasRecords || isRecorded(live.tags, DISK_TAGS_PART) ? scope.ask('disks', live.id) : []) ?? [];
  const named = ownDisks(live, found, scope);
  const { added, removed, kept } = diffSet<Disk, LiveDisk>(named, wanted, ({ device }) => slotOf(device));
  const isOurs = (disk: Disk) => disk.device !== 'root' && isRecorded(live.tags, diskPart(disk));
  return { added, kept, removed: removed.filter(isOurs), unlisted: removed.filter((disk) => !isOurs(disk)) };
}

const observeDisk = (found: LiveDisk, wanted: Disk): Disk => ({
  device: wanted.device,
  ...observeStorage(found, wanted),
  tags: observeDiskTags(found, wanted.tags),
  deleteOnTermination:
    wanted.deleteOnTermination === undefined ? undefined : (found.deleteOnTermination ?? wanted.deleteOnTermination),
});

export function observeDisks(live: Instance, wanted: Disk[], scope: Scope): Disk[] {
  const { kept, removed } = compare(live, wanted, scope);
  return [
    ...kept.map((pair) => observeDisk(pair.existing, pair.wanted)),
    ...removed.map(({ id, state, mark, tags, ...disk }) => disk),
  ];
}

/** Whether a disk differs in what only a new one can have. */
export function needsNewDisks(live: Instance, wanted: Disk[], scope: Scope): boolean {
  const origin = ({ encrypted, kmsKey, snapshot }: Disk) => ({ encrypted, kmsKey, snapshot });
  return compare(live, wanted, scope).kept.some((pair) =>
    differs(origin(observeDisk(pair.existing, pair.wanted)), origin(pair.wanted)),
  );
}

export function setDeleteOnTermination(InstanceId: Id, DeviceName: string, value: boolean, steps: Drafter): Draft {
  const input = { InstanceId, BlockDeviceMappings: [{ DeviceName, Ebs: { DeleteOnTermination: value } }] };
  return steps.call(`${value ? 'delete' : 'keep'} ${DeviceName} on termination`, 'ec2:ModifyInstanceAttribute', input);
}

const markOn = (live: Instance, device: string, isKept = false) => ({
  [LOOSE_DISK_TAG]: `${live.id} ${device}${isKept ? ' keep' : ''}`,
});

/** With the mark still on, a disk that someone detaches later would pass for one that a crash left behind. */
function unmark(id: Id, device: string, volume: VolumeSteps, steps: Drafter): void {
  const input = { Resources: [id], Tags: [{ Key: LOOSE_DISK_TAG }] };
  volume.follow(steps.call(`mark the disk ${device} as settled`, 'ec2:DeleteTags', input));
}

function remove(live: Instance, disk: LiveDisk, volume: VolumeSteps, steps: Drafter): void {
  const isDeleted = disk.deleteOnTermination || disk.state === 'loose' || disk.mark === 'discard';
  if (isDeleted && !disk.mark) {
    const input = { Resources: [disk.id], Tags: toAwsTags(markOn(live, disk.device)) };
    volume.follow(steps.call(`mark the disk ${disk.device} for removal`, 'ec2:CreateTags', input));
  }
  if (disk.state === 'attaching') volume.await('attached');
  if (!isDeleted && disk.mark) unmark(disk.id, disk.device, volume, steps);
  const hazards = { downtime: !isDeleted && takenFromRunning(`the disk ${disk.device}`, live.id, steps) };
  if (disk.state === 'loose') volume.await('available');
  else volume.detach(live.id, disk.device, disk.state === 'detaching', { hazards });
  if (isDeleted) volume.delete();
}

export function diffDisks(live: Instance, wanted: Disk[], steps: Drafter<'Instance'>, ready: Draft | undefined): void {
  const { added, removed, kept, unlisted } = compare(live, wanted, steps);
  const stepsFor = (id: Id, { device }: Disk) => Object.assign(new VolumeSteps(id, steps, device), { last: ready });
  // A root disk goes unlisted while the instance starts, or as a Volume, and a disk that is detaching goes by itself.
  if (added.some(({ device }) => device === 'root') || removed.some(({ state }) => state === 'detaching'))
    steps.needsNoStep('disks');

  for (const disk of removed) remove(live, disk, stepsFor(disk.id, disk), steps);
  for (const disk of added.filter(({ device }) => device !== 'root')) {
    const id = placeholder(`${steps.node.address}:${disk.device}`);
    const volume = stepsFor(id, disk);
    const mark = markOn(live, disk.device, !disk.deleteOnTermination);
    volume.create(live.facts.zone, disk, { ...steps.tags, ...withRecord(disk.tags), ...mark });
    volume.attach(live.id, disk.device);
    if (disk.deleteOnTermination) volume.follow(setDeleteOnTermination(live.id, disk.device, true, steps));
    unmark(id, disk.device, volume, steps);
  }
  for (const { existing, wanted: disk } of kept) {
    const volume = stepsFor(existing.id, disk);
    const device =
      Object.keys(live.facts.volumes).find((name) => live.facts.volumes[name] === existing.id) ?? disk.device;
    const isOff = existing.state === 'loose' || existing.state === 'detaching';
    if (existing.state !== 'attached') volume.await(isOff ? 'available' : 'attached');
    const found = observeDisk(existing, disk);
    volume.modify(found, disk);
    if (volume.isBecoming(disk)) steps.needsNoStep('disks');
    if (isOff) volume.attach(live.id, device);
    const { deleteOnTermination } = disk;
    if (deleteOnTermination !== undefined && deleteOnTermination !== (!isOff && found.deleteOnTermination))
      volume.follow(setDeleteOnTermination(live.id, device, deleteOnTermination, steps));
    if (existing.mark) unmark(existing.id, device, volume, steps);
    retagDisk(existing.id, disk, existing.tags ?? {}, steps);
  }
  for (const { id, device, tags = {} } of unlisted) retagDisk(id, { device }, tags, steps);
  for (const disk of added.filter(({ device }) => device === 'root')) tagDiskOfLaunch(disk, steps, ready);
}

/** Disks that a crash left half added or half removed would not go with the instance. */
export function removeLooseDisks(live: Instance, steps: Drafter): Draft[] {
  const marked = compare(live, [], steps).removed.filter(({ mark }) => mark);
  return marked.flatMap((disk) => {
    const { id, device, state, mark, deleteOnTermination } = disk;
    const volume = new VolumeSteps(id, steps, device);
    if (state === 'loose' || state === 'detaching') remove(live, disk, volume, steps);
    else if (mark === 'discard' && !deleteOnTermination && !live.isGoing) {
      if (state === 'attaching') volume.await('attached');
      volume.follow(setDeleteOnTermination(live.id, device, true, steps));
    }
    return volume.last ?? [];
  });
}
