/** The rules that a network or application load balancer needs on its targets. */
import { ANYWHERE_V4, isIpv6 } from '../../../../model/cidr.js';
import { sortedSet } from '../../../../model/collections.js';
import { actionsOf, groupsNamedBy } from '../../../../model/kinds/balancing/listeners.js';
import type { Fields, Spec } from '../../../../model/kinds/index.js';
import { isGroupPeer, type Traffic } from '../../../../model/kinds/security/rules.js';
import type { Opening } from '../../../contract/kind.js';
import type { Scope } from '../../../contract/scope.js';
import { resolvePeers } from '../../security/rules.js';
import { backendsOf } from '../targets/backends.js';
import { registeredIn } from '../targets/targets.js';
import { groupsOfBalancer, openBackend, trafficOn } from './wiring.js';

/** "Fragmentation needed", without which large packets to a client are lost in silence. */
const PATH_MTU: Traffic = { protocol: 'icmp', fromPort: 3, toPort: 4 };

export function openTargets(spec: Spec<'LoadBalancer'>, wanted: Fields<'LoadBalancer'>, scope: Scope): Opening[] {
  const [front] = groupsOfBalancer(spec, scope);
  const ranges = front
    ? []
    : wanted.subnets.flatMap(({ subnet }) => scope.withId('Subnet', subnet)?.fields?.cidr ?? []);

  return wanted.listeners.flatMap((listener) => {
    const allowFrom = spec.listeners.find(({ port }) => port === listener.port)?.allowFrom ?? spec.allowFrom ?? [];
    const peers = front ? [] : resolvePeers(allowFrom, scope);
    if (peers.some(isGroupPeer)) {
      const cause = 'Targets cannot tell the security group of a client behind a load balancer that has none.';
      scope.refuse('/spec/securityGroups', cause, 'Remove "securityGroups: []", or give allowFrom as address ranges.');
    }
    const clients = peers.filter((peer) => !isIpv6(peer));
    return sortedSet(actionsOf(listener).flatMap(groupsNamedBy)).flatMap((id) => {
      const group = scope.withId('TargetGroup', id)?.fields;
      if (!group) return [];
      // With no group in between, targets see the client's address or else, as for any IPv6 client, the load balancer's.
      const isMasked = !group.preserveClientIp || clients.length < peers.length;
      if (isMasked && !front && !peers.includes(ANYWHERE_V4)) {
        scope.warn(
          `allowFrom cannot keep anyone from port ${listener.port}: there is no security group, and ${scope.label(id)} does not see every client's address.`,
        );
      }
      return backendsOf({ ...group, id }, () => registeredIn(id, group.port, scope), scope).flatMap((backend) => {
        const { port = group.port } = backend;
        const traffic = trafficOn(port, group.protocol);
        const checks = trafficOn(group.healthCheck.port === 'traffic-port' ? port : group.healthCheck.port);
        const flows = front
          ? [{ traffic: [...traffic, ...checks], peers: [front] }]
          : [
              { traffic: [...traffic, PATH_MTU], peers: group.preserveClientIp ? clients : [] },
              { traffic: isMasked ? [...traffic, ...checks] : checks, peers: ranges },
            ];
        return openBackend(backend, group.openOn, flows, scope);
      });
    });
  });
}
