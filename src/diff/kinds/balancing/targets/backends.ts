/** What stands behind a target group or a Classic load balancer, and in which security groups. */

import { isIpv6, looksLikeAddress } from '../../../../model/cidr.js';
import type { Id } from '../../../../model/id.js';
import { isBalancer, isFunction, type Target } from '../../../../model/kinds/balancing/targets.js';
import { poolId } from '../../../../model/kinds/pools/auto-scaling-group.js';
import type { DeclaredNode, Graph } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { staleMembers } from '../../pools/rollout.js';
import { launchedMachine } from '../../pools/versions.js';
import { ownPoolsOf, poolOfTarget } from './attachments.js';
import { isDeclaredIpv6 } from './families.js';
import type { Registry } from './registry.js';

export interface Backend {
  name: string;
  groups: Id[];
  /** Undefined for the port that its target group or listener gives. */
  port?: number | undefined;
}

/** The stack's own machines are known by the groups that they will have, not by those they have now. */
const groupsByAddress = (graph: Graph) =>
  new Map(
    graph
      .declaredOf('Instance')
      .map(({ current, wanted }) => [
        `${wanted?.vpc} ${wanted?.privateIp ?? current?.facts.privateIp}`,
        wanted?.securityGroups,
      ]),
  );

/** The security groups of an instance, a load balancer, or the interface at an address. A function has none. */
export function groupsAt(id: Id, vpc: Id, scope: Scope): Id[] | undefined {
  if (isFunction(id)) return undefined;
  if (!looksLikeAddress(id))
    return scope.withId(isBalancer(id) ? 'LoadBalancer' : 'Instance', id)?.fields?.securityGroups;
  return scope.graph.index(groupsByAddress).get(`${vpc} ${id}`) ?? scope.ask('groupsAtAddress', { vpc, ip: id });
}

const refuseUnopenable = (cause: string, scope: Scope) =>
  scope.refuse('/spec/allowFrom', cause, 'Give it securityGroups, or set openTargets: false.');

function backendAt({ id, port }: Target, vpc: Id, scope: Scope): Backend {
  const groups = groupsAt(id, vpc, scope);
  if (groups?.length === 0 && !looksLikeAddress(id))
    refuseUnopenable(`${scope.label(id)} has no security group of its own to open.`, scope);
  return { name: scope.label(id), port, groups: groups ?? [] };
}

function poolBackend(pool: DeclaredNode<'AutoScalingGroup'>, vpc: Id, scope: Scope): Backend[] {
  const { address, declared, current, wanted } = pool;
  const groups = wanted && launchedMachine(wanted, scope)?.securityGroups;
  if (groups?.length === 0) refuseUnopenable(`The template of ${address} has no security group to open.`, scope);
  // Members that this plan does not see replaced keep the groups that they were launched with.
  const { rollout } = declared.spec;
  const isReplaced = groups && rollout !== false && rollout.wait;
  const lasting = current && wanted && !isReplaced ? staleMembers(current, wanted, pool) : [];
  return [{ name: address, groups: groups ?? [] }, ...lasting.map(({ id }) => backendAt({ id }, vpc, scope))];
}

/** `found` reads the targets that are there, for a registry that leaves them as found and has no pool of the stack. */
export function backendsOf(registry: Registry, found: () => Target[], scope: Scope): Backend[] {
  const own = ownPoolsOf(registry.id, scope);
  const isStaying = ({ id }: Target) => {
    const pool = poolOfTarget(id, scope);
    // The stack's pools that are registered here and do not want to be are on their way out.
    return !scope.graph.isRetiring(id) && !(pool && scope.graph.withId(poolId(pool)));
  };
  const targets = registry.targets ?? (own.length > 0 ? [] : found().filter(isStaying));
  const isOpened = ({ id }: Target) => !(looksLikeAddress(id) && isIpv6(id)) || isDeclaredIpv6(registry.id, scope);
  const others = (registry.pools ?? []).map((name) => ({
    name: `the Auto Scaling group ${name}`,
    groups: scope.ask('machineSource', { from: 'autoScalingGroup', name })?.securityGroups ?? [],
  }));
  return [
    ...targets.filter(isOpened).map((target) => backendAt(target, registry.vpc, scope)),
    ...own.flatMap((pool) => poolBackend(pool, registry.vpc, scope)),
    ...others,
  ];
}
