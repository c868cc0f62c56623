/**
 * Which pools, target groups and alarms a canary replaces. A canary is an ordinary replacement with more stops on the
 * way, so nothing records one: it shows in two generations of a pool that launch different things.
 */
import { addressOf } from '../../../../model/address.js';
import { groupByEach } from '../../../../model/collections.js';
import { differs } from '../../../../model/json.js';
import { alarmsIn, canaryIn } from '../../../../model/kinds/pools/rollout.js';
import { generationOf } from '../../../../model/ownership.js';
import type { Resource } from '../../../../model/snapshot.js';
import { type Graph, mayStay, type Node } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { isSentTo } from '../../balancing/senders.js';
import type { Pool, PoolFields } from '../pool.js';
import { isAlias } from '../versions.js';

export type PoolNode = Node<'AutoScalingGroup'>;

/** The candidates that have members, and that the stack's listeners send requests to. */
export const servingPools = ({ candidates }: PoolNode, graph: Graph): Pool[] =>
  candidates.filter(
    (pool) =>
      mayStay(pool) &&
      pool.facts.members.length > 0 &&
      pool.fields.targetGroups.some((group) => isSentTo(group, graph)),
  );

/** Whether a canary takes this pool's place. With no traffic to judge by, a pool is changed in place. */
export function isOutgrown({ owner, fields }: Pool, wanted: PoolFields, node: PoolNode, graph: Graph): boolean {
  if (!canaryIn(node.declared?.spec) || !owner || isAlias(fields.launchTemplate)) return false;
  const isBehind = differs(fields.launchTemplate, wanted.launchTemplate);
  return isBehind && wanted.size.max > 0 && servingPools(node, graph).length > 0;
}

const poolsWithCanary = (graph: Graph) =>
  graph.declaredOf('AutoScalingGroup').filter(({ declared }) => canaryIn(declared.spec));

/** By the address of each target group that their manifests name. */
const poolsByGroup = (graph: Graph) =>
  groupByEach(poolsWithCanary(graph), ({ declared }) =>
    declared.spec.targetGroups.flatMap((group) => ('name' in group ? addressOf('TargetGroup', group.name) : [])),
  );

type Group = Resource<'TargetGroup'>;

/** The target group stays with the pool that stays, though a canary that was given up may have left a newer one. */
export const hasStayingPool = ({ id }: Group, { graph, node }: Scope<'TargetGroup'>): boolean =>
  (graph.index(poolsByGroup).get(node.address) ?? []).some(({ current }) => current?.fields.targetGroups.includes(id));

/** Weights are between target groups, so each generation of the pool needs one of its own. */
export function goesWithOutgrownPool(group: Group, scope: Scope<'TargetGroup'>): boolean {
  const { graph, node } = scope;
  const outgrown = (graph.index(poolsByGroup).get(node.address) ?? []).flatMap((pools) => {
    const wanted = graph.wantedBy(pools);
    return pools.candidates.filter((pool) => wanted && isOutgrown(pool, wanted, pools, graph));
  });
  const taken = node.candidates.filter(({ id }) => outgrown.some(({ fields }) => fields.targetGroups.includes(id)));
  if (taken.includes(group)) return true;
  return !hasStayingPool(group, scope) && taken.some(({ tags }) => generationOf(tags) > generationOf(group.tags));
}

/** The addresses of the stack's alarms that a canary is judged by. */
export const canaryGates = (graph: Graph) =>
  new Set(
    poolsWithCanary(graph).flatMap(({ declared }) => alarmsIn(declared.spec).map((name) => addressOf('Alarm', name))),
  );

/** An alarm that judges a canary has to watch the new side, and the old side needs its alarm until the end. */
export function watchesOldSide({ facts: { watched } }: Resource<'Alarm'>, { graph, node }: Scope<'Alarm'>): boolean {
  const spec = node.declared?.spec;
  if (!spec?.of || spec.awsName || !graph.index(canaryGates).has(node.address)) return false;
  return [watched.TargetGroup, watched.AutoScalingGroup].some((id) => id && graph.isRetiring(id));
}
