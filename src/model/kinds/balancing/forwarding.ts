/** Load balancers and target groups as the picture of the network has them, be they live or wanted. */
import { orNothing, sortedSet } from '../../collections.js';
import type { Id } from '../../id.js';
import type { Balancer, BalancerListener, Host, NetworkRegistry } from '../../network.js';
import type { Fields } from '../index.js';
import { inEffect } from './listener-settings.js';
import { actionsOf, activeGroupsOf, type Listener, type ListenerRule, withTheirRules } from './listeners.js';
import { providerPortsOf } from './logins.js';

type Targets = NetworkRegistry['targets'];

export const transportsOf = (protocol: string): BalancerListener['protocols'] =>
  protocol === 'tcp_udp' ? ['tcp', 'udp'] : [protocol === 'udp' ? 'udp' : 'tcp'];

export const loginPortsOf = (some: (Listener | ListenerRule)[]): number[] =>
  providerPortsOf(some.flatMap((one) => inEffect(one).logins ?? []));

export function balancer(fields: Fields<'LoadBalancer'>): Balancer {
  const { scheme, crossZone = true, ipAddressType, attributes, listeners } = fields;
  const barsInternet = attributes?.['ipv6.deny_all_igw_traffic'] ?? String(scheme === 'internal');
  return {
    isPublic: scheme === 'internet-facing',
    isCrossZone: crossZone,
    barsIpv6Internet: (ipAddressType !== 'ipv4' && barsInternet === 'true') || undefined,
    listeners: listeners.map((listener) => ({
      protocols: transportsOf(listener.protocol),
      port: listener.port,
      forwards: sortedSet(actionsOf(listener).flatMap(activeGroupsOf)).map((registry) => ({ registry })),
      loginPorts: orNothing(loginPortsOf(withTheirRules([listener]))),
    })),
  };
}

/** A load balancer's nodes, one for each of its subnets. They come and go, so only a fixed address is known. */
export function nodes(owner: Id, fields: Fields<'LoadBalancer'> | Fields<'ClassicLoadBalancer'>): Host[] {
  const families = 'ipAddressType' in fields ? fields.ipAddressType : 'ipv4';
  return fields.subnets.map(({ subnet, privateIp }) => ({
    owner,
    ids: [],
    subnet,
    groups: fields.securityGroups ?? [],
    addresses: privateIp ? [privateIp] : [],
    hasIpv6: families !== 'ipv4' || undefined,
    publicIp: (fields.scheme === 'internet-facing' && families !== 'dualstack-without-public-ipv4') || undefined,
  }));
}

export function registry(fields: Fields<'TargetGroup'>, targets: Targets): NetworkRegistry {
  const { port, healthCheck, preserveClientIp = false, attributes } = fields;
  const crossZone = attributes?.['load_balancing.cross_zone.enabled'];
  return {
    targets,
    port,
    checkPort: typeof healthCheck.port === 'number' ? healthCheck.port : undefined,
    isCrossZone: crossZone === 'true' || (crossZone === 'false' ? false : undefined),
    preservesClientIp: preserveClientIp,
    isIpv6: fields.ipAddressType === 'ipv6' || undefined,
  };
}

export const classicBalancer = (
  id: Id,
  { scheme, crossZone = false, listeners }: Fields<'ClassicLoadBalancer'>,
): Balancer => ({
  isPublic: scheme === 'internet-facing',
  isCrossZone: crossZone,
  listeners: listeners.map(({ port, instancePort }) => ({
    protocols: ['tcp'],
    port,
    forwards: [{ registry: id, port: instancePort }],
  })),
});

export const classicRegistry = ({ healthCheck }: Fields<'ClassicLoadBalancer'>, targets: Targets): NetworkRegistry => ({
  targets,
  checkPort: healthCheck?.port,
  preservesClientIp: false,
});
