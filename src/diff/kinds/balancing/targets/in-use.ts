/**
 * Which of the stack's load balancers may still be using a rule, a security group or a machine. An earlier run may have
 * moved traffic a moment ago and left no trace, so whatever a load balancer could reach counts as in use. Each export
 * gives `settles` for a step that takes such a thing away: the longest settle time of the registries concerned.
 */
import type { Kind } from '../../../../model/address.js';
import { sortedSet } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { type Direction, isGroupPeer, type Rule } from '../../../../model/kinds/security/rules.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Graph } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { targetIdsOf, targetsIn } from './health.js';
import { type Balancer, isLosingTraffic, lagOfBalancer, longest, settleTimeOf } from './settling.js';
import { type LiveRegistry, unreadBalancersWith, unreadRegistries } from './unread.js';

const ownWithId = <K extends Kind>(id: Id, { graph }: Scope) =>
  graph.withId<K>(id)?.candidates.find((one) => one.id === id);

const stayingBalancers = (graph: Graph): Balancer[] =>
  [...graph.nodesOf('LoadBalancer'), ...graph.nodesOf('ClassicLoadBalancer')].flatMap(({ current }) => current ?? []);

/** The stack's target groups and Classic load balancers that exist, with the ports that they are known to send to. */
function liveRegistries(graph: Graph): LiveRegistry[] {
  const groups = graph.nodesOf('TargetGroup').flatMap(({ candidates, wanted }) =>
    candidates.map(({ id, fields, facts }) => ({
      id,
      balancers: facts.balancers,
      ports: [fields.port, fields.healthCheck.port, ...(wanted?.targets ?? []).map(({ port }) => port)],
    })),
  );
  const classics = graph.candidatesOf('ClassicLoadBalancer').map(({ id, fields }) => ({
    id,
    balancers: [id],
    ports: [...fields.listeners.map(({ instancePort }) => instancePort), fields.healthCheck?.port],
  }));
  return [...groups, ...classics, ...unreadRegistries(graph)];
}

/** `senders` are load balancers whose lag counts even if they have no registry. */
function settleTimeOfAll(registries: LiveRegistry[], scope: Scope, senders: Balancer[] = []): number {
  scope.graph.need(registries.flatMap(({ unread }) => (unread?.isIdle ? unread : [])));
  const times = registries.map(({ id, unread }) => unread?.lag ?? settleTimeOf(id, scope));
  return longest([...senders.map(lagOfBalancer), ...times]);
}

/** `peer` may also be an address range, which is no load balancer's group. */
function balancersWithGroup(peer: string, scope: Scope): Balancer[] {
  const { graph } = scope;
  if (graph.part && isGroupPeer(peer)) graph.need(unreadBalancersWith(peer, scope));
  return graph.index(stayingBalancers).filter(({ fields }) => fields.securityGroups?.some((group) => group === peer));
}

/** The registries on these load balancers, and those on none, which may have been on one a moment ago. */
const registriesOn = (balancers: Balancer[], { graph }: Scope): LiveRegistry[] =>
  graph
    .index(liveRegistries)
    .filter((registry) =>
      balancers.some(({ id }) => registry.balancers.length === 0 || registry.balancers.includes(id)),
    );

/** The registries whose traffic an ingress rule may let in. */
function registriesAdmittedBy({ peer, protocol, fromPort, toPort }: Rule, scope: Scope): LiveRegistry[] {
  const senders = balancersWithGroup(peer, scope);
  if (senders.length > 0) return registriesOn(senders, scope);
  // A security group of the stack's that no load balancer has lets in only other machines.
  if (isGroupPeer(peer) && scope.graph.withId(peer)) return [];
  const isOpen = (port: unknown) =>
    protocol === '-1' || (typeof port === 'number' && fromPort <= port && port <= toPort);
  return scope.graph.index(liveRegistries).filter(({ ports }) => ports.some(isOpen));
}

/** For a step that closes these rules of a security group. */
export function settlingToClose(group: Id, rules: Rule[], direction: Direction, scope: Scope): number {
  const own = balancersWithGroup(group, scope);
  // Only a load balancer's egress matters: a machine's replies need no rule.
  if (direction === 'egress') return settleTimeOfAll(registriesOn(own, scope), scope, own);
  const senders = rules.flatMap(({ peer }) => balancersWithGroup(peer, scope));
  // A load balancer's ingress faces its clients, unless another one has it as a target.
  if (own.length > 0 && senders.every((sender) => own.includes(sender))) return 0;
  const admitted = rules.flatMap((rule) => registriesAdmittedBy(rule, scope));
  return settleTimeOfAll(admitted, scope, senders);
}

/** For a step that narrows a network ACL, which any of them may have to cross. */
export const settlingToFilter = (scope: Scope): number =>
  settleTimeOfAll([...scope.graph.index(liveRegistries)], scope);

/** The registries that may reach a machine in these security groups. Someone else's group is taken to let in all. */
function registriesReaching(groups: Id[], scope: Scope): LiveRegistry[] {
  const registries = sortedSet(groups).flatMap((id) => {
    const live = ownWithId<'SecurityGroup'>(id, scope);
    return (
      live?.fields.ingress.flatMap((rule) => registriesAdmittedBy(rule, scope)) ?? scope.graph.index(liveRegistries)
    );
  });
  return [...new Set(registries)];
}

/** For a step that takes these security groups off a machine or a load balancer. */
export function settlingToLeaveGroups(groups: Id[], scope: Scope): number {
  const senders = groups.flatMap((group) => balancersWithGroup(group, scope));
  const registries = senders.length > 0 ? registriesOn(senders, scope) : registriesReaching(groups, scope);
  return settleTimeOfAll(registries, scope);
}

/** For a step that stops or terminates a machine. */
export function settlingToStop(machine: Resource<'Instance'>, scope: Scope): number | undefined {
  const { fields } = machine;
  if (fields.state !== 'running') return undefined;
  // Where the machine is still registered, it drains in this run, and that wait has its own lag. It may just have left
  // any other registry.
  const mayHaveLeft = ({ id }: LiveRegistry) =>
    isLosingTraffic(id, scope) || !targetsIn(id, scope).some((target) => targetIdsOf(machine).includes(target.id));
  const left = registriesReaching(fields.securityGroups, scope).filter(mayHaveLeft);
  return settleTimeOfAll(left, scope);
}

/** For a step that terminates every member of a pool, which may just have left any registry that can reach them. */
export function settlingToEmpty({ fields, holds }: Resource<'AutoScalingGroup'>, scope: Scope): number {
  const template = ownWithId<'LaunchTemplate'>(fields.launchTemplate.id, scope);
  const all = scope.graph.index(liveRegistries);
  const groups = template?.fields.securityGroups ?? [];
  const reaching = groups.length > 0 ? registriesReaching(groups, scope) : all;
  return settleTimeOfAll([...reaching, ...all.filter((registry) => holds.includes(registry.id))], scope);
}
