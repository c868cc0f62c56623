/** Moves a network or application load balancer between subnets. */

import { filterKeys, sortBy } from '../../../../model/collections.js';
import { describeIpv6 } from '../../../../model/kinds/balancing/balancer-extras.js';
import { activeGroupsBehind } from '../../../../model/kinds/balancing/listeners.js';
import type { BalancerExtras, SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import type { Fields } from '../../../../model/kinds/index.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { diffSet } from '../../../sets/diff-set.js';
import { sourceNatInput } from './extras.js';
import { awaitInterfaces, heldBy, orderSubnets } from './subnets.js';
import { joiningLate, leavingEarly, leavingZones } from './zones.js';

type Balancer = Fields<'LoadBalancer'>;

export const elasticIpsOf = (subnets: SubnetMapping[]): string[] => subnets.flatMap(({ elasticIp }) => elasticIp ?? []);

export function subnetInput(subnets: SubnetMapping[], extras: BalancerExtras | undefined) {
  const ipv6 = extras?.ipv6 ?? {};
  if (!subnets.some(({ subnet, elasticIp, privateIp }) => elasticIp || privateIp || ipv6[subnet]))
    return { ...sourceNatInput(extras), Subnets: subnets.map(({ subnet }) => subnet) };
  return {
    ...sourceNatInput(extras),
    SubnetMappings: subnets.map(({ subnet, elasticIp, privateIp }) => ({
      SubnetId: subnet,
      AllocationId: elasticIp,
      PrivateIPv4Address: privateIp,
      IPv6Address: ipv6[subnet]?.address,
      SourceNatIpv6Prefix: ipv6[subnet]?.sourceNatPrefix,
    })),
  };
}

/** New zones come first and old ones go last. A network one must leave a zone before it can return to it. */
export function moveSubnets(existing: Balancer, wanted: Balancer, steps: Drafter<'LoadBalancer'>, ready?: Draft): void {
  const isNetwork = wanted.type === 'network';
  const { added, blocking, blocked, removed, swapped } = orderSubnets(
    existing.subnets,
    wanted.subnets,
    isNetwork ? 1 : 2,
    steps,
  );
  const groups = diffSet(activeGroupsBehind(existing.listeners), activeGroupsBehind(wanted.listeners)).kept.map(
    (pair) => pair.wanted,
  );
  let current = existing.subnets;
  let last = ready;
  let extras = wanted.ipAddressType === 'ipv4' ? undefined : existing.extras;

  function move(joining: SubnetMapping[], left: SubnetMapping[], relations: Relations): void {
    if (joining.length + left.length === 0) return;
    current = sortBy([...current.filter((one) => !left.includes(one)), ...joining], ({ zone }) => zone);
    const zones = (joining.length > 0 ? joining : left).map(({ zone }) => zone).join(' and ');
    const fixed = left.flatMap(({ elasticIp, privateIp }) => elasticIp ?? privateIp ?? []);
    const hazards = {
      downtime:
        relations.hazards?.downtime || (isNetwork && left.length > 0 && `cuts the connections through ${zones}`),
      'address-change': fixed.length > 0 && `gives up ${fixed.map((address) => steps.label(address)).join(' and ')}`,
    };
    const summary = `${left.length === 0 ? 'join' : joining.length === 0 ? 'leave' : 'change subnets in'} ${zones}`;
    const input = { LoadBalancerArn: steps.id, ...subnetInput(current, extras) };
    last = steps.call(summary, 'elbv2:SetSubnets', input, {
      ...relations,
      after: [last],
      releases: left.flatMap(heldBy),
      takes: elasticIpsOf(joining),
      drops: describeIpv6(
        extras,
        left.map(({ subnet }) => subnet),
      ),
      hazards,
    });
    extras &&= { ...extras, ipv6: filterKeys(extras.ipv6 ?? {}, (id) => current.some(({ subnet }) => subnet === id)) };
    last = awaitInterfaces(left, steps, { after: [last] }) ?? last;
  }

  move(added, [], { stage: 'join' });
  if (blocking.length > 0) move([], blocking, leavingEarly(groups, existing.subnets, blocking, steps));
  const fed = activeGroupsBehind(wanted.listeners);
  move(blocked, [], joiningLate(fed, blocked, steps));
  for (const pair of swapped) {
    if (isNetwork) move([], [pair.existing], {});
    move([pair.wanted], isNetwork ? [] : [pair.existing], isNetwork ? joiningLate(fed, [pair.wanted], steps) : {});
  }
  if (removed.length > 0) move([], removed, leavingZones(groups, existing.subnets, wanted.subnets, steps));
}
