/** An instance that is terminated while it serves in a registry whose manifest does not take it out. */
import { groupBy, sortBy } from '../../../model/collections.js';
import { isHealthy, type Target } from '../../../model/kinds/balancing/targets.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Reason } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import { targetDrained } from '../balancing/keys.js';
import { targetIdsOf, targetsIn } from '../balancing/targets/health.js';
import { registriesByTarget, stayingRegistries } from '../balancing/targets/registry.js';
import { afterTrafficStops } from '../balancing/targets/settling.js';
import { drain } from '../balancing/targets/targets.js';
import { leavingTargetsAsFound } from '../balancing/targets/unread.js';
import { instanceComplete } from './keys.js';

/** By VPC, the registries that leave their targets as found. Any instance may be registered in those. */
function unlistedRegistries(graph: Graph) {
  const registries = graph.index(stayingRegistries).filter(({ targets }) => !targets);
  return groupBy(registries, ({ vpc }) => vpc);
}

/**
 * Drains the instance from the stack's registries that leave their targets as found. Returns why its end is downtime all
 * the same: it is the last healthy target somewhere, or a manifest goes on listing its address.
 */
export function drainUnlisted(live: Resource<'Instance'>, goesFirst: boolean, steps: Drafter<'Instance'>): Reason {
  const { graph } = steps;
  const { state, vpc } = live.fields;
  if (graph.endsAllTraffic || state !== 'running') return false;
  graph.need(leavingTargetsAsFound(graph));
  const ids = targetIdsOf(live);
  const isItself = ({ id }: Target) => ids.includes(id);
  const listing = ids.flatMap((id) => graph.index(registriesByTarget).get(id) ?? []).filter((one) => one.vpc === vpc);
  const registries = new Set([...listing, ...(graph.index(unlistedRegistries).get(vpc) ?? [])]);
  const reasons = sortBy(registries, ({ position }) => position).flatMap((registry) => {
    const all = targetsIn(registry.id, steps);
    const found = all.filter(isItself);
    if (registry.targets) return found.some(isHealthy) ? [`${registry.address} still lists its address`] : [];

    const order = goesFirst ? {} : { stage: 'leave' as const, gatedBy: [instanceComplete(steps.node.id)] };
    const leaving = () => ({ ...order, ...afterTrafficStops([registry.id], steps) });
    drain(found, registry, steps, leaving, { readies: [targetDrained(live.id)] });
    const isLast =
      found.some(isHealthy) && all.filter(isHealthy).every((one) => isItself(one) || graph.isRetiring(one.id));
    return isLast ? [`leaves ${registry.address} with no healthy target`] : [];
  });
  return reasons.join('; ') || false;
}
