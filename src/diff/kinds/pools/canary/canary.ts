/** Finds the canaries that a plan starts or resumes, from what is in AWS alone. */
import { sortBy, without } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import { type CanarySettings, canaryIn } from '../../../../model/kinds/pools/rollout.js';
import type { Capacity } from '../../../../model/kinds/pools/turndown.js';
import { generationOf } from '../../../../model/ownership.js';
import type { Graph } from '../../../contract/graph.js';
import { defineState } from '../../../contract/keys.js';
import { Scope } from '../../../contract/scope.js';
import { type Succession, shareIn } from '../../../sets/weights.js';
import { groupsGettingTraffic } from '../../balancing/targets/health.js';
import type { Pool, PoolFields } from '../pool.js';
import { capacityAfter } from '../size.js';
import { obstacleIn, type Place, placesOf } from './places.js';
import { type PoolNode, servingPools } from './sides.js';

/** The canary in this target group has passed every step, and its pool has its full size. */
export const promoted = defineState('promoted');

/** What this alarm watches has started, so that the alarm does not fire over machines that are still booting. */
export const worthWatching = defineState('worth watching');

export interface Canary {
  /** The pool that keeps the rest of the traffic, and gets all of it back on a failure. */
  stable: Pool;
  /** What the new pool ends with. */
  capacity: Capacity;
  places: Place[];
  /** The target groups that only the new pool is in, where weights can give it no share. */
  joined: Id[];
  /** The percentages that are still to be watched, each with the limits. None where the canary is skipped. */
  stops: ({ share: number } & Omit<CanarySettings, 'steps'>)[];
}

function successionOf(next: Id, stable: Pool, graph: Graph): Succession[] {
  const family = graph.withId(next)?.candidates.map(({ id }) => id) ?? [];
  const held = family.find((id) => id !== next && stable.fields.targetGroups.includes(id));
  return held ? [{ stable: held, next, family: [...new Set([...family, next])] }] : [];
}

/** Time that nobody watched never counts, so the step that is in force is made again. */
function stopsLeft({ steps, ...limits }: CanarySettings, places: Place[]): Canary['stops'] {
  const reached = Math.max(0, ...places.map(({ action, groups }) => shareIn(action.forward, groups)));
  // Only a promotion gives a successor all the requests of an action.
  if (reached === 100) return [];
  const left = steps.filter((share) => share >= reached);
  return (left.length > 0 ? left : steps.slice(-1)).map((share) => ({ share, ...limits }));
}

function findCanary(node: PoolNode, wanted: PoolFields, graph: Graph): Canary | undefined {
  const { current } = node;
  const [stable] = sortBy(servingPools(node, graph), ({ tags }) => generationOf(tags));
  if (!stable || !differs(stable.fields.launchTemplate, wanted.launchTemplate)) return undefined;
  // Going back to an older pool is no deploy, and nothing holds it up.
  if (current && generationOf(current.tags) <= generationOf(stable.tags)) return undefined;

  const given = canaryIn(node.declared?.spec);
  const capacity = capacityAfter({ ...node, current: undefined, predecessor: stable }, wanted.size);
  // A canary's pool has to grow before it takes over, even if the manifest no longer asks for steps.
  const isSmall = current !== undefined && current.facts.capacity.count < capacity.count;
  if (capacity.count === 0 || !(given || isSmall)) return undefined;

  const scope = new Scope(graph, node);
  const settings = graph.options.skipCanary ? undefined : given;
  // Nobody opens the way to the new members for a group whose traffic ends with this plan.
  const sentTo = wanted.targetGroups.filter((id) => graph.index(groupsGettingTraffic).has(id));
  const successions = sentTo.flatMap((next) => successionOf(next, stable, graph));
  const places = successions.flatMap((groups) => placesOf(groups, scope));
  const [obstacle] =
    places.length > 0
      ? places.flatMap((place) => obstacleIn(place, settings?.steps[0], scope) ?? [])
      : ['no listener that stays sends to its target groups'];
  const joined = without(wanted.targetGroups, [...stable.fields.targetGroups, ...successions.map(({ next }) => next)]);
  if (!obstacle) return { stable, capacity, places, joined, stops: settings ? stopsLeft(settings, places) : [] };
  const fix = 'Make the other change in an apply of its own, or go on with --skip-canary.';
  if (settings) scope.refuse('/spec/rollout/canary', `Traffic cannot move in steps: ${obstacle}.`, fix);
  return undefined;
}

/** By the address of the pool. */
export const canaries = (graph: Graph) =>
  new Map(
    graph.declaredOf('AutoScalingGroup').flatMap((node) => {
      const isReplaced = node.candidates.some((pool) => pool !== node.current);
      const canary = isReplaced && node.wanted && findCanary(node, node.wanted, graph);
      return canary ? [[node.address, canary] as const] : [];
    }),
  );
