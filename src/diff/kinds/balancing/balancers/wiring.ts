/** A load balancer's security groups, among them the one of its own that follows from `allowFrom`. */

import { addressOf } from '../../../../model/address.js';
import { isDefined, sortedSet } from '../../../../model/collections.js';
import type { Declared } from '../../../../model/desired.js';
import type { Id } from '../../../../model/id.js';
import type { CommonSpec } from '../../../../model/kind.js';
import { transportsOf } from '../../../../model/kinds/balancing/forwarding.js';
import type { Fields } from '../../../../model/kinds/index.js';
import type { Peer, Traffic } from '../../../../model/kinds/security/rules.js';
import type { Reference } from '../../../../model/reference.js';
import { companionSpec } from '../../../contract/declaring.js';
import type { Scope } from '../../../contract/scope.js';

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
  return transportsOf(protocol).map((transport) => ({ protocol: transport, fromPort: port, toPort: port }));
}

/** What a load balancer sends to check the health of a target on `port`. */
export const checkTraffic = ({ healthCheck }: Fields<'TargetGroup'>, port: number): Traffic[] =>
  trafficOn(healthCheck.port === 'traffic-port' ? port : healthCheck.port);

/** All that a Classic load balancer sends to an instance. */
export const classicTraffic = ({ listeners, healthCheck }: Fields<'ClassicLoadBalancer'>): Traffic[] =>
  [...listeners.map(({ instancePort }) => instancePort), healthCheck?.port]
    .filter(isDefined)
    .flatMap((port) => trafficOn(port));

const ownGroupAddress = (balancer: string) => addressOf('SecurityGroup', balancer);

/** The load balancer's own group, open to its clients on its listeners' ports. */
export function ownGroup({
  kind,
  name,
  address,
  spec,
}: Declared<'LoadBalancer'> | Declared<'ClassicLoadBalancer'>): Declared {
  const ingress = spec.listeners.map(({ port, protocol, allowFrom = spec.allowFrom ?? [] }) => ({
    traffic: trafficOn(port, protocol),
    peers: allowFrom,
    description: '',
    isDerived: true as const,
  }));
  return {
    kind: 'SecurityGroup',
    name: `${name}-lb`,
    address: ownGroupAddress(address),
    spec: { ingress, otherRules: 'remove', ...companionSpec(kind, spec) },
  };
}

/** The load balancer's security groups: its own, if it has one, then those that it names. */
export function groupsOfBalancer(spec: WiredSpec, scope: Scope): Id[] {
  const own = scope.graph.at(ownGroupAddress(scope.node.address));
  return [...(own?.declared ? [own.id] : []), ...scope.ids(spec.securityGroups ?? [])];
}

/** Like `groupsOfBalancer`, but checked and sorted. */
export function resolveGroups(spec: WiredSpec, vpc: Id, scope: Scope): Id[] {
  const groups = groupsOfBalancer(spec, scope);
  scope.requireInVpc(vpc, scope.all(spec.securityGroups ?? []), '/spec/securityGroups');
  const hadOwnGroup = scope.graph.at(ownGroupAddress(scope.node.address))?.candidates.length;
  if (hadOwnGroup && !hasAllowFrom(spec) && !spec.securityGroups) {
    const cause = 'Without allowFrom it loses its security group, and its targets no longer admit it.';
    scope.refuse(
      '',
      cause,
      'Put allowFrom back, or give securityGroups, which may be [], and open the targets yourself.',
    );
  }
  if (spec.openTargets && !hasAllowFrom(spec) && groups.length === 0) {
    scope.refuse('/spec/openTargets', 'There is nobody to open the targets to.', 'Add allowFrom or securityGroups.');
  }
  return sortedSet(groups);
}
