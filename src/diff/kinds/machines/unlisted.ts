/** An instance that is terminated while it serves where no list of targets lets it go. */

import type { TargetHealth } from '../../../model/kinds/balancing/targets.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Drafter } from '../../contract/drafter.js';
import { targetDrained } from '../balancing/keys.js';
import { isHealthy, targetIdsOf, targetsIn } from '../balancing/targets/health.js';
import { registryWithId } from '../balancing/targets/registry.js';
import { afterTrafficStops } from '../balancing/targets/settling.js';
import { drain } from '../balancing/targets/targets.js';
import { readinessOf } from './succession.js';

/**
 * Drains it from the stack's registries whose targets are left as found. Returns why its end is downtime all the same:
 * it is the last that serves there, or a list goes on naming its address.
 */
export function drainUnlisted(
  live: Resource<'Instance'>,
  isFirst: boolean,
  steps: Drafter<'Instance'>,
): string | false {
  const { graph } = steps;
  if (graph.options.destroy || live.fields.state !== 'running') return false;
  const ids = targetIdsOf(live);
  const isItself = ({ id }: Pick<TargetHealth, 'id'>) => ids.includes(id);
  const nodes = [...graph.declaredOf('TargetGroup'), ...graph.declaredOf('ClassicLoadBalancer')];
  const reasons = nodes.flatMap(({ current, address }) => {
    const registry = current && registryWithId(current.id, steps);
    if (registry?.vpc !== live.fields.vpc || (registry.targets && !registry.targets.some(isItself))) return [];
    const all = targetsIn(registry.id, steps);
    const found = all.filter(isItself);
    if (registry.targets) return found.some(isHealthy) ? [`${address} still lists its address`] : [];

    const order = isFirst ? {} : { stage: 'leave' as const, gatedBy: [readinessOf(steps.node.id)] };
    const leaving = () => ({ ...order, ...afterTrafficStops([registry.id], steps) });
    drain(found, registry, steps, leaving, { readies: [targetDrained(live.id)] });
    const isLast =
      found.some(isHealthy) && all.filter(isHealthy).every((one) => isItself(one) || graph.isRetiring(one.id));
    return isLast ? [`leaves ${address} with no healthy target`] : [];
  });
  return reasons.join('; ') || false;
}
