/** Load balancers and target groups as the picture of the network has them, be they live or wanted. */
import { sortedSet } from '../../collections.js';
import type { Id } from '../../id.js';
import type { Balancer, BalancerListener, NetworkRegistry } from '../../network.js';
import type { Fields } from '../index.js';
import { actionsOf, activeGroupsOf } from './listeners.js';

type Targets = NetworkRegistry['targets'];

const protocolsOf = (protocol: string): BalancerListener['protocols'] =>
  protocol === 'tcp_udp' ? ['tcp', 'udp'] : [protocol === 'udp' ? 'udp' : 'tcp'];

export const balancer = ({ scheme, crossZone = true, listeners }: Fields<'LoadBalancer'>): Balancer => ({
  isPublic: scheme === 'internet-facing',
  isCrossZone: crossZone,
  listeners: listeners.map((listener) => ({
    protocols: protocolsOf(listener.protocol),
    port: listener.port,
    forwards: sortedSet(actionsOf(listener).flatMap(activeGroupsOf)).map((registry) => ({ registry })),
  })),
});

export function registry(fields: Fields<'TargetGroup'>, targets: Targets): NetworkRegistry {
  const { port, healthCheck, preserveClientIp = false, attributes } = fields;
  const crossZone = attributes?.['load_balancing.cross_zone.enabled'];
  return {
    targets,
    port,
    checkPort: typeof healthCheck.port === 'number' ? healthCheck.port : undefined,
    isCrossZone: crossZone === 'true' || (crossZone === 'false' ? false : undefined),
    preservesClientIp: preserveClientIp,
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
