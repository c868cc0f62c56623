import { addressOf, type Kind } from '../../model/address.js';
import { groupByEach, sortBy } from '../../model/collections.js';
import { BLANK, type Id } from '../../model/id.js';
import type { CommonFields } from '../../model/kind.js';
import type { Fields } from '../../model/kinds/index.js';
import { clusterFit } from '../../model/managers.js';
import { isPlaceholder } from '../../model/placeholder.js';
import { describeTags, type Lookup, matchesTags, type Reference } from '../../model/reference.js';
import type { Resource } from '../../model/snapshot.js';
import type { Tags } from '../../model/tags.js';
import { type Graph, isDeclared, type Node } from './graph.js';
import { plannedTags } from './tags.js';

/** What a reference leads to, as it will be once the plan has run. */
export interface Referent<K extends Kind = Kind> {
  /** Blank if the reference leads nowhere, which has then been reported. */
  id: Id;
  readonly fields: Fields<K> | undefined;
  /** Undefined for what this plan creates. */
  live?: Resource<K> | undefined;
  /** Undefined for what the stack does not keep. */
  node?: Node<K>;
}

export const NOWHERE: Referent<never> = { id: BLANK, fields: undefined };

const ofNode = <K extends Kind>(graph: Graph, node: Node<K>): Referent<K> => ({
  id: node.id,
  live: node.current,
  node,
  get fields() {
    return graph.wantedBy(node);
  },
});

function ofResource<K extends Kind>(graph: Graph, live: Resource<K>): Referent<K> {
  const node = graph.withId<K>(live.id);
  return node?.id === live.id ? ofNode(graph, node) : { id: live.id, fields: live.fields, live };
}

export function referentWithId<K extends Kind>(graph: Graph, kind: K, id: Id): Referent<K> | undefined {
  const node = graph.withId<K>(id);
  if (node?.id === id) return ofNode(graph, node);
  if (isPlaceholder(id)) return undefined;
  const live = node?.candidates.find((one) => one.id === id) ?? graph.inquiry.find<K, 'id'>('id', { kind, id })[0];
  return live && ofResource(graph, live);
}

export const vpcIn = (fields: CommonFields | undefined): Id | undefined => fields?.vpc;

/** Each node under every tag that it may end up with, so that a lookup need not try them all. */
const nodesByTag = (graph: Graph) =>
  groupByEach(graph.nodes.filter(isDeclared), (node) => {
    const tags = [plannedTags(graph, node), ...node.candidates.map((one) => one.tags)].flatMap(Object.entries);
    return new Set([node.kind, ...tags.map(([key, value]) => `${node.kind} ${key}=${value}`)]);
  });

function lookUp<K extends Kind>(graph: Graph, kind: K, { tags, cluster }: Lookup): Referent<K>[] {
  const exact = Object.entries(tags).filter(([, value]) => !value.includes('*'));
  const index = graph.index(nodesByTag);
  const shortlists = [kind, ...exact.map(([key, value]) => `${kind} ${key}=${value}`)].map(
    (key) => index.get(key) ?? [],
  );
  const planned = (sortBy(shortlists, ({ length }) => length)[0] ?? [])
    .filter((node) => matchesTags(plannedTags(graph, node), tags))
    .map((node) => ofNode(graph, node as Node as Node<K>));
  const others = graph.inquiry.find<K, 'tags'>('tags', { kind, tags }).filter(({ id }) => !graph.withId(id));
  const found = [...planned, ...others.map((live) => ofResource(graph, live))];
  return cluster ? found.filter((one) => clusterFit(tagsOf(graph, one), cluster) !== 'foreign') : found;
}

/** As they will be once the plan has run. */
export const tagsOf = (graph: Graph, { node, live }: Referent): Tags =>
  node && isDeclared(node) ? plannedTags(graph, node) : (live?.tags ?? {});

/** Everything that a reference matches, by id. Lookups are confined to `vpc`. */
export function follow<K extends Kind>(graph: Graph, reference: Reference<K>, vpc: () => Id) {
  const kind = reference.refersTo;
  let found: (Referent<K> | undefined)[];
  if ('name' in reference) {
    const node = graph.at<K>(addressOf(kind, reference.name));
    return node ? [ofNode(graph, node)] : [];
  }
  if ('id' in reference) {
    found = [referentWithId(graph, kind, reference.id)];
  } else {
    const within = kind === 'Vpc' ? undefined : vpc();
    const matches =
      'tags' in reference
        ? lookUp(graph, kind, reference)
        : graph.inquiry.find<K, 'name'>('name', { kind, name: reference.awsName }).map((one) => ofResource(graph, one));
    found = matches.filter((one) => !within || (vpcIn(one.fields) || within) === within);
  }
  return sortBy(
    found.filter((one): one is Referent<K> => one !== undefined && !one.live?.isGoing),
    ({ id }) => id,
  );
}

export function describeReference(reference: Reference): string {
  if ('tags' in reference) {
    const { tags, cluster } = reference;
    return `with the tags ${describeTags(tags)}${cluster ? ` that the cluster ${cluster} may use` : ''}`;
  }
  if ('id' in reference) return `with the id ${reference.id}`;
  return `named ${'name' in reference ? reference.name : reference.awsName}`;
}
