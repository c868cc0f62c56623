/** What becomes of the logins, mutual TLS and other settings of listeners that no manifest can express. */

import { sortBy, sortedSet } from '../../../../model/collections.js';
import { differs, stringsIn } from '../../../../model/json.js';
import { describeExtras, guardsIn } from '../../../../model/kinds/balancing/balancer-extras.js';
import { covers, mayOverlap } from '../../../../model/kinds/balancing/conditions.js';
import type {
  Extras,
  Listener,
  ListenerRule,
  LiveListener,
  LiveRule,
} from '../../../../model/kinds/balancing/listeners.js';
import type { Resource } from '../../../../model/snapshot.js';
import { addHazard, type Draft, relate } from '../../../contract/draft.js';
import type { Scope } from '../../../contract/scope.js';
import { inheritedTags } from '../../../contract/tags.js';
import { type Origins, removedRules } from '../../../sets/listener-rules.js';
import { hostListeners } from './host.js';
import { inFull, originsOf, withTags } from './live.js';
import { ruleName } from './text.js';

export interface Losses {
  /** The settings that go, as nouns. */
  drops: string[];
  /** How requests get past a check that they have to pass today. */
  exposures: string[];
}

/** A live listener, and what takes its place with the extras that it will have. */
interface Succession {
  before: LiveListener;
  after?: Listener | undefined;
  /** The rule of `before` that each rule of `after` comes from. */
  origins: Origins;
}

function lossBetween(before: Extras | undefined, after: Extras | undefined, owner: string): Losses {
  const lost = (describe: typeof guardsIn) =>
    describe(before).flatMap((noun) => (describe(after).includes(noun) ? [] : [`${noun} of ${owner}`]));
  return { drops: lost(describeExtras), exposures: lost(guardsIn).map((noun) => `removes ${noun}`) };
}

const isOpen = ({ action, extras }: Listener | ListenerRule) => 'forward' in action && !extras?.logins;

/** A login guards only the requests that reach it: a rule can take some away, and an edit can let some go. */
function bypasses({ before, after, origins }: Succession): string[] {
  if (!after) return [];
  const { port, rules } = after;
  return rules.flatMap((rule, index) => {
    const origin = origins.get(rule);
    const isEdited = origin && differs(origin.conditions, rule.conditions);
    if (isEdited && rule.extras?.logins && !covers(rule.conditions, origin.conditions)) {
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
      .filter((later) => later.extras?.logins && (gains || wasAhead(origins.get(later))))
      .filter((later) => mayOverlap(later.conditions, rule.conditions))
      .map((later) => ruleName(later, port));
    if (gains && before.extras?.logins) overtaken.push(`listener ${port}`);
    return overtaken.map((guarded) => `${ruleName(rule, port)} takes requests past the login of ${guarded}`);
  });
}

function lossesIn(successions: Succession[]): Losses {
  const all = successions.flatMap((succession): Losses[] => {
    const { before, after, origins } = succession;
    return [
      lossBetween(before.extras, after?.extras, `listener ${before.port}`),
      ...[...origins].map(([rule, live]) => lossBetween(live.extras, rule.extras, ruleName(live, before.port))),
      ...removedRules(before.rules, origins).map((live) => lossBetween(live.extras, {}, ruleName(live, before.port))),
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
    const successor = { ...rule, extras: keep(origin?.extras) };
    if (origin) origins.set(successor, origin);
    return successor;
  });
  const { mutualTls, alpn, ...others } = before.extras ?? {};
  const extras = keep(before.protocol === wanted.protocol ? before.extras : others);
  return { before, after: { ...wanted, extras, rules }, origins };
}

/** What a load balancer that stays loses. Tags and attributes are read only where something new would lack them. */
export function lossesInPlace(
  existing: LiveListener[],
  wanted: Listener[],
  originsByPort: ReadonlyMap<number, Origins>,
  scope: Scope,
): Losses {
  const hasNewListener = wanted.some(({ port }) => !originsByPort.has(port));
  const successions = existing.map((listener) => {
    const successor = wanted.find(({ port }) => port === listener.port);
    const origins = originsByPort.get(listener.port);
    if (!successor || !origins) return ending(hasNewListener ? inFull(listener, scope) : listener);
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

/** Sending a Cognito login takes a permission that shows the secrets of any user pool's clients, so `iam-policy` omits it. */
export function warnOfCognito(calls: Draft[], scope: Scope): void {
  if (calls.some(({ work }) => stringsIn(work.input).includes('authenticate-cognito')))
    scope.warn('To keep its Cognito login, these credentials need cognito-idp:DescribeUserPoolClient.');
}

/** No read returns the client secret of an OIDC login, so such a login cannot be copied. */
function copyable({ logins = [], tags = {}, ...others }: Extras = {}): Extras {
  const copies = logins.filter(({ AuthenticateOidcConfig }) => !AuthenticateOidcConfig);
  return { ...others, logins: copies.length > 0 ? copies : undefined, tags: inheritedTags(tags) };
}

function withCurrentGroups<T extends Listener | ListenerRule>(one: T, { graph }: Scope): T {
  if (!('forward' in one.action)) return one;
  const forward = one.action.forward.map((to) => {
    const node = graph.withId(to.targetGroup);
    return node?.declared ? { ...to, targetGroup: node.id } : to;
  });
  return { ...one, action: { ...one.action, forward: sortBy(forward, ({ targetGroup }) => targetGroup) } };
}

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
    const successor = wanted.find(({ port, protocol }) => port === before.port && protocol === before.protocol);
    return successor ? continuing(before, successor, originsOf(before, successor, scope), copyable) : ending(before);
  });
  const successorOf = (listener: Listener) => successions.find(({ after }) => after?.port === listener.port)?.after;
  return { listeners: wanted.map((listener) => successorOf(listener) ?? listener), ...lossesIn(successions) };
}

/** Gives a guest's rules on another listener the extras of those that they replace. */
export function passOnRules(before: LiveListener, rules: ListenerRule[], scope: Scope) {
  const wanted = { ...before, rules: rules.map((rule) => withCurrentGroups(rule, scope)) };
  const bare = { ...before, extras: undefined, rules: before.rules.map((rule) => withTags(rule, scope)) };
  const succession = continuing(bare, wanted, originsOf(bare, wanted, scope), copyable);
  return { rules: succession.after?.rules ?? rules, ...lossesIn([succession]) };
}
