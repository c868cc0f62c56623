/** An instance that restarts leaves its registries first, once the others there are healthy, and rejoins afterwards. */

import { sortBy } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { isHealthy, targetKey } from '../../../model/kinds/balancing/targets.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import { checksRunning, rejoined } from '../balancing/keys.js';
import { groupsGettingTraffic, notDrainingIn, targetsIn } from '../balancing/targets/health.js';
import { settlingToStop } from '../balancing/targets/in-use.js';
import {
  changeMembers,
  type Registry,
  registriesByTarget,
  secondsToPass,
  withPorts,
} from '../balancing/targets/registry.js';
import {
  afterTrafficStops,
  healthWaitRelations,
  isLosingTraffic,
  lagOf,
  lagOfDraining,
} from '../balancing/targets/settling.js';
import { drain } from '../balancing/targets/targets.js';
import { restartOf, restartsIn } from './restart-order.js';

type Steps = Drafter<'Instance'>;

/** The targets that a listener will send to once the plan has run. */
const targetsGettingTraffic = (graph: Graph) =>
  new Set(
    [...graph.index(groupsGettingTraffic).keys()]
      .flatMap((id) => graph.withId<'TargetGroup'>(id)?.wanted?.targets ?? [])
      .map(({ id }) => id),
  );

/** Returns the step after which the instance has drained from the registry, if it is registered there. */
function leave(leaving: Id, registry: Registry, steps: Steps, before: Relations, lags: number): Draft | undefined {
  const found = targetsIn(registry.id, steps).filter((target) => target.id === leaving);
  return drain(found, registry, steps, (releases) => ({ ...before, releases }), { lags });
}

/** Waits for the instances that restarted before this one, whether in this run or in an earlier one. */
function awaitOthers(leaving: Id, registry: Registry, steps: Steps, relations: Relations): Draft {
  const order = restartsIn(registry.id, steps.graph).map(({ returning }) => returning);
  const uses = order.slice(0, order.indexOf(steps.id)).map((earlier) => rejoined(registry.id, earlier));
  const input = { registry: registry.id, except: [leaving], within: secondsToPass(registry.id, steps) };
  const summary = `wait until the others in ${steps.label(registry.id)} are healthy`;
  return steps.wait(summary, 'healthy', input, { stage: 'verify', uses, ...relations });
}

function rejoin(leaving: Id, registry: Registry, steps: Steps, relations: Relations): void {
  const found = notDrainingIn(registry.id, steps);
  const present = new Set(leaving === steps.id ? [] : found.map(targetKey));
  const joining = withPorts(registry.targets ?? [], registry).filter(
    (target) => target.id === steps.id && !present.has(targetKey(target)),
  );
  const readies = [checksRunning(registry.id), rejoined(registry.id, steps.id)];
  changeMembers('register', joining, registry, steps, () => ({ ...relations, readies }));
}

/** If the instance restarts: drains it or its predecessor, and registers it again once `running` is done. */
export function leaveAndRejoin(running: Draft, steps: Steps): void {
  const { graph, id } = steps;
  const leaving = restartOf(steps.node, graph)?.leaving;
  if (!leaving) return;
  const isAloneIn = (registry: Registry) =>
    [...targetsIn(registry.id, steps), ...(registry.targets ?? [])].every((one) => [id, leaving].includes(one.id));
  const machine = steps.withId('Instance', leaving)?.live;
  const drained: (Draft | undefined)[] = [];

  // Leaving a registry that has no other target is downtime, so those come last.
  for (const registry of sortBy(graph.index(registriesByTarget).get(id) ?? [], (one) => Number(isAloneIn(one)))) {
    const isServing = targetsIn(registry.id, steps).some((target) => target.id === leaving && isHealthy(target));
    const isLosing = isLosingTraffic(registry.id, steps);
    const servesElsewhere = graph.index(targetsGettingTraffic).has(id);
    if (isLosing && !servesElsewhere) {
      // The listener can move on without this instance, which then leaves a group that nobody uses.
      leave(leaving, registry, steps, afterTrafficStops([registry.id], steps), 0);
    } else if (!isServing) {
      const { settles } = afterTrafficStops([registry.id], steps);
      leave(leaving, registry, steps, { settles }, lagOfDraining(registry.id, steps));
    } else if (isAloneIn(registry)) {
      // The downtime begins here, so all waiting comes first.
      const others = awaitOthers(leaving, registry, steps, { after: [...drained] });
      leave(leaving, registry, steps, { after: [others], settles: machine && settlingToStop(machine, steps) }, 0);
    } else {
      const others = awaitOthers(leaving, registry, steps, { lags: healthWaitRelations(registry.id, steps).lags });
      drained.push(leave(leaving, registry, steps, { after: [others], settles: 0 }, lagOf(registry.id, steps)));
    }
    // AWS stops checking a group that has lost its listener, so there the restarts come before the switch.
    const stage = isServing && isLosing && servesElsewhere ? 'join' : undefined;
    rejoin(leaving, registry, steps, { after: [running], stage });
  }
}
