/**
 * The entries of a network ACL in one direction. Their order decides, and AWS changes one at a time. So the edits are
 * ordered such that each gives a packet the verdict that it had, or the one that it is to have.
 */
import { leadingBits } from '../../model/cidr.js';
import { remembered, without } from '../../model/collections.js';
import { LAST_ACL_NUMBER } from '../../model/kinds/network/network-acl.js';
import { hasPorts, type Traffic } from '../../model/kinds/security/rules.js';
import type { AclEntry, AclRule } from '../../model/network.js';

/** AWS's default, for each direction and address family. */
export const ACL_QUOTA = 20;

/** One call. With both entries it is a replacement, and they have the same number. */
export interface AclEdit {
  old?: AclEntry | undefined;
  next?: AclEntry | undefined;
  /** The ACL is too full for a safe order, so for a moment some packets may get a verdict that neither version gives. */
  isUnsafe?: true;
}

const bitsOf = remembered(({ cidr }: AclRule) => leadingBits(cidr));

const spans = (outer: AclRule, inner: AclRule) => bitsOf(inner).startsWith(bitsOf(outer));

const areOfOneFamily = (left: AclRule, right: AclRule) => bitsOf(left)[0] === bitsOf(right)[0];

/** ICMP has a type and a code in place of ports, and -1 is any. */
const numbersFit = (left: Traffic, right: Traffic, fits: (left: number, right: number) => boolean) =>
  fits(left.fromPort, right.fromPort) && fits(left.toPort, right.toPort);

function covers(outer: AclRule, inner: AclRule): boolean {
  if (!spans(outer, inner)) return false;
  if (outer.protocol !== inner.protocol) return outer.protocol === '-1';
  if (hasPorts(outer.protocol)) return outer.fromPort <= inner.fromPort && inner.toPort <= outer.toPort;
  return numbersFit(outer, inner, (wide, narrow) => wide < 0 || wide === narrow);
}

function overlaps(left: AclRule, right: AclRule): boolean {
  if (!spans(left, right) && !spans(right, left)) return false;
  if (left.protocol !== right.protocol) return left.protocol === '-1' || right.protocol === '-1';
  if (hasPorts(left.protocol)) return left.fromPort <= right.toPort && right.fromPort <= left.toPort;
  return numbersFit(left, right, (one, other) => one < 0 || other < 0 || one === other);
}

const contradicts = (left: AclRule, right: AclRule) => left.isAllowed !== right.isAllowed && overlaps(left, right);

const isSame = (left: AclRule, right: AclRule) =>
  left.isAllowed === right.isAllowed && left.cidr === right.cidr && covers(left, right) && covers(right, left);

const isResized = (left: AclRule, right: AclRule) =>
  left.isAllowed === right.isAllowed && (covers(left, right) || covers(right, left));

const inFamilyOf = (member: AclRule, rules: AclRule[]) => rules.filter((rule) => areOfOneFamily(rule, member));

/** Whether the edit can only let more packets pass. */
export function onlyOpens({ old, next }: AclEdit): boolean {
  if (old && next) return old.isAllowed === next.isAllowed && (next.isAllowed ? covers(next, old) : covers(old, next));
  return next ? next.isAllowed : !old?.isAllowed;
}

/** For each wanted rule, the entry whose number it takes, such that both lists keep their order and the most is saved. */
function align(existing: AclEntry[], wanted: AclRule[], worth: (entry: AclEntry, rule: AclRule) => number) {
  type Alignment = { score: number; pairs: [position: number, entry: AclEntry][] };
  const none: Alignment = { score: 0, pairs: [] };
  let above: Alignment[] = [];
  for (const entry of existing) {
    const row: Alignment[] = [];
    for (const [position, rule] of wanted.entries()) {
      const { score, pairs } = above[position - 1] ?? none;
      const paired: Alignment = { score: score + worth(entry, rule), pairs: [...pairs, [position, entry]] };
      const choices = [above[position] ?? none, row[position - 1] ?? none, paired];
      row.push(choices.reduce((best, choice) => (choice.score > best.score ? choice : best)));
    }
    above = row;
  }
  return new Map(above.at(-1)?.pairs);
}

/** Round numbers where there are enough, from the middle of a gap so that later entries fit on both sides. */
function freeNumbers(count: number, after: number, before: number | undefined, taken: Set<number>) {
  for (const step of [100, 10, 1]) {
    const free: number[] = [];
    for (let number = after - (after % step) + step; number < (before ?? LAST_ACL_NUMBER + 1); number += step)
      if (!taken.has(number)) free.push(number);
    const start = before ? Math.floor((free.length - count) / 2) : 0;
    if (free.length >= count) return free.slice(start, start + count);
  }
  return undefined;
}

