/** Fixed private addresses, each of which one interface has at a time. */
import { cidrContains, isReservedIn } from '../../../model/cidr.js';
import { isDefined } from '../../../model/collections.js';
import { isOwnStack } from '../../../model/desired.js';
import type { Id } from '../../../model/id.js';
import type { AddressUser } from '../../../model/kinds/machines/network-interface.js';
import { defineSlot, type Slot } from '../../contract/keys.js';
import type { Scope } from '../../contract/scope.js';

const addressSlot = defineSlot<[vpc: Id, ip: string]>('the private address', 2);

export const addressSlots = (vpc: Id, addresses: (string | undefined)[]): Slot[] =>
  addresses.filter(isDefined).map((ip) => addressSlot(vpc, ip));

/** Names what still has the address once the plan has run, if anything does. */
function remainingUser(ip: string, user: AddressUser, { graph }: Scope): string | undefined {
  const ownInterface = graph.withId<'NetworkInterface'>(user.id);
  const id = ownInterface ? user.id : user.instance;
  const node = graph.withId(id);
  if (!id || !node) {
    // AWS's lists lag, so a resource of the stack's own may be missing from the graph.
    return isOwnStack(graph.desired, user.stack) ? undefined : user.description;
  }
  const { current, wanted } = ownInterface ?? {};
  const isGivenUp = current?.fields.secondaryIps.includes(ip) && !wanted?.secondaryIps.includes(ip);
  return graph.isRetiring(id) || isGivenUp ? undefined : node.address;
}

interface NewAddress {
  subnet?: Id | undefined;
  /** Undefined where AWS picks the address. */
  privateIp?: string | undefined;
}

/** Of the addresses that the node does not have yet, refuses those that AWS would not give. */
export function checkNewAddresses(addresses: NewAddress[], at: string, scope: Scope): void {
  const seen = new Set<Slot>();
  for (const { subnet, privateIp: ip } of addresses) {
    const { fields, live } = scope.withId('Subnet', subnet) ?? {};
    if (!subnet || !ip || !fields?.cidr) continue;
    const { vpc, cidr } = fields;
    const user = live && scope.check('addressUser', { subnet, ip });
    const holder = user && remainingUser(ip, user, scope);
    const slot = addressSlot(vpc, ip);
    const wantedBy = (rival: string) => `${rival} wants ${ip} too.`;
    if (!cidrContains(cidr, ip))
      scope.refuse(at, `${ip} is outside ${scope.label(subnet)}.`, `Choose an address within ${cidr}.`);
    else if (isReservedIn(cidr, ip))
      scope.refuse(at, `AWS keeps ${ip} for itself.`, `Avoid the first four addresses of ${cidr}, and the last.`);
    else if (holder) scope.refuse(at, `${ip} is in use by ${holder}.`, 'Choose another, or free it there first.');
    else if (seen.has(slot)) scope.refuse(at, wantedBy(scope.node.address), 'Give each its own.');
    else scope.claim(slot, at, wantedBy, 'Give each its own.');
    seen.add(slot);
  }
}
