/** Draws the network twice: as the snapshot has it, and as the plan's steps will leave it. */
import type { Kind } from '../../model/address.js';
import { sortedSet } from '../../model/collections.js';
import { asId, BLANK, type Id, isPrefixList } from '../../model/id.js';
import { stringsIn } from '../../model/json.js';
import { emptyNetwork, entriesOf, joinNetworks, type Network, peersOf } from '../../model/network.js';
import { isPlaceholder } from '../../model/placeholder.js';
import { rulesOfGroup } from '../../model/snapshot.js';
import { type Draft, isCall } from '../contract/draft.js';
import { type Graph, type Node, retireesOf } from '../contract/graph.js';
import type { Kinds } from '../contract/kind.js';
import { follow, vpcIn } from '../contract/references.js';
import { Scope } from '../contract/scope.js';
import { observe } from './match.js';
import { isReleased } from './retire.js';

/** Those that the nodes are in, and those of what they refer to. */
export function vpcsOf({ inquiry }: Graph, nodes: readonly Node[]): Id[] {
  const fields = nodes.flatMap(({ wanted, candidates }) => [wanted, ...candidates.map((one) => one.fields)]);
  const referred = inquiry.resources(stringsIn(fields).map(asId)).map((one) => one.fields);
  const vpcs = [...fields, ...referred].flatMap((one) => vpcIn(one) || []);
  return sortedSet(vpcs);
}

/** The Stack's own, which need hold nothing of the stack yet. */
export function homeVpcOf(graph: Graph): Id | undefined {
  const { vpc } = graph.desired.stack;
  return vpc && follow(graph, vpc, () => BLANK)[0]?.id;
}

/** Those that a whole picture shows with their listeners. A plan of a part takes the others to be as they were. */
export function balancersIn({ balancers }: Network, graph: Graph): Id[] {
  const all = entriesOf(balancers).map(([id]) => id);
  return graph.part && !graph.part.hasNewRules ? all.filter((id) => graph.withId(id)) : all;
}

/** A picture is drawn without the network ACLs and the listeners that could not be read. */
export const whatWasRead = (graph: Graph, network: Network) => ({
  hasAcls: entriesOf(network.vpcs).every(([id]) => isPlaceholder(id) || graph.inquiry.check('aclEntries', id)),
  hasListeners: balancersIn(network, graph).every((id) => isPlaceholder(id) || graph.inquiry.check('forwarding', id)),
});

export const unreadParts = ({ inquiry }: Graph): string[] =>
  [...inquiry.warnings].filter((warning) => warning.startsWith('Could not check'));

function addAcls(network: Network, vpc: Id, { inquiry }: Graph): void {
  for (const { id, isDefault, subnets, ingress, egress } of inquiry.check('aclEntries', vpc) ?? []) {
    network.acls[id] = { ingress, egress };
    const found = network.vpcs[vpc];
    if (found && isDefault) network.vpcs[vpc] = { ...found, defaultAcl: id };
    for (const [subnet, facts] of entriesOf(network.subnets))
      if (subnets.includes(subnet)) network.subnets[subnet] = { ...facts, acl: id };
  }
}

/** The VPCs, without the rules of groups and the listeners of load balancers. Undefined if they could not be read. */
export function outline(graph: Graph, given: readonly Id[]): Network | undefined {
  const vpcs = given.filter((vpc) => !isPlaceholder(vpc));
  const parts = vpcs.map((vpc) => graph.inquiry.check('network', vpc));
  const network = joinNetworks(emptyNetwork(), ...parts.flatMap((part) => part ?? []));
  for (const vpc of vpcs) addAcls(network, vpc, graph);
  for (const { id, address, candidates } of graph.nodes)
    for (const known of [id, ...candidates.map((one) => one.id)]) network.names[known] = address;
  return parts.includes(undefined) ? undefined : network;
}

function addGroup(network: Network, id: Id, graph: Graph): boolean {
  const own = graph.withId(id) && graph.inquiry.snapshot.resources[id];
  const rules = own && rulesOfGroup(own);
  if (rules) {
    network.groups[id] = rules;
    return true;
  }
  const found = graph.inquiry.check('groupRules', id);
  if (found) [network.groups[id], network.names[id]] = [found, found.name];
  return found !== undefined;
}

