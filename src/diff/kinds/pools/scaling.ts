/** The target tracking of `scaling.cpu` and `requestsPerTarget`, whose policies have fixed names. */

import { isHttp } from '../../../model/kinds/balancing/listeners.js';
import type { Spec } from '../../../model/kinds/index.js';
import { TRACKED } from '../../../model/kinds/pools/policies.js';
import { othersOf } from '../../../model/kinds/pools/pool-extras.js';
import { POLICY_NAMES } from '../../../model/kinds/pools/scaling.js';
import type { Draft } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import { balancerServedBy } from '../balancing/senders.js';
import { labelOf } from '../balancing/targets/metrics.js';
import { type BeforePolicies, deletePolicyNamed, livePolicy, policyRelations, putPolicy } from './policy-calls.js';
import type { PoolFields, Steps } from './pool.js';

/** CloudWatch's name for the pool's first target group behind its load balancer. `field` is what counts requests. */
export function requestsLabel(spec: Spec<'AutoScalingGroup'>, field: string, scope: Scope): string | undefined {
  const [group] = scope.all(spec.targetGroups.slice(0, 1));
  if (!group?.fields) return undefined;
  const balancer = balancerServedBy(group, scope.graph);
  if (balancer && isHttp(group.fields.protocol)) return `${labelOf(balancer)}/${labelOf(group.id)}`;
  const cause = `No application load balancer sends requests to ${scope.label(group.id)}.`;
  scope.refuse(`/spec/scaling/${field}`, cause, 'Put a group that has one first in targetGroups.');
  return undefined;
}

type Metric = keyof typeof POLICY_NAMES;

function track(metric: Metric, existing: PoolFields, wanted: PoolFields, steps: Steps, before: BeforePolicies): void {
  const { scaling } = wanted;
  const isRequests = metric === 'requestsPerTarget';
  const PredefinedMetricSpecification = isRequests
    ? { PredefinedMetricType: TRACKED.requests, ResourceLabel: scaling.requestsTo }
    : { PredefinedMetricType: TRACKED.cpu };
  const rival = othersOf(steps.live?.facts.extras?.policies, existing.scaling.policies).find(
    (one) =>
      one.metric === PredefinedMetricSpecification.PredefinedMetricType &&
      (!isRequests || one.label === scaling.requestsTo),
  );
  if (rival) {
    const cause = `The policy ${rival.name} already tracks this metric, and AWS allows one that does.`;
    steps.refuse(`/spec/scaling/${metric}`, cause, 'Delete that policy in AWS, or remove this field.');
  }
  // AWS replaces the whole policy, so what others have set on it is sent again.
  const found = livePolicy(POLICY_NAMES[metric], steps);
  const TargetValue = scaling[metric];
  const policy = {
    PolicyType: 'TargetTrackingScaling',
    TargetTrackingConfiguration: { PredefinedMetricSpecification, TargetValue, DisableScaleIn: found?.neverScalesIn },
    EstimatedInstanceWarmup: found?.warmup,
  };
  const summary = `scale to keep ${metric} at ${TargetValue}`;
  putPolicy(summary, POLICY_NAMES[metric], policy, steps, policyRelations(isRequests, wanted, before));
}

const METRICS = ['cpu', 'requestsPerTarget'] as const;

export const clearTracking = (existing: PoolFields, wanted: PoolFields, steps: Steps): Draft[] =>
  METRICS.filter((metric) => existing.scaling[metric] !== undefined && wanted.scaling[metric] === undefined).map(
    (metric) => deletePolicyNamed(`stop scaling on ${metric}`, POLICY_NAMES[metric], steps),
  );

export function putTracking(existing: PoolFields, wanted: PoolFields, steps: Steps, before: BeforePolicies): void {
  for (const metric of METRICS.filter((one) => wanted.scaling[one] !== undefined)) {
    const countsElsewhere = metric === 'requestsPerTarget' && existing.scaling.requestsTo !== wanted.scaling.requestsTo;
    if (existing.scaling[metric] !== wanted.scaling[metric] || countsElsewhere)
      track(metric, existing, wanted, steps, before);
  }
}
