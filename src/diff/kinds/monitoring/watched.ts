/** What an alarm's `of` means to CloudWatch. */
import { asId, type Id } from '../../../model/id.js';
import type { Fields, Spec } from '../../../model/kinds/index.js';
import {
  DIMENSION_NAMES,
  namespaceOf,
  WATCHED_KINDS,
  type WatchedKind,
} from '../../../model/kinds/monitoring/metrics.js';
import type { Scope } from '../../contract/scope.js';
import { balancerServedBy } from '../balancing/senders.js';
import { labelOf } from '../balancing/targets/metrics.js';
import { classicNameOf } from '../balancing/targets/registry.js';
import { poolNameIn } from '../pools/pool.js';

/** EC2 publishes most metrics this seldom, unless an instance has detailed monitoring. */
const BASIC_PERIOD = 300;

/** The dimensions whose value is not the resource's id. */
const VALUES: Partial<Record<WatchedKind, (id: Id) => string>> = {
  TargetGroup: labelOf,
  LoadBalancer: labelOf,
  ClassicLoadBalancer: classicNameOf,
  AutoScalingGroup: (id) => poolNameIn({ id }),
};

function balancerFor(id: Id, scope: Scope): Id | undefined {
  const group = scope.withId('TargetGroup', id);
  const balancer = group && balancerServedBy(group, scope.graph);
  const cause = `No load balancer forwards to ${scope.label(id)}, so it has no metrics.`;
  if (group && !balancer) scope.refuse('/spec/of', cause, 'Name the group in a listener, or remove the alarm.');
  return balancer;
}

/** Undefined where the stack does not say. */
function hasDetailedMonitoring(kind: WatchedKind, id: Id, scope: Scope): boolean | undefined {
  if (kind === 'Instance') return scope.withId(kind, id)?.fields?.monitoring;
  const launch = kind === 'AutoScalingGroup' ? scope.withId(kind, id)?.fields?.launchTemplate : undefined;
  const template = scope.graph.withId<'LaunchTemplate'>(launch?.id);
  return template && scope.graph.wantedBy(template)?.monitoring;
}

export function resolveSource(spec: Spec<'Alarm'>, scope: Scope): Pick<Fields<'Alarm'>, 'namespace' | 'dimensions'> {
  const { of, dimensions, metric, period } = spec;
  if (!of) return { namespace: spec.namespace, dimensions };
  const kind = of.refersTo;
  const { id } = scope.one(of);
  const forwarding = kind === 'TargetGroup' ? balancerFor(id, scope) : undefined;
  const balancer = scope.withId('LoadBalancer', kind === 'LoadBalancer' ? id : forwarding);
  const namespace = spec.namespace ?? namespaceOf(kind, metric, balancer?.fields?.type);

  const needsDetail = namespace === 'AWS/EC2' && period < BASIC_PERIOD && !metric.startsWith('StatusCheck');
  if (needsDetail && hasDetailedMonitoring(kind, id, scope) === false) {
    const fix = `Give it a period of ${BASIC_PERIOD}, or give the machines "monitoring: true".`;
    scope.warn(`EC2 publishes ${metric} every 5 minutes here, so most of this alarm's periods have no data. ${fix}`);
  }
  return {
    namespace,
    dimensions: { ...dimensions, ...(forwarding && { LoadBalancer: forwarding }), [DIMENSION_NAMES[kind]]: id },
  };
}

/** The kinds whose dimensions come from `of`, and so hold ids. */
export const kindsFollowedBy = ({ node }: Scope<'Alarm'>): WatchedKind[] => {
  const spec = node.declared?.spec;
  return spec?.of ? WATCHED_KINDS.filter((kind) => !(DIMENSION_NAMES[kind] in spec.dimensions)) : [];
};

/** A dimension's value as CloudWatch takes it. */
export function valueOfDimension(name: string, value: string, scope: Scope<'Alarm'>): string {
  const kind = kindsFollowedBy(scope).find((one) => DIMENSION_NAMES[one] === name);
  return (kind && VALUES[kind]?.(asId(value))) ?? value;
}
