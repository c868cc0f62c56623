import { canonicalAddress, ipAddress, looksLikeAddress } from '../../cidr.js';
import type { Id } from '../../id.js';
import { lookup, parseReference, type Reference, reference } from '../../reference.js';
import { decoded, optional, required, type Schema } from '../../schema.js';
import { anyOf, matching, object, oneOrMany, port, text } from '../../values.js';

export interface Target {
  /** An instance's id, an IP address, or the ARN of a function or a load balancer. */
  id: Id;
  /** By default its group's. */
  port?: number | undefined;
}

export interface TargetHealth {
  id: Id;
  port: number;
  /** AWS's word: initial, healthy, unhealthy, unused, draining and others. A function may be `unchecked`. */
  state: string;
  reason?: string | undefined;
}

export type TargetSpec = (
  | { instance: Reference<'Instance'> }
  | { ip: string }
  | { autoScalingGroup: string }
  | { function: string }
  | { loadBalancer: Reference<'LoadBalancer'> }
) & {
  port?: number | undefined;
};

export const targetKey = ({ id, port }: Target): string => (port ? `${id}:${port}` : id);

export const isFunction = (id: string): boolean => /^arn:[^:]+:lambda:/.test(id);

export const isBalancer = (id: string): boolean => /:loadbalancer\/|^<new:LoadBalancer\//.test(id);

export const isInstance = (id: string): boolean => !(looksLikeAddress(id) || isFunction(id) || isBalancer(id));

/** The state of a function whose health checks are off. It gets requests as a healthy target does. */
export const UNCHECKED = 'unchecked';

export const isHealthy = ({ state }: TargetHealth): boolean => state === 'healthy' || state === UNCHECKED;

/** AWS does not check the target: no listener uses its group, its zone is not the load balancer's, or it is stopped. */
export const isUnused = ({ state }: TargetHealth): boolean => state === 'unused';

export const isDraining = ({ state }: TargetHealth): boolean => state.endsWith('draining');

const ownPort = optional(port, "By default the group's.");

const shortTarget: Schema<TargetSpec> = {
  ...decoded(anyOf(text({ minLength: 1 }), lookup), (value, { at }) =>
    typeof value === 'string' && looksLikeAddress(value)
      ? { ip: canonicalAddress(value) }
      : { instance: parseReference('Instance', value, at) },
  ),
  title: 'a reference to instances or an IP address',
};

const pool = object({
  autoScalingGroup: required(
    text({ minLength: 1 }),
    "Someone else's Auto Scaling group to attach, by its name in AWS.",
  ),
});

const functionArn = matching(
  '^arn:[\\w-]+:lambda:[\\w-]+:\\d{12}:function:[\\w-]{1,64}(:[\\w-]{1,64})?$',
  'the ARN of a function, an alias or a version',
);

export const targets: Schema<TargetSpec[]> = oneOrMany(
  anyOf(
    shortTarget,
    object({ instance: required(reference('Instance'), 'One or more instances.'), port: ownPort }),
    object({ ip: required(ipAddress, 'An address.'), port: ownPort }),
    object({ function: required(functionArn, 'A Lambda function, which trueup lets the group invoke.') }),
    object({ loadBalancer: required(reference('LoadBalancer'), 'An application one.'), port: ownPort }),
    pool,
  ),
);

export const instanceTargets: Schema<TargetSpec[]> = oneOrMany(
  anyOf(
    decoded(reference('Instance'), (instance) => ({ instance })),
    object({ instance: required(reference('Instance'), 'One or more instances.') }),
    pool,
  ),
);

/** How CloudWatch names a load balancer or a target group. */
export const metricLabel = (arn: string): string => arn.replace(/^.*:(loadbalancer\/)?/, '');

export function targetTypeOf(spec: TargetSpec): string {
  if ('function' in spec) return 'lambda';
  if ('loadBalancer' in spec) return 'alb';
  return 'ip' in spec ? 'ip' : 'instance';
}
