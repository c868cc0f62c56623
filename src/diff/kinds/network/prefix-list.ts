import { countOf, orNothing, sortBy, sortedSet } from '../../../model/collections.js';
import { isIdOf } from '../../../model/id.js';
import { stringsIn } from '../../../model/json.js';
import { familyOf, leastRoomFor, type PrefixListEntry } from '../../../model/kinds/network/prefix-list.js';
import { DIRECTIONS } from '../../../model/kinds/security/rules.js';
import type { Description } from '../../../model/waits.js';
import { alsoIgnoring } from '../../contract/declaring.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { diffSet } from '../../sets/diff-set.js';
import { RULE_QUOTA, runningUse } from '../security/quota.js';

const MOST_IN_A_CALL = 100;

const toAws = ({ cidr, description }: PrefixListEntry) => ({ Cidr: cidr, Description: description });

/** The entries that each call adds and removes. Old ones stay until all new ones are in, unless their room is needed. */
function* batchesOf(existing: PrefixListEntry[], wanted: PrefixListEntry[], room: number) {
  const { added, removed, kept } = diffSet(existing, wanted, (entry: PrefixListEntry) => entry.cidr);
  // Adding a range that the list has changes its description, so it is never absent.
  const reworded = kept.flatMap((pair) => (pair.existing.description === pair.wanted.description ? [] : pair.wanted));
  const pending = [...added, ...reworded];
  let size = existing.length;
  while (pending.length + removed.length > 0) {
    const coming = pending.splice(0, MOST_IN_A_CALL);
    size += coming.filter((entry) => added.includes(entry)).length;
    const going = removed.splice(0, pending.length > 0 ? Math.max(0, size - room) : MOST_IN_A_CALL);
    size -= going.length;
    yield { coming, going };
  }
}

/** A lagging read still shows the state before the call, so `result` has what only the call brings about. */
function awaitEnd(
  change: 'create' | 'modify' | 'delete',
  call: Draft,
  steps: Drafter<'PrefixList'>,
  result?: Description,
) {
  const { id, live } = steps;
  const failure = `${change}-failed`;
  const input = {
    kind: 'PrefixList' as const,
    id,
    until: { State: [`${change}-complete`], ...result },
    ...(change === 'delete' && { orGone: true as const }),
    // An earlier failure could pass for this call's.
    failed: live?.facts.state === failure ? undefined : { State: [failure] },
    reason: 'StateMessage',
  };
  const readies = change === 'delete' ? [] : [id];
  return steps.wait('wait until AWS has done that', 'described', input, { after: [call], readies, keep: 'required' });
}

/** AWS grows a list only if every group that names it has the room. A group that is over the default shows a higher quota. */
function checkGrowth(from: number, to: number, steps: Drafter<'PrefixList'>): void {
  const { id, graph } = steps;
  const holders = (steps.check('holders', id) ?? []).flatMap(({ ids }) => ids);
  const guests = graph
    .candidatesOf('SecurityGroupRules')
    .flatMap(({ fields, holds }) => (holds.includes(id) ? fields.group : []));
  for (const group of sortedSet([...holders, ...guests]).filter((one) => isIdOf('SecurityGroup', one))) {
    const found = steps.check('groupRules', group);
    for (const direction of DIRECTIONS) {
      const rules = found?.[direction] ?? [];
      const growth = rules.filter(({ peer }) => peer === id).length * (to - from);
      const use = growth > 0 ? (runningUse(rules, steps).at(-1) ?? 0) : 0;
      if (use <= RULE_QUOTA || use - growth > RULE_QUOTA) continue;
      const cause = `With room for ${to}, ${steps.label(group)} would count ${use} ${direction} rules, and AWS's default quota is ${RULE_QUOTA}.`;
      steps.refuse(
        '/spec/maxEntries',
        cause,
        'Make room in that group first. If the quota has been raised, resize the list by hand.',
      );
    }
  }
}

