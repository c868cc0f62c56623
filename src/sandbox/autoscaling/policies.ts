/** Scaling policies are checked and kept. The sandbox has no metrics, so they never act. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { canonical, lookup, rowsOf, store } from '../data.js';
import { invalid } from '../errors.js';
import { attachedKeys } from './attachments.js';
import { findGroup, findLiveGroup, GROUP, groupsInScope, namedIn, PAGING, pageOf } from './resources.js';
import type { Group } from './state.js';

function checkTracking(cloud: Cloud, group: Group, name: string, tracking: Scaling.TargetTrackingConfiguration): void {
  if (need(tracking.TargetValue, 'TargetValue') <= 0) invalid('The target value must be above zero');
  const metric = tracking.PredefinedMetricSpecification;
  if (!metric) return;
  const tracksSame = (other: Scaling.ScalingPolicy) =>
    canonical(other.TargetTrackingConfiguration?.PredefinedMetricSpecification) === canonical(metric);
  if (Object.values(group.policies).some((other) => other.PolicyName !== name && tracksSame(other))) {
    invalid('Only one TargetTrackingScaling policy for a given metric specification is allowed.');
  }
  if (metric.PredefinedMetricType !== 'ALBRequestCountPerTarget') return;
  const labels = rowsOf(cloud.state.targetGroups, attachedKeys(group, 'targetGroups')).map(
    ({ arn, loadBalancerArn }) => `${loadBalancerArn?.split(':loadbalancer/')[1]}/${arn.split(':').at(-1)}`,
  );
  if (!metric.ResourceLabel?.startsWith('app/') || !labels.includes(metric.ResourceLabel)) {
    invalid(
      'The resource label must name a target group that is attached to the group, and the load balancer that routes traffic to it',
    );
  }
}

export const policyActions = {
  PutScalingPolicy: action(
    [
      GROUP,
      'PolicyName!',
      'PolicyType',
      'TargetTrackingConfiguration',
      'EstimatedInstanceWarmup',
      'Enabled',
      'AdjustmentType',
      'ScalingAdjustment',
      'StepAdjustments',
      'Cooldown',
      'MetricAggregationType',
      'MinAdjustmentMagnitude',
      'PredictiveScalingConfiguration',
    ],
    (cloud, input) => {
      const group = findLiveGroup(cloud, input);
      const { PolicyName: name, PolicyType = 'SimpleScaling', TargetTrackingConfiguration: tracking } = input;
      if (PolicyType === 'TargetTrackingScaling')
        checkTracking(cloud, group, name, need(tracking, 'TargetTrackingConfiguration'));
      else if (PolicyType === 'PredictiveScaling')
        need(input.PredictiveScalingConfiguration, 'PredictiveScalingConfiguration');
      else need(input.AdjustmentType, 'AdjustmentType');
      const path = `autoScalingGroupName/${group.name}:policyName/${name}`;
      const PolicyARN =
        lookup(group.policies, name)?.PolicyARN ?? cloud.arn('autoscaling', `scalingPolicy:${cloud.newUuid()}:${path}`);
      const TargetTrackingConfiguration = tracking && { DisableScaleIn: false, ...tracking };
      store(group.policies, name, {
        Enabled: true,
        StepAdjustments: [],
        ...input,
        PolicyType,
        PolicyARN,
        TargetTrackingConfiguration,
        Alarms: [],
      });
      return { PolicyARN, Alarms: [] };
    },
  ),

  DescribePolicies: action(['AutoScalingGroupName', 'PolicyNames', 'PolicyTypes', ...PAGING], (cloud, input) => {
    const [isNamed, isOfType] = [namedIn(input.PolicyNames), namedIn(input.PolicyTypes)];
    const policies = groupsInScope(cloud, input)
      .flatMap((group) => Object.values(group.policies))
      .filter((policy) => isNamed(policy.PolicyName) && isOfType(policy.PolicyType));
    const page = pageOf(cloud, policies, ({ PolicyARN }) => PolicyARN, input);
    return { ScalingPolicies: page.items, NextToken: page.token };
  }),

  DeletePolicy: action([GROUP, 'PolicyName!'], (cloud, input) => {
    const { policies } = findGroup(cloud, input);
    const [name] =
      Object.entries(policies).find(
        ([key, { PolicyARN }]) => input.PolicyName === key || input.PolicyName === PolicyARN,
      ) ?? invalid(`Policy '${input.PolicyName}' not found`);
    delete policies[name];
  }),
} satisfies Actions<Scaling.AutoScaling>;
