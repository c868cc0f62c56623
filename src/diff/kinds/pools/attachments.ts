/** A pool's side of its attachments to registries. Those that others made stay. */

import { without } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { isDraining } from '../../../model/kinds/balancing/targets.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Draft } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { attach, awaitDetached, awaitMembersDrained, detach, membersIn } from '../balancing/targets/attaching.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { registryKind } from '../balancing/targets/registry.js';
import { checkOpened } from './openings.js';
import { type Pool, type PoolFields, poolNameIn, type Steps } from './pool.js';
import { endsEmpty } from './size.js';

/** An attachment is recorded by the registry's name, which unlike the ARN is known before the registry exists. */
export function attachmentPart(registry: Id, { graph }: Scope): string {
  const node = graph.withId(registry);
  const newName = node?.id === registry ? node.newName?.name : undefined;
  return `${registryKind(registry)} ${newName ?? registry.split('/')[1]}`;
}

/** The attachments that are not wanted, not recorded, and not to a registry that the stack is deleting. */
export function othersAttachments(pool: Pool, wanted: PoolFields | undefined, scope: Scope): Id[] {
  const unwanted = without(registriesOf(pool.fields), wanted ? registriesOf(wanted) : []);
  return unwanted.filter((id) => !isRecorded(pool.tags, attachmentPart(id, scope)) && !scope.graph.isRetiring(id));
}

/** The registries that are to be deleted, and that the pool has or, by its record, has only just let go of. */
const allRetiringRegistries = (graph: Scope['graph']) => graph.retiringIdsOf('TargetGroup', 'ClassicLoadBalancer');

const retiringRegistries = (live: Pool, scope: Scope): Id[] =>
  scope.graph
    .index(allRetiringRegistries)
    .filter((id) => live.holds.includes(id) || isRecorded(live.tags, attachmentPart(id, scope)));

/** Attaches before it detaches, but for a registry that has to free its name for the new one. */
export function changeAttachments(existing: PoolFields, wanted: PoolFields, steps: Steps) {
  const { live, node, graph } = steps;
  const { added, removed } = diffSet(registriesOf(existing), registriesOf(wanted));
  const changing = (draft: () => Draft[]) => steps.changing(['targetGroups', 'classicLoadBalancers'], draft);
  checkOpened(added, wanted, steps);
  // Members that are all about to go need not pass in a new registry.
  const attached = changing(() => attach(poolNameIn(steps), endsEmpty(node) ? undefined : live, added, steps));
  if (!live) return { attached, detached: [] };
  const inTheWay = removed.filter((registry) => graph.holdsWantedName(registry));
  const detached = changing(() => [
    ...detach(live, inTheWay, steps, []),
    ...detach(live, without(removed, inTheWay), steps, attached),
  ]);
  awaitDetached(live, retiringRegistries(live, steps), steps, detached);
  return { attached, detached };
}

/** Deleting a pool by force drains nothing, so it is detached first wherever traffic goes on without it. */
export function drainMembers(live: Pool, steps: Steps): Draft[] {
  if (live.facts.members.length === 0) return [];
  const inUse = registriesOf(live.fields).filter((id) => !steps.graph.isRetiring(id) || steps.node.declared);
  return [...detach(live, inUse, steps, []), ...awaitEarlierDetachment(live, steps)];
}

/** An earlier run may have detached the pool from the registries that its successor has, and its members may still drain there. */
function awaitEarlierDetachment(live: Pool, steps: Steps): Draft[] {
  const { current } = steps.node;
  return without(current ? registriesOf(current.fields) : [], registriesOf(live.fields)).flatMap((id) => {
    const draining = membersIn(id, live, steps).filter(isDraining);
    return draining.length > 0 ? awaitMembersDrained(draining, id, steps) : [];
  });
}
