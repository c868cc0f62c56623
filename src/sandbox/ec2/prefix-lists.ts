/** Customer-managed prefix lists. A change of entries or of size takes effect only when the list settles. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import { canonicalCidr, isIpv6 } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { hasRepeats, isBetween, lookup, toPairs, unique } from '../data.js';
import { badCombination, badValue, refuse } from '../errors.js';
import { compileFilters } from '../filters.js';
import { SECONDS } from '../timings.js';
import { SERVICE_LISTS, serviceName } from './endpoint-services.js';
import { LISTING, pageOf, select } from './listing.js';
import { currentEntries, findPrefixList, quotaUse } from './prefix-list-references.js';
import { all, createOnce, dependencyViolation, follow, insert } from './resources.js';
import { countedDestinations } from './routes.js';
import { RULE_QUOTA, rulesOf } from './rules.js';
import type { PrefixList, PrefixListEntries } from './state.js';
import { tagsOnCreate } from './tags.js';

const PAGE_LIMITS = { least: 1, most: 100 };

const ownerOf = ({ state }: Cloud, id: string) => (lookup(SERVICE_LISTS, id) ? 'AWS' : state.account);

function render(cloud: Cloud, prefixList: PrefixList): Ec2.ManagedPrefixList {
  return {
    PrefixListId: prefixList.id,
    PrefixListArn: cloud.arn('ec2', `prefix-list/${prefixList.id}`),
    PrefixListName: prefixList.name,
    AddressFamily: prefixList.family,
    MaxEntries: lookup(SERVICE_LISTS, prefixList.id) ? undefined : prefixList.maxEntries,
    Version: prefixList.versions.length,
    OwnerId: ownerOf(cloud, prefixList.id),
    State: prefixList.state,
    StateMessage: prefixList.stateMessage,
    Tags: toPairs(prefixList.tags),
  };
}

function checkName(name: string): void {
  if (!isBetween(name.length, 1, 255) || name.startsWith('com.amazonaws'))
    badValue('A name has 1 to 255 characters, and cannot start with com.amazonaws.');
}

function checkSize(maxEntries: number, entries: PrefixListEntries): void {
  if (!isBetween(maxEntries, 1, 1000)) badValue('MaxEntries must be from 1 to 1000.');
  if (Object.keys(entries).length > maxEntries)
    refuse('PrefixListMaxEntriesExceeded', `The prefix list has room for ${maxEntries} entries.`);
}

function readEntries(family: string, given: Ec2.AddPrefixListEntry[] = []): PrefixListEntries {
  if (given.length > 100) badValue('A request cannot contain more than 100 entry additions or removals.');
  const entries = given.map(({ Cidr, Description }) => {
    const cidr = canonicalCidr(need(Cidr, 'Cidr'));
    if (!cidr || isIpv6(cidr) !== (family === 'IPv6')) badValue(`The CIDR (${Cidr}) is not a valid ${family} block.`);
    if (Description && Description.length > 255) badValue('The description of an entry is at most 255 characters.');
    return [cidr, { description: Description || undefined }] as const;
  });
  if (hasRepeats(entries.map(([cidr]) => cidr))) badValue('A CIDR is given more than once.');
  return Object.fromEntries(entries);
}

/** Adding a block that the list has rewords it. One call cannot both remove and add a block. */
function editedEntries(prefixList: PrefixList, input: Ec2.ModifyManagedPrefixListRequest): PrefixListEntries {
  if (input.MaxEntries !== undefined)
    badCombination('You cannot modify the entries and the maximum entries in the same request.');
  need(input.CurrentVersion, 'CurrentVersion');
  const added = readEntries(prefixList.family, input.AddEntries);
  const entries = { ...currentEntries(prefixList), ...added };
  for (const cidr of Object.keys(readEntries(prefixList.family, input.RemoveEntries))) {
    if (added[cidr]) badValue(`A request cannot both add and remove the CIDR ${cidr}.`);
    if (!entries[cidr]) refuse('InvalidPrefixListModification', `The CIDR ${cidr} does not exist.`);
    delete entries[cidr];
  }
  return entries;
}

