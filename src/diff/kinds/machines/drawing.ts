/** Machines and their interfaces in the picture of the network, as a plan leaves them. */

import { isIpv6 } from '../../../model/cidr.js';
import { isDefined } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import { defaultGroupOf, entriesOf, type Host, type Network, type NetworkRoute } from '../../../model/network.js';
import type { Scope } from '../../contract/scope.js';
import { publicIpOf } from '../network/drawing.js';
import { getsIpv6Address } from './ipv6.js';

/** A machine or an interface that names no group gets its VPC's default one. */
export function groupsIn(network: Network, subnet: Id, groups: Id[], scope: Scope): Id[] {
  const vpc = scope.withId('Subnet', subnet)?.fields?.vpc;
  return groups.length > 0 ? groups : [(vpc && network.vpcs[vpc]?.defaultGroup) ?? defaultGroupOf(vpc)];
}

export const getsPublicIp = (subnet: Id, given: boolean | undefined, scope: Scope): true | undefined =>
  (given ?? scope.withId('Subnet', subnet)?.fields?.publicIps) || undefined;

/** `ipv6` are the addresses that an interface has, if it exists. One that AWS has yet to pick can be any of the subnet's. */
function withIpv6(host: Host, ipv6: string[] | undefined, count: number | undefined, scope: Scope): Host {
  const kept = ipv6?.slice(0, count) ?? [];
  const isGaining = ipv6 ? (count ?? 0) > kept.length : getsIpv6Address(host.subnet, count, scope);
  const ipv4 = host.addresses.filter((address) => !isIpv6(address));
  // A host with no known IPv4 address stands for any of its subnet's, which takes an empty list.
  if (ipv4.length === 0) return { ...host, addresses: [], hasIpv6: isGaining || kept.length > 0 || undefined };
  const addresses = [...ipv4, ...kept];
  return { ...host, addresses, hasIpv6: isGaining || undefined };
}

function hostOfInterface(network: Network, owner: Id, id: Id, fields: Fields<'NetworkInterface'>, scope: Scope): Host {
  const { subnet, securityGroups, privateIp, secondaryIps, elasticIp } = fields;
  const known = scope.withId('NetworkInterface', id)?.live;
  const first = privateIp ?? known?.fields.privateIp;
  const host: Host = {
    owner,
    ids: [id],
    subnet,
    groups: groupsIn(network, subnet, securityGroups, scope),
    addresses: first ? [first, ...secondaryIps] : [],
    publicIp: publicIpOf(elasticIp, scope) ?? (known?.fields.elasticIp ? undefined : known?.facts.publicIp),
  };
  return withIpv6(host, known && (known.facts.ipv6 ?? []), fields.ipv6Addresses, scope);
}

/** An interface is in the picture only while an instance has it. One that is about to be attached is drawn with that. */
export function drawInterface(
  network: Network,
  wanted: Fields<'NetworkInterface'>,
  scope: Scope<'NetworkInterface'>,
): void {
  const { id, current } = scope.node;
  const owner = current?.facts.instance;
  const hosts = owner && network.hosts[owner];
  if (!owner || !hosts) return;
  network.hosts[owner] = hosts.map((host) =>
    host.ids.includes(id) ? { ...hostOfInterface(network, owner, id, wanted, scope), ids: host.ids } : host,
  );
}

export function drawInstance(
  network: Network,
  wanted: Fields<'Instance'>,
  scope: Scope<'Instance'>,
  existing: Fields<'Instance'> | undefined,
): void {
  const { id: owner, current } = scope.node;
  const liveId = (index: number) => current?.facts.interfaces.find((one) => one.index === index)?.id;
  const found = network.hosts[owner] ?? [];
  const hostAt = (index: number) => found.find(({ ids }) => ids.some((id) => id === liveId(index)));

  function primaryPublicIp(): Host['publicIp'] {
    if (wanted.elasticIp) return publicIpOf(wanted.elasticIp, scope);
    // One that was launched with a public address gets another when it starts, or when its Elastic IP goes.
    if (hostAt(0) && !existing?.elasticIp) return hostAt(0)?.publicIp;
    return wanted.networkInterfaces.some(({ id }) => !id)
      ? undefined
      : getsPublicIp(wanted.subnet, wanted.publicIp, scope);
  }

  const hasOwnPrimary = wanted.networkInterfaces.some(({ index }) => index === 0);
  const interfaces = [...(hasOwnPrimary ? [] : [{ ...wanted, index: 0, id: undefined }]), ...wanted.networkInterfaces];
  const hosts = interfaces.map(
    ({ index, id, subnet = wanted.subnet, privateIp, securityGroups = wanted.securityGroups }): Host => {
      const fields = scope.withId('NetworkInterface', id)?.fields;
      const ids = [id ?? liveId(index), index === 0 ? owner : undefined].filter(isDefined);
      if (id && fields) return { ...hostOfInterface(network, owner, id, fields, scope), ids };
      const addresses = hostAt(index)?.addresses ?? [privateIp].filter(isDefined);
      const publicIp = index === 0 ? primaryPublicIp() : hostAt(index)?.publicIp;
      const host = {
        owner,
        ids,
        subnet,
        groups: groupsIn(network, subnet, securityGroups, scope),
        addresses,
        publicIp,
      };
      if (index > 0) return withIpv6(host, current && addresses.filter(isIpv6), undefined, scope);
      return withIpv6(host, current && (current.facts.ipv6 ?? []), wanted.ipv6Addresses, scope);
    },
  );
  const described = [0, ...[...(existing?.networkInterfaces ?? []), ...interfaces].map(({ index }) => index)].map(
    hostAt,
  );
  const isStopped = wanted.state === 'stopped';
  network.hosts[owner] = isStopped ? [] : [...hosts, ...found.filter((host) => !described.includes(host))];
  if (wanted.state !== existing?.state || isStopped)
    markRoutes(network, [owner, ...hosts.flatMap(({ ids }) => ids)], isStopped);
}

/** A route by way of a stopped instance leads nowhere. */
function markRoutes(network: Network, ids: Id[], isStopped: boolean): void {
  const marked = (route: NetworkRoute) =>
    ids.includes(route.via) ? { ...route, isBlackhole: isStopped || undefined } : route;
  for (const [table, routes] of entriesOf(network.tables))
    if (routes.some(({ via }) => ids.includes(via))) network.tables[table] = routes.map(marked);
}
