/** The rules that a load balancer needs in the security groups of its targets. */

import { ANYWHERE_V4, isIpv6 } from '../../../../model/cidr.js';
import { sortedSet } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { groupsNamedBy, type Listener, targetGroupsIn } from '../../../../model/kinds/balancing/listeners.js';
import type { Fields, Spec } from '../../../../model/kinds/index.js';
import { isGroupPeer, type Traffic } from '../../../../model/kinds/security/rules.js';
import type { Opening } from '../../../contract/kind.js';
import type { Scope } from '../../../contract/scope.js';
import { resolvePeers } from '../../security/rules.js';
import { type Backend, backendsOf } from '../targets/backends.js';
import { isDeclaredIpv6 } from '../targets/families.js';
import { classicRegistry } from '../targets/registry.js';
import { registeredIn } from '../targets/targets.js';
import { rangesOf } from './subnets.js';
import { checkTraffic, classicTraffic, groupsOfBalancer, opensTargets, trafficOn } from './wiring.js';

/** "Fragmentation needed", without which large packets to a client are lost in silence. */
const PATH_MTU: Traffic = { protocol: 'icmp', fromPort: 3, toPort: 4 };

const CLUSTER_TAG = 'kubernetes.io/cluster/';

/** Of a target's several groups: the one named by `openOn`, else the stack's own, else that of a Kubernetes cluster. */
function groupToOpen({ name, groups }: Backend, openOn: Id | undefined, scope: Scope): Id | undefined {
  if (groups.length === 0 || (groups.length === 1 && !openOn)) return groups[0];
  const only = (test: (id: Id) => unknown) => {
    const [first, second] = groups.filter(test);
    return second ? undefined : first;
  };
  const tagsOf = (id: Id) => Object.keys(scope.withId('SecurityGroup', id)?.live?.tags ?? {});
  const chosen = openOn
    ? only((id) => id === openOn)
    : (only((id) => scope.graph.withId(id)) ?? only((id) => tagsOf(id).some((key) => key.startsWith(CLUSTER_TAG))));
  if (!chosen) {
    const cause = `The target ${name} has the security groups ${groups.map((id) => scope.label(id)).join(', ')}, and it is not clear which to open.`;
    scope.refuse('/spec/allowFrom', cause, 'Name one of them in openOn, or set openTargets: false.');
  }
  return chosen;
}

interface Flow {
  traffic: Traffic[];
  peers: string[];
}

/** Lets each peer send its traffic to a backend. An address with no interface in the VPC has nothing to open. */
function openBackend(backend: Backend, openOn: Id | undefined, flows: Flow[], scope: Scope): Opening[] {
  const group = groupToOpen(backend, openOn, scope);
  if (!group) return [];
  return flows.flatMap(({ traffic, peers }) =>
    traffic.flatMap((one) =>
      peers.map((peer) => ({ group, rule: { ...one, peer, description: '', isDerived: true } })),
    ),
  );
}

/** Opens every backend of a target group. `flowsFor` is given its traffic and its health checks. */
const openGroup = (
  id: Id,
  group: Fields<'TargetGroup'>,
  flowsFor: (traffic: Traffic[], checks: Traffic[]) => Flow[],
  scope: Scope,
): Opening[] =>
  backendsOf({ ...group, id }, () => registeredIn(id, group.port, scope), scope).flatMap((backend) => {
    const { port = group.port } = backend;
    return openBackend(
      backend,
      group.openOn,
      flowsFor(trafficOn(port, group.protocol), checkTraffic(group, port)),
      scope,
    );
  });

/** Whoever adds rules that are left as found sees to their targets, unless those are the stack's. */
function groupsToOpen(listener: Listener, { lifecycle }: Spec<'LoadBalancer'>, { graph }: Scope): Id[] {
  const isOurs = (id: Id) => graph.withId(id) || groupsNamedBy(listener.action).includes(id);
  return sortedSet(targetGroupsIn(listener)).filter(
    (id) => !lifecycle.ignore.includes('listeners.rules') || isOurs(id),
  );
}

