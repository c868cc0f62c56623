/** A guest's rules. The steps are those of a listener's owner, with what it takes to keep clear of other guests. */

import { sortedSet } from '../../../../model/collections.js';
import { differs } from '../../../../model/json.js';
import { activeGroupsOf, type ListenerRule } from '../../../../model/kinds/balancing/listeners.js';
import { hides, mayOverlap } from '../../../../model/kinds/balancing/overlap.js';
import { type Draft, isCall, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { elbv2TagsOn } from '../../../contract/ownership.js';
import { changeListeners } from '../listeners/steps.js';
import { ruleName } from '../listeners/text.js';
import { serves } from '../targets/health.js';
import { healthGates } from '../targets/targets.js';
import { fellowGuests, type Guest, type Visit } from './visit.js';

type Steps = Drafter<'ListenerRules'>;

/** How each of the guest's rules is tagged, with the tags that it has. */
export const taggedRules = ({ listener, tags }: Visit) =>
  listener.rules.map((rule) => ({
    ownership: elbv2TagsOn({ arn: rule.arn, name: ruleName(rule, listener.port) }),
    tags: tags[rule.arn] ?? {},
  }));

/** Two new rules of different documents would get their order by chance. */
export function checkFellows({ listener }: Visit, wanted: Guest, steps: Steps): void {
  const isNew = ({ conditions }: ListenerRule) =>
    [...listener.rules, ...listener.others.filter(({ isLeaving }) => !isLeaving)].every((one) =>
      differs(one.conditions, conditions),
    );
  for (const { address, rules } of fellowGuests(wanted, steps)) {
    for (const [index, rule] of wanted.rules.entries()) {
      const hiding = isNew(rule) && rules.find((other) => isNew(other) && hides(other.conditions, rule.conditions));
      if (!hiding) continue;
      const cause = `The ${ruleName(rule, wanted.port)} could be hidden by the ${ruleName(hiding, wanted.port)} in ${address}.`;
      steps.refuse(`/spec/rules/${index}`, cause, 'Put both into one document, the narrower first.');
    }
  }
}

/** For the rules that get new conditions. Another guest may have added a rule since the plan was made, and this stack's lock does not hold it back. */
function checkInForce({ listener }: Visit, drafts: Draft[], steps: Steps): Draft | undefined {
  const after = drafts.filter(({ stage }) => stage === 'switch');
  const changed = after.flatMap(({ produces, work: { input } }) =>
    'RuleArn' in input && 'Conditions' in input && input.Conditions ? (input.RuleArn ?? []) : (produces ?? []),
  );
  if (changed.length === 0) return undefined;
  const own = [...listener.rules, ...listener.others.filter(({ isLeaving }) => isLeaving)].map(({ arn }) => arn);
  const input = { listener: listener.arn, changed, own: sortedSet(own) };
  return steps.wait('check that no new rule hides another', 'rulesInForce', input, { after, keep: 'required' });
}

/** The gates of deleting rules whose requests pass to another resource of the stack: a successor, or another document. */
function gatesOfHeirs({ host, listener }: Visit, kept: ListenerRule[], steps: Steps) {
  const { wanted, current } = steps.node;
  const fellows = fellowGuests({ loadBalancer: host.id, port: listener.port }, steps);
  const heirs = [...fellows, ...(wanted && steps.live !== current ? [wanted] : [])].flatMap(({ rules }) => rules);
  const leaving = listener.rules.filter((rule) => kept.every((one) => differs(one.conditions, rule.conditions)));
  const taking = heirs.filter((heir) =>
    leaving.some(({ conditions, action }) => mayOverlap(heir.conditions, conditions) && serves(action, steps)),
  );
  return healthGates(sortedSet(taking.flatMap(({ action }) => activeGroupsOf(action))), steps);
}

/** No call on a rule comes before the steps in `after`. */
export function changeRules(visit: Visit, wanted: ListenerRule[], steps: Steps, after: Draft[] = []): void {
  const { listener, elsewhere } = visit;
  const rules = wanted.map((rule) => ({
    ...rule,
    extras: { ...rule.extras, tags: { ...rule.extras?.tags, ...steps.tags } },
  }));
  const drafted = steps.fromNow();
  changeListeners([listener, ...elsewhere], [{ ...listener, rules }, ...elsewhere], steps);
  const calls = drafted().filter(isCall);
  // Through the listener, the stack's other resources there make before this one breaks.
  for (const call of calls) relate(call, { after, touches: [listener.arn] });
  const checked = checkInForce(visit, calls, steps);
  for (const deletion of calls.filter(({ stage }) => stage === 'leave'))
    relate(deletion, { after: [checked], gatedBy: gatesOfHeirs(visit, wanted, steps) });
}
