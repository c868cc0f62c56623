/** What a plan of a part of the stack has to know of the registries that it has not read. All are empty for a whole plan. */
import { addressOf } from '../../../../model/address.js';
import { sortedSet } from '../../../../model/collections.js';
import { BLANK, type Id } from '../../../../model/id.js';
import { forwardsOf, isHttp } from '../../../../model/kinds/balancing/listeners.js';
import type { TargetSpec } from '../../../../model/kinds/balancing/targets.js';
import type { Rule } from '../../../../model/kinds/security/rules.js';
import { placeholder } from '../../../../model/placeholder.js';
import { referencesIn } from '../../../../model/reference.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Graph } from '../../../contract/graph.js';
import type { Entry } from '../../../contract/part.js';
import type { Scope } from '../../../contract/scope.js';
import { groupsAt } from './backends.js';
import { targetsIn } from './health.js';
import type { RegistryKind } from './registry.js';
import { LAG_SECONDS } from './settling.js';

export interface LiveRegistry {
  id: Id;
  balancers: Id[];
  /** Those that it is known to send to. */
  ports: unknown[];
  /** Its manifest tells how long its load balancer lags. One that gets no traffic may be draining, and has to be read. */
  unread?: { address: string; lag: number; isIdle: boolean };
}

function groupsSentTo(graph: Graph): Set<string> {
  const actions = [
    ...graph.unreadOf('LoadBalancer').flatMap(({ spec }) => spec.listeners.flatMap((one) => [one, ...one.rules])),
    ...graph.unreadOf('ListenerRules').flatMap(({ spec }) => spec.rules),
  ];
  const active = actions.flatMap(({ action }) => forwardsOf(action)).filter(({ weight }) => weight > 0);
  return new Set(active.flatMap(({ targetGroup: to }) => ('name' in to ? addressOf('TargetGroup', to.name) : [])));
}

export function unreadRegistries(graph: Graph): LiveRegistry[] {
  const standIn = (address: string, lag: number, isIdle: boolean, ports: unknown[]) => ({
    id: placeholder(address),
    balancers: isIdle ? [] : [BLANK],
    ports,
    unread: { address, lag, isIdle },
  });
  const groups = graph.unreadOf('TargetGroup').map(({ address, spec }) => {
    const { protocol = 'http', port, healthCheck, targets = [] } = spec;
    const ports = [port, healthCheck.port, ...targets.map((target) => target.port)];
    const lag = LAG_SECONDS[isHttp(protocol) ? 'other' : 'network'];
    return standIn(address, lag, !graph.index(groupsSentTo).has(address), ports);
  });
  const classics = graph.unreadOf('ClassicLoadBalancer').map(({ address, spec: { listeners, healthCheck } }) => {
    const ports = [...listeners.map(({ instancePort }) => instancePort), healthCheck?.port];
    return standIn(address, LAG_SECONDS.other, false, ports);
  });
  return [...groups, ...classics];
}

/** The load balancers that may have this security group. */
export function unreadBalancersWith(group: Id, scope: Scope): Entry[] {
  const { node, live } = scope.withId('SecurityGroup', group) ?? {};
  const address = node?.address ?? live?.owner?.address;
  return scope.graph
    .unreadOf('LoadBalancer', 'ClassicLoadBalancer')
    .filter(({ spec }) =>
      spec.securityGroups?.some((one) => !('name' in one) || addressOf('SecurityGroup', one.name) === address),
    );
}

const targetsOf = ({ spec }: Entry<RegistryKind>): TargetSpec[] | undefined =>
  'listeners' in spec ? spec.instances : spec.targets;

const registries = (graph: Graph) => graph.unreadOf('TargetGroup', 'ClassicLoadBalancer');

export const leavingTargetsAsFound = (graph: Graph): Entry[] => registries(graph).filter((one) => !targetsOf(one));

/** What may lead to any machine, since the manifests do not name all that stands behind it. */
export function withUnnamedTargets(graph: Graph): Entry[] {
  const pools = graph.unreadOf('AutoScalingGroup');
  const withPools = new Set(pools.flatMap(({ names }) => names));
  const isNamed = (target: TargetSpec) => 'function' in target || referencesIn(target).some((one) => 'name' in one);
  return [
    ...registries(graph).filter((one) => !(targetsOf(one)?.every(isNamed) ?? withPools.has(one.address))),
    ...pools.filter(({ spec }) => !('name' in spec.launchTemplate)),
    ...graph.unreadOf('LaunchTemplate').filter(({ spec }) => spec.copyFrom),
  ];
}

/** What may have the stack derive rules in someone else's security group. */
export const withOthersGroups = (graph: Graph): Entry[] => [
  ...withUnnamedTargets(graph),
  ...(graph.part?.unread ?? []).filter(({ spec }) =>
    referencesIn(spec).some((one) => one.refersTo === 'SecurityGroup' && !('name' in one)),
  ),
];

/** What may need one of these rules. A rule for a load balancer's own group serves no other. */
export const mayNeed = (rules: Rule[], graph: Graph): Entry[] =>
  rules.every(({ peer }) => graph.withId(peer)?.parent) ? [] : withUnnamedTargets(graph);

/** The groups of a registry's present targets. */
export const groupsBehind = ({ id, fields }: Resource<RegistryKind>, scope: Scope): Id[] =>
  sortedSet(targetsIn(id, scope).flatMap((target) => groupsAt(target.id, fields.vpc ?? BLANK, scope) ?? []));
