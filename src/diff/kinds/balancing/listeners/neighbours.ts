/** What a change means for the others who have rules on the same listener. */

import { isDefined, sortedSet } from '../../../../model/collections.js';
import { isOwnStack } from '../../../../model/desired.js';
import { differs } from '../../../../model/json.js';
import {
  groupsNamedBy,
  type ListenerAction,
  type LiveListener,
  type OthersRule,
} from '../../../../model/kinds/balancing/listeners.js';
import { hides } from '../../../../model/kinds/balancing/overlap.js';
import { describeOwner } from '../../../../model/ownership.js';
import { type Draft, type Reason, relate } from '../../../contract/draft.js';
import type { Scope } from '../../../contract/scope.js';
import type { layOutRules } from '../../../sets/rule-priorities.js';
import { describeConditions, ruleName } from './text.js';

function describeOthers({ conditions, priority, owner, host }: OthersRule): string {
  const untagged = host ? `${describeOwner(host)}, or made by hand` : 'which no stack owns';
  return `the rule "${describeConditions(conditions)}" at priority ${priority} (${owner ? describeOwner(owner) : untagged})`;
}

/** Where the manifest has the rules of this listener. */
function pointerToRules(port: number, { node: { declared } }: Scope): string {
  const listeners: { port: number }[] = declared && 'listeners' in declared.spec ? declared.spec.listeners : [];
  const index = listeners.findIndex((one) => one.port === port);
  return index < 0 ? '/spec/rules' : `/spec/listeners/${index}/rules`;
}

/** Refuses a new rule that could never match, and an order that others' rules leave no place for. */
export function checkPlaces(
  { port, others }: LiveListener,
  { wanted, reordered }: ReturnType<typeof layOutRules>,
  scope: Scope,
): void {
  for (const [index, { rule, live, priority, follows, precedes }] of wanted.entries()) {
    const at = `${pointerToRules(port, scope)}/${index}`;
    const name = ruleName(rule, port);
    const ahead = others.filter((other) => !other.isLeaving && other.priority <= (follows?.priority ?? 0));
    const hiding = ahead.find(({ conditions }) => hides(conditions, rule.conditions));
    const isThere = live && !differs(live.conditions, rule.conditions);
    if (hiding && isThere && hiding.priority < priority) {
      scope.warn(`The ${name} is hidden by ${describeOthers(hiding)}.`);
    } else if (priority === 0 || reordered?.[index] === 0) {
      const sides = [follows && `after ${describeOthers(follows)}`, precedes && `before ${describeOthers(precedes)}`];
      const cause = `The ${name} has to come ${sides.filter(isDefined).join(' and ')}, and no priority is free there.`;
      scope.refuse(at, cause, 'Put broad rules after narrow ones, or have the other rule moved.');
      return;
    } else if (hiding) {
      const cause = `The ${name} would be hidden by ${describeOthers(hiding)}.`;
      scope.refuse(at, cause, 'Match other requests, or have that rule narrowed or removed first.');
    }
  }
}

/** A target group cannot go while an action that this stack does not change names it. */
export function checkGroupsOfOthers({ port, others, action, guestNumber }: LiveListener, scope: Scope): void {
  const { graph } = scope;
  const isOurs = ({ owner }: OthersRule) => isOwnStack(graph.desired, owner?.stack);
  const users: [string, ListenerAction][] = others.flatMap((one) =>
    isOurs(one) ? [] : [[describeOthers(one), one.action]],
  );
  if (guestNumber !== undefined) users.push(['the default action', action]);
  for (const [user, theirs] of users) {
    for (const group of groupsNamedBy(theirs).filter((id) => graph.isRetiring(id))) {
      const cause = `${scope.label(group)} has to go, but on listener ${port} ${user} forwards to it.`;
      scope.refuse('', cause, 'Have that changed first.');
    }
  }
}

/** Who is cut off when these listeners go, beside their owner. */
export function lossOfGuests(listeners: LiveListener[]): Reason {
  const guests = sortedSet(
    listeners.flatMap(({ others }) => others.flatMap(({ owner }) => owner ?? []).map(describeOwner)),
  );
  return guests.length > 0 && `cuts off ${guests.join(' and ')}`;
}

/** For a step that ends these listeners, and with them the rules that others have there. */
export function showOthersGoing(end: Draft, listeners: LiveListener[]): void {
  const drops = listeners.flatMap(({ port, others }) =>
    others.map((one) => `${describeOthers(one)} of listener ${port}`),
  );
  const downtime = [end.hazards?.downtime, lossOfGuests(listeners)].filter(Boolean).join('; ');
  relate(end, { drops }).hazards = { ...end.hazards, downtime };
}
