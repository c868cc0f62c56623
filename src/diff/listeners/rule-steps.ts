/** The steps that create, order, change and delete the rules of a listener that stays. */
import { actionsOf, type ListenerRule } from '../../model/listeners.js';
import type { Draft } from '../draft.js';
import type { Drafter } from '../drafter.js';
import { createRule } from './creation.js';
import type { Handover } from './handover.js';
import { toActions, toConditions } from './input.js';
import { covers, mayOverlap, overlapping } from './overlap.js';
import { hasMoved, leaving, type Pair, switching } from './pairs.js';
import { ruleName } from './text.js';

type Steps = Drafter<'LoadBalancer'>;

export function addAndOrderRules(pair: Pair, handover: Handover, steps: Steps, after: Draft[]): Draft[] {
  const { existing, wanted, rules, removed, reordered } = pair;
  // The first comes first, or a broad rule would for a moment catch the requests of a narrow one before it.
  const made = new Map<ListenerRule, Draft>();
  for (const one of rules.filter(({ live }) => !live)) {
    const created = createRule(existing, one, steps, {
      stage: 'switch',
      after: [...after, ...overlapping(one.rule, made)],
      ...one.slot.relations,
      ...handover.naming(one.rule.action),
    });
    made.set(one.rule, created);
  }
  const creations = [...made.values()];
  if (!reordered) return creations;
  const arns = [
    ...rules.map(({ live, rule }) => live?.arn ?? made.get(rule)?.produces),
    ...removed.map(({ rule }) => rule.arn),
  ];
  const RulePriorities = arns.map((RuleArn, index) => ({ RuleArn, Priority: reordered[index] }));
  const summary = `reorder the rules of listener ${wanted.port}`;
  return [...creations, steps.call(summary, 'elbv2:SetRulePriorities', { RulePriorities }, { stage: 'switch', after })];
}

/** A rule that gets other conditions takes requests like a new one, and lets go of some like a deleted one. */
export function modifyRules(
  { wanted: { port, protocol }, rules }: Pair,
  handover: Handover,
  steps: Steps,
  after: Draft[],
): Draft[] {
  const edited = new Map<ListenerRule, Draft>();
  const isInForce = (rule: ListenerRule) =>
    `${ruleName({ ...rule, name: undefined }, port)} of ${steps.id} is in force`;
  return rules.flatMap(({ rule, live, slot, isEdited }) => {
    if (!live || !(isEdited || hasMoved(slot))) return [];
    const input = {
      RuleArn: live.arn,
      Conditions: isEdited ? toConditions(rule.conditions) : undefined,
      Actions: hasMoved(slot) ? toActions(rule.action, { protocol, extras: live.extras }) : undefined,
    };
    const summary = `${isEdited ? 'edit' : 'switch'} ${ruleName(rule, port)}`;
    const draft = steps.call(summary, 'elbv2:ModifyRule', input, {
      after,
      ...switching(slot, rule.action, handover, steps),
    });
    if (!isEdited) return [draft];

    if (live.extras?.logins)
      steps.warn(`The login of ${ruleName(live, port)} stays on it, now ${ruleName(rule, port)}.`);
    const gaining = rules.filter(
      (other) => other.isEdited && other.live && !covers(other.live.conditions, other.rule.conditions),
    );
    const heirs = covers(rule.conditions, live.conditions)
      ? []
      : gaining.filter((other) => mayOverlap(live.conditions, other.rule.conditions));
    const ahead = gaining.flatMap(
      (other) => (mayOverlap(rule.conditions, other.rule.conditions) && edited.get(other.rule)) || [],
    );
    draft.after = [...after, ...ahead];
    draft.readies = [...(draft.readies ?? []), isInForce(rule)];
    draft.gatedBy = [...(draft.gatedBy ?? []), ...heirs.map((heir) => isInForce(heir.rule))];
    edited.set(rule, draft);
    return [draft];
  });
}

/** The last goes first, or a broad rule would for a moment catch the requests of a narrow one before it. */
export function deleteRules({ wanted, removed }: Pair, handover: Handover, steps: Steps, after: Draft[]): void {
  const deleted = new Map<ListenerRule, Draft>();
  for (const { rule, slot } of removed.toReversed()) {
    const rules = wanted.rules.filter(({ conditions }) => mayOverlap(conditions, rule.conditions));
    const relations = leaving([slot.parked ?? rule.action], handover.unfed(actionsOf({ ...wanted, rules })), steps);
    const input = { RuleArn: rule.arn };
    const order = { after: [...after, ...overlapping(rule, deleted)] };
    deleted.set(
      rule,
      steps.call(`delete ${ruleName(rule, wanted.port)}`, 'elbv2:DeleteRule', input, { ...relations, ...order }),
    );
  }
}
