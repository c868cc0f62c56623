/** The security groups and rules that follow from a load balancer's `allowFrom`. */

import { addressOf } from '../../../../model/address.js';
import type { Declared } from '../../../../model/desired.js';
import type { CommonSpec } from '../../../../model/kind.js';
import { PLAIN_LIFECYCLE } from '../../../../model/kind.js';
import type { Peer, Traffic } from '../../../../model/kinds/security/rules.js';
import type { Reference } from '../../../../model/reference.js';
import type { Opening } from '../../../contract/kind.js';
import type { Scope } from '../../../contract/scope.js';
import type { Backend } from '../targets/backends.js';

const CLUSTER_TAG = 'kubernetes.io/cluster/';

/** What every kind of load balancer says about who may reach it. */
interface WiredSpec extends CommonSpec {
  allowFrom?: Peer[] | undefined;
  securityGroups?: Reference<'SecurityGroup'>[] | undefined;
  openTargets?: boolean | undefined;
  listeners: { port: number; protocol?: string | undefined; allowFrom?: Peer[] | undefined }[];
}

export const hasAllowFrom = ({ allowFrom, listeners }: WiredSpec): boolean =>
  allowFrom !== undefined || listeners.some((listener) => listener.allowFrom !== undefined);

export const opensTargets = (spec: WiredSpec): boolean => spec.openTargets ?? hasAllowFrom(spec);

export function trafficOn(port: number, protocol = 'tcp'): Traffic[] {
  const transports = protocol === 'tcp_udp' ? ['tcp', 'udp'] : [protocol === 'udp' ? 'udp' : 'tcp'];
  return transports.map((transport) => ({ protocol: transport, fromPort: port, toPort: port }));
}

const frontGroupAddress = (balancer: string) => addressOf('SecurityGroup', balancer);

/** The load balancer's own group, open to its clients on its listeners' ports. */
export function frontGroup({
  kind,
  name,
  address,
  spec,
}: Pick<Declared, 'kind' | 'name' | 'address'> & { spec: WiredSpec }): Declared {
  const { renamedFrom, onRemove } = spec.lifecycle;
  const ingress = spec.listeners.map(({ port, protocol, allowFrom = spec.allowFrom ?? [] }) => ({
    traffic: trafficOn(port, protocol),
    peers: allowFrom,
    description: '',
    isDerived: true as const,
  }));
  const lifecycle = { ...PLAIN_LIFECYCLE, onRemove, renamedFrom: renamedFrom && addressOf(kind, renamedFrom) };
  return {
    kind: 'SecurityGroup',
    name: `${name}-lb`,
    address: frontGroupAddress(address),
    spec: { ingress, otherRules: 'remove', tags: spec.tags, lifecycle },
  };
}

/** The load balancer's security groups: its own, if it has one, then those that it names. */
export function groupsOfBalancer(spec: WiredSpec, scope: Scope): string[] {
  const own = scope.graph.at(frontGroupAddress(scope.node.address));
  return [...(own?.declared ? [own.id] : []), ...scope.ids(spec.securityGroups ?? [])];
}

export function checkWiring(spec: WiredSpec, vpc: string, scope: Scope): void {
  scope.requireInVpc(vpc, scope.all(spec.securityGroups ?? []), '/spec/securityGroups');
  const hadFrontGroup = scope.graph.at(frontGroupAddress(scope.node.address))?.candidates.length;
  if (hadFrontGroup && !hasAllowFrom(spec) && !spec.securityGroups) {
    const cause = 'Without allowFrom it loses its security group, and its targets no longer admit it.';
    scope.refuse(
      '',
      cause,
      'Put allowFrom back, or give securityGroups, which may be [], and open the targets yourself.',
    );
  }
  if (spec.openTargets && !hasAllowFrom(spec) && groupsOfBalancer(spec, scope).length === 0) {
    scope.refuse('/spec/openTargets', 'There is nobody to open the targets to.', 'Add allowFrom or securityGroups.');
  }
}

function groupToOpen({ name, groups }: Backend, openOn: string | undefined, scope: Scope): string | undefined {
  if (groups.length === 0 || (groups.length === 1 && !openOn)) return groups[0];
  const only = (test: (id: string) => unknown) => {
    const [first, second] = groups.filter(test);
    return second ? undefined : first;
  };
  const tagsOf = (id: string) => Object.keys(scope.withId('SecurityGroup', id)?.live?.tags ?? {});
  const chosen = openOn
    ? only((id) => id === openOn)
    : (only((id) => scope.graph.withId(id)) ?? only((id) => tagsOf(id).some((key) => key.startsWith(CLUSTER_TAG))));
  if (!chosen) {
    const cause = `The target ${name} has the security groups ${groups.map((id) => scope.label(id)).join(', ')}, and it is not clear which to open.`;
    scope.refuse('/spec/allowFrom', cause, 'Name one of them in openOn, or set openTargets: false.');
  }
  return chosen;
}

/** Lets each peer send its traffic to a backend. An address with no interface in the VPC has nothing to open. */
export function openBackend(
  backend: Backend,
  openOn: string | undefined,
  flows: { traffic: Traffic[]; peers: string[] }[],
  scope: Scope,
): Opening[] {
  const group = groupToOpen(backend, openOn, scope);
  if (!group) return [];
  return flows.flatMap(({ traffic, peers }) =>
    traffic.flatMap((one) =>
      peers.map((peer) => ({ group, rule: { ...one, peer, description: '', isDerived: true } })),
    ),
  );
}
