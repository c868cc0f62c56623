/**
 * Which of the stack's load balancers may still use a rule, a security group or a machine. Each export gives the least
 * time that a step has to wait before it takes one away.
 */
import { looksLikeAddress } from '../../../../model/cidr.js';
import { sortedSet } from '../../../../model/collections.js';
import type { Direction, Rule } from '../../../../model/kinds/security/rules.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Graph } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { targetIdsOf, targetsIn } from './health.js';

import { type Balancer, isLosingTraffic, lagOfBalancer, longest, settleTimeOf } from './settling.js';

const stayingBalancers = (graph: Graph): Balancer[] =>
  [...graph.nodesOf('LoadBalancer'), ...graph.nodesOf('ClassicLoadBalancer')].flatMap(({ current }) => current ?? []);

/** The stack's target groups and Classic load balancers that exist, with the ports that they are known to send to. */
function liveRegistries(graph: Graph) {
  const groups = graph.nodesOf('TargetGroup').flatMap(({ candidates, wanted }) =>
    candidates.map(({ id, fields, facts }) => ({
      id,
      balancers: facts.balancers,
      ports: [fields.port, fields.healthCheck.port, ...(wanted?.targets ?? []).map(({ port }) => port)],
    })),
  );
  const classics = graph.nodesOf('ClassicLoadBalancer').flatMap(({ candidates }) =>
    candidates.map(({ id, fields }) => ({
      id,
      balancers: [id],
      ports: [...fields.listeners.map(({ instancePort }) => instancePort), fields.healthCheck?.port],
    })),
  );
  return [...groups, ...classics];
}

type LiveRegistry = ReturnType<typeof liveRegistries>[number];

const longestSettling = (registries: LiveRegistry[], scope: Scope, senders: Balancer[] = []) =>
  longest([...senders.map(lagOfBalancer), ...registries.map(({ id }) => settleTimeOf(id, scope))]);

const balancersIn = (group: string, { graph }: Scope) =>
  graph.index(stayingBalancers).filter(({ fields }) => fields.securityGroups?.includes(group));

/** Those on these load balancers, and those on none, which may have been on one a moment ago. */
const registriesOn = (balancers: Balancer[], { graph }: Scope): LiveRegistry[] =>
  graph
    .index(liveRegistries)
    .filter((registry) =>
      balancers.some(({ id }) => registry.balancers.length === 0 || registry.balancers.includes(id)),
    );

/** The registries whose traffic an ingress rule may let in. */
function registriesAdmittedBy({ peer, protocol, fromPort, toPort }: Rule, scope: Scope): LiveRegistry[] {
  const senders = balancersIn(peer, scope);
  if (senders.length > 0) return registriesOn(senders, scope);
  // One of the stack's own groups that no load balancer has stands for other machines.
  if (!looksLikeAddress(peer) && scope.graph.withId(peer)) return [];
  const isOpen = (port: unknown) =>
    protocol === '-1' || (typeof port === 'number' && fromPort <= port && port <= toPort);
  return scope.graph.index(liveRegistries).filter(({ ports }) => ports.some(isOpen));
}

/** For a step that closes these rules of a security group. */
export function settlingToClose(group: string, rules: Rule[], direction: Direction, scope: Scope): number {
  const own = balancersIn(group, scope);
  // A machine's egress does not stop its replies, and a load balancer's ingress faces its clients.
  if (direction === 'egress') return longestSettling(registriesOn(own, scope), scope, own);
  if (own.length > 0) return 0;
  const senders = rules.flatMap(({ peer }) => balancersIn(peer, scope));
  return longestSettling(
    rules.flatMap((rule) => registriesAdmittedBy(rule, scope)),
    scope,
    senders,
  );
}

/** The registries that may reach a machine in these groups. The rules of other people's groups are not read for this. */
function registriesReaching(groups: string[], scope: Scope): LiveRegistry[] {
  const registries = sortedSet(groups).flatMap((id) => {
    const live = scope.graph.withId<'SecurityGroup'>(id)?.candidates.find((one) => one.id === id);
    return (
      live?.fields.ingress.flatMap((rule) => registriesAdmittedBy(rule, scope)) ?? scope.graph.index(liveRegistries)
    );
  });
  return [...new Set(registries)];
}

/** For a step that takes these security groups off a machine or a load balancer. */
export function settlingToLeaveGroups(groups: string[], scope: Scope): number {
  const senders = groups.flatMap((group) => balancersIn(group, scope));
  const registries = senders.length > 0 ? registriesOn(senders, scope) : registriesReaching(groups, scope);
  return longestSettling(registries, scope);
}

/** For a step that stops or terminates a machine. */
export function settlingToStop(machine: Resource<'Instance'>, scope: Scope): number | undefined {
  const { fields } = machine;
  if (fields.state !== 'running') return undefined;
  // A registry that still has the machine is left in this run, and one that does not may just have been.
  const mayHaveLeft = ({ id }: LiveRegistry) =>
    isLosingTraffic(id, scope) || !targetsIn(id, scope).some((target) => targetIdsOf(machine).includes(target.id));
  const left = registriesReaching(fields.securityGroups, scope).filter(mayHaveLeft);
  return longestSettling(left, scope);
}

/** For a step that terminates every member of a pool, which may just have left any registry that can reach them. */
export function settlingToEmpty({ fields, holds }: Resource<'AutoScalingGroup'>, scope: Scope): number {
  const { id } = fields.launchTemplate;
  const template = scope.graph.withId<'LaunchTemplate'>(id)?.candidates.find((one) => one.id === id);
  const all = scope.graph.index(liveRegistries);
  const groups = template?.fields.securityGroups ?? [];
  const reaching = groups.length > 0 ? registriesReaching(groups, scope) : all;
  return longestSettling([...reaching, ...all.filter((registry) => holds.includes(registry.id))], scope);
}
