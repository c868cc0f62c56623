/** A listener that stays, with the change that each of its actions goes through. */

import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import type { Listener, ListenerAction, LiveListener } from '../../../../model/kinds/balancing/listeners.js';
import { mayOverlap } from '../../../../model/kinds/balancing/overlap.js';
import type { Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import type { Origins } from '../../../sets/listener-rules.js';
import { layOutRules } from '../../../sets/rule-priorities.js';
import { serves } from '../targets/health.js';
import { healthGates } from '../targets/targets.js';
import { type ActionChange, type Handover, releasingGroups } from './handover.js';
import { checkPlaces } from './neighbours.js';

export function pairUp(existing: LiveListener, wanted: Listener, origins: Origins, scope: Scope) {
  const layout = layOutRules(existing, wanted.rules, origins);
  checkPlaces(existing, layout, scope);
  const changeOf = (from?: ListenerAction, to?: ListenerAction): ActionChange & { relations?: Relations } => ({
    protocol: existing.protocol,
    existing: from,
    wanted: to,
  });
  return {
    existing,
    wanted,
    reordered: layout.reordered,
    main: { ...changeOf(existing.action, wanted.action), isOthers: existing.guestNumber !== undefined },
    rules: layout.wanted.map((one) => ({
      ...one,
      change: changeOf(one.live?.action, one.rule.action),
      /** The rule gets other conditions in place. */
      isEdited: one.live !== undefined && differs(one.live.conditions, one.rule.conditions),
    })),
    removed: layout.removed.map((rule) => ({ rule, change: changeOf(rule.action) })),
    others: existing.others.map((rule) => ({
      rule,
      change: { ...changeOf(rule.action, rule.action), isOthers: true },
    })),
  };
}

export type Pair = ReturnType<typeof pairUp>;

export const actionChangesOf = ({ main, rules, removed, others }: Pair): ActionChange[] => [
  main,
  ...[...rules, ...removed, ...others].map(({ change }) => change),
];

/** A new or edited rule takes requests from the rules behind it and from the listener, so it takes over from those too. */
export function planHandovers(pair: Pair, handover: Handover): void {
  const { main, rules, removed, others, existing, wanted, reordered } = pair;
  if (differs(existing.action, wanted.action)) main.relations = handover.takeOver([main], wanted.action);
  for (const [index, { rule, live, change, isEdited, priority }] of rules.entries()) {
    const behind = [
      ...rules.slice(index + 1).flatMap((later) => (later.live ? [{ rule: later.live, change: later.change }] : [])),
      ...removed,
      ...others.filter((other) => other.rule.priority > (reordered?.[index] ?? priority)),
    ];
    const overtaken = behind.filter((other) => mayOverlap(rule.conditions, other.rule.conditions));
    const sources = live && !isEdited ? [] : [...overtaken.map((other) => other.change), main];
    change.relations = handover.takeOver(live ? [change, ...sources] : sources, rule.action);
  }
}

/** Whether the action still has to be set, after any parking. */
export const mustSwitch = (change: ActionChange) =>
  change.existing && differs(change.parked ?? change.existing, change.wanted);

/** Relations for the step that sets an action to `to`. */
export const switching = (
  change: Pair['rules'][number]['change'],
  to: ListenerAction,
  handover: Handover,
  steps: Drafter,
): Relations => ({
  stage: 'switch',
  ...change.relations,
  ...handover.naming(to),
  ...releasingGroups([change.parked ?? change.existing ?? to], steps, to),
});

/** Relations for a step that deletes actions. Their requests go to `successors`, so those must be healthy. */
export function deleting(actions: ListenerAction[], successors: Id[], steps: Drafter): Relations {
  const isServing = successors.length > 0 && actions.some((action) => serves(action, steps));
  return {
    stage: 'leave',
    gatedBy: isServing ? healthGates(successors, steps) : [],
    ...releasingGroups(actions, steps),
  };
}
