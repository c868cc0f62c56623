/** The steps that create, order, change and delete the rules of a listener that stays. */
import { canonicalJson } from '../../../../model/json.js';
import { actionsOf, type Conditions, type ListenerRule } from '../../../../model/kinds/balancing/listeners.js';
import type { Draft } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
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

interface Edit {
  from: Conditions;
  to: Conditions;
  draft: Draft;
}

/**
 * An edit of conditions takes some requests, like a new rule, and lets go of others, like a deletion. It waits for
 * earlier rules to take theirs, and for whichever rule takes over its own. Rules that trade requests mean downtime.
 */
function orderEdits(edits: Edit[], port: number, steps: Steps): void {
  const isInForce = ({ to }: Edit) => `${canonicalJson(to)} is in force on ${steps.id}:${port}`;
  const widening = edits.filter(({ from, to }) => !covers(from, to));
  for (const [index, edit] of edits.entries()) {
    const { from, to, draft } = edit;
    const ahead = edits.slice(0, index).filter((other) => widening.includes(other) && mayOverlap(to, other.to));
    const heirs = covers(to, from) ? [] : widening.filter((other) => mayOverlap(from, other.to));
    draft.after = [...(draft.after ?? []), ...ahead.map((other) => other.draft)];
    draft.readies = [...(draft.readies ?? []), isInForce(edit)];
    draft.gatedBy = [...(draft.gatedBy ?? []), ...heirs.map(isInForce)];
  }
}

export function modifyRules({ wanted, rules }: Pair, handover: Handover, steps: Steps, after: Draft[]): Draft[] {
  const { port, protocol } = wanted;
  const edits: Edit[] = [];
  const drafts = rules.flatMap(({ rule, live, slot, isEdited }) => {
    if (!live || !(isEdited || hasMoved(slot))) return [];
    const input = {
      RuleArn: live.arn,
      Conditions: isEdited ? toConditions(rule.conditions) : undefined,
      Actions: hasMoved(slot) ? toActions(rule.action, { protocol, extras: live.extras }) : undefined,
    };
    const relations = { after, ...switching(slot, rule.action, handover, steps) };
    const draft = steps.call(
      `${isEdited ? 'edit' : 'switch'} ${ruleName(rule, port)}`,
      'elbv2:ModifyRule',
      input,
      relations,
    );
    if (isEdited) edits.push({ from: live.conditions, to: rule.conditions, draft });
    if (isEdited && live.extras?.logins)
      steps.warn(`The login of ${ruleName(live, port)} stays on it, now ${ruleName(rule, port)}.`);
    return [draft];
  });
  orderEdits(edits, port, steps);
  return drafts;
}

/** The last goes first, or a broad rule would for a moment catch the requests of a narrow one before it. */
export function deleteRules({ wanted, removed }: Pair, handover: Handover, steps: Steps, after: Draft[]): void {
  const deleted = new Map<ListenerRule, Draft>();
  for (const { rule, slot } of removed.toReversed()) {
    const rules = wanted.rules.filter(({ conditions }) => mayOverlap(conditions, rule.conditions));
    const relations = leaving(
      [slot.parked ?? rule.action],
      handover.withoutTraffic(actionsOf({ ...wanted, rules })),
      steps,
    );
    const input = { RuleArn: rule.arn };
    const order = { after: [...after, ...overlapping(rule, deleted)] };
    deleted.set(
      rule,
      steps.call(`delete ${ruleName(rule, wanted.port)}`, 'elbv2:DeleteRule', input, { ...relations, ...order }),
    );
  }
}
