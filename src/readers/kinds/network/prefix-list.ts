import type { Aws } from '../../../aws/aws.js';
import { equalTo } from '../../../aws/filters.js';
import { listPrefixLists } from '../../../aws/listings.js';
import { having } from '../../../aws/replies.js';
import { canonicalCidr } from '../../../model/cidr.js';
import { sortBy } from '../../../model/collections.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Found, Reader } from '../../reader.js';

const MOST_LOOKS = 30;
const PAUSE_MS = 2000;

/** AWS's own lists, and those that other accounts share, have another owner. */
async function listOwn(aws: Aws): Promise<Found<'PrefixList'>[]> {
  const { account } = await aws.identity();
  const all = await listPrefixLists(aws, [equalTo('owner-id', [account])]);
  return all
    .filter(({ OwnerId, State }) => OwnerId === account && State !== 'delete-complete')
    .map((one) => {
      const found = having(one, 'AddressFamily', 'MaxEntries', 'State', 'Version');
      return {
        id: found.PrefixListId,
        awsName: found.PrefixListName,
        tags: fromAwsTags(found.Tags),
        fields: { entries: [], maxEntries: found.MaxEntries },
        facts: { family: found.AddressFamily, version: found.Version, state: found.State },
        holds: [],
        isGoing: found.State === 'delete-in-progress' || undefined,
      };
    });
}

/** No read tells what a change under way will make of a list, so a plan has to see its end. */
async function onceChanged(aws: Aws, lists: Found<'PrefixList'>[], looks = 0): Promise<Found<'PrefixList'>[]> {
  const isChanging = lists.some(({ facts, isGoing }) => !isGoing && facts.state.endsWith('-in-progress'));
  if (!isChanging || looks === MOST_LOOKS) return lists;
  await aws.clock.sleep(PAUSE_MS);
  const fresh = await listOwn(aws.remembering());
  const updated = lists.map((list) => fresh.find(({ id }) => id === list.id) ?? list);
  return onceChanged(aws, updated, looks + 1);
}

async function withEntries(aws: Aws, list: Found<'PrefixList'>): Promise<Found<'PrefixList'>> {
  if (list.isGoing) return list;
  const input = { PrefixListId: list.id, TargetVersion: list.facts.version, MaxResults: 100 };
  const found = await aws.list('ec2:GetManagedPrefixListEntries', input, (page) => page.Entries, ['Cidr']);
  const entries = found.map((one) => ({ cidr: canonicalCidr(one.Cidr), description: one.Description || undefined }));
  return { ...list, fields: { ...list.fields, entries: sortBy(entries, ({ cidr }) => cidr) } };
}

// AWS documents no filter on the tags of a list, so the account's few are listed whole.
export const prefixList: Reader<'PrefixList'> = {
  list: ({ aws }) => listOwn(aws),
  complete: async ({ aws }, lists) => Promise.all((await onceChanged(aws, lists)).map((one) => withEntries(aws, one))),
};
