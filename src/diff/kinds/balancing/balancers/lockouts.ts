/** Whether revoking rules shuts a load balancer out of its targets, where the user writes those rules and not `openTargets`. */

import { cidrContains, looksLikeAddress } from '../../../../model/cidr.js';
import { sortedSet, without } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { activeGroupsBehind } from '../../../../model/kinds/balancing/listeners.js';
import type { Target } from '../../../../model/kinds/balancing/targets.js';
import { isHealthy } from '../../../../model/kinds/balancing/targets.js';
import { poolId } from '../../../../model/kinds/pools/auto-scaling-group.js';
import type { Rule, Traffic } from '../../../../model/kinds/security/rules.js';
import type { Reason } from '../../../contract/draft.js';
import type { DeclaredNode } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { launchedMachine } from '../../pools/versions.js';
import { groupsAt } from '../targets/backends.js';
import { targetsIn } from '../targets/health.js';
import { rangesOf } from './subnets.js';
import { checkTraffic, classicTraffic, opensTargets, trafficOn } from './wiring.js';

type Balancer = DeclaredNode<'LoadBalancer'> | DeclaredNode<'ClassicLoadBalancer'>;

/** What a load balancer sends, from its own addresses, to a target that is healthy now. */
interface Flow {
  target: Target;
  traffic: Traffic[];
}

function flowsOf(node: Balancer, scope: Scope): Flow[] {
  const healthyIn = (id: Id) => targetsIn(id, scope).filter(isHealthy);
  if (node.kind === 'ClassicLoadBalancer') {
    const traffic = node.wanted ? classicTraffic(node.wanted) : [];
    return healthyIn(node.id).map((target) => ({ target, traffic }));
  }
  return activeGroupsBehind(node.wanted?.listeners ?? []).flatMap((id) => {
    const group = scope.withId('TargetGroup', id)?.fields;
    if (!group) return [];
    const { preserveClientIp, protocol } = group;
    return healthyIn(id).map((target) => {
      const checks = checkTraffic(group, target.port);
      return { target, traffic: preserveClientIp ? checks : [...checks, ...trafficOn(target.port, protocol)] };
    });
  });
}

/** The security groups that a target, or whatever its pool launches in its place, ends up with. */
function groupsOf({ id }: Target, vpc: Id, scope: Scope): Id[] {
  if (scope.graph.isRetiring(id)) return [];
  const name = !looksLikeAddress(id) && scope.withId('Instance', id)?.live?.facts.pool;
  const pool = name ? scope.graph.withId<'AutoScalingGroup'>(poolId(name)) : undefined;
  if (!pool) return groupsAt(id, vpc, scope) ?? [];
  return (pool.wanted && launchedMachine(pool.wanted, scope)?.securityGroups) ?? [];
}

/** The ingress rules that the manifests want in a group and, in someone else's group, also those that are there. */
function rulesIn(group: Id, { graph }: Scope): Rule[] {
  const own = graph.withId<'SecurityGroup'>(group);
  if (own) return own.wanted?.ingress ?? [];
  const [found] = graph.inquiry.find('full', { kind: 'SecurityGroup' as const, key: group });
  return [
    ...(found?.facts.rules.filter(({ direction }) => direction === 'ingress') ?? []),
    ...graph.declaredOf('SecurityGroupRules').flatMap(({ wanted }) => (wanted?.group === group ? wanted.ingress : [])),
  ];
}

function admits(rule: Rule, { protocol, fromPort }: Traffic, groups: string[], ranges: string[]): boolean {
  const isOnPort =
    rule.protocol === '-1' || (rule.protocol === protocol && rule.fromPort <= fromPort && fromPort <= rule.toPort);
  if (!isOnPort) return false;
  // What a prefix list holds is not read, so it gets the benefit of the doubt.
  if (!looksLikeAddress(rule.peer)) return groups.includes(rule.peer) || rule.peer.startsWith('pl-');
  return ranges.some((range) => cidrContains(rule.peer, range));
}

/** Why it is downtime to revoke these ingress rules, which leaves `group` with `remaining`. */
export function lockoutBy(revoked: Rule[], remaining: Rule[], group: Id, scope: Scope): Reason {
  const { graph } = scope;
  const rulesAfter = (id: Id) =>
    id === group ? [...remaining, ...without(rulesIn(id, scope), revoked)] : rulesIn(id, scope);

  function portsClosedTo(node: Balancer): string[] {
    const { current, wanted, declared } = node;
    if (!current || !wanted || opensTargets(declared.spec)) return [];
    const ranges = rangesOf(wanted.subnets, scope);
    const [before, after] = [current.fields.securityGroups ?? [], wanted.securityGroups ?? []];
    return flowsOf(node, scope).flatMap(({ target, traffic }) => {
      const touched = traffic.filter((one) => revoked.some((rule) => admits(rule, one, before, ranges)));
      const groups = touched.length > 0 ? groupsOf(target, wanted.vpc, scope) : [];
      if (!groups.includes(group)) return [];
      const rules = groups.flatMap(rulesAfter);
      const closed = touched.filter((one) => !rules.some((rule) => admits(rule, one, after, ranges)));
      return closed.map(({ fromPort }) => `shuts ${node.address} out of port ${fromPort} of its targets`);
    });
  }

  const balancers = [...graph.declaredOf('LoadBalancer'), ...graph.declaredOf('ClassicLoadBalancer')];
  return sortedSet(balancers.flatMap(portsClosedTo)).join('; ') || false;
}
