/** Finds every stack of a region, by the reads that any stack's role may make. */
import type { Aws } from '../aws/aws.js';
import { equalTo, like } from '../aws/filters.js';
import { listRouteTables, listSecurityGroupRules } from '../aws/listings.js';
import { KIND_NAMES, type Kind } from '../model/address.js';
import { sortedSet } from '../model/collections.js';
import { MODELS } from '../model/kinds/index.js';
import { rangesIn, rangeTag } from '../model/kinds/network/routes.js';
import { claimsOf, STACK_TAG } from '../model/ownership.js';
import type { StackSummary } from '../model/status.js';
import { fromAwsTags } from '../model/tags.js';
import { READERS } from './kinds/index.js';
import { listWhole, ownerOfFound, type Reading, startReading } from './reader.js';
import { readServiceNotes } from './services.js';

const KINDS = KIND_NAMES.filter((kind) => !MODELS[kind].optionalService);
const TAGGED_KINDS = KINDS.filter((kind) => MODELS[kind].ownedBy !== 'a record');
const RECORDED_KINDS = KINDS.filter((kind) => MODELS[kind].ownedBy === 'a record');

async function listTagged<K extends Kind>(kind: K, reading: Reading) {
  const reader = READERS[kind];
  const found = await (reader.filters
    ? reader.list(reading, [equalTo('tag-key', [STACK_TAG])])
    : listWhole(reader, reading));
  return found.map((one) => ({
    tagged: one.tags[STACK_TAG],
    owner: one.isGoing ? undefined : ownerOfFound(kind, one)?.stack,
  }));
}

const listAll = async (kinds: Kind[], reading: Reading) =>
  (await Promise.all(kinds.map((kind) => listTagged(kind, reading)))).flat();

/** A stack may have nothing but rules in someone else's group, or routes in someone else's table. */
async function readGuests({ aws }: Reading): Promise<string[]> {
  const [rules, tables] = await Promise.all([
    listSecurityGroupRules(aws, []),
    listRouteTables(aws, [like('tag-key', [rangeTag('*', '*')])]),
  ]);
  return [
    ...rules.flatMap(({ Tags }) => Object.keys(claimsOf(fromAwsTags(Tags)))),
    ...tables.flatMap(({ Tags }) => rangesIn(fromAwsTags(Tags)).map(({ stack }) => stack)),
  ];
}

export async function readStacks(aws: Aws): Promise<StackSummary[]> {
  const region = startReading(aws);
  const [tagged, guests] = await Promise.all([listAll(TAGGED_KINDS, region), readGuests(region)]);
  const names = sortedSet([...tagged.flatMap((one) => one.tagged ?? []), ...guests]);
  const summaries = names.map(async (name) => {
    const reading = { ...region, stacks: [name], wholeLists: new Map() };
    const [recorded, notes] = await Promise.all([
      guests.includes(name) ? listAll(RECORDED_KINDS, reading) : [],
      readServiceNotes(name, reading),
    ]);
    const resources = [...tagged, ...recorded].filter(({ owner }) => owner === name).length;
    return { name, resources, services: notes.flatMap(({ services }) => services) };
  });
  return (await Promise.all(summaries)).filter(({ resources, services }) => resources + services.length > 0);
}
