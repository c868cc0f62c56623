/** An instance that has to stop, or go before its successor starts, leaves its load balancers in its turn. */

import { append, sortBy } from '../../model/collections.js';
import { isDraining, targetKey } from '../../model/targets.js';
import type { Draft } from '../draft.js';
import type { Drafter } from '../drafter.js';
import type { Graph } from '../graph.js';
import { Scope } from '../scope.js';
import { isHealthy, listenedTo, targetsIn } from '../targets/health.js';
import { changeMembers, type Registry, registryWithId, secondsToPass, withPorts } from '../targets/registry.js';
import { isLosingTraffic, leavingUnfed, verifying } from '../targets/settling.js';
import { awaitDrained, takingTurns } from '../targets/targets.js';

type Steps = Drafter<'Instance'>;

/** For each instance, the registries that exist already and list it. */
function memberships(graph: Graph): Map<string, Registry[]> {
  const found = new Map<string, Registry[]>();
  for (const node of [...graph.declaredOf('TargetGroup'), ...graph.declaredOf('ClassicLoadBalancer')]) {
    const registry = node.keeper && registryWithId(node.id, new Scope(graph, node));
    for (const id of new Set(registry?.targets?.map((target) => target.id))) if (registry) append(found, id, registry);
  }
  return found;
}

/** The steps that end the latest turn in each registry. */
const latestTurns = (_: Graph) => new Map<string, Draft[]>();

/** Returns the step after which the instance has drained from the registry, if it is in it. */
function leave(leaving: string, registry: Registry, isAlone: boolean, after: Draft[], steps: Steps): Draft | undefined {
  const found = targetsIn(registry.id, steps).filter((target) => target.id === leaving);
  const summary = `wait until the others in ${steps.label(registry.id)} are healthy`;
  // One that serves nothing can go at once. Otherwise it waits for those before it, in this run or an earlier one.
  const turn = found.some(isHealthy)
    ? steps.wait(
        summary,
        'healthy',
        { registry: registry.id, except: [leaving], within: secondsToPass(registry.id, steps) },
        { stage: 'verify', after, lags: isAlone ? undefined : verifying(registry.id, steps).lags },
      )
    : undefined;
  const registered = found.filter((target) => !isDraining(target));
  const left = changeMembers('deregister', registered, registry, steps, (releases) => ({
    after: [turn],
    releases,
    settles: turn ? 0 : leavingUnfed([registry.id], steps).settles,
  }));
  // With no other target the nodes have nothing to send to, and waiting for them would lengthen the downtime.
  return awaitDrained(found, registry, steps, { after: left, ...(isAlone && { lags: undefined }) });
}

function rejoin(leaving: string, registry: Registry, running: Draft, steps: Steps): Draft[] {
  const found = targetsIn(registry.id, steps);
  const present = new Set(leaving === steps.id ? [] : found.filter((one) => !isDraining(one)).map(targetKey));
  const joining = withPorts(registry.targets ?? [], registry).filter(
    (target) => target.id === steps.id && !present.has(targetKey(target)),
  );
  const isServing = found.some((target) => target.id === leaving && isHealthy(target));
  return changeMembers('register', joining, registry, steps, () => ({
    after: [running],
    readies: [listenedTo(registry.id)],
    // AWS stops checking a group that has lost its listener, so there the turns come before the switch.
    stage: isServing && isLosingTraffic(registry.id, steps) ? 'join' : undefined,
  }));
}

/** `leaving` is drained before it stops, and the drafter's instance joins once `running` is done. */
export function takeTurn(leaving: string, running: Draft, steps: Steps): void {
  const { graph, id } = steps;
  const isAloneIn = (registry: Registry) =>
    [...targetsIn(registry.id, steps), ...(registry.targets ?? [])].every((one) => [id, leaving].includes(one.id));
  const drained: Draft[] = [];
  // Where it is the only target its downtime begins as it leaves, so it leaves those last.
  for (const registry of sortBy(graph.memo(memberships).get(id) ?? [], (one) => Number(isAloneIn(one)))) {
    for (const member of [id, leaving]) graph.memo(takingTurns).add(`${registry.id} ${member}`);
    const isAlone = isAloneIn(registry);
    const previous = graph.memo(latestTurns).get(registry.id) ?? [];
    const left = leave(leaving, registry, isAlone, isAlone ? [...previous, ...drained] : previous, steps);
    if (left && !isAlone) drained.push(left);
    graph.memo(latestTurns).set(registry.id, [...previous, ...rejoin(leaving, registry, running, steps)]);
  }
}