/** Returns whether every group could be read. The stack's own are in the snapshot already. */
export const addGroups = (network: Network, ids: readonly Id[], graph: Graph): boolean =>
  sortedSet(ids.filter((id) => !isPlaceholder(id)))
    .map((id) => addGroup(network, id, graph))
    .every(Boolean);

export const groupsIn = ({ hosts }: Network): Id[] =>
  Object.values(hosts).flatMap((some) => some.flatMap((host) => host.groups));

export function addPrefixLists(network: Network, { inquiry }: Graph): void {
  const peers = Object.values(network.groups).flatMap(peersOf);
  const destinations = Object.values(network.tables).flatMap((routes) => routes.map(({ to }) => to));
  for (const list of new Set([...peers, ...destinations].filter(isPrefixList))) {
    const ranges = network.prefixLists[list] ?? inquiry.check('prefixListRanges', list);
    if (ranges) network.prefixLists[list] = ranges;
  }
}

export function addForwarding(network: Network, balancers: readonly Id[], graph: Graph): void {
  for (const id of balancers) {
    const found = network.balancers[id] && graph.inquiry.check('forwarding', id);
    if (!found) continue;
    if (found.name && !graph.withId(id)) network.names[id] = found.name;
    network.balancers[id] = found.balancer;
    Object.assign(network.registries, found.registries);
  }
}

/** What routes led to a resource that is gone leads nowhere. */
function erase(network: Network, gone: ReadonlySet<Id>): void {
  for (const records of Object.values(network))
    if (records !== network.names) for (const id of gone) delete records[id];
  for (const [table, routes] of entriesOf(network.tables))
    if (routes.some(({ via }) => gone.has(via)))
      network.tables[table] = routes.map((route) => (gone.has(route.via) ? { ...route, isBlackhole: true } : route));
}

function drawRetirees<K extends Kind>(
  network: Network,
  graph: Graph,
  kinds: Kinds,
  node: Node<K>,
  busy: ReadonlySet<Id>,
): Id[] {
  const deleted = isReleased(graph, node) ? [] : retireesOf(node).filter(({ id }) => busy.has(id));
  for (const live of deleted) kinds[node.kind].erase?.(network, live, new Scope(graph, node));
  return deleted.map(({ id }) => id);
}

function drawCurrent<K extends Kind>(network: Network, graph: Graph, kinds: Kinds, node: Node<K>): void {
  const { current, wanted } = node;
  const [kind, scope] = [kinds[node.kind], new Scope(graph, node)];
  if (wanted && kind.draw) kind.draw(network, wanted, scope, current && observe(kind, current, wanted, scope));
}

/** The resources that have a call among the drafts. Any other stays as it is, as under `--only`. */
export const subjectsOf = (drafts: readonly Draft[]): Set<Id> =>
  new Set(drafts.filter(isCall).map(({ subject }) => subject));

export function drawAfter(before: Network, graph: Graph, kinds: Kinds, drafts: readonly Draft[]): Network {
  const network = joinNetworks(emptyNetwork(), before);
  const busy = subjectsOf(drafts);
  const gone = graph.nodes.flatMap((node) => drawRetirees(network, graph, kinds, node, busy));
  // A call may change what it only names, as when an instance registers itself in a target group.
  const named = new Set(stringsIn(drafts.filter(isCall).map(({ work }) => work.input)));
  const isNamed = ({ id, current }: Node) => named.has(id) || named.has(current?.awsName ?? id);
  for (const node of graph.nodes) if (busy.has(node.id) || isNamed(node)) drawCurrent(network, graph, kinds, node);
  for (const { redraws } of drafts) redraws?.(network);
  erase(network, new Set(gone));
  return network;
}

/** The same picture, had nobody changed a machine since AWS launched it for the stack. */
export function drawAsLaunched(planned: Network, graph: Graph, kinds: Kinds): Network {
  const network = joinNetworks(emptyNetwork(), planned);
  const redraw = <K extends Kind>(node: Node<K>) =>
    node.current && kinds[node.kind].drawAsLaunched?.(network, node.current, new Scope(graph, node));
  graph.nodes.forEach(redraw);
  const unseen = groupsIn(network).filter((id) => !network.groups[id]);
  addGroups(network, unseen, graph);
  return network;
}