export const prefixList: KindDiff<'PrefixList'> = {
  sharing: 'network',
  ownership: ec2Tags,

  expand: (declared) => (declared.spec.maxEntries ? declared : alsoIgnoring(declared, 'entries', ['maxEntries'])),

  resolve: ({ entries, maxEntries = leastRoomFor(entries) }) => ({
    entries: sortBy(entries, ({ cidr }) => cidr),
    maxEntries,
  }),

  forces: ({ facts: { family, state } }, { entries }) => [
    ...((familyOf(entries) ?? family) === family ? [] : ['entries']),
    ...(state === 'create-failed' ? ['state'] : []),
  ],

  create({ entries, maxEntries }, steps) {
    const first = entries.slice(0, MOST_IN_A_CALL);
    const input = {
      PrefixListName: steps.awsName,
      AddressFamily: familyOf(entries) ?? steps.node.predecessor?.facts.family ?? 'IPv4',
      MaxEntries: maxEntries,
      Entries: orNothing(first.map(toAws)),
      TagSpecifications: tagSpecifications(steps.tags, 'prefix-list'),
    };
    awaitEnd('create', steps.call('create', 'ec2:CreateManagedPrefixList', input, { produces: steps.id }), steps);
    return { entries: first };
  },

  // AWS takes one change of a list at a time, and never one of both its entries and its room.
  update(existing, { entries, maxEntries }, steps) {
    if (entries.length > maxEntries) {
      const cause = `It has room for ${maxEntries} and needs ${entries.length}, and one of the two is left as found.`;
      return steps.refuse('/spec/lifecycle/ignore', cause, 'Ignore both entries and maxEntries, or neither.');
    }
    function modify(summary: string, change: object, result: Description) {
      const input = { PrefixListId: steps.id, ...change };
      const call = steps.call(summary, 'ec2:ModifyManagedPrefixList', input, { after: [steps.drafts.at(-1)] });
      awaitEnd('modify', call, steps, result);
    }
    const resize = () =>
      steps.changing('maxEntries', () =>
        modify(`set its room to ${maxEntries}`, { MaxEntries: maxEntries }, { MaxEntries: [maxEntries] }),
      );

    if (maxEntries > existing.maxEntries) {
      checkGrowth(existing.maxEntries, maxEntries, steps);
      resize();
    }
    let version = steps.live?.facts.version ?? 1;
    for (const { coming, going } of batchesOf(existing.entries, entries, Math.max(maxEntries, existing.maxEntries))) {
      const change = {
        CurrentVersion: version++,
        AddEntries: orNothing(coming.map(toAws)),
        RemoveEntries: orNothing(going.map(({ cidr }) => ({ Cidr: cidr }))),
      };
      const summary = `set ${countOf(coming, 'range')} and remove ${going.length}`;
      steps.changing('entries', () => modify(summary, change, { Version: [version] }));
    }
    if (maxEntries < existing.maxEntries) resize();
  },

  delete({ id, isGoing }, steps) {
    if (isGoing) return;
    // A rule may name a list by its id, and then no reference fails when the list goes.
    const users = steps.graph.nodes.filter(({ wanted }) => stringsIn(wanted).includes(id));
    if (users.length > 0) {
      const cause = `${id} has to go, but is still used by ${users.map((one) => one.parent ?? one.address).join(', ')}.`;
      return steps.refuse(
        '',
        cause,
        'Remove that use first, or leave the list in AWS with lifecycle.onRemove: retain.',
      );
    }
    const call = steps.call('delete', 'ec2:DeleteManagedPrefixList', { PrefixListId: id }, { deletes: [id] });
    awaitEnd('delete', call, steps);
  },

  show: ({ entries }) => ({
    entries: entries.map(({ cidr, description }) => (description ? `${cidr} (${description})` : cidr)),
  }),

  draw(network, { entries }, { node }) {
    network.prefixLists[node.id] = sortedSet(entries.map(({ cidr }) => cidr));
  },
};
