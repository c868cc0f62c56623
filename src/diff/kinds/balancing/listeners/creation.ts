/** New listeners and rules, with whatever they take over from those of a predecessor. */

import { isDefined } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import type {
  Listener,
  ListenerAction,
  ListenerRule,
  LiveListener,
} from '../../../../model/kinds/balancing/listeners.js';
import { placeholder } from '../../../../model/placeholder.js';
import { type Draft, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { layOutRules } from '../../../sets/rule-priorities.js';
import { listening, portSlot } from '../keys.js';
import { UNAVAILABLE } from './breaks.js';
import { inRuleOrder, setAction } from './calls.js';
import { addCertificates } from './certificates.js';
import type { Handover } from './handover.js';
import { toActions, toConditions, toSettings } from './input.js';
import { setAttributes, settingsOfNew } from './setting-steps.js';
import { ruleName } from './text.js';

export const newRuleId = (port: number, priority: number, { node }: Drafter): Id =>
  placeholder(`${node.address}:${port}:${priority}`);

export function createRule(
  { arn, port, protocol }: Pick<LiveListener, 'arn' | 'port' | 'protocol'>,
  { rule, priority }: { rule: ListenerRule; priority: number },
  steps: Drafter,
  relations: Relations,
): Draft {
  const { conditions, action } = rule;
  const { extras, secret, Tags } = settingsOfNew(rule, port, steps);
  const input = {
    ListenerArn: arn,
    Priority: priority,
    Conditions: toConditions(conditions),
    Actions: toActions(action, { protocol, extras, secret }),
    Transforms: extras.transforms,
    Tags,
  };
  const produces = newRuleId(port, priority, steps);
  return steps.call(`create ${ruleName(rule, port)}`, 'elbv2:CreateRule', input, { produces, ...relations });
}

/** A new listener answers 503 until its rules are there, or its own action would get the requests that are meant for them. */
export function createListener(listener: Listener, handover: Handover, steps: Drafter, after: Draft[]): Draft[] {
  const { port, protocol, action, certificates, rules } = listener;
  const { extras, secret, Tags } = settingsOfNew(listener, port, steps);
  const arn = placeholder(`${steps.node.address}:${port}`);
  const first = rules.length === 0 || 'respond' in action ? action : UNAVAILABLE;
  const input = {
    LoadBalancerArn: steps.id,
    Port: port,
    ...toSettings(listener),
    DefaultActions: toActions(first, { protocol, extras, secret }),
    MutualAuthentication: extras.mutualTls,
    AlpnPolicy: extras.alpn,
    Tags,
  };
  const { occupies = [], readies } = handover.naming(first);
  const created = steps.call(`create listener ${port}`, 'elbv2:CreateListener', input, {
    produces: arn,
    stage: 'join',
    after,
    readies,
    occupies: [...occupies, portSlot(steps.id, port)],
  });
  addCertificates(arn, port, certificates.slice(1), steps);
  const joining = (to: ListenerAction, after: Draft[]): Relations => ({ stage: 'join', after, ...handover.naming(to) });
  const made = inRuleOrder(layOutRules({ rules: [], others: [] }, rules, new Map()).wanted, (one, earlier) =>
    createRule({ ...listener, arn }, one, steps, joining(one.rule.action, earlier)),
  );
  const drafts = [created, ...made.values(), setAttributes({ arn, port }, extras.attributes ?? {}, steps)].filter(
    isDefined,
  );
  const owner = { listener: { ...listener, extras, arn } };
  const opened =
    first === action ? [] : [setAction(`open listener ${port}`, owner, action, steps, joining(action, drafts))];
  return [...drafts, ...opened].map((draft) => relate(draft, { readies: [listening(steps.id, port)] }));
}
