/**
 * AWS checks a target group only while a listener names it, and a guest may not park one in its host's action. So it
 * names the group in a probe: a rule that no request matches, which goes once the real rule is there.
 */

import type { Id } from '../../../../model/id.js';
import { digest } from '../../../../model/json.js';
import { LAST_PRIORITY, type ListenerRule, type LiveRule } from '../../../../model/kinds/balancing/listeners.js';
import type { Draft } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { createRule, newRuleId } from './creation.js';
import type { Handover } from './handover.js';
import type { Pair } from './pairs.js';

/** Probes start at one of this many last priorities, so that two guests rarely want the same. */
const STARTS = 1000;

/** The name and the address are both reserved, so no client has either. */
const probeOf = (targetGroup: Id, steps: Drafter): ListenerRule => ({
  name: `check ${steps.label(targetGroup)}`,
  conditions: { hosts: [`${digest([steps.tags, targetGroup], 8)}.trueup.invalid`], sourceIps: ['192.0.2.0/32'] },
  action: { forward: [{ targetGroup, weight: 1 }] },
  extras: { tags: steps.tags },
});

export function createProbes(pair: Pair, handover: Handover, steps: Drafter, after: Draft[]) {
  const { existing, rules, reordered = [] } = pair;
  // A guest has rules on one listener.
  if (existing.guestNumber === undefined || rules.length === 0) return [];
  const taken = new Set([
    ...[...existing.rules, ...existing.others, ...rules].map((one) => one.priority),
    ...reordered,
  ]);
  let priority = LAST_PRIORITY - (existing.guestNumber % STARTS);
  return handover.probed.map((group) => {
    do priority--;
    while (taken.has(priority));
    const rule: LiveRule = { ...probeOf(group, steps), priority, arn: newRuleId(existing.port, priority, steps) };
    const relations = { stage: 'join' as const, after, ...handover.naming(rule.action) };
    return { rule, port: existing.port, created: createRule(existing, { rule, priority }, steps, relations) };
  });
}
