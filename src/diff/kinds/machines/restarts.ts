/** An instance that has to stop, or go before its successor starts, leaves its load balancers in its turn. */

import { append, sortBy } from '../../../model/collections.js';
import { isDraining, targetKey } from '../../../model/kinds/balancing/targets.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import { Scope } from '../../contract/scope.js';
import { checksRunning } from '../balancing/keys.js';
import { groupsGettingTraffic, isHealthy, targetsIn } from '../balancing/targets/health.js';
import { settlingToStop } from '../balancing/targets/in-use.js';
import {
  changeMembers,
  type Registry,
  registryWithId,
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
import { drain, takingTurns } from '../balancing/targets/targets.js';

type Steps = Drafter<'Instance'>;

/** For each instance, the registries that exist already and list it. */
function memberships(graph: Graph): Map<string, Registry[]> {
  const found = new Map<string, Registry[]>();
  for (const node of [...graph.declaredOf('TargetGroup'), ...graph.declaredOf('ClassicLoadBalancer')]) {
    const registry = node.current && registryWithId(node.id, new Scope(graph, node));
    for (const id of new Set(registry?.targets?.map((target) => target.id))) if (registry) append(found, id, registry);
  }
  return found;
}

/** The steps that end the latest turn in each registry. */
const latestTurns = (_: Graph) => new Map<string, Draft[]>();

/** Takes the instance out of a registry. Returns the step after which it has drained, if it is in it. */
function leave(leaving: string, registry: Registry, steps: Steps, before: Relations, lags: number): Draft | undefined {
  const found = targetsIn(registry.id, steps).filter((target) => target.id === leaving);
  return drain(found, registry, steps, (releases) => ({ ...before, releases }), { lags });
}

/** It waits for those whose turn came before, in this run or an earlier one. */
function awaitOthers(leaving: string, registry: Registry, steps: Steps, relations: Relations): Draft {
  const input = { registry: registry.id, except: [leaving], within: secondsToPass(registry.id, steps) };
  const summary = `wait until the others in ${steps.label(registry.id)} are healthy`;
  return steps.wait(summary, 'healthy', input, { stage: 'verify', ...relations });
}

function rejoin(leaving: string, registry: Registry, steps: Steps, relations: Relations): Draft[] {
  const found = targetsIn(registry.id, steps);
  const present = new Set(leaving === steps.id ? [] : found.filter((one) => !isDraining(one)).map(targetKey));
  const joining = withPorts(registry.targets ?? [], registry).filter(
    (target) => target.id === steps.id && !present.has(targetKey(target)),
  );
  return changeMembers('register', joining, registry, steps, () => ({
    ...relations,
    readies: [checksRunning(registry.id)],
  }));
}

/** The machines that a listener will send to once the plan has run. */
const fedMachines = (graph: Graph) =>
  new Set(
    [...graph.index(groupsGettingTraffic).keys()]
      .flatMap((id) => graph.withId<'TargetGroup'>(id)?.wanted?.targets ?? [])
      .map(({ id }) => id),
  );

/** `leaving` is drained before it stops, and the drafter's instance joins once `running` is done. */
export function leaveAndRejoin(leaving: string, running: Draft, steps: Steps): void {
  const { graph, id } = steps;
  const isAloneIn = (registry: Registry) =>
    [...targetsIn(registry.id, steps), ...(registry.targets ?? [])].every((one) => [id, leaving].includes(one.id));
  const machine = steps.withId('Instance', leaving)?.live;
  const drained: Draft[] = [];

  /** Returns what has to be so of the step that brings it back. */
  function leaveInTurn(registry: Registry, previous: Draft[]): Relations {
    const isServing = targetsIn(registry.id, steps).some((target) => target.id === leaving && isHealthy(target));
    const isLosing = isLosingTraffic(registry.id, steps);
    // No turn is needed where it serves nothing, or where the listener can leave its group without it.
    if (isLosing && !graph.index(fedMachines).has(id)) {
      leave(leaving, registry, steps, afterTrafficStops([registry.id], steps), 0);
    } else if (!isServing) {
      const { settles } = afterTrafficStops([registry.id], steps);
      leave(leaving, registry, steps, { settles }, lagOfDraining(registry.id, steps));
    } else if (isAloneIn(registry)) {
      // Its downtime begins here, so all waiting comes first.
      const turn = awaitOthers(leaving, registry, steps, { after: [...previous, ...drained] });
      leave(leaving, registry, steps, { after: [turn], settles: machine && settlingToStop(machine, steps) }, 0);
    } else {
      const turn = awaitOthers(leaving, registry, steps, {
        after: previous,
        lags: healthWaitRelations(registry.id, steps).lags,
      });
      const left = leave(leaving, registry, steps, { after: [turn], settles: 0 }, lagOf(registry.id, steps));
      if (left) drained.push(left);
    }
    // AWS stops checking a group that has lost its listener, so there the turns come before the switch.
    return { after: [running], stage: isServing && isLosing && graph.index(fedMachines).has(id) ? 'join' : undefined };
  }

  for (const registry of sortBy(graph.index(memberships).get(id) ?? [], (one) => Number(isAloneIn(one)))) {
    for (const member of [id, leaving]) graph.memo(takingTurns).add(`${registry.id} ${member}`);
    const previous = graph.memo(latestTurns).get(registry.id) ?? [];
    const joined = rejoin(leaving, registry, steps, leaveInTurn(registry, previous));
    graph.memo(latestTurns).set(registry.id, [...previous, ...joined]);
  }
}
