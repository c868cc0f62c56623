/** Where the values of metrics come from. */
import { canonical, lookup, type Table } from '../data.js';
import { type Checked, healthOf } from '../health.js';
import type { SandboxState } from '../state.js';
import type { Metric } from './state.js';

const NAMESPACES = { application: 'AWS/ApplicationELB', network: 'AWS/NetworkELB' };

const COUNTED_STATES: Table<string> = { HealthyHostCount: 'healthy', UnHealthyHostCount: 'unhealthy' };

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
export const currentValueOf = (state: SandboxState, metric: Metric): number | undefined =>
  lookup(state.hooks.metrics, canonical(metric)) ?? countHosts(state, metric);
