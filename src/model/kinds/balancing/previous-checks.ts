import { isRecord } from '../../collections.js';
import { previousIn } from '../../previous.js';
import type { Tags } from '../../tags.js';

/** The settings of a target group or a Classic load balancer that decide whether its targets pass. */
export interface Checks {
  healthCheck: {
    port?: number | string | undefined;
    interval: number;
    healthyThreshold: number;
    unhealthyThreshold: number;
  };
  proxyProtocol?: boolean | undefined;
}

/** `pools` are the names of the Auto Scaling groups that ignore the checks meanwhile. */
export type PreviousChecks<T extends Checks = Checks> = T & { pools: string[] };

const isPrevious = <T extends Checks>(value: unknown): value is PreviousChecks<T> =>
  isRecord(value) && isRecord(value.healthCheck) && Array.isArray(value.pools);

/** What a registry had before a change whose watch nobody has seen to its end. */
export function recordedChecks<T extends Checks>(tags: Tags = {}): PreviousChecks<T> | undefined {
  const previous = previousIn(tags);
  return isPrevious<T>(previous) ? previous : undefined;
}
