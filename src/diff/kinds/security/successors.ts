/** A new rule succeeds an old one if the old one's traffic may be meant for it: their peers overlap, or both are groups. */
import { leadingBits, looksLikeAddress } from '../../../model/cidr.js';
import type { Rule } from '../../../model/kinds/security/rules.js';
import { isGroupPeer } from './rules.js';

/** Two peers overlap if the key of one starts with that of the other. */
const keyOf = ({ peer }: Rule): string =>
  looksLikeAddress(peer) ? leadingBits(peer) : isGroupPeer(peer) ? 'g' : `${peer}.`;

const startsOf = (key: string) => Array.from(key, (_, index) => key.slice(0, index + 1));

/** For each old rule, the position of its last successor among the `added`, or -1. An index spares trying every pair. */
export function lastSuccessors(old: Rule[], added: Rule[]): Map<Rule, number> {
  const lastWith = new Map<string, number>();
  const lastWithin = new Map<string, number>();
  for (const [position, key] of added.map(keyOf).entries()) {
    lastWith.set(key, position);
    for (const start of startsOf(key)) lastWithin.set(start, position);
  }
  const lastOverlapping = (key: string) =>
    Math.max(lastWithin.get(key) ?? -1, ...startsOf(key).map((start) => lastWith.get(start) ?? -1));
  return new Map(old.map((rule) => [rule, lastOverlapping(keyOf(rule))]));
}
