/** The changes to a listener that cannot be made without a gap. Each keeps the gap as narrow as AWS allows. */
import { differs } from '../../../../model/json.js';
import {
  actionsOf,
  forwardsOf,
  groupsNamedBy,
  isHttp,
  type Listener,
  type ListenerAction,
  type ListenerRule,
} from '../../../../model/kinds/balancing/listeners.js';
import type { Draft } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import { serves } from '../targets/health.js';
import { isServing, releasingGroups } from './handover.js';
import { setAction } from './input.js';
import { holderOf, type LiveListener, type LiveRule } from './live.js';
import { mayOverlap, overlapping } from './overlap.js';
import { ruleName } from './text.js';

export const UNAVAILABLE: ListenerAction = { respond: { status: 503, body: '', contentType: 'text/plain' } };

/** The action without the groups that have to go first. Undefined if that leaves none to serve. */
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

export function mustBeRemade(listener: Listener, all: Listener[], scope: Scope): boolean {
  // A network listener has no answer of its own to give while it has no group.
  if (!isHttp(listener.protocol)) return !remainderOf(listener.action, scope);
  const wanted = all.find(({ port }) => port === listener.port);
  if (!wanted || wanted.protocol === listener.protocol) return false;
  // A login needs https.
  if ([listener, ...listener.rules].some(({ extras }) => extras?.logins)) return true;
  return [...listener.rules, ...wanted.rules].some(({ action }) => suitsOneProtocol(action, scope));
}

/** Takes the groups that have to go first out of their actions, and leaves the other actions serving. */
export function evict(listener: LiveListener, steps: Drafter): { listener: LiveListener; drafts: Draft[] } {
  const drafts: Draft[] = [];
  function vacate(rule?: LiveRule): ListenerAction {
    const { action } = rule ?? listener;
    const remainder = remainderOf(action, steps) ?? UNAVAILABLE;
    if (remainder === action) return action;
    const leaving = groupsNamedBy(action).filter((group) => steps.graph.holdsWantedName(group));
    const names = leaving.map((group) => steps.label(group)).join(' and ');
    const isCutting = leaving.some((group) => isServing(group, steps));
    drafts.push(
      setAction(`take ${names} off listener ${listener.port}`, holderOf(listener, rule), remainder, steps, {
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
  const deleted = new Map<ListenerRule, Draft>();
  for (const rule of rules.filter((one) => leaving.has(one)).reverse()) {
    const heirs = all
      .find((one) => one.port === port)
      ?.rules.filter(({ conditions }) => mayOverlap(conditions, rule.conditions));
    const downtime =
      heirs?.some(isNew) && `it has no room for more rules, so ${ruleName(rule, port)} goes before its successor comes`;
    const relations = {
      ...releasingGroups([rule.action], steps),
      after: [...after, ...overlapping(rule, deleted)],
      hazards: { downtime },
    };
    deleted.set(
      rule,
      steps.call(`delete ${ruleName(rule, port)}`, 'elbv2:DeleteRule', { RuleArn: rule.arn }, relations),
    );
  }
  return { listener: { ...listener, rules: rules.filter((one) => !leaving.has(one)) }, drafts: [...deleted.values()] };
}

/** Between tcp and tls only the place of decryption may have moved, which clients do not see. */
const spokenTo = ({ protocol }: Listener) => protocol.replace('tls', 'tcp').split('_');

/** Why a change of protocol means downtime, if it does. */
export function lossOfClients(existing: Listener, wanted: Listener, scope: Scope): string | false {
  const [lost] = spokenTo(existing).filter((protocol) => !spokenTo(wanted).includes(protocol));
  const hasClients = lost !== undefined && actionsOf(existing).some((action) => serves(action, scope));
  return hasClients && `port ${existing.port} stops answering ${lost}`;
}
