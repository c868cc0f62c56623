/** A listener that stays, with a slot for each of its actions. */
import { differs } from '../../../../model/json.js';
import type { Listener, ListenerAction } from '../../../../model/kinds/balancing/listeners.js';
import type { Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { serves } from '../targets/health.js';
import { type ActionChange, type Handover, healthGates, releasingGroups } from './handover.js';
import type { LiveListener } from './live.js';
import type { Origins } from './origins.js';
import { mayOverlap } from './overlap.js';
import { layOutRules } from './rules.js';

export function pairUp(existing: LiveListener, wanted: Listener, origins: Origins) {
  const layout = layOutRules(existing.rules, wanted.rules, origins);
  const slotOf = (from?: ListenerAction, to?: ListenerAction): ActionChange & { relations?: Relations } => ({
    protocol: existing.protocol,
    existing: from,
    wanted: to,
  });
  return {
    existing,
    wanted,
    reordered: layout.reordered,
    main: slotOf(existing.action, wanted.action),
    rules: layout.wanted.map((one) => ({
      ...one,
      slot: slotOf(one.live?.action, one.rule.action),
      /** It gets other conditions in place. */
      isEdited: one.live !== undefined && differs(one.live.conditions, one.rule.conditions),
    })),
    removed: layout.removed.map((rule) => ({ rule, slot: slotOf(rule.action) })),
  };
}

export type Pair = ReturnType<typeof pairUp>;

export const slotsOf = ({ main, rules, removed }: Pair) => [main, ...[...rules, ...removed].map(({ slot }) => slot)];

export function planHandovers({ main, rules, removed, existing, wanted }: Pair, handover: Handover): void {
  if (differs(existing.action, wanted.action)) main.relations = handover.takeOver([main], wanted.action);
  for (const [index, { rule, live, slot, isEdited }] of rules.entries()) {
    const behind = [
      ...rules.slice(index + 1).flatMap((later) => (later.live ? [{ rule: later.live, slot: later.slot }] : [])),
      ...removed,
    ];
    const overtaken = behind.filter((other) => mayOverlap(rule.conditions, other.rule.conditions));
    const others = live && !isEdited ? [] : [...overtaken.map((other) => other.slot), main];
    slot.relations = handover.takeOver(live ? [slot, ...others] : others, rule.action);
  }
}

export const hasMoved = (slot: ActionChange) => slot.existing && differs(slot.parked ?? slot.existing, slot.wanted);

export const switching = (slot: Pair['main'], to: ListenerAction, handover: Handover, steps: Drafter): Relations => ({
  stage: 'switch',
  ...slot.relations,
  ...handover.naming(to),
  ...releasingGroups([slot.parked ?? slot.existing ?? to], steps, to),
});

/** The requests that deleted actions served go to `heirs`, so those must be healthy. */
export function leaving(actions: ListenerAction[], heirs: string[], steps: Drafter): Relations {
  const isServing = heirs.length > 0 && actions.some((action) => serves(action, steps));
  return { stage: 'leave', gatedBy: isServing ? healthGates(heirs, steps) : [], ...releasingGroups(actions, steps) };
}
