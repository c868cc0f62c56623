/** Scaling policies are checked and kept. The sandbox has no metrics, so they never act. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { alarmArn } from '../cloudwatch/alarms.js';
import { lookup, store, without } from '../data.js';
import { invalid } from '../errors.js';
import { checkPolicy } from './policy-rules.js';
import { findGroup, findLiveGroup, GROUP, groupsInScope, namedIn, PAGING, pageOf } from './resources.js';
import type { Group } from './state.js';

const alarmsCalling = ({ state }: Cloud, arn: string) =>
  Object.values(state.alarms).filter(({ settings }) => settings.AlarmActions?.includes(arn));

/** Gives the alarms that had the policy among their actions. */
function removeFromAlarms(cloud: Cloud, arn: string) {
  const alarms = alarmsCalling(cloud, arn);
  for (const { settings } of alarms) settings.AlarmActions = without(settings.AlarmActions ?? [], arn);
  return alarms;
}

/** Unlike DeletePolicy, the deletion of a group also deletes each alarm that it leaves with no action. */
export function deletePoliciesOf(cloud: Cloud, group: Group): void {
  const alarms = Object.values(group.policies).flatMap(({ PolicyARN }) => removeFromAlarms(cloud, PolicyARN));
  for (const { name, settings } of alarms) {
    const { AlarmActions, OKActions, InsufficientDataActions } = settings;
    if (![AlarmActions, OKActions, InsufficientDataActions].some((some) => some?.length))
      delete cloud.state.alarms[name];
  }
  group.policies = {};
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
      checkPolicy(cloud, group, input);
      const path = `autoScalingGroupName/${group.name}:policyName/${name}`;
      const PolicyARN =
        lookup(group.policies, name)?.PolicyARN ?? cloud.arn('autoscaling', `scalingPolicy:${cloud.newUuid()}:${path}`);
      const TargetTrackingConfiguration = tracking && { DisableScaleIn: false, ...tracking };
      store(group.policies, name, {
        Enabled: true,
        StepAdjustments: [],
        ...(PolicyType === 'StepScaling' && { MetricAggregationType: 'Average' }),
        ...input,
        PolicyType,
        PolicyARN,
        TargetTrackingConfiguration,
        PredictiveScalingConfiguration: input.PredictiveScalingConfiguration && {
          Mode: 'ForecastOnly',
          MaxCapacityBreachBehavior: 'HonorMaxCapacity',
          ...input.PredictiveScalingConfiguration,
        },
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
    const ScalingPolicies = page.items.map((policy) => ({
      ...policy,
      Alarms: alarmsCalling(cloud, policy.PolicyARN).map(({ name }) => ({
        AlarmName: name,
        AlarmARN: alarmArn(cloud, name),
      })),
    }));
    return { ScalingPolicies, NextToken: page.token };
  }),

  DeletePolicy: action([GROUP, 'PolicyName!'], (cloud, input) => {
    const { policies } = findGroup(cloud, input);
    const [name, policy] =
      Object.entries(policies).find(
        ([key, { PolicyARN }]) => input.PolicyName === key || input.PolicyName === PolicyARN,
      ) ?? invalid(`Policy '${input.PolicyName}' not found`);
    removeFromAlarms(cloud, policy.PolicyARN);
    delete policies[name];
  }),
} satisfies Actions<Scaling.AutoScaling>;
