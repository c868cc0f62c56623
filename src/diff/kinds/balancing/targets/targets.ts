/** Brings the members of a target group or a Classic load balancer to what is wanted. */

import { looksLikeAddress } from '../../../../model/cidr.js';
import { countOf, sortedSet, sortedSetBy } from '../../../../model/collections.js';
import {
  isDraining,
  type Target,
  type TargetHealth,
  type TargetSpec,
  targetKey,
} from '../../../../model/kinds/balancing/targets.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Graph } from '../../../contract/graph.js';
import type { Referent } from '../../../contract/references.js';
import type { Scope } from '../../../contract/scope.js';
import { diffSet } from '../../../sets/diff-set.js';
import { orNothing } from '../../machines/input.js';
import { checksPassed, targetDrained, targetsHealthy } from '../keys.js';
import { isHealthy, targetsIn } from './health.js';
import { changeMembers, type Registry, secondsToPass, withPorts } from './registry.js';
import { afterTrafficStops, healthWaitRelations, lagOfDraining } from './settling.js';

/** `registry instance` for each instance that leaves and rejoins by itself, in its turn. */
export const takingTurns = (_: Graph) => new Set<string>();

/** A target on its group's own port has none of its own, so that it follows the group to another. */
const targetSet = (targets: Target[], groupPort: number): Target[] =>
  sortedSetBy(
    targets.map(({ id, port }) => (port === undefined || port === groupPort ? { id } : { id, port })),
    targetKey,
  );

/** AWS registers no stopped instance. */
function runningOnly(machines: Referent<'Instance'>[], scope: Scope): string[] {
  const stopped = machines.filter(({ fields }) => fields?.state === 'stopped');
  for (const { id } of stopped) scope.warn(`${scope.label(id)} is stopped, so it is left out.`);
  return machines.filter((machine) => !stopped.includes(machine)).map(({ id }) => id);
}

export function resolveTargets(specs: TargetSpec[], { vpc, port }: Omit<Registry, 'id'>, scope: Scope): Target[] {
  const targets = specs.flatMap((spec): Target[] => {
    if ('ip' in spec) return [{ id: spec.ip, port: spec.port }];
    if (!('instance' in spec)) return [];
    const machines = scope.all([spec.instance]);
    scope.requireInVpc(vpc, machines, spec.instance.at);
    return runningOnly(machines, scope).map((id) => ({ id, port: spec.port }));
  });
  return targetSet(targets, port);
}

/** A draining target counts as gone. */
export const registeredIn = (registry: string, port: number, scope: Scope): Target[] =>
  targetSet(
    targetsIn(registry, scope).filter((target) => !isDraining(target)),
    port,
  );

/** Of the targets found in a predecessor, those that its successor can take. */
export function inheritTargets(found: Target[], port: number, scope: Scope): Target[] {
  const isUsable = ({ id }: Target) => {
    if (looksLikeAddress(id)) return true;
    const machine = scope.withId('Instance', id);
    return machine && !machine.live?.isGoing && !scope.graph.isRetiring(id) && runningOnly([machine], scope).length > 0;
  };
  return targetSet(found.filter(isUsable), port);
}

/** The stack's own instances say for themselves when they are ready. */
function awaitStrangers(ids: string[], steps: Drafter): Draft[] {
  const machines = ids.flatMap((id) => (looksLikeAddress(id) ? [] : (steps.withId('Instance', id) ?? [])));
  return machines
    .filter(({ node, live }) => !node && live?.facts.phase === 'pending')
    .map(({ id }) => steps.wait(`wait until ${id} is running`, 'instanceState', { instance: id, state: 'running' }));
}

export function awaitDrained(
  targets: Target[],
  registry: Registry,
  steps: Drafter,
  relations: Relations,
): Draft | undefined {
  if (targets.length === 0) return undefined;
  const input = { registry: registry.id, targets: withPorts(targets, registry) };
  const ids = targets.map(({ id }) => id);
  const summary = `wait for ${countOf(targets, 'target')} to drain`;
  return steps.wait(summary, 'drained', input, {
    releases: ids,
    touches: ids,
    readies: ids.map(targetDrained),
    lags: lagOfDraining(registry.id, steps),
    ...relations,
  });
}

