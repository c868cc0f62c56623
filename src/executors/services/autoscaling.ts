import { listRefreshes } from '../../aws/listings.js';
import type { ActionOf } from '../../model/actions.js';
import { poolId } from '../../model/kinds/pools/auto-scaling-group.js';
import { deletedOn, doneOn, NEW_PROFILE, type Policies, SAFE, UNTAGGING } from '../policy.js';

// Auto Scaling has one code, ValidationError, for nearly everything, so its errors are told apart by their words.
const LAGGING = [
  /not authorized to use launch template|(Target Groups|Load Balancers) may not be valid|launch template.*does not exist/i,
];

const contended = { errors: ['ResourceContention', 'ScalingActivityInProgress', ...LAGGING], seconds: 120 };
const removal = {
  ...doneOn(/ValidationError.*(not found|No Lifecycle Hook found|not part of the group)/i),
  notYet: contended,
};

const deletion = { ...removal, isDeletion: true as const };

const attachment = {
  ...SAFE,
  // Ten attachments of a group can be under way at once, and a removal counts as one until its members have drained.
  notYet: [contended, { errors: [/Trying to update too many/i], seconds: 3900 }],
};

const named = ({ AutoScalingGroupName: name }: { AutoScalingGroupName: string }) => ({ id: poolId(name), name });

export const AUTO_SCALING: Policies<ActionOf<'autoscaling'>> = {
  'autoscaling:CreateOrUpdateTags': SAFE,
  'autoscaling:DeleteTags': UNTAGGING,
  'autoscaling:CreateAutoScalingGroup': {
    resend: 'refused',
    outputs: (_, input) => named(input),
    notYet: [NEW_PROFILE, { ...contended, errors: [...contended.errors, /pending delete/i] }],
    refusals: [/AlreadyExists(?!.*pending delete)/i],
    find: async (_, input) => named(input),
  },
  'autoscaling:UpdateAutoScalingGroup': {
    ...SAFE,
    // A refresh of a group that has just been emptied ends by itself.
    notYet: [NEW_PROFILE, { ...contended, errors: [...contended.errors, /active instance refresh/i] }],
  },
  'autoscaling:AttachLoadBalancerTargetGroups': attachment,
  'autoscaling:AttachLoadBalancers': attachment,
  'autoscaling:DetachLoadBalancerTargetGroups': { ...removal, ...attachment },
  'autoscaling:DetachLoadBalancers': { ...removal, ...attachment },
  'autoscaling:DetachTrafficSources': { ...removal, ...attachment },
  'autoscaling:PutLifecycleHook': SAFE,
  'autoscaling:DeleteLifecycleHook': deletion,
  'autoscaling:PutScalingPolicy': {
    ...SAFE,
    // An alarm calls a step policy by its ARN, which moto's reply lacks.
    async outputs({ PolicyARN }, { AutoScalingGroupName, PolicyName, PolicyType }, aws) {
      if (PolicyARN || PolicyType !== 'StepScaling') return { id: PolicyARN };
      const input = { AutoScalingGroupName, PolicyNames: [PolicyName] };
      const [found] = await aws.list('autoscaling:DescribePolicies', input, (page) => page.ScalingPolicies);
      return { id: found?.PolicyARN };
    },
  },
  'autoscaling:DeletePolicy': deletion,
  'autoscaling:PutScheduledUpdateGroupAction': {
    ...SAFE,
    dates: ['StartTime', 'EndTime'],
    advice: [[/in the past/i, 'Its start has passed since the plan was made. Apply again.']],
  },
  'autoscaling:DeleteScheduledAction': deletion,
  'autoscaling:PutWarmPool': {
    ...SAFE,
    notYet: { ...contended, errors: [...contended.errors, 'InstanceRefreshInProgress'] },
    advice: [['InstanceRefreshInProgress', 'Run this again once the rollout has ended.']],
  },
  'autoscaling:DeleteWarmPool': { ...deletedOn(/ValidationError.*(not found|No warm pool)/i), notYet: contended },
  'autoscaling:EnableMetricsCollection': SAFE,
  'autoscaling:DisableMetricsCollection': SAFE,
  'autoscaling:SuspendProcesses': SAFE,
  'autoscaling:ResumeProcesses': SAFE,
  'autoscaling:StartInstanceRefresh': {
    resend: 'refused',
    outputs: ({ InstanceRefreshId }) => ({ id: InstanceRefreshId }),
    notYet: [NEW_PROFILE, contended],
    refusals: ['InstanceRefreshInProgress'],
    async find(aws, { AutoScalingGroupName }) {
      const all = await listRefreshes(aws, AutoScalingGroupName);
      const found = all.find(({ Status }) => Status === 'Pending' || Status === 'InProgress');
      return found && { id: found.InstanceRefreshId };
    },
  },
  'autoscaling:CancelInstanceRefresh': doneOn('ActiveInstanceRefreshNotFound'),
  'autoscaling:DeleteAutoScalingGroup': {
    ...deletion,
    notYet: { errors: ['ResourceInUse', ...contended.errors], seconds: 600 },
  },
};
