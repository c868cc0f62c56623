/** The calls on listeners and rules that several stages of a change make. */

import type { Id } from '../../../../model/id.js';
import {
  isHttp,
  type Listener,
  type ListenerAction,
  type ListenerRule,
  type LiveListener,
  type LiveRule,
  withAllRules,
} from '../../../../model/kinds/balancing/listeners.js';
import { mayOverlap } from '../../../../model/kinds/balancing/overlap.js';
import { addHazard, type Draft, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { leavingFronts } from '../balancers/fronts.js';
import { portSlot } from '../keys.js';
import { toActions } from './input.js';
import { hasClients } from './live.js';
import { showOthersGoing } from './neighbours.js';
import { ruleName } from './text.js';

/** Sets a rule's action or, with no rule, the listener's own. */
export function setAction(
  summary: string,
  { listener, rule }: { listener: Listener & { arn: Id }; rule?: LiveRule | undefined },
  action: ListenerAction,
  steps: Drafter,
  relations: Relations,
): Draft {
  const actions = toActions(action, { protocol: listener.protocol, extras: (rule ?? listener).extras });
  return rule
    ? steps.call(summary, 'elbv2:ModifyRule', { RuleArn: rule.arn, Actions: actions }, relations)
    : steps.call(summary, 'elbv2:ModifyListener', { ListenerArn: listener.arn, DefaultActions: actions }, relations);
}

export const deleteRule = (rule: LiveRule, port: number, steps: Drafter, relations: Relations): Draft =>
  steps.call(`delete ${ruleName(rule, port)}`, 'elbv2:DeleteRule', { RuleArn: rule.arn }, relations);

export function deleteListener(listener: LiveListener, steps: Drafter, relations: Relations): Draft {
  const { port, arn } = listener;
  const deleted = steps.call(`delete listener ${port}`, 'elbv2:DeleteListener', { ListenerArn: arn }, relations);
  addHazard(
    deleted,
    'downtime',
    hasClients([withAllRules(listener)], steps) && `closes port ${port}, which serves traffic`,
  );
  showOthersGoing(deleted, [listener]);
  if (isHttp(listener.protocol)) relate(deleted, leavingFronts([port], steps));
  return relate(deleted, { frees: [portSlot(steps.id, port)] });
}

/**
 * Drafts a step for each rule, giving it the earlier steps for rules that may match the same requests. Rules are
 * created first to last and deleted last to first, or a broad rule would for a moment catch a narrow one's requests.
 */
export function inRuleOrder<Item extends { rule: ListenerRule }>(
  items: Item[],
  draft: (item: Item, earlier: Draft[]) => Draft,
): Map<ListenerRule, Draft> {
  const drafts = new Map<ListenerRule, Draft>();
  for (const item of items) {
    const earlier = [...drafts].flatMap(([rule, step]) =>
      mayOverlap(item.rule.conditions, rule.conditions) ? [step] : [],
    );
    drafts.set(item.rule, draft(item, earlier));
  }
  return drafts;
}
