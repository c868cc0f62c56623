import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { type Actions, action, need } from '../action.js';
import { atMost20, MARKER_PAGING, markerPage } from '../balancers.js';
import { hasRepeats } from '../data.js';
import { checkRange, invalid, refuse } from '../errors.js';
import { readElbTags } from '../tag-rules.js';
import { readConditions, readTransforms } from './conditions.js';
import { findListener, findRule, newRuleArn } from './resources.js';
import { changeRouting, readActions, renderActions } from './routing.js';
import type { Rule } from './state.js';

function render(rule: Rule): Elb.Rule & { Priority: string } {
  return {
    RuleArn: rule.arn,
    Priority: String(rule.priority),
    Conditions: rule.conditions,
    Actions: renderActions(rule.actions),
    Transforms: rule.transforms,
    IsDefault: false,
  };
}

function checkPriorities(priorities: number[]): void {
  for (const priority of priorities) checkRange('Priority', priority, 1, 50000);
  if (hasRepeats(priorities)) refuse('PriorityInUse', 'One or more priorities are currently in use');
}

export const ruleActions = {
  CreateRule: action(['ListenerArn!', 'Priority!', 'Conditions!', 'Actions!', 'Transforms', 'Tags'], (cloud, input) => {
    const { balancer, listener } = findListener(cloud, input.ListenerArn);
    checkPriorities([input.Priority, ...listener.rules.map((rule) => rule.priority)]);
    if (balancer.listeners.flatMap(({ rules }) => rules).length >= 100)
      refuse('TooManyRules', 'A load balancer can have at most 100 rules');
    const rule = {
      priority: input.Priority,
      conditions: readConditions(balancer, input.Conditions),
      actions: readActions(cloud, balancer, listener, input.Actions),
      transforms: readTransforms(input.Transforms),
      tags: readElbTags(input),
      arn: newRuleArn(cloud, listener.arn),
    };
    changeRouting(cloud, balancer, () => listener.rules.push(rule));
    cloud.startLag(rule.arn);
    return { Rules: [render(rule)] };
  }),

  DescribeRules: action([...MARKER_PAGING, 'ListenerArn', 'RuleArns'], (cloud, input): Elb.DescribeRulesOutput => {
    if (!input.ListenerArn === !input.RuleArns?.length) invalid('You must specify either rule ARNs or a listener ARN');
    if (!input.ListenerArn)
      return { Rules: atMost20(input.RuleArns ?? []).map((arn) => render(findRule(cloud, arn).rule)) };
    const { listener } = findListener(cloud, input.ListenerArn);
    const rules = [
      ...listener.rules.filter(({ arn }) => cloud.sees(arn)).map(render),
      {
        RuleArn: listener.defaultRuleArn,
        Priority: 'default',
        Conditions: [],
        Actions: renderActions(listener.defaultActions),
        IsDefault: true,
      },
    ];
    const page = markerPage(cloud, rules, ({ Priority }) => Priority.padStart(5, '0'), input);
    return { Rules: page.items, NextMarker: page.token };
  }),

  ModifyRule: action(['RuleArn!', 'Conditions', 'Actions', 'Transforms', 'ResetTransforms'], (cloud, input) => {
    const { balancer, listener, rule } = findRule(cloud, input.RuleArn);
    const conditions = input.Conditions ? readConditions(balancer, input.Conditions) : rule.conditions;
    const actions = input.Actions ? readActions(cloud, balancer, listener, input.Actions, rule.actions) : rule.actions;
    if (input.Transforms && input.ResetTransforms) invalid('You cannot specify both Transforms and ResetTransforms');
    const transforms = input.ResetTransforms ? undefined : readTransforms(input.Transforms ?? rule.transforms);
    changeRouting(cloud, balancer, () => Object.assign(rule, { conditions, actions, transforms }));
    return { Rules: [render(rule)] };
  }),

  SetRulePriorities: action(['RulePriorities!'], (cloud, input) => {
    const moves = input.RulePriorities.map(({ RuleArn, Priority }) => ({
      ...findRule(cloud, need(RuleArn, 'RuleArn')),
      to: need(Priority, 'Priority'),
    }));
    const wanted = new Map(moves.map(({ rule, to }) => [rule, to]));
    if (wanted.size === 0 || wanted.size < moves.length) invalid('Rules must be given, each of them once');
    for (const { listener } of moves) checkPriorities(listener.rules.map((rule) => wanted.get(rule) ?? rule.priority));
    for (const [rule, priority] of wanted) rule.priority = priority;
    return { Rules: [...wanted.keys()].map(render) };
  }),

  DeleteRule: action(['RuleArn!'], (cloud, input) => {
    const { balancer, listener, rule } = findRule(cloud, input.RuleArn);
    changeRouting(cloud, balancer, () => listener.rules.splice(listener.rules.indexOf(rule), 1));
  }),
} satisfies Actions<Elb.ElasticLoadBalancingV2>;
