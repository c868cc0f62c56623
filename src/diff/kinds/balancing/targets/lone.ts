/** A group of the type `lambda` or `alb` takes one target, so a new one cannot join before the old one has left. */

import { differs } from '../../../../model/json.js';
import { isBalancer, isFunction, type Target } from '../../../../model/kinds/balancing/targets.js';
import type { Fields } from '../../../../model/kinds/index.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Draft } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import { diffTargets, type TargetsDiff } from '../../../sets/targets.js';
import { balancerActive, listening } from '../keys.js';
import { othersBalancerOf } from '../senders.js';
import { movePermission } from './functions.js';
import { targetsIn } from './health.js';
import { changeMembers, type Registry, withPorts } from './registry.js';
import { awaitDrained, deregister, registeredIn } from './targets.js';

/** A group that serves gets another target through a successor, to which the stack's listeners hand over with no gap. */
export function needsSuccessor(
  live: Resource<'TargetGroup'>,
  wanted: Fields<'TargetGroup'>,
  scope: Scope<'TargetGroup'>,
) {
  const { id, fields, facts } = live;
  const canHandOver = !scope.node.declared?.spec.awsName && !othersBalancerOf({ id, live }, scope.graph);
  if (!wanted.targets?.length || facts.balancers.length === 0 || !canHandOver) return false;
  const found = registeredIn(id, fields.port, scope);
  return found.length > 0 && differs(found, wanted.targets);
}

/** These have no stages, since they come before the step that joins. */
function makeWay({ removed, removesHealthy, toDrain }: TargetsDiff, registry: Registry, steps: Drafter) {
  const downtime = removesHealthy && 'it takes one target, so the old one has to leave before the new one joins';
  const after = changeMembers('deregister', removed, registry, steps, () => ({ hazards: { downtime } }));
  return awaitDrained(toDrain, registry, steps, { after });
}

/** Returns whether a target joins. */
export function changeLoneTarget(existing: Target[], registry: Registry, steps: Drafter): boolean {
  const { id, port, targets } = registry;
  if (!targets) return false;
  const diff = diffTargets(existing, targets, { port, health: targetsIn(id, steps) });
  const isJoining = diff.added.length > 0;
  const downtime = diff.removesHealthy && 'leaves it with no target';
  const left: Draft | undefined = isJoining
    ? makeWay(diff, registry, steps)
    : deregister(diff, registry, true, steps, { hazards: { downtime } });
  const permitted = movePermission(targets.map((one) => one.id).find(isFunction), !isJoining, left, steps);
  const balancers = withPorts(diff.added, registry).filter((one) => isBalancer(one.id));
  const uses = balancers.flatMap((one) => [balancerActive(one.id), listening(one.id, one.port)]);
  changeMembers('register', diff.added, registry, steps, () => ({ stage: 'join', after: [left, permitted], uses }));
  return isJoining;
}
