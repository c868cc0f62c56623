/** Where the values of metrics come from. */
import type * as CloudWatch from '@aws-sdk/client-cloudwatch';
import { canonical, lookup, type Table } from '../data.js';
import { unsupported } from '../errors.js';
import { type Checked, healthOf } from '../health.js';
import type { SandboxState } from '../state.js';
import { MINUTE, SECONDS } from '../timings.js';
import { requestSamplesOf } from './request-metrics.js';
import type { Metric, Sample } from './state.js';

const NAMESPACES = { application: 'AWS/ApplicationELB', network: 'AWS/NetworkELB' };

const COUNTED_STATES: Table<string> = { HealthyHostCount: 'healthy', UnHealthyHostCount: 'unhealthy' };

export function metricOf({ Namespace, MetricName, Dimensions = [] }: CloudWatch.Metric): Metric | undefined {
  const dimensions = Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value]));
  return Namespace && MetricName ? { namespace: Namespace, name: MetricName, dimensions } : undefined;
}

/** The targets that a metric is about. Its dimensions have to be exactly those that AWS publishes it under. */
function targetsOf(state: SandboxState, { namespace, dimensions }: Metric): Checked[] {
  const isUnder = (published: Table<string>) => canonical(published) === canonical(dimensions);
  if (namespace === 'AWS/ELB') {
    const balancer = lookup(state.classicLoadBalancers, dimensions.LoadBalancerName);
    return balancer && isUnder({ LoadBalancerName: balancer.name }) ? Object.values(balancer.instances) : [];
  }
  return Object.values(state.targetGroups).flatMap(({ arn, loadBalancerArn, targets }) => {
    const balancer = lookup(state.loadBalancers, loadBalancerArn);
    if (!balancer || NAMESPACES[balancer.type] !== namespace) return [];
    const published = {
      LoadBalancer: balancer.arn.replace(/.*:loadbalancer\//, ''),
      TargetGroup: arn.replace(/.*:/, ''),
    };
    return isUnder(published) ? Object.values(targets) : [];
  });
}

/** Hosts are counted only while some are registered. */
function countHosts(state: SandboxState, metric: Metric): number | undefined {
  const counted = lookup(COUNTED_STATES, metric.name);
  const targets = counted ? targetsOf(state, metric) : [];
  if (targets.length === 0) return undefined;
  return targets.filter((target) => healthOf(target, state.now).state === counted).length;
}

/** What would be published for a minute that passed as things are now. A wrong name or dimension just has no value. */
const currentValueOf = (state: SandboxState, metric: Metric): number | undefined =>
  lookup(state.hooks.metrics, canonical(metric)) ?? countHosts(state, metric);

/** For an alarm: gives a function for the samples of the newest minute that is complete at a time to come. */
export function newestOf(state: SandboxState, metric: Metric): (time: number) => Sample[] {
  const value = currentValueOf(state, metric);
  if (value !== undefined) return () => [{ value, count: 1 }];
  const samplesIn = requestSamplesOf(state, metric);
  const lag = 1000 * SECONDS.metricsComplete;
  return (time) => samplesIn?.(time - lag - MINUTE, time - lag) ?? [];
}

/**
 * Gives a function for what CloudWatch has by now of the minute that starts at a time. It has nothing until the minute
 * ends, and then gets a part of the requests with each minute that passes.
 */
export function publishedOf(state: SandboxState, metric: Metric): (minute: number) => Sample[] {
  if (currentValueOf(state, metric) !== undefined) unsupported(`reading the past of the metric ${metric.name}`);
  const samplesIn = requestSamplesOf(state, metric);
  const parts = 1 + (1000 * SECONDS.metricsComplete) / MINUTE;
  return (minute) => {
    const arrived = Math.min(Math.floor((state.now - minute) / MINUTE), parts);
    return samplesIn?.(minute, minute + (MINUTE * arrived) / parts) ?? [];
  };
}
