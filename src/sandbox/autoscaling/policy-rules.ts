/** What AWS asks of each type of scaling policy. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { canonical, hasRepeats, isAmong, rowsOf } from '../data.js';
import { checkRange, invalid } from '../errors.js';
import { attachedKeys } from './attachments.js';
import type { Group } from './state.js';

type Policy = Scaling.PutScalingPolicyType;

const othersOf = (group: Group, { PolicyName }: Policy) =>
  Object.values(group.policies).filter((other) => other.PolicyName !== PolicyName);

function checkLabel(cloud: Cloud, group: Group, label: string | undefined): void {
  const labels = rowsOf(cloud.state.targetGroups, attachedKeys(group, 'targetGroups')).map(
    ({ arn, loadBalancerArn }) => `${loadBalancerArn?.split(':loadbalancer/')[1]}/${arn.split(':').at(-1)}`,
  );
  if (!label?.startsWith('app/') || !labels.includes(label)) {
    invalid(
      'The resource label must name a target group that is attached to the group, and the load balancer that routes traffic to it',
    );
  }
}

function checkCustomMetric({ Metrics, ...single }: Scaling.CustomizedMetricSpecification): void {
  if (!Metrics) {
    for (const field of ['MetricName', 'Namespace', 'Statistic'] as const) need(single[field], field);
    if (!isAmong(['Average', 'Minimum', 'Maximum', 'SampleCount', 'Sum'], single.Statistic))
      invalid(`The statistic '${single.Statistic}' is not valid`);
    return;
  }
  if (single.MetricName ?? single.Namespace) invalid('Metrics cannot be combined with a single metric');
  if (hasRepeats(Metrics.map(({ Id }) => Id))) invalid('The ids of the queries must be unique');
  if (Metrics.some(({ Expression, MetricStat }) => !Expression === !MetricStat))
    invalid('A query has either an Expression or a MetricStat');
  if (Metrics.filter(({ ReturnData = true }) => ReturnData).length !== 1)
    invalid('Exactly one element of the metrics list should return data');
}

function checkTracking(cloud: Cloud, group: Group, policy: Policy): void {
  const tracking = need(policy.TargetTrackingConfiguration, 'TargetTrackingConfiguration');
  if (need(tracking.TargetValue, 'TargetValue') <= 0) invalid('The target value must be above zero');
  const { PredefinedMetricSpecification: predefined, CustomizedMetricSpecification: custom } = tracking;
  if (!predefined === !custom) invalid('Exactly one metric specification must be given');
  const tracksSame = ({ TargetTrackingConfiguration: other }: Scaling.ScalingPolicy) =>
    canonical(other?.PredefinedMetricSpecification ?? other?.CustomizedMetricSpecification) ===
    canonical(predefined ?? custom);
  if (othersOf(group, policy).some(tracksSame))
    invalid('Only one TargetTrackingScaling policy for a given metric specification is allowed.');
  if (custom) checkCustomMetric(custom);
  if (predefined?.PredefinedMetricType === 'ALBRequestCountPerTarget')
    checkLabel(cloud, group, predefined.ResourceLabel);
}

function checkSteps({ StepAdjustments = [], AdjustmentType, MinAdjustmentMagnitude }: Policy): void {
  const steps = StepAdjustments.map((step) => ({
    lower: step.MetricIntervalLowerBound ?? -Infinity,
    upper: step.MetricIntervalUpperBound ?? Infinity,
    amount: need(step.ScalingAdjustment, 'ScalingAdjustment'),
  })).sort((left, right) => left.lower - right.lower);
  checkRange('The number of steps', steps.length, 1, 20);
  if (steps.some(({ lower, upper }) => lower >= upper || (lower === -Infinity && upper === Infinity)))
    invalid('A step needs a bound, and its upper bound must be greater than its lower bound');
  if (steps.slice(1).some(({ lower }, index) => lower !== steps[index]?.upper))
    invalid('StepAdjustment intervals cannot overlap or have gaps between them');
  const [least = 0, most = 0] = [steps[0]?.lower, steps.at(-1)?.upper];
  if ((least < 0 && least > -Infinity) || (most > 0 && most < Infinity))
    invalid('There must be a StepAdjustment with an unspecified bound on each side of the threshold that has steps');
  if (AdjustmentType === 'ExactCapacity' && steps.some(({ amount }) => amount < 0))
    invalid('An exact capacity must not be negative');
  if (MinAdjustmentMagnitude !== undefined && AdjustmentType !== 'PercentChangeInCapacity')
    invalid('MinAdjustmentMagnitude is not supported by the specified adjustment type');
}

function checkPredictive(cloud: Cloud, group: Group, policy: Policy): void {
  const given = need(policy.PredictiveScalingConfiguration, 'PredictiveScalingConfiguration');
  checkRange('The number of metric specifications', given.MetricSpecifications?.length ?? 0, 1, 1);
  checkRange('SchedulingBufferTime', given.SchedulingBufferTime, 0, 3599);
  if ((given.MaxCapacityBreachBehavior === 'IncreaseMaxCapacity') !== (given.MaxCapacityBuffer !== undefined))
    invalid('MaxCapacityBuffer is required with IncreaseMaxCapacity, and cannot be used otherwise');
  const scales = (one: Scaling.ScalingPolicy) => one.PredictiveScalingConfiguration?.Mode === 'ForecastAndScale';
  if (scales(policy) && othersOf(group, policy).some(scales))
    invalid('Only one predictive scaling policy of a group can be in ForecastAndScale mode');
  const pair = given.MetricSpecifications?.[0]?.PredefinedMetricPairSpecification;
  if (pair?.PredefinedMetricType === 'ALBRequestCount') checkLabel(cloud, group, pair.ResourceLabel);
}

export function checkPolicy(cloud: Cloud, group: Group, policy: Policy): void {
  checkRange('The number of other policies', othersOf(group, policy).length, 0, 49);
  if (policy.PolicyType === 'TargetTrackingScaling') checkTracking(cloud, group, policy);
  else if (policy.PolicyType === 'PredictiveScaling') checkPredictive(cloud, group, policy);
  else need(policy.AdjustmentType, 'AdjustmentType');
  if (policy.PolicyType === 'StepScaling') checkSteps(policy);
}
