/** What becomes of the logins, mutual TLS and other extras of listeners, and whom that lets in. */

import { orNothing, sortBy, sortedSet, without } from '../../../../model/collections.js';
import { differs, stringsIn } from '../../../../model/json.js';
import { describeExtras, weakenedGuards } from '../../../../model/kinds/balancing/balancer-extras.js';
import { type Extras, inEffect } from '../../../../model/kinds/balancing/listener-settings.js';
import {
  type Listener,
  type ListenerRule,
  type LiveListener,
  type LiveRule,
  withTheirRules,
} from '../../../../model/kinds/balancing/listeners.js';
import { demandLogin } from '../../../../model/kinds/balancing/logins.js';
import { covers, mayOverlap } from '../../../../model/kinds/balancing/overlap.js';
import type { Resource } from '../../../../model/snapshot.js';
import { addHazard, type Draft, relate } from '../../../contract/draft.js';
import type { Scope } from '../../../contract/scope.js';
import { inheritedTags } from '../../../contract/tags.js';
import { type Origins, removedRules } from '../../../sets/listener-rules.js';
import { extrasLeft } from './given.js';
import { hostListeners } from './host.js';
import { inFull, originsOf, withTags } from './live.js';
import { ruleName } from './text.js';

export interface Losses {
  /** The settings that go, as nouns. */
  drops: string[];
  /** How requests get past a check that they have to pass today. */
  exposures: string[];
}

/** A live listener, and what takes its place with the extras that it carries over. */
interface Succession {
  before: LiveListener;
  after?: Listener | undefined;
  /** The rule of `before` that each rule of `after` comes from. */
  origins: Origins;
}

/** What a manifest changes shows among its fields, so only what goes unasked counts as dropped. */
function lossBetween(live: LiveListener | LiveRule, after: Listener | ListenerRule | undefined, owner: string): Losses {
  const asked = inEffect({ extras: extrasLeft(live, after?.settings), settings: after?.settings });
  const kept = after ? inEffect(after) : {};
  const dropped = without(describeExtras(after ? asked : live.extras), describeExtras(kept));
  return {
    drops: dropped.map((noun) => `${noun} of ${owner}`),
    exposures: weakenedGuards(live.extras, kept).map((loss) => `${loss} of ${owner}`),
  };
}

const isGuarded = (one: Listener | ListenerRule | undefined) => one !== undefined && demandLogin(inEffect(one).logins);

const isOpen = (one: Listener | ListenerRule) => 'forward' in one.action && !isGuarded(one);

/** A login guards only the requests that reach it: a rule can take some away, and an edit can let some go. */
function bypasses({ before, after, origins }: Succession): string[] {
  if (!after) return [];
  const { port, rules } = after;
  return rules.flatMap((rule, index) => {
    const origin = origins.get(rule);
    const isEdited = origin && differs(origin.conditions, rule.conditions);
    if (isEdited && isGuarded(origin) && isGuarded(rule) && !covers(rule.conditions, origin.conditions)) {
      const takingOver = rules.filter((other) => mayOverlap(other.conditions, origin.conditions));
      return [after, ...takingOver].some(isOpen)
        ? [`some requests of ${ruleName(origin, port)} may no longer meet its login`]
        : [];
    }
    if (!isOpen(rule)) return [];
    const gains = !origin || (isEdited && !covers(origin.conditions, rule.conditions));
    const wasAhead = (other: LiveRule | undefined) => other && origin && other.priority < origin.priority;
    const overtaken = rules
      .slice(index + 1)
      .filter((later) => isGuarded(origins.get(later)) && (gains || wasAhead(origins.get(later))))
      .filter((later) => mayOverlap(later.conditions, rule.conditions))
      .map((later) => ruleName(later, port));
    if (gains && isGuarded(before)) overtaken.push(`listener ${port}`);
    return overtaken.map((guarded) => `${ruleName(rule, port)} takes requests past the login of ${guarded}`);
  });
}

function lossesIn(successions: Succession[]): Losses {
  const all = successions.flatMap((succession): Losses[] => {
    const { before, after, origins } = succession;
    return [
      lossBetween(before, after, `listener ${before.port}`),
      ...[...origins].map(([rule, live]) => lossBetween(live, rule, ruleName(live, before.port))),
      ...removedRules(before.rules, origins).map((live) => lossBetween(live, undefined, ruleName(live, before.port))),
      { drops: [], exposures: bypasses(succession) },
    ];
  });
  return { drops: all.flatMap(({ drops }) => drops), exposures: sortedSet(all.flatMap(({ exposures }) => exposures)) };
}

const ending = (before: LiveListener): Succession => ({ before, origins: new Map() });

/** `keep` says what is left of the extras of the listener and of each rule. */
function continuing(
  before: LiveListener,
  wanted: Listener,
  found: Origins,
  keep = (extras?: Extras) => extras,
): Succession {
  const origins = new Map<ListenerRule, LiveRule>();
  const rules = wanted.rules.map((rule) => {
    const origin = found.get(rule);
    const successor = { ...rule, extras: keep(origin && extrasLeft(origin, rule.settings)) };
    if (origin) origins.set(successor, origin);
    return successor;
  });
  const left = extrasLeft(before, wanted.settings);
  const { mutualTls, alpn, ...others } = left ?? {};
  const extras = keep(before.protocol === wanted.protocol ? left : others);
  return { before, after: { ...wanted, extras, rules }, origins };
}