/** Each route table, and each direction of a security group, that names the list, with all that shares its quota. */
function referrersOf(cloud: Cloud, listId: string) {
  const groups = all(cloud, 'securityGroups').flatMap((group) =>
    [false, true].map((egress) => ({
      id: group.id,
      references: rulesOf(cloud, group, egress).map(({ peer }) => peer),
      quota: RULE_QUOTA,
    })),
  );
  const quota = cloud.state.hooks.routeQuota;
  const tables = all(cloud, 'routeTables').map((table) => ({
    id: table.id,
    references: countedDestinations(table),
    quota,
  }));
  return [...groups, ...tables].filter(({ references }) => references.includes(listId));
}

function checkSettled({ id, state }: PrefixList): void {
  if (state.endsWith('-in-progress'))
    refuse('IncorrectState', `The request cannot be completed while the prefix list (${id}) is in the state ${state}.`);
}

function begin(cloud: Cloud, prefixList: PrefixList, change: 'create' | 'modify' | 'delete'): PrefixList {
  prefixList.state = `${change}-in-progress`;
  delete prefixList.stateMessage;
  cloud.schedule('prefixListSettles', prefixList.id, SECONDS.prefixListChange);
  return prefixList;
}

function finishModifying(cloud: Cloud, prefixList: PrefixList): void {
  const { entries, maxEntries = prefixList.maxEntries } = prefixList.pending ?? {};
  delete prefixList.pending;
  const prefixLists = { ...cloud.state.prefixLists, [prefixList.id]: { ...prefixList, maxEntries } };
  const overfull = referrersOf(cloud, prefixList.id).filter(
    ({ references, quota }) => maxEntries > prefixList.maxEntries && quotaUse({ prefixLists }, references) > quota,
  );
  if (overfull.length > 0) {
    const ids = unique(overfull.map(({ id }) => id)).slice(0, 10);
    prefixList.state = 'modify-failed';
    prefixList.stateMessage = `These resources do not support the new maximum size: ${ids.join(', ')}`;
    return;
  }
  prefixList.state = 'modify-complete';
  prefixList.maxEntries = maxEntries;
  if (entries) prefixList.versions.push(entries);
}

export function settlePrefixList(cloud: Cloud, id: string): void {
  const prefixList = follow(cloud, 'prefixLists', id);
  if (prefixList.state === 'create-in-progress') prefixList.state = 'create-complete';
  if (prefixList.state === 'modify-in-progress') finishModifying(cloud, prefixList);
  if (prefixList.state === 'delete-in-progress') {
    prefixList.state = 'delete-complete';
    cloud.schedule('prefixListForgotten', id, SECONDS.listedAfterDeletion);
  }
}

