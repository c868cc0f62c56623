/** An endpoint in the picture of the network: its interfaces, or for a gateway endpoint its routes. */

import { sortBy } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { isPrefixList } from '../../../../model/id.js';
import type { Fields } from '../../../../model/kinds/index.js';
import { entriesOf, type Network } from '../../../../model/network.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Scope } from '../../../contract/scope.js';
import { groupsIn } from '../../machines/drawing.js';

function eraseRoutes(network: Network, endpoint: Id): void {
  for (const [table, routes] of entriesOf(network.tables))
    network.tables[table] = routes.filter(({ to, via }) => via !== endpoint || !isPrefixList(to));
}

export const eraseEndpoint = (network: Network, { id }: Resource<'VpcEndpoint'>): void => eraseRoutes(network, id);

export function drawEndpoint(network: Network, wanted: Fields<'VpcEndpoint'>, scope: Scope<'VpcEndpoint'>): void {
  const { id, current } = scope.node;
  const { type, service, routeTables, subnets, securityGroups, ipAddressType } = wanted;
  if (type === 'gateway') {
    const to = scope.check('serviceList', service);
    if (!to) return;
    eraseRoutes(network, id);
    for (const table of routeTables)
      network.tables[table] = sortBy([...(network.tables[table] ?? []), { to, via: id }], (route) => route.to);
  }
  if (type !== 'interface') return;
  network.hosts[id] = subnets.map(({ subnet, privateIp }) => {
    const found = network.hosts[id]?.find(
      (host) => host.subnet === subnet && (!privateIp || host.addresses.includes(privateIp)),
    );
    const groups = groupsIn(network, subnet, securityGroups, scope);
    if (found && current?.fields.ipAddressType === ipAddressType) return { ...found, groups };
    const addresses = found?.addresses.slice(0, 1) ?? (privateIp ? [privateIp] : []);
    return {
      owner: id,
      ids: [],
      subnet,
      groups,
      addresses,
      hasIpv6: ipAddressType !== 'ipv4' || undefined,
      onlyAnswers: true,
    };
  });
}