/** An entry that has to give up its number, so that a way can be found. */
type Obstacle = { obstacle: AclEntry };

function number(existing: AclEntry[], wanted: AclRule[], anchors: Map<number, AclEntry>): AclEntry[] | Obstacle {
  const taken = new Set(existing.map((entry) => entry.number));
  const numbers: number[] = [];
  let previous: AclEntry | undefined;
  for (const [position, anchor] of [...anchors, [wanted.length, undefined] as const]) {
    const free = freeNumbers(position - numbers.length, previous?.number ?? 0, anchor?.number, taken);
    const neighbour = anchor ?? previous;
    if (!free && neighbour) return { obstacle: neighbour };
    numbers.push(...(free ?? []), ...(anchor ? [anchor.number] : []));
    previous = anchor;
  }
  return wanted.map((rule, position) => ({ ...rule, number: numbers[position] ?? 0 }));
}

/**
 * A new entry is safe once no entry that is to precede and contradict it is missing. An old one can go once all that are to
 * take its packets are there, and no old one behind it contradicts it. With room, some addition or removal is always safe.
 */
function isSafe({ old, next }: AclEdit, others: AclEdit[]): boolean {
  const isEarly =
    next && others.some((one) => one.next && one.next.number < next.number && contradicts(one.next, next));
  if (isEarly || !old || (next && covers(next, old))) return !isEarly;
  return !others.some(
    (one) =>
      (one.next && overlaps(one.next, old)) || (one.old && one.old.number > old.number && contradicts(one.old, old)),
  );
}

function schedule(edits: AclEdit[], existing: AclEntry[], quotaFor: (rule: AclRule) => number): AclEdit[] | Obstacle {
  const ordered: AclEdit[] = [];
  let [pending, present] = [edits, existing];
  const hasRoom = (rule: AclRule) => inFamilyOf(rule, present).length < quotaFor(rule);
  while (pending.length > 0) {
    const possible = pending.filter(({ old, next }) => old || (next && hasRoom(next)));
    const safe = possible.filter((edit) => isSafe(edit, without(pending, [edit])));
    const chosen = safe.find(onlyOpens) ?? safe[0];
    const obstacle = pending.find(({ old, next }) => old && next && hasRoom(next))?.old;
    if (!chosen && obstacle) return { obstacle };
    const edit = chosen ?? possible.at(-1);
    if (!edit) throw new Error('The entries of a network ACL do not fit its quota.');
    ordered.push(chosen ?? { ...edit, isUnsafe: true });
    pending = without(pending, [edit]);
    present = [...present.filter((entry) => entry !== edit.old), ...(edit.next ? [edit.next] : [])];
  }
  return ordered;
}

/** `existing` is in order of number. Gives the calls in their order, and the entries that they leave. */
export function diffAclEntries(existing: AclEntry[], wanted: AclRule[]): { edits: AclEdit[]; entries: AclEntry[] } {
  // An ACL that has more than the default, or is to have, shows that the account's quota is higher.
  const quotaFor = (rule: AclRule) =>
    Math.max(ACL_QUOTA, inFamilyOf(rule, existing).length, inFamilyOf(rule, wanted).length);
  const newRules = wanted.filter((rule) => !existing.some((entry) => isSame(entry, rule)));
  const crowded = new Set(
    wanted.filter((rule) => inFamilyOf(rule, [...existing, ...newRules]).length > quotaFor(rule)),
  );
  function worth(entry: AclEntry, rule: AclRule): number {
    if (isSame(entry, rule)) return 5;
    if (isResized(entry, rule)) return 2;
    // Any other replacement ends some traffic as it starts other traffic, and leaves no time to move between the two.
    return crowded.has(rule) && areOfOneFamily(entry, rule) ? 1 : 0;
  }

  function attempt(reusable: AclEntry[]): ReturnType<typeof diffAclEntries> {
    const anchors = align(reusable, wanted, worth);
    const entries = number(existing, wanted, anchors);
    if ('obstacle' in entries) return attempt(without(reusable, [entries.obstacle]));
    const written = entries.map((next, position) => ({ old: anchors.get(position), next }));
    const removed = without(existing, [...anchors.values()]).map((old) => ({ old }));
    const changes = [...written.filter(({ old, next }) => !old || !isSame(old, next)), ...removed];
    const edits = schedule(changes, existing, quotaFor);
    return 'obstacle' in edits ? attempt(without(reusable, [edits.obstacle])) : { edits, entries };
  }
  return attempt(existing);
}