export function openTargets(wanted: Fields<'LoadBalancer'>, scope: Scope<'LoadBalancer'>): Opening[] {
  const spec = scope.node.declared?.spec;
  if (!spec || !opensTargets(spec)) return [];
  const [balancerGroup] = groupsOfBalancer(spec, scope);
  const ranges = balancerGroup ? [] : rangesOf(wanted.subnets, scope);

  return wanted.listeners.flatMap((listener) => {
    const allowFrom = spec.listeners.find(({ port }) => port === listener.port)?.allowFrom ?? spec.allowFrom ?? [];
    const peers = balancerGroup ? [] : resolvePeers(allowFrom, scope);
    if (peers.some(isGroupPeer)) {
      const cause = 'Targets cannot tell the security group of a client behind a load balancer that has none.';
      scope.refuse('/spec/securityGroups', cause, 'Remove "securityGroups: []", or give allowFrom as address ranges.');
    }
    const clients = peers.filter((peer) => !isIpv6(peer));
    return groupsToOpen(listener, spec, scope).flatMap((id) => {
      const group = scope.withId('TargetGroup', id)?.fields;
      if (!group) return [];
      if (!balancerGroup && isDeclaredIpv6(id, scope)) {
        const cause = `trueup opens the IPv6 targets of ${scope.label(id)} only to a load balancer's security group.`;
        scope.refuse('/spec/securityGroups', cause, 'Remove "securityGroups: []", or set openTargets: false.');
      }
      // Targets see the load balancer's address if the group does not preserve the client's, and for any IPv6 client.
      const isMasked = !group.preserveClientIp || clients.length < peers.length;
      if (isMasked && !balancerGroup && !peers.includes(ANYWHERE_V4)) {
        scope.warn(
          `allowFrom cannot keep anyone from port ${listener.port}: there is no security group, and ${scope.label(id)} does not see every client's address.`,
        );
      }
      const flowsFor = (traffic: Traffic[], checks: Traffic[]) =>
        balancerGroup
          ? [{ traffic: [...traffic, ...checks], peers: [balancerGroup] }]
          : [
              { traffic: [...traffic, PATH_MTU], peers: group.preserveClientIp ? clients : [] },
              { traffic: isMasked ? [...traffic, ...checks] : checks, peers: ranges },
            ];
      return openGroup(id, group, flowsFor, scope);
    });
  });
}

export function openInstances(wanted: Fields<'ClassicLoadBalancer'>, scope: Scope<'ClassicLoadBalancer'>): Opening[] {
  const { declared, id, current } = scope.node;
  if (!declared || !opensTargets(declared.spec)) return [];
  const flows = [{ traffic: classicTraffic(wanted), peers: groupsOfBalancer(declared.spec, scope).slice(0, 1) }];
  const backends = backendsOf(classicRegistry(id, wanted), () => current?.fields.instances ?? [], scope);
  return backends.flatMap((backend) => openBackend(backend, wanted.openOn, flows, scope));
}

/** Any of the load balancer's groups will do. The one that trueup derived for it lasts as long as it does. */
function groupOfHost(host: Id, scope: Scope): Id | undefined {
  const groups = scope.withId('LoadBalancer', host)?.fields?.securityGroups ?? [];
  const isDerived = (id: Id) => scope.withId('SecurityGroup', id)?.live?.owner?.address.includes('/LoadBalancer/');
  return (groups.length > 1 && groups.find(isDerived)) || groups[0];
}

export function openTargetsToHost(
  { loadBalancer, rules }: Fields<'ListenerRules'>,
  scope: Scope<'ListenerRules'>,
): Opening[] {
  const peer = scope.node.declared?.spec.openTargets && groupOfHost(loadBalancer, scope);
  if (!peer) return [];
  return sortedSet(rules.flatMap(({ action }) => groupsNamedBy(action))).flatMap((id) => {
    const group = scope.withId('TargetGroup', id)?.fields;
    return group
      ? openGroup(id, group, (traffic, checks) => [{ traffic: [...traffic, ...checks], peers: [peer] }], scope)
      : [];
  });
}
