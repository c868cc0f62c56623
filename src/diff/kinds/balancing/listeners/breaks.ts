/** The changes to a listener that cannot be made without a gap. Each keeps the gap as narrow as AWS allows. */

import { without } from '../../../../model/collections.js';
import { differs } from '../../../../model/json.js';
import { inEffect } from '../../../../model/kinds/balancing/listener-settings.js';
import {
  forwardsOf,
  groupsNamedBy,
  isHttp,
  type Listener,
  type ListenerAction,
  type ListenerRule,
  type LiveListener,
  type LiveRule,
  withAllRules,
} from '../../../../model/kinds/balancing/listeners.js';
import { mayOverlap } from '../../../../model/kinds/balancing/overlap.js';
import type { Draft, Reason } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import { isServing } from '../targets/health.js';
import { deleteRule, inRuleOrder, setAction } from './calls.js';
import { releasingGroups } from './handover.js';
import { hasClients } from './live.js';
import { lossOfGuests } from './neighbours.js';
import { ruleName } from './text.js';

export const UNAVAILABLE: ListenerAction = { respond: { status: 503, body: '', contentType: 'text/plain' } };

/** The action without the groups whose successors need their names. Undefined if that leaves none to serve. */
function remainderOf(action: ListenerAction, scope: Scope): ListenerAction | undefined {
  const left = forwardsOf(action).filter(({ targetGroup }) => !scope.graph.holdsWantedName(targetGroup));
  if (left.length === forwardsOf(action).length) return action;
  if (!left.some(({ weight }) => weight > 0)) return undefined;
  return { ...action, forward: left.map((to) => (left.length === 1 ? { ...to, weight: 1 } : to)) };
}

/** AWS checks every rule against a new protocol, and some actions suit only one of http and https. */
const suitsOneProtocol = (action: ListenerAction, scope: Scope) =>
  'redirect' in action ||
  groupsNamedBy(action).some((id) => scope.withId('TargetGroup', id)?.fields?.protocolVersion !== 'http1');

/** Whether the listener has to be deleted before anything is made, and then created again if it is wanted. */
export function mustBeRemade(listener: LiveListener, all: Listener[], scope: Scope): boolean {
  // A network listener has no answer of its own to give while it has no group.
  if (!isHttp(listener.protocol)) return !remainderOf(listener.action, scope);
  const wanted = all.find(({ port }) => port === listener.port);
  if (!wanted || wanted.protocol === listener.protocol) return false;
  const { rules } = withAllRules(listener);
  // A login needs https.
  if ([listener, ...rules, ...wanted.rules].some((one) => inEffect(one).logins)) return true;
  return [...rules, ...wanted.rules].some(({ action }) => suitsOneProtocol(action, scope));
}

/** Takes the groups whose successors need their names out of their actions, and leaves the other actions serving. */
export function releaseWantedNames(
  listener: LiveListener,
  steps: Drafter,
): { listener: LiveListener; drafts: Draft[] } {
  const drafts: Draft[] = [];
  function vacate(rule?: LiveRule): ListenerAction {
    const { action } = rule ?? listener;
    const remainder = remainderOf(action, steps) ?? UNAVAILABLE;
    if (remainder === action) return action;
    const leaving = groupsNamedBy(action).filter((group) => steps.graph.holdsWantedName(group));
    const names = leaving.map((group) => steps.label(group)).join(' and ');
    const isCutting = leaving.some((group) => isServing(group, steps));
    drafts.push(
      setAction(`take ${names} off listener ${listener.port}`, { listener, rule }, remainder, steps, {
        ...releasingGroups([action], steps, remainder),
        hazards: { downtime: isCutting && `${names} has to go before its successor can take its awsName` },
      }),
    );
    return remainder;
  }
  const rules = listener.rules.map((rule) => ({ ...rule, action: vacate(rule) }));
  return { listener: { ...listener, action: vacate(), rules }, drafts };
}

/** Deletes the rules that have to make room, the last first. New rules take their requests only after a gap. */
export function withoutRules(
  listener: LiveListener,
  leaving: ReadonlySet<LiveRule>,
  all: Listener[],
  steps: Drafter,
  after: Draft[],
) {
  const { port, rules } = listener;
  const isNew = ({ conditions }: ListenerRule) => rules.every((live) => differs(live.conditions, conditions));
  const wantedRules = all.find((one) => one.port === port)?.rules ?? [];
  const lastFirst = rules.flatMap((rule) => (leaving.has(rule) ? { rule } : [])).reverse();
  const deleted = inRuleOrder(lastFirst, ({ rule }, earlier) => {
    const hasSuccessor = wantedRules.some((one) => mayOverlap(one.conditions, rule.conditions) && isNew(one));
    const downtime =
      hasSuccessor && `it has no room for more rules, so ${ruleName(rule, port)} goes before its successor comes`;
    return deleteRule(rule, port, steps, {
      ...releasingGroups([rule.action], steps),
      after: [...after, ...earlier],
      hazards: { downtime },
    });
  });
  return { listener: { ...listener, rules: rules.filter((one) => !leaving.has(one)) }, drafts: [...deleted.values()] };
}

/** Between tcp and tls only the place of decryption may have moved, which clients do not see. */
const spokenTo = ({ protocol }: Listener) => protocol.replace('tls', 'tcp').split('_');

/** Why a change of protocol means downtime, if it does. */
export function lossOfClients(existing: LiveListener, wanted: Listener, scope: Scope): Reason {
  const [lost] = without(spokenTo(existing), spokenTo(wanted));
  const guests = lossOfGuests([existing]);
  const isFelt = lost && (guests || hasClients([withAllRules(existing)], scope));
  return isFelt && `port ${existing.port} stops answering ${lost}${guests ? `, which ${guests}` : ''}`;
}
