/** The steps that create, order, change and delete the rules of a listener that stays. */

import type { Id } from '../../../../model/id.js';
import { canonicalJson } from '../../../../model/json.js';
import type { Conditions } from '../../../../model/kinds/balancing/conditions.js';
import {
  actionsOf,
  activeGroupsBehind,
  activeGroupsOf,
  type Listener,
  type LiveRule,
} from '../../../../model/kinds/balancing/listeners.js';
import { covers, mayOverlap } from '../../../../model/kinds/balancing/overlap.js';
import { addHazard, type Draft, type Reason, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { defineState } from '../../../contract/keys.js';
import { isServing } from '../targets/health.js';
import { deleteRule, inRuleOrder } from './calls.js';
import { createRule } from './creation.js';
import type { Handover } from './handover.js';
import { toActions, toConditions } from './input.js';
import { deleting, mustSwitch, type Pair, switching } from './pairs.js';
import { compareSettings, recordAround } from './setting-steps.js';
import { ruleName } from './text.js';

export function addAndOrderRules(pair: Pair, handover: Handover, steps: Drafter, after: Draft[]): Draft[] {
  const { existing, wanted, rules, removed, reordered } = pair;
  const newRules = rules.filter(({ live }) => !live);
  const made = inRuleOrder(newRules, (one, earlier) =>
    createRule(existing, one, steps, {
      stage: 'switch',
      after: [...after, ...earlier],
      ...one.change.relations,
      ...handover.naming(one.rule.action),
    }),
  );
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

/** An edited rule has these conditions. */
const conditionsInForce = defineState<[balancer: Id, port: number, conditions: string]>('conditions in force', 3);

interface Edit {
  from: Conditions;
  to: Conditions;
  draft: Draft;
}

/**
 * An edit of conditions takes some requests, like a new rule, and lets go of others, like a deletion. It waits for
 * earlier rules to take theirs, and for whichever rule takes over its own. Rules that trade requests mean downtime.
 */
function orderEdits(edits: Edit[], port: number, steps: Drafter): void {
  const isInForce = ({ to }: Edit) => conditionsInForce(steps.id, port, canonicalJson(to));
  const widening = edits.filter(({ from, to }) => !covers(from, to));
  for (const [index, edit] of edits.entries()) {
    const { from, to, draft } = edit;
    const ahead = edits.slice(0, index).filter((other) => widening.includes(other) && mayOverlap(to, other.to));
    const takingOver = covers(to, from) ? [] : widening.filter((other) => mayOverlap(from, other.to));
    relate(draft, {
      after: ahead.map((other) => other.draft),
      readies: [isInForce(edit)],
      gatedBy: takingOver.map(isInForce),
    });
  }
}

export function modifyRules({ wanted, rules }: Pair, handover: Handover, steps: Drafter, after: Draft[]): Draft[] {
  const { port, protocol } = wanted;
  const edits: Edit[] = [];
  const drafts = rules.flatMap(({ rule, live, change, isEdited }) => {
    if (!live) return [];
    const { extras, secret, isLoginChanged, isRewriteChanged } = compareSettings(live, rule, port, steps);
    const record = (call?: Draft) =>
      recordAround([call], live, { settings: rule.settings, isSecretSent: Boolean(secret) }, port, steps);
    const isReworked = isEdited || isLoginChanged || isRewriteChanged;
    if (!isReworked && !mustSwitch(change)) {
      record();
      return [];
    }
    const input = {
      RuleArn: live.arn,
      Conditions: isEdited ? toConditions(rule.conditions) : undefined,
      Actions: mustSwitch(change) || isLoginChanged ? toActions(rule.action, { protocol, extras, secret }) : undefined,
      ...(isRewriteChanged && (extras.transforms ? { Transforms: extras.transforms } : { ResetTransforms: true })),
    };
    const relations = { after, ...switching(change, rule.action, handover, steps) };
    const summary = `${isReworked ? 'edit' : 'switch'} ${ruleName(rule, port)}`;
    const draft = steps.call(summary, 'elbv2:ModifyRule', input, relations);
    record(draft);
    if (isEdited) edits.push({ from: live.conditions, to: rule.conditions, draft });
    if (isEdited && extras.logins && !rule.settings?.authenticate)
      steps.warn(`The login of ${ruleName(live, port)} stays on it, now ${ruleName(rule, port)}.`);
    return [draft];
  });
  orderEdits(edits, port, steps);
  return drafts;
}

/**
 * The rules of a listener's owner carry no tags. One that sends to healthy targets outside the stack, which the listener will no longer send to,
 * is taken for someone else's service. A wanted rule that matches all its requests takes it over.
 */
function cutsOthersOff({ conditions, action }: LiveRule, wanted: Listener, steps: Drafter): Reason {
  if (wanted.rules.some((rule) => covers(rule.conditions, conditions))) return false;
  const kept = activeGroupsBehind([wanted]);
  const cut = activeGroupsOf(action).filter(
    (id) => !steps.graph.withId(id) && !kept.includes(id) && isServing(id, steps),
  );
  return cut.length > 0 && `cuts off ${cut.join(' and ')}, which serves traffic and is not this stack's`;
}

export function deleteRules(
  { existing, wanted, removed }: Pair,
  handover: Handover,
  steps: Drafter,
  after: Draft[],
): void {
  inRuleOrder(removed.toReversed(), ({ rule, change }, earlier) => {
    const rules = wanted.rules.filter(({ conditions }) => mayOverlap(conditions, rule.conditions));
    const successors = handover.withoutTrafficOrTargets(actionsOf({ ...wanted, rules }));
    const relations = deleting([change.parked ?? rule.action], successors, steps);
    const deleted = deleteRule(rule, wanted.port, steps, { ...relations, after: [...after, ...earlier] });
    if (existing.guestNumber === undefined) addHazard(deleted, 'downtime', cutsOthersOff(rule, wanted, steps));
    return deleted;
  });
}
