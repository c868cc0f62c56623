/** New listeners and rules, with whatever they take over from those of a predecessor. */

import { orNothing } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import type { Attributes } from '../../../../model/kinds/balancing/attributes.js';
import type {
  Extras,
  Listener,
  ListenerAction,
  ListenerRule,
  LiveListener,
} from '../../../../model/kinds/balancing/listeners.js';
import { placeholder } from '../../../../model/placeholder.js';
import { toAwsTags } from '../../../../model/tags.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { changedEntries } from '../../../sets/diff-set.js';
import { layOutRules } from '../../../sets/rule-priorities.js';
import { portSlot } from '../keys.js';
import { UNAVAILABLE } from './breaks.js';
import { inRuleOrder, setAction } from './calls.js';
import { addCertificates } from './certificates.js';
import type { Handover } from './handover.js';
import { toActions, toConditions, toSettings } from './input.js';
import { ruleName } from './text.js';

const tagsOf = ({ tags = {} }: Extras = {}) => orNothing(toAwsTags(tags));

export const newRuleId = (port: number, priority: number, { node }: Drafter): Id =>
  placeholder(`${node.address}:${port}:${priority}`);

export function createRule(
  { arn, port, protocol }: Pick<LiveListener, 'arn' | 'port' | 'protocol'>,
  { rule, priority }: { rule: ListenerRule; priority: number },
  steps: Drafter,
  relations: Relations,
): Draft {
  const { conditions, action, extras } = rule;
  const input = {
    ListenerArn: arn,
    Priority: priority,
    Conditions: toConditions(conditions),
    Actions: toActions(action, { protocol, extras }),
    Transforms: extras?.transforms,
    Tags: tagsOf(extras),
  };
  const produces = newRuleId(port, priority, steps);
  return steps.call(`create ${ruleName(rule, port)}`, 'elbv2:CreateRule', input, { produces, ...relations });
}

/** A listener takes its attributes only once it exists, so a run that stopped in between has left them unset. */
export function setListenerAttributes(
  ListenerArn: Id,
  { port, extras }: Listener,
  found: Attributes,
  steps: Drafter,
): Draft[] {
  const Attributes = toAwsTags(changedEntries(found, extras?.attributes ?? {}));
  if (Attributes.length === 0) return [];
  const summary = `set the attributes of listener ${port}`;
  return [steps.call(summary, 'elbv2:ModifyListenerAttributes', { ListenerArn, Attributes }, { stage: 'join' })];
}

/** A new listener answers 503 until its rules are there, or its own action would get the requests that are meant for them. */
export function createListener(listener: Listener, handover: Handover, steps: Drafter, after: Draft[]): Draft[] {
  const { port, action, certificates, rules, extras } = listener;
  const arn = placeholder(`${steps.node.address}:${port}`);
  const first = rules.length === 0 || 'respond' in action ? action : UNAVAILABLE;
  const input = {
    LoadBalancerArn: steps.id,
    Port: port,
    ...toSettings(listener),
    DefaultActions: toActions(first, listener),
    MutualAuthentication: extras?.mutualTls,
    AlpnPolicy: extras?.alpn,
    Tags: tagsOf(extras),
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
  const drafts = [created, ...made.values(), ...setListenerAttributes(arn, listener, {}, steps)];
  if (first === action) return drafts;
  const owner = { listener: { ...listener, arn } };
  return [...drafts, setAction(`open listener ${port}`, owner, action, steps, joining(action, drafts))];
}
