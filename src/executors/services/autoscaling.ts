import type { ActionOf } from '../../model/actions.js';
import { poolId } from '../../model/kinds/pools/auto-scaling-group.js';
import { type Policies, UNTAGGING } from '../policy.js';

// Auto Scaling has one code, ValidationError, for nearly everything, so its errors are told apart by their words.
const LAGGING = [
  /Invalid IAM ?Instance ?Profile|not authorized to use launch template|(Target Groups|Load Balancers) may not be valid|launch template.*does not exist/i,
];

const contended = { errors: ['ResourceContention', 'ScalingActivityInProgress', ...LAGGING], seconds: 120 };
const removal = {
  notYet: contended,
  done: [/ValidationError.*(not found|No Lifecycle Hook found|not part of the group)/i],
};

const attachment = {
  // Ten attachments of a group can be under way at once, and one that is being removed stays so while its members drain.
  notYet: [contended, { errors: [/Trying to update too many/i], seconds: 3900 }],
};

export const AUTO_SCALING: Policies<ActionOf<'autoscaling'>> = {
  'autoscaling:CreateAutoScalingGroup': {
    outputs: (_, { AutoScalingGroupName: name = '' }) => ({ id: poolId(name), name }),
    notYet: { ...contended, errors: [...contended.errors, /pending delete/i] },
    doneOnResend: [/AlreadyExists(?!.*pending delete)/i],
  },
  'autoscaling:UpdateAutoScalingGroup': {
    // A refresh of a group that has just been emptied ends by itself.
    notYet: { ...contended, errors: [...contended.errors, /active instance refresh/i] },
  },
  'autoscaling:AttachLoadBalancerTargetGroups': attachment,
  'autoscaling:AttachLoadBalancers': attachment,
  'autoscaling:DetachLoadBalancerTargetGroups': { ...removal, ...attachment },
  'autoscaling:DetachLoadBalancers': { ...removal, ...attachment },
  'autoscaling:DetachTrafficSources': { ...removal, ...attachment },
  'autoscaling:DeleteLifecycleHook': removal,
  'autoscaling:DeleteTags': UNTAGGING,
  'autoscaling:DeletePolicy': removal,
  'autoscaling:DeleteScheduledAction': removal,
  'autoscaling:StartInstanceRefresh': {
    outputs: ({ InstanceRefreshId }) => ({ id: InstanceRefreshId }),
    notYet: contended,
    doneOnResend: ['InstanceRefreshInProgress'],
    async find(aws, { AutoScalingGroupName }) {
      const all = await aws.list(
        'autoscaling:DescribeInstanceRefreshes',
        { AutoScalingGroupName },
        (page) => page.InstanceRefreshes,
      );
      const found = all.find(({ Status }) => Status === 'Pending' || Status === 'InProgress');
      return found && { id: found.InstanceRefreshId };
    },
  },
  'autoscaling:CancelInstanceRefresh': { done: ['ActiveInstanceRefreshNotFound'] },
  'autoscaling:DeleteAutoScalingGroup': {
    ...removal,
    notYet: { errors: ['ResourceInUse', ...contended.errors], seconds: 600 },
  },
};
