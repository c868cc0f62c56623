/** A pool's target tracking policies and lifecycle hooks. */

import { differs } from '../../../model/json.js';
import { actionsOf, groupsNamedBy, isHttp } from '../../../model/kinds/balancing/listeners.js';
import { metricLabel } from '../../../model/kinds/balancing/targets.js';
import { type Hook, POLICY_NAMES, type PoolFields } from '../../../model/kinds/pools/auto-scaling-group.js';
import { othersOf } from '../../../model/kinds/pools/pool-extras.js';
import { isPlaceholder, outputOf } from '../../../model/placeholder.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Referent } from '../../contract/references.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { checksRunning } from '../balancing/keys.js';
import { currentPool, hookInput, poolNameIn } from './input.js';

type Steps = Drafter<'AutoScalingGroup'>;

const labelOf = (id: string) => (isPlaceholder(id) ? outputOf(id, 'label') : metricLabel(id));

/** CloudWatch's name for a target group behind its load balancer. */
export function requestsLabel(group: Referent<'TargetGroup'> | undefined, scope: Scope): string | undefined {
  if (!group?.fields) return undefined;
  const own = scope.graph
    .declaredOf('LoadBalancer')
    .find(({ wanted }) => wanted?.listeners.flatMap(actionsOf).flatMap(groupsNamedBy).includes(group.id));
  const balancer = own?.id ?? group.live?.facts.balancers.find((id) => !scope.graph.withId(id));
  if (balancer && isHttp(group.fields.protocol)) return `${labelOf(balancer)}/${labelOf(group.id)}`;
  const cause = `No application load balancer sends requests to ${scope.label(group.id)}.`;
  scope.refuse('/spec/scaling/requestsPerTarget', cause, 'Put a group that has one first in targetGroups.');
  return undefined;
}

export function diffPolicies(
  { scaling: existing }: PoolFields,
  { scaling: wanted, targetGroups }: PoolFields,
  steps: Steps,
  attached: Draft[],
): void {
  const AutoScalingGroupName = poolNameIn(steps.id);
  for (const metric of ['cpu', 'requestsPerTarget'] as const) {
    const isRequests = metric === 'requestsPerTarget';
    const TargetValue = wanted[metric];
    if (existing[metric] === TargetValue && (!isRequests || existing.requestsTo === wanted.requestsTo)) continue;
    const policy = { AutoScalingGroupName, PolicyName: POLICY_NAMES[metric] };
    if (TargetValue === undefined) {
      steps.call(`stop scaling on ${metric}`, 'autoscaling:DeletePolicy', policy);
      continue;
    }
    const PredefinedMetricSpecification = isRequests
      ? { PredefinedMetricType: 'ALBRequestCountPerTarget' as const, ResourceLabel: wanted.requestsTo }
      : { PredefinedMetricType: 'ASGAverageCPUUtilization' as const };
    const rival = othersOf(steps.live?.facts.extras?.policies).find(
      (one) =>
        one.metric === PredefinedMetricSpecification.PredefinedMetricType &&
        (!isRequests || one.label === wanted.requestsTo),
    );
    if (rival) {
      const cause = `The policy ${rival.name} already tracks this metric, and AWS allows one that does.`;
      steps.refuse(`/spec/scaling/${metric}`, cause, 'Delete that policy in AWS, or remove this field.');
    }
    // AWS replaces the whole policy, so what others have set on it is said again.
    const found = currentPool(steps)?.facts.extras?.policies?.find(({ name }) => name === policy.PolicyName);
    const input = {
      ...policy,
      PolicyType: 'TargetTrackingScaling',
      TargetTrackingConfiguration: { PredefinedMetricSpecification, TargetValue, DisableScaleIn: found?.neverScalesIn },
      EstimatedInstanceWarmup: found?.warmup,
      Enabled: found?.isDisabled && false,
    };
    // AWS takes only a target group that is attached and gets traffic.
    const relations = isRequests ? { after: attached, uses: targetGroups.map(checksRunning) } : {};
    steps.call(`scale to keep ${metric} at ${TargetValue}`, 'autoscaling:PutScalingPolicy', input, relations);
  }
}

export const hookPart = ({ name }: Hook): string => `hook ${name}`;

/** Returns the steps that put hooks in place, which whatever launches a member has to follow. */
export function diffHooks(existing: Hook[], wanted: Hook[], steps: Steps): Draft[] {
  const AutoScalingGroupName = poolNameIn(steps.id);
  const { added, removed, kept } = diffSet(existing, wanted, hookPart);
  for (const { name } of removed) {
    steps.call(`delete the hook ${name}`, 'autoscaling:DeleteLifecycleHook', {
      AutoScalingGroupName,
      LifecycleHookName: name,
    });
  }
  const changed = kept.filter((pair) => differs(pair.existing, pair.wanted)).map((pair) => pair.wanted);
  return [...added, ...changed].map((hook) =>
    steps.call(`set the hook ${hook.name}`, 'autoscaling:PutLifecycleHook', {
      AutoScalingGroupName,
      ...hookInput(hook),
    }),
  );
}