/** Deregisters those of the targets that are not draining yet. Returns the step after which all of them have drained. */
export function drain(
  found: TargetHealth[],
  registry: Registry,
  steps: Drafter,
  leaving: (ids: string[]) => Relations,
  drained: Relations,
): Draft | undefined {
  const registered = found.filter((target) => !isDraining(target));
  const after = changeMembers('deregister', registered, registry, steps, leaving);
  return awaitDrained(found, registry, steps, { after, ...drained });
}

/** Also waits for the targets that an earlier run left draining, so that their machines and ports outlast them. */
export function deregister(
  targets: Target[],
  registry: Registry,
  steps: Drafter,
  relations: Relations,
  /** The members of its pools, which an attachment brings back. */
  poolMembers: string[] = [],
): Draft | undefined {
  const after = changeMembers('deregister', targets, registry, steps, (releases) => ({
    stage: 'leave',
    releases,
    touches: releases,
    ...afterTrafficStops([registry.id], steps),
    ...relations,
  }));
  const returning = new Set(withPorts(registry.targets ?? [], registry).map(targetKey));
  const turns = steps.graph.memo(takingTurns);
  const comesBack = (one: Target) =>
    returning.has(targetKey(one)) || poolMembers.includes(one.id) || turns.has(`${registry.id} ${one.id}`);
  const draining = targetsIn(registry.id, steps).filter((one) => isDraining(one) && !comesBack(one));
  return awaitDrained(targetSet([...targets, ...draining], registry.port), registry, steps, { stage: 'leave', after });
}

/** Returns whether any target joins. `poolMembers` is undefined for a registry that has no pool. */
export function diffTargets(
  existing: Target[],
  registry: Registry,
  poolMembers: string[] | undefined,
  steps: Drafter,
): boolean {
  const { id, port, targets: wanted } = registry;
  if (!wanted) return false;
  const turns = steps.graph.memo(takingTurns);
  const own = (targets: Target[]) => targets.filter((target) => !turns.has(`${id} ${target.id}`));
  const { added, removed } = diffSet(own(existing), own(wanted), targetKey);
  changeMembers('register', added, registry, steps, (ids) => ({ stage: 'join', after: awaitStrangers(ids, steps) }));

  const healthy = new Set(targetSet(targetsIn(id, steps).filter(isHealthy), port).map(targetKey));
  const isCutting = removed.some((target) => healthy.has(targetKey(target)));
  const isEmptied = wanted.length === 0 && !poolMembers;
  const relations = {
    gatedBy: isCutting && !isEmptied ? [targetsHealthy(id)] : [],
    hazards: { downtime: isCutting && isEmptied && 'leaves it with no target' },
  };
  deregister(removed, registry, steps, relations, poolMembers);
  return added.length > 0;
}

/** Always drafted, since it may gate a step of a later run. It is dropped where nothing needs it. */
export function awaitHealth(registry: Registry, leaving: string[], hasNewTargets: boolean, steps: Drafter): Draft {
  const { id, targets } = registry;
  // A machine that was ailing before the replacement must not block it for good.
  const before = steps.node.predecessor ? targetsIn(steps.node.predecessor.id, steps) : [];
  const ailing = before.some(isHealthy) ? before.filter(({ state }) => state === 'unhealthy').map((one) => one.id) : [];
  const awaited = targets?.filter((target) => !ailing.includes(target.id));
  const input = awaited?.length
    ? { registry: id, targets: withPorts(awaited, registry) }
    : {
        registry: id,
        except: orNothing(sortedSet([...ailing, ...leaving])),
        ...(leaving.length > 0 && { needsOthers: true as const }),
      };
  return steps.wait(
    'wait for healthy targets',
    'healthy',
    { ...input, within: secondsToPass(id, steps) },
    {
      ...healthWaitRelations(id, steps),
      readies: [targetsHealthy(id), checksPassed(id)],
      keep: hasNewTargets ? 'advisory' : undefined,
    },
  );
}