export const prefixListActions = {
  CreateManagedPrefixList: action(
    ['PrefixListName!', 'AddressFamily!', 'MaxEntries!', 'Entries', 'ClientToken', 'TagSpecifications'],
    (cloud, input) => {
      const prefixList = createOnce(cloud, 'prefixLists', input, () => {
        const { PrefixListName: name, AddressFamily: family, MaxEntries: maxEntries } = input;
        checkName(name);
        if (family !== 'IPv4' && family !== 'IPv6') badValue('The address family must be IPv4 or IPv6.');
        const entries = readEntries(family, input.Entries);
        checkSize(maxEntries, entries);
        const live = () => all(cloud, 'prefixLists').filter(({ state }) => state !== 'delete-complete').length;
        cloud.checkRegionalQuota(live, 100, 'PrefixListLimitExceeded');
        const tags = tagsOnCreate('prefixLists', input);
        const state = 'create-in-progress';
        const created = insert(cloud, 'prefixLists', { name, family, maxEntries, state, versions: [entries], tags });
        return begin(cloud, created, 'create');
      });
      return { PrefixList: render(cloud, prefixList) };
    },
  ),

  /** The API reference lists no filter on tags here, but users report that AWS takes them. */
  DescribeManagedPrefixLists: action([...LISTING, 'PrefixListIds'], (cloud, input) => {
    const filters = {
      'prefix-list-name': ({ name }: PrefixList) => name,
      'owner-id': ({ id }: PrefixList) => ownerOf(cloud, id),
    };
    const own = select(cloud, 'prefixLists', input.Filters, { ids: input.PrefixListIds, filters });
    const passes = compileFilters<PrefixList>(
      input.Filters,
      { ...filters, 'prefix-list-id': ({ id }) => id },
      { tagsOf: () => ({}) },
    );
    const ofAws = Object.values(SERVICE_LISTS).map((one) => ({ ...one, name: serviceName(cloud, one.name) }));
    const found = [...own, ...(input.PrefixListIds?.length ? [] : ofAws.filter(passes))];
    const page = pageOf(cloud, found, ({ id }) => id, input, PAGE_LIMITS);
    return { PrefixLists: page.items.map((prefixList) => render(cloud, prefixList)), NextToken: page.token };
  }),

  GetManagedPrefixListEntries: action(['PrefixListId!', 'TargetVersion', 'MaxResults', 'NextToken'], (cloud, input) => {
    const { versions } = lookup(SERVICE_LISTS, input.PrefixListId) ?? findPrefixList(cloud, input.PrefixListId);
    const entries =
      versions[(input.TargetVersion ?? versions.length) - 1] ??
      badValue(`The prefix list has no version ${input.TargetVersion}.`);
    const page = pageOf(cloud, Object.entries(entries), ([cidr]) => cidr, input, PAGE_LIMITS);
    const Entries = page.items.map(([Cidr, { description }]) => ({ Cidr, Description: description }));
    return { Entries, NextToken: page.token };
  }),

  GetManagedPrefixListAssociations: action(['PrefixListId!', 'MaxResults', 'NextToken'], (cloud, input) => {
    const referrers = referrersOf(cloud, findPrefixList(cloud, input.PrefixListId).id);
    const page = pageOf(cloud, unique(referrers.map(({ id }) => id)), String, input, { most: 255 });
    const associations = page.items.map((ResourceId) => ({ ResourceId, ResourceOwner: cloud.state.account }));
    return { PrefixListAssociations: associations, NextToken: page.token };
  }),

  ModifyManagedPrefixList: action(
    ['PrefixListId!', 'CurrentVersion', 'PrefixListName', 'AddEntries', 'RemoveEntries', 'MaxEntries'],
    (cloud, input) => {
      const prefixList = findPrefixList(cloud, input.PrefixListId);
      const { CurrentVersion, PrefixListName: name = prefixList.name, MaxEntries: maxEntries } = input;
      checkSettled(prefixList);
      checkName(name);
      if (CurrentVersion !== undefined && CurrentVersion !== prefixList.versions.length)
        refuse('PrefixListVersionMismatch', 'The prefix list has the incorrect version number.');
      const entries =
        input.AddEntries?.length || input.RemoveEntries?.length ? editedEntries(prefixList, input) : undefined;
      checkSize(maxEntries ?? prefixList.maxEntries, entries ?? currentEntries(prefixList));
      prefixList.name = name;
      if (entries || maxEntries) begin(cloud, prefixList, 'modify').pending = { entries, maxEntries };
      return { PrefixList: render(cloud, prefixList) };
    },
  ),

  DeleteManagedPrefixList: action(['PrefixListId!'], (cloud, input) => {
    const prefixList = findPrefixList(cloud, input.PrefixListId);
    checkSettled(prefixList);
    if (referrersOf(cloud, prefixList.id).length > 0) dependencyViolation('prefixLists', prefixList.id);
    return { PrefixList: render(cloud, begin(cloud, prefixList, 'delete')) };
  }),
} satisfies Actions<Ec2.EC2>;
