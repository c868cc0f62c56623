/** Someone else's load balancer as a `ListenerRules` sees it. */

import type { Id } from '../../../../model/id.js';
import { differs, digest } from '../../../../model/json.js';
import { certificateClaimsIn } from '../../../../model/kinds/balancing/claims.js';
import { ruleSetOf } from '../../../../model/kinds/balancing/listener-rules.js';
import { groupsNamedBy, type LiveListener, type LiveRule } from '../../../../model/kinds/balancing/listeners.js';
import type { Fields } from '../../../../model/kinds/index.js';
import { isRetained, ownerOf } from '../../../../model/ownership.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Tags } from '../../../../model/tags.js';
import type { Graph } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { withRecord } from '../listeners/given.js';
import { liveListeners } from '../listeners/live.js';

export type Guest = Fields<'ListenerRules'>;
type Live = Resource<'ListenerRules'>;

export interface Visit {
  host: Resource<'LoadBalancer'>;
  listener: LiveListener;
  /** The host's other listeners, which share its quotas and its target groups. */
  elsewhere: LiveListener[];
  /** Of the listener and its rules, by ARN. */
  tags: Record<Id, Tags>;
}

export const hostWithId = (key: Id, { graph }: Scope): Resource<'LoadBalancer'> | undefined =>
  key ? graph.inquiry.find<'LoadBalancer', 'full'>('full', { kind: 'LoadBalancer', key })[0] : undefined;

/** What the rules of the node's resource are known by. A new one differs from those of all that the stack has. */
export function ruleSetFor({ graph, node }: Scope<'ListenerRules'>): string {
  const taken = graph.candidatesOf('ListenerRules').map(({ id }) => id);
  return ruleSetOf(node.current?.tags ?? {}) ?? digest([graph.desired.stack.name, node.address, taken], 8);
}

/** The stack's other resources that are to be on the same listener, as they are wanted. */
export const fellowGuests = ({ loadBalancer, port }: Pick<Guest, 'loadBalancer' | 'port'>, { graph, node }: Scope) =>
  graph
    .declaredOf('ListenerRules')
    .flatMap(({ address, wanted }) =>
      address !== node.address && wanted?.loadBalancer === loadBalancer && wanted.port === port
        ? { address, ...wanted }
        : [],
    );

/** The ARNs of the rules that the stack no longer wants where they are. */
function leavingRules(graph: Graph): Set<Id> {
  const arns = graph.nodesOf('ListenerRules').flatMap(({ candidates, current, wanted }) =>
    candidates.flatMap((live) => {
      if (!live.owner || (!wanted && isRetained(live.tags))) return [];
      const kept = (live === current && wanted?.rules) || [];
      const isLeaving = (index: number) =>
        kept.every((one) => differs(one.conditions, live.fields.rules[index]?.conditions));
      return live.facts.rules.flatMap(({ arn }, index) => (isLeaving(index) ? arn : []));
    }),
  );
  return new Set(arns);
}

/** An adoption takes a call for each rule, so it goes on for as long as the manifest asks for it. */
function isToAdopt(rule: LiveRule, owned: LiveRule[], wanted: Guest, { graph }: Scope): boolean {
  const isAlike = ({ conditions }: Pick<LiveRule, 'conditions'>) => !differs(conditions, rule.conditions);
  const match = !owned.some(isAlike) && wanted.rules.find(isAlike);
  // A rule that forwards elsewhere is someone else's service.
  return Boolean(
    match && groupsNamedBy(rule.action).every((id) => graph.withId(id) || groupsNamedBy(match.action).includes(id)),
  );
}

/** `live` is undefined for a resource that is new, and `fields` says where it is. Undefined while a question is open. */
export function visit(fields: Guest, live: Live | undefined, scope: Scope<'ListenerRules'>): Visit | undefined {
  const host = hostWithId(fields.loadBalancer, scope);
  const all = host ? liveListeners(host) : [];
  const found = all.find(({ port }) => port === fields.port);
  const tags = found && scope.ask('tagsOnListener', found.arn);
  if (!host || !found || !tags) return undefined;

  const ownerAt = (arn: Id) => ownerOf(tags[arn] ?? {});
  const owned = found.rules.filter(({ arn }) => live?.owner && live.facts.rules.some((one) => one.arn === arn));
  const { current, declared } = scope.node;
  const isAdopting = live && live === current && declared?.spec.lifecycle.adopt === found.arn;
  const rules = found.rules.filter(
    (rule) => owned.includes(rule) || (isAdopting && !ownerAt(rule.arn) && isToAdopt(rule, owned, fields, scope)),
  );
  const guestNumber = Number.parseInt(digest(ruleSetOf(live?.tags ?? {}) ?? ruleSetFor(scope), 8), 16);
  const others = found.rules.flatMap((rule) =>
    rules.includes(rule) ? [] : { ...rule, owner: ownerAt(rule.arn), host: host.owner },
  );
  const recorded = declared?.spec.lifecycle.ignore.includes('rules')
    ? rules
    : rules.map((rule) => withRecord(rule, tags));
  return {
    host,
    listener: { ...found, rules: recorded, others, claims: certificateClaimsIn(tags[found.arn]), guestNumber },
    elsewhere: all.flatMap((one) => (one === found ? [] : { ...one, rules: [], others: one.rules, guestNumber })),
    tags,
  };
}

/** Like `visit`, once every node is matched. It marks the rules that the stack's other resources are giving up. */
export function visitToChange(fields: Guest, live: Live | undefined, scope: Scope<'ListenerRules'>): Visit | undefined {
  const found = visit(fields, live, scope);
  if (!found) return undefined;
  const leaving = scope.graph.index(leavingRules);
  const others = found.listener.others.map((rule) => ({ ...rule, isLeaving: leaving.has(rule.arn) }));
  const ownerAt = (arn: Id) =>
    scope.graph.candidatesOf('ListenerRules').find(({ facts }) => facts.rules.some((one) => one.arn === arn))?.owner;
  const elsewhere = found.elsewhere.map((one) => ({
    ...one,
    others: one.others.map((rule) => ({ ...rule, owner: ownerAt(rule.arn) })),
  }));
  return { ...found, listener: { ...found.listener, others }, elsewhere };
}
