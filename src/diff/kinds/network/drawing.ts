import { ANYWHERE_V4, ANYWHERE_V6, canonicalCidr, isIpv6 } from '../../../model/cidr.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { digest } from '../../../model/json.js';
import type { Fields } from '../../../model/kinds/index.js';
import { LAST_ACL_NUMBER } from '../../../model/kinds/network/network-acl.js';
import { numberedRange, stemOf } from '../../../model/kinds/network/ranges.js';
import type { Route } from '../../../model/kinds/network/routes.js';
import { defaultEgress, isUneditedEgress } from '../../../model/kinds/security/rules.js';
import { type AclEntry, defaultGroupOf, entriesOf, type Network } from '../../../model/network.js';
import type { Scope } from '../../contract/scope.js';
import { rangesOf } from './requirements.js';

/** Stands for the /56 that AWS has yet to pick. It is kept for documentation, so no narrow rule names it. */
const someIpv6Range = (vpc: Id) => `3fff:0:${digest(vpc, 4)}::/56`;

const OPEN_TO_IPV6 = { number: 101, isAllowed: true, cidr: ANYWHERE_V6, protocol: '-1', fromPort: -1, toPort: -1 };

/** AWS opens the default ACL and the groups of a VPC to IPv6, where nobody has edited them. */
function openToIpv6(network: Network, vpc: Id): void {
  for (const [id, group] of entriesOf(network.groups))
    if (group.vpc === vpc && isUneditedEgress(group.egress))
      network.groups[id] = { ...group, egress: defaultEgress(true) };
  const id = network.vpcs[vpc]?.defaultAcl;
  const acl = id && network.acls[id];
  const isUsual = ({ number, isAllowed, protocol, cidr }: AclEntry) =>
    number > LAST_ACL_NUMBER || (number === 100 && isAllowed && protocol === '-1' && cidr === ANYWHERE_V4);
  if (!id || !acl || ![acl.ingress, acl.egress].every((entries) => entries.length > 1 && entries.every(isUsual)))
    return;
  const opened = (entries: AclEntry[]) => sortBy([...entries, OPEN_TO_IPV6], ({ number }) => number);
  network.acls[id] = { ingress: opened(acl.ingress), egress: opened(acl.egress) };
}

export function drawVpc(network: Network, { ipv6 }: Fields<'Vpc'>, scope: Scope): void {
  const { id, current, address } = scope.node;
  const found = network.vpcs[id]?.ranges.filter(isIpv6) ?? [];
  const isGaining = ipv6 && found.length === 0;
  const ofIpv6 = isGaining ? [someIpv6Range(id)] : ipv6 === false ? [] : found;
  if (current && isGaining) openToIpv6(network, id);
  network.vpcs[id] = { ...network.vpcs[id], ranges: sortedSet([...rangesOf(scope.withId('Vpc', id)), ...ofIpv6]) };
  if (current) return;
  const group = defaultGroupOf(id);
  const ingress = defaultEgress(false).map((rule) => ({ ...rule, peer: group }));
  network.groups[group] = { vpc: id, ingress, egress: defaultEgress(Boolean(ipv6)) };
  network.names[group] = `the default group of ${address}`;
}

function ipv6RangesIn(network: Network, { vpc, ipv6 }: Fields<'Subnet'>): string[] {
  const whole = network.vpcs[vpc]?.ranges.find(isIpv6);
  if (typeof ipv6 === 'string') return [ipv6];
  return typeof ipv6 === 'number' && whole ? [canonicalCidr(numberedRange(stemOf(whole), ipv6))] : [];
}

export function drawSubnet(
  network: Network,
  wanted: Fields<'Subnet'>,
  { node: { id } }: Scope,
  existing?: Fields<'Subnet'>,
): void {
  const { vpc, zone, cidr, routeTable, networkAcl, ipv6 } = wanted;
  const found = network.subnets[id];
  const ranges = found && ipv6 === existing?.ipv6 ? found.ranges : [cidr, ...ipv6RangesIn(network, wanted)];
  network.subnets[id] = {
    vpc,
    zone,
    ranges,
    table: routeTable,
    acl: networkAcl === existing?.networkAcl ? found?.acl : networkAcl,
  };
}

export function drawInternetGateway(
  network: Network,
  { vpc }: Fields<'InternetGateway'>,
  { node: { id } }: Scope,
): void {
  if (vpc) network.vpcs[vpc] = { ranges: [], ...network.vpcs[vpc], internetGateway: id };
}

export const publicIpOf = (elasticIp: Id | undefined, scope: Scope) =>
  elasticIp && (scope.withId('ElasticIp', elasticIp)?.live?.facts.publicIp ?? true);

export function drawNatGateway(network: Network, { subnet, elasticIp }: Fields<'NatGateway'>, scope: Scope): void {
  const { id } = scope.node;
  const publicIp = publicIpOf(elasticIp, scope);
  if (subnet) network.natGateways[id] ??= { owner: id, ids: [], subnet, groups: [], addresses: [], publicIp };
}

/** The routes that others keep in the table stay. */
export function drawRoutes(network: Network, table: Id, former: Route[] = [], wanted: Route[] = []): void {
  const replaced = new Set([...former, ...wanted].map(({ to }) => to));
  const others = (network.tables[table] ?? []).filter(({ to, isPropagated }) => isPropagated || !replaced.has(to));
  network.tables[table] = sortBy([...others, ...wanted], ({ to }) => to);
}
