/** The tags of an instance's own disks. A launch tags all of its disks alike, so each gets its own afterwards. */
import { filterKeys, unlessEmpty } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { type Disk, diskTagsRecord, givenDiskTags, type LiveDisk } from '../../../model/kinds/machines/disks.js';
import { placeholder } from '../../../model/placeholder.js';
import { type Tags, toAwsTags } from '../../../model/tags.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { changedEntries } from '../../sets/diff-set.js';

/** Recorded on the instance, so that the tags are found again once the manifest lists no disk. */
export const DISK_TAGS_PART = 'disk tags';

export const withRecord = (tags: Tags = {}): Tags => ({ ...tags, ...diskTagsRecord(Object.keys(tags)) });

/** Those that trueup set, and those that the manifest is about to overwrite. */
export function observeDiskTags({ tags: found = {} }: LiveDisk, wanted: Tags = {}): Tags | undefined {
  const tags = { ...filterKeys(found, (key) => Object.hasOwn(wanted, key)), ...givenDiskTags(found) };
  return unlessEmpty(tags);
}

/** Old tags go before the record forgets them. */
export function retagDisk(id: Id, { device, tags: wanted }: Disk, found: Tags, steps: Drafter, after?: Draft): void {
  const goal = withRecord(wanted);
  const ours = withRecord(givenDiskTags(found));
  const gone = Object.keys(ours).filter((key) => !Object.hasOwn(goal, key));
  const changed = toAwsTags(changedEntries(found, goal));
  const removal = { Resources: [id], Tags: gone.sort().map((Key) => ({ Key })) };
  const untagged =
    gone.length > 0 ? steps.call(`untag the disk ${device}`, 'ec2:DeleteTags', removal, { after: [after] }) : after;
  if (changed.length > 0)
    steps.call(`tag the disk ${device}`, 'ec2:CreateTags', { Resources: [id], Tags: changed }, { after: [untagged] });
}

/** For a disk that comes with the launch, whose id AWS tells only once it is attached. */
export function tagDiskOfLaunch(disk: Disk, steps: Drafter, ready: Draft | undefined): void {
  if (!disk.tags) return;
  const produces = placeholder(`${steps.node.address}:${disk.device}`);
  const input = { instance: steps.id, device: disk.device };
  const listed = steps.wait(`wait until it has the disk ${disk.device}`, 'diskListed', input, {
    after: [ready],
    produces,
  });
  retagDisk(produces, disk, {}, steps, listed);
}
