/** What calls of their own switch on and off by name: a pool's `metrics`, and the processes in `suspend`. */
import { GROUP_METRICS } from '../../../model/kinds/pools/pool-settings.js';
import type { Draft } from '../../contract/draft.js';
import { diffSet } from '../../sets/diff-set.js';
import { type PoolFields, poolNameIn, type Steps } from './pool.js';

const metricsIn = ({ metrics }: PoolFields): string[] => (metrics === true ? GROUP_METRICS : metrics || []);

export function changeMetrics(existing: PoolFields, wanted: PoolFields, steps: Steps): void {
  const pool = { AutoScalingGroupName: poolNameIn(steps) };
  const { added, removed } = diffSet(metricsIn(existing), metricsIn(wanted));
  if (added.length > 0) {
    const input = { ...pool, Granularity: '1Minute', Metrics: added };
    steps.call('collect group metrics', 'autoscaling:EnableMetricsCollection', input);
  }
  if (removed.length > 0)
    steps.call('stop collecting group metrics', 'autoscaling:DisableMetricsCollection', { ...pool, Metrics: removed });
}

const suspensions = (existing: PoolFields, wanted: PoolFields) => diffSet(existing.suspend ?? [], wanted.suspend ?? []);

export function resumeProcesses(existing: PoolFields, wanted: PoolFields, steps: Steps): Draft | undefined {
  const { removed } = suspensions(existing, wanted);
  const input = { AutoScalingGroupName: poolNameIn(steps), ScalingProcesses: removed };
  return removed.length > 0
    ? steps.call(`resume ${removed.join(', ')}`, 'autoscaling:ResumeProcesses', input)
    : undefined;
}

/** The same plan's changes need the processes, so these stop only once the pool has `changed` and has `filled`. */
export function suspendProcesses(
  existing: PoolFields,
  wanted: PoolFields,
  steps: Steps,
  { changed, filled }: { changed: (Draft | undefined)[]; filled: Draft | undefined },
): void {
  const { added } = suspensions(existing, wanted);
  if (added.length === 0) return;
  const stopsFilling = added.includes('Launch') || added.includes('AddToLoadBalancer');
  const input = { AutoScalingGroupName: poolNameIn(steps), ScalingProcesses: added };
  const after = stopsFilling ? [...changed, filled] : changed;
  steps.call(`suspend ${added.join(', ')}`, 'autoscaling:SuspendProcesses', input, { after });
}
