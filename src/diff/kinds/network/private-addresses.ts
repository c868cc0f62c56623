/** Refuses a fixed private address that AWS would not give. */
import { cidrContains, isReservedIn } from '../../../model/cidr.js';
import { isDefined } from '../../../model/collections.js';
import { stackNames } from '../../../model/desired.js';
import type { AddressUser } from '../../../model/kinds/machines/network-interface.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';

/** The first resource of this plan to take each address. */
const takers = (_: Graph) => new Map<string, string>();

/** What keeps the address once the plan has run, if anything does. */
function currentOf(ip: string, user: AddressUser, { graph }: Scope): string | undefined {
  const port = graph.withId<'NetworkInterface'>(user.id);
  const id = port ? user.id : (user.instance ?? '');
  const node = graph.withId(id);
  // One of the stack's own that a lagging list left out is no stranger.
  if (!node) return stackNames(graph.desired.stack).includes(user.stack ?? '') ? undefined : user.description;
  const isGivenUp = port?.current?.fields.secondaryIps.includes(ip) && !port.wanted?.secondaryIps.includes(ip);
  return graph.isRetiring(id) || isGivenUp ? undefined : node.address;
}

/** For addresses that the node does not have yet. */
export function checkNewAddresses(subnet: string, addresses: (string | undefined)[], at: string, scope: Scope): void {
  const { fields, live } = scope.withId('Subnet', subnet) ?? {};
  if (!fields?.cidr) return;
  const { cidr } = fields;
  for (const ip of addresses.filter(isDefined)) {
    const user = live && scope.check('addressUser', { subnet, ip });
    const current = user && currentOf(ip, user, scope);
    const rival = scope.graph.memo(takers).get(`${subnet} ${ip}`);
    scope.graph.memo(takers).set(`${subnet} ${ip}`, rival ?? scope.node.address);
    if (!cidrContains(cidr, ip))
      scope.refuse(at, `${ip} is outside ${scope.label(subnet)}.`, `Choose an address within ${cidr}.`);
    else if (isReservedIn(cidr, ip))
      scope.refuse(at, `AWS keeps ${ip} for itself.`, `Avoid the first four addresses of ${cidr}, and the last.`);
    else if (rival) scope.refuse(at, `${rival} wants ${ip} too.`, 'Give each its own.');
    else if (current) scope.refuse(at, `${ip} is in use by ${current}.`, 'Choose another, or free it there first.');
  }
}
