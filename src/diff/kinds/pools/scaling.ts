/** A pool's target tracking policies. */

import { isHttp } from '../../../model/kinds/balancing/listeners.js';
import { othersOf, POLICY_NAMES } from '../../../model/kinds/pools/pool-extras.js';
import type { Draft } from '../../contract/draft.js';
import { continuedIn } from '../../contract/graph.js';
import type { Referent } from '../../contract/references.js';
import type { Scope } from '../../contract/scope.js';
import { checksRunning } from '../balancing/keys.js';
import { balancerServedBy } from '../balancing/senders.js';
import { labelOf } from '../balancing/targets/metrics.js';
import { type PoolFields, poolNameIn, type Steps } from './pool.js';

/** CloudWatch's name for a target group behind its load balancer. */
export function requestsLabel(group: Referent<'TargetGroup'> | undefined, scope: Scope): string | undefined {
  if (!group?.fields) return undefined;
  const balancer = balancerServedBy(group, scope.graph);
  if (balancer && isHttp(group.fields.protocol)) return `${labelOf(balancer)}/${labelOf(group.id)}`;
  const cause = `No application load balancer sends requests to ${scope.label(group.id)}.`;
  scope.refuse('/spec/scaling/requestsPerTarget', cause, 'Put a group that has one first in targetGroups.');
  return undefined;
}

type Metric = keyof typeof POLICY_NAMES;

function putPolicy(metric: Metric, { scaling, targetGroups }: PoolFields, steps: Steps, attached: Draft[]): void {
  const isRequests = metric === 'requestsPerTarget';
  const PredefinedMetricSpecification = isRequests
    ? ({ PredefinedMetricType: 'ALBRequestCountPerTarget', ResourceLabel: scaling.requestsTo } as const)
    : ({ PredefinedMetricType: 'ASGAverageCPUUtilization' } as const);
  const rival = othersOf(steps.live?.facts.extras?.policies).find(
    (one) =>
      one.metric === PredefinedMetricSpecification.PredefinedMetricType &&
      (!isRequests || one.label === scaling.requestsTo),
  );
  if (rival) {
    const cause = `The policy ${rival.name} already tracks this metric, and AWS allows one that does.`;
    steps.refuse(`/spec/scaling/${metric}`, cause, 'Delete that policy in AWS, or remove this field.');
  }
  // AWS replaces the whole policy, so what others have set on it is sent again.
  const found = continuedIn(steps.node)?.facts.extras?.policies?.find(({ name }) => name === POLICY_NAMES[metric]);
  const TargetValue = scaling[metric];
  const input = {
    AutoScalingGroupName: poolNameIn(steps),
    PolicyName: POLICY_NAMES[metric],
    PolicyType: 'TargetTrackingScaling',
    TargetTrackingConfiguration: { PredefinedMetricSpecification, TargetValue, DisableScaleIn: found?.neverScalesIn },
    EstimatedInstanceWarmup: found?.warmup,
    Enabled: found?.isDisabled && false,
  };
  // AWS takes only a target group that is attached and gets traffic.
  const relations = isRequests ? { after: attached, uses: targetGroups.map(checksRunning) } : {};
  steps.call(`scale to keep ${metric} at ${TargetValue}`, 'autoscaling:PutScalingPolicy', input, relations);
}

export function changePolicies(existing: PoolFields, wanted: PoolFields, steps: Steps, attached: Draft[]): void {
  for (const metric of ['cpu', 'requestsPerTarget'] as const) {
    const countsElsewhere = metric === 'requestsPerTarget' && existing.scaling.requestsTo !== wanted.scaling.requestsTo;
    if (existing.scaling[metric] === wanted.scaling[metric] && !countsElsewhere) continue;
    const policy = { AutoScalingGroupName: poolNameIn(steps), PolicyName: POLICY_NAMES[metric] };
    if (wanted.scaling[metric] === undefined)
      steps.call(`stop scaling on ${metric}`, 'autoscaling:DeletePolicy', policy);
    else putPolicy(metric, wanted, steps, attached);
  }
}