/** A listener that moves, or is made again, starts with nothing but the settings that its manifest gives. */
function restarting(before: LiveListener, candidates: Listener[], scope: Scope): Succession {
  const next =
    candidates.find(({ port }) => port === before.port) ?? (candidates.length === 1 ? candidates[0] : undefined);
  const hasSettings = next && withTheirRules([next]).some(({ settings }) => settings);
  return hasSettings ? continuing(before, next, originsOf(before, next, scope), () => undefined) : ending(before);
}

/** A listener that stays, with the extras that it and its rules will still have. */
export const onceEdited = (before: LiveListener, wanted: Listener, scope: Scope): Listener =>
  continuing(before, wanted, originsOf(before, wanted, scope)).after ?? wanted;

/** The wanted listeners, with the logins and the rules of others that stay on them. */
export function withWhatStays(wanted: Listener[], scope: Scope<'LoadBalancer'>): Listener[] {
  const { current } = scope.node;
  const existing = current ? hostListeners(current, wanted, scope) : [];
  return wanted.map((listener) => {
    const live = existing.find(({ port }) => port === listener.port);
    if (!live) return listener;
    const edited = onceEdited(live, listener, scope);
    return { ...edited, rules: [...edited.rules, ...live.others] };
  });
}

/** What a load balancer that stays loses. Tags and attributes are read only where something new would lack them. */
export function lossesInPlace(
  existing: LiveListener[],
  wanted: Listener[],
  originsByPort: ReadonlyMap<number, Origins>,
  scope: Scope,
): Losses {
  const added = wanted.filter(({ port }) => !originsByPort.has(port));
  const successions = existing.map((listener) => {
    const successor = wanted.find(({ port }) => port === listener.port);
    const origins = originsByPort.get(listener.port);
    if (!successor || !origins) return restarting(added.length > 0 ? inFull(listener, scope) : listener, added, scope);
    const replaced = successor.rules.length > origins.size ? removedRules(listener.rules, origins) : [];
    const rules = listener.rules.map((rule) => (replaced.includes(rule) ? withTags(rule, scope) : rule));
    return continuing({ ...listener, rules }, successor, origins);
  });
  return lossesIn(successions);
}

export function showLosses(draft: Draft, { drops, exposures }: Losses): void {
  relate(draft, { drops });
  addHazard(draft, 'exposure', exposures.join('; '));
}

/** Sending a Cognito login takes a permission that shows secrets, so `iam-policy` grants it only for pools that are named. */
export function warnOfCognito(calls: Draft[], wanted: Listener[], scope: Scope): void {
  const named = stringsIn(withTheirRules(wanted).map(({ settings }) => settings));
  const isUserPool = (text: string) => /^arn:[^:]+:cognito-idp:/.test(text);
  if (without(calls.flatMap(({ work }) => stringsIn(work.input)).filter(isUserPool), named).length > 0)
    scope.warn('To keep its Cognito login, these credentials need cognito-idp:DescribeUserPoolClient.');
}

/** No read returns the client secret of an OIDC login, so such a login cannot be copied. */
function copyable({ logins = [], tags = {}, ...others }: Extras = {}): Extras {
  const copies = logins.filter(({ AuthenticateOidcConfig }) => !AuthenticateOidcConfig);
  return { ...others, logins: orNothing(copies), tags: inheritedTags(tags) };
}

function withCurrentGroups<T extends Listener | ListenerRule>(one: T, { graph }: Scope): T {
  if (!('forward' in one.action)) return one;
  const forward = one.action.forward.map((to) => {
    const node = graph.withId(to.targetGroup);
    return node?.declared ? { ...to, targetGroup: node.id } : to;
  });
  return { ...one, action: { ...one.action, forward: sortBy(forward, ({ targetGroup }) => targetGroup) } };
}

const isAlike = (one: Listener) => (other: Listener) => one.port === other.port && one.protocol === other.protocol;

/** Gives each listener of a successor the extras of the predecessor's listener with the same port and protocol. */
export function passOnListeners(
  predecessor: Resource<'LoadBalancer'>,
  listeners: Listener[],
  scope: Scope<'LoadBalancer'>,
) {
  // Listeners that are left as found still name the target groups that are replaced along with it.
  const wanted = listeners.map((listener) => ({
    ...withCurrentGroups(listener, scope),
    rules: listener.rules.map((rule) => withCurrentGroups(rule, scope)),
  }));
  const successions = hostListeners(predecessor, listeners, scope).map((listener) => {
    const before = inFull(listener, scope);
    const successor = wanted.find(isAlike(before));
    if (!successor)
      return restarting(
        before,
        wanted.filter((one) => !predecessor.fields.listeners.some(isAlike(one))),
        scope,
      );
    return continuing(before, successor, originsOf(before, successor, scope), copyable);
  });
  const successorOf = (listener: Listener) => successions.find(({ before }) => isAlike(before)(listener))?.after;
  return { listeners: wanted.map((listener) => successorOf(listener) ?? listener), ...lossesIn(successions) };
}

/** Gives a guest's rules on another listener the extras of those that they replace. */
export function passOnRules(before: LiveListener, rules: ListenerRule[], scope: Scope) {
  const wanted = { ...before, rules: rules.map((rule) => withCurrentGroups(rule, scope)) };
  const bare = { ...before, extras: undefined, rules: before.rules.map((rule) => withTags(rule, scope)) };
  const succession = continuing(bare, wanted, originsOf(bare, wanted, scope), copyable);
  return { rules: succession.after?.rules ?? rules, ...lossesIn([succession]) };
}
