/** Gives every address a node, and every node the live resources that could be it. */

import { addressOf, type Kind } from '../../model/address.js';
import { sortBy } from '../../model/collections.js';
import { type Declared, stackNames } from '../../model/desired.js';
import { differs } from '../../model/json.js';
import { hasOwnTags } from '../../model/kinds/index.js';
import { generationOf } from '../../model/ownership.js';
import { didYouMeanAddress } from '../../model/problem.js';
import { kindsToList } from '../../model/services.js';
import type { Resource } from '../../model/snapshot.js';
import { type DeclaredNode, type Graph, isDeclared, mayStay, type Node } from '../contract/graph.js';
import type { Kinds } from '../contract/kind.js';

function declare<K extends Kind>(graph: Graph, kinds: Kinds, given: Declared<K>, parent?: string): void {
  const kind = kinds[given.kind];
  const { declared, address } = graph.declare(kind.expand?.(given) ?? given, parent);
  for (const companion of kind.companions?.(declared) ?? []) declare(graph, kinds, companion, address);
}

/** The newest generation, so that a replacement is finished and not undone; then one in use; then the oldest. */
function bestFirst(candidates: Resource[], held: ReadonlySet<string>): Resource[] {
  const rank = ({ id, tags, createdAt = '' }: Resource) =>
    `${1e9 - 1 - generationOf(tags)} ${Number(!held.has(id))} ${createdAt} ${id}`;
  return sortBy(candidates, rank);
}

const ownedOf = <K extends Kind>({ part, inquiry }: Graph, kind: K) => (part ? part.owned(kind) : inquiry.owned(kind));

/** An unread group that a rule names is taken as it was found. With no manifest and no retiree, it gets no step. */
function keepAsFound<K extends Kind>(node: Node<K>): void {
  node.current = node.candidates[0];
  node.id = node.current?.id ?? node.id;
  node.wanted = node.current?.fields;
}

function addCandidates<K extends Kind>(graph: Graph, kinds: Kinds, kind: K, renames: Map<string, string>): void {
  const stacks = stackNames(graph.desired.stack);
  const owned = (ownedOf(graph, kind) ?? []).filter(({ owner }) => owner && stacks.includes(owner.stack));
  const heirs = kinds[kind].heirs?.(owned, graph);
  for (const resource of owned) {
    const { id, owner } = resource;
    const address = owner && (heirs?.get(id) ?? renames.get(owner.address) ?? owner.address);
    if (address) graph.addCandidate(graph.ensure(kind, address), resource);
  }
}

export function gather(graph: Graph, kinds: Kinds): void {
  const { desired, inquiry, options, part } = graph;
  const chosen = desired.resources.filter(({ address }) => part?.has(address) ?? !options.destroy);
  for (const declared of chosen) declare(graph, kinds, declared);

  const renames = new Map<string, string>();
  for (const { kind, address, declared } of graph.nodes.filter(isDeclared)) {
    const { renamedFrom } = declared.spec.lifecycle;
    if (renamedFrom) renames.set(addressOf(kind, renamedFrom), address);
  }
  for (const kind of kindsToList(desired, inquiry.ask('services', desired.stack.name)))
    addCandidates(graph, kinds, kind, renames);

  const held = new Set(Object.values(inquiry.snapshot.resources).flatMap(({ holds }) => holds));
  for (const node of graph.nodes) node.candidates = bestFirst(node.candidates, held);
  graph.nodes.filter(({ address }) => part?.isPeer(address)).forEach(keepAsFound);
  for (const node of graph.nodes.filter(isDeclared)) {
    refuseMerging(graph, node);
    adopt(graph, node);
    node.current = node.candidates.find(mayStay);
    node.id = node.current?.id ?? node.id;
  }
}

/** Under both names at once, only a successor beside its predecessor is one resource. Any others would be pruned. */
function refuseMerging({ desired: { stack }, inquiry }: Graph, { kind, address, candidates }: DeclaredNode): void {
  if (!hasOwnTags(kind)) return;
  const alive = candidates.filter(mayStay);
  const isCurrent = ({ owner }: Resource) => owner?.stack === stack.name && owner.address === address;
  const renamed = alive.find(isCurrent);
  const former =
    renamed && alive.find((one) => !isCurrent(one) && generationOf(one.tags) >= generationOf(renamed.tags));
  if (!former) return;
  inquiry.refuse({
    address,
    at: '/spec/lifecycle/renamedFrom',
    cause: `It is ${renamed.id}, and renamedFrom would merge it with ${former.owner?.address} of the stack "${former.owner?.stack}", ${former.id}.`,
    fix: 'Remove renamedFrom, or first remove one of the two.',
  });
}

/** Once anything lives at the address, `adopt` has done its work and is not looked at again. */
function adopt<K extends Kind>(graph: Graph, node: DeclaredNode<K>): void {
  const { kind, address, candidates, declared } = node;
  // These services know a resource by the end of its ARN.
  const key = declared.spec.lifecycle.adopt?.replace(
    /^arn:[^:]+:(ec2:.*?\/|autoscaling:.*?:autoScalingGroupName\/)/,
    '',
  );
  if (!key || candidates.length > 0 || !ownedOf(graph, kind)) return;
  const refuse = (cause: string, fix: string) =>
    graph.inquiry.refuse({ address, at: '/spec/lifecycle/adopt', cause, fix });

  const [found, second] = graph.inquiry.find<K, 'full'>('full', { kind, key }).filter(({ isGoing }) => !isGoing);
  const rival = found && graph.withId(found.id);
  if (!found) refuse(`There is no ${kind} "${key}" to adopt.`, 'Check it, or remove adopt to create a new one.');
  else if (second) refuse(`More than one ${kind} is named "${key}".`, 'Give its id.');
  else if (rival) refuse(`${found.id} is already ${rival.address}.`, 'To rename it, use lifecycle.renamedFrom.');
  // It is the stack's own where an earlier apply adopted it, and the note that leads to it is lost.
  else if (found.owner && differs(found.owner, { stack: graph.desired.stack.name, address })) {
    refuse(`${found.id} belongs to the stack "${found.owner.stack}".`, 'Remove it there first, with onRemove: retain.');
  } else graph.addCandidate(node, found);
}

export function checkChosenAddresses(graph: Graph): void {
  const known = graph.nodes.map(({ address }) => address);
  for (const flag of ['only', 'replace'] as const) {
    for (const address of graph.options[flag]?.filter((given) => !graph.at(given)) ?? []) {
      const isRules = graph.desired.access?.some((rules) => rules.address === address);
      const [fault, fix] = isRules
        ? ['is no resource', 'Give the address of a resource. Plans check the rules by themselves.']
        : ['is not in this stack', didYouMeanAddress(address, known) ?? 'An address is Kind/name.'];
      graph.inquiry.refuse({ cause: `--${flag} names ${address}, which ${fault}.`, fix });
    }
  }
}
