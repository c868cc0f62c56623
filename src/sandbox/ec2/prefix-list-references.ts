/** Prefix lists, as the rules and routes that name them see them. */
import { isIpv6 } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import { SERVICE_LISTS } from './endpoint-services.js';
import { find, notFound } from './resources.js';
import type { Ec2State, PrefixList } from './state.js';

export const currentEntries = ({ versions }: PrefixList) => versions.at(-1) ?? {};

/** The account's or one of AWS's. */
export const listWithId = ({ prefixLists }: Pick<Ec2State, 'prefixLists'>, id: string | undefined) =>
  lookup(prefixLists, id) ?? lookup(SERVICE_LISTS, id);

/** The blocks that a rule's peer or a route's destination stands for. A security group has none. */
export function blocksIn(state: Ec2State, reference: string): string[] {
  if (reference.includes('/')) return [reference];
  const list = listWithId(state, reference);
  return list ? Object.keys(currentEntries(list)) : [];
}

/** A deleted list is still described for a while, but no other call knows it. */
export function findPrefixList(cloud: Cloud, id: string): PrefixList {
  const list = find(cloud, 'prefixLists', id);
  return list.state.startsWith('delete-') ? notFound('prefixLists', id) : list;
}

/** AWS's own lists have short ids. The sandbox holds those of the gateway endpoints, and takes any other to exist. */
export function checkListExists(cloud: Cloud, reference: string): void {
  if (/^pl-.{17}$/.test(reference)) findPrefixList(cloud, reference);
}

/**
 * How much of a quota these peers or destinations use, in the address family that uses more. A list counts as the entries
 * that it has room for. A security group, or a list that the sandbox does not hold, counts once in both families.
 */
export function quotaUse(state: Pick<Ec2State, 'prefixLists'>, references: string[]): number {
  const use = { IPv4: 0, IPv6: 0, both: 0 };
  for (const reference of references) {
    const list = listWithId(state, reference);
    if (list) use[list.family] += list.maxEntries;
    else if (reference.includes('/')) use[isIpv6(reference) ? 'IPv6' : 'IPv4']++;
    else use.both++;
  }
  return use.both + Math.max(use.IPv4, use.IPv6);
}
