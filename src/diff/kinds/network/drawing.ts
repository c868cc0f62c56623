import { sortBy } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import type { Route } from '../../../model/kinds/network/routes.js';
import { defaultEgress } from '../../../model/kinds/security/rules.js';
import { defaultGroupOf, type Network } from '../../../model/network.js';
import type { Scope } from '../../contract/scope.js';

export function drawVpc(network: Network, { cidr }: Fields<'Vpc'>, { node: { id, current, address } }: Scope): void {
  if (current) return;
  const [group, egress] = [defaultGroupOf(id), defaultEgress(false)];
  network.vpcs[id] = { ...network.vpcs[id], ranges: [cidr] };
  network.groups[group] = {
    vpc: id,
    ingress: egress.map((rule) => ({ ...rule, peer: group })),
    egress,
  };
  network.names[group] = `the default group of ${address}`;
}

export function drawSubnet(
  network: Network,
  { vpc, zone, cidr, routeTable }: Fields<'Subnet'>,
  { node: { id } }: Scope,
): void {
  network.subnets[id] = { vpc, zone, ranges: [cidr], ...network.subnets[id], table: routeTable };
}

export function drawInternetGateway(
  network: Network,
  { vpc }: Fields<'InternetGateway'>,
  { node: { id } }: Scope,
): void {
  if (vpc) network.vpcs[vpc] = { ranges: [], ...network.vpcs[vpc], internetGateway: id };
}

export function drawNatGateway(network: Network, { subnet, elasticIp }: Fields<'NatGateway'>, scope: Scope): void {
  const { id } = scope.node;
  const publicIp = elasticIp && (scope.withId('ElasticIp', elasticIp)?.live?.facts.publicIp ?? true);
  if (subnet) network.natGateways[id] ??= { owner: id, ids: [], subnet, groups: [], addresses: [], publicIp };
}

/** The routes that others keep in the table stay. */
export function drawRoutes(network: Network, table: Id, former: Route[] = [], wanted: Route[] = []): void {
  const replaced = new Set([...former, ...wanted].map(({ to }) => to));
  const others = (network.tables[table] ?? []).filter(({ to, isPropagated }) => isPropagated || !replaced.has(to));
  network.tables[table] = sortBy([...others, ...wanted], ({ to }) => to);
}
