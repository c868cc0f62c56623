/** Moves a load balancer of either generation between subnets. */

import { filterKeys, sortBy, without } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { describeIpv6 } from '../../../../model/kinds/balancing/balancer-extras.js';
import { activeGroupsBehind } from '../../../../model/kinds/balancing/listeners.js';
import type { BalancerExtras, SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import type { Fields } from '../../../../model/kinds/index.js';
import { addHazard, type Draft, type Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { planSubnetMoves, type SubnetMove } from '../../../sets/subnets.js';
import { withWhatStays } from '../listeners/extras.js';
import { classicNameOf } from '../targets/registry.js';
import { sourceNatInput } from './extras.js';
import { rangeOf } from './subnets.js';
import { joiningLate, leavingEarly, leavingZones } from './zones.js';

type Balancer = Fields<'LoadBalancer'>;

interface Moving {
  type: 'network' | 'application' | 'classic';
  /** The registries that get traffic once the plan has run, and those of them that get it now too. */
  wantedRegistries: Id[];
  keptRegistries: Id[];
  /** Drafts the call for one move. */
  send(summary: string, move: SubnetMove, relations: Relations): Draft;
}

const idsOf = (subnets: SubnetMapping[]): Id[] => subnets.map(({ subnet }) => subnet);

export const elasticIpsOf = (subnets: SubnetMapping[]): Id[] => subnets.flatMap(({ elasticIp }) => elasticIp ?? []);

const heldBy = (subnets: SubnetMapping[]): Id[] => [...idsOf(subnets), ...elasticIpsOf(subnets)];

/** AWS removes a load balancer's interfaces some time after it has left their subnet. */
function awaitInterfaces(left: SubnetMapping[], leaving: Draft, steps: Drafter): Draft | undefined {
  const holders = left.flatMap(({ subnet }) => steps.ask('holders', subnet) ?? []);
  const values = holders.flatMap(({ ids: [networkInterface, owner] }) =>
    networkInterface && owner === steps.id ? [networkInterface] : [],
  );
  if (values.length === 0) return undefined;
  const input = { by: 'network-interface-id', values } as const;
  return steps.wait('wait for its old interfaces to go', 'interfacesGone', input, {
    after: [leaving],
    releases: heldBy(left),
  });
}

/** Drafts each move after the one before, and returns their calls. */
function draftMoves(
  existing: SubnetMapping[],
  wanted: SubnetMapping[],
  moving: Moving,
  steps: Drafter,
  ready?: Draft,
): Draft[] {
  const { type, wantedRegistries, keptRegistries } = moving;
  function relationsFor({ purpose, joining, leaving }: SubnetMove): Relations {
    if (purpose === 'join') return { stage: 'join' };
    if (purpose === 'make room') return leavingEarly(keptRegistries, existing, leaving, steps);
    if (purpose === 'join late') return joiningLate(wantedRegistries, joining, steps);
    return purpose === 'leave' ? leavingZones(keptRegistries, existing, wanted, steps) : {};
  }
  const moves = planSubnetMoves(existing, wanted, {
    fewestZones: type === 'application' ? 2 : 1,
    swapsInPlace: type === 'application',
    rangeOf: (subnet) => rangeOf(subnet, steps),
  });

  let last = ready;
  return moves.map((move) => {
    const { purpose, joining, leaving } = move;
    const zones = (joining.length > 0 ? joining : leaving).map(({ zone }) => zone).join(' and ');
    const verb = purpose === 'swap' ? 'change subnets in' : joining.length > 0 ? 'join' : 'leave';
    const call = moving.send(`${verb} ${zones}`, move, {
      ...relationsFor(move),
      after: [last],
      releases: heldBy(leaving),
      takes: elasticIpsOf(joining),
    });
    if (type === 'network' && leaving.length > 0) addHazard(call, 'downtime', `cuts the connections through ${zones}`);
    if (purpose === 'leave to return')
      addHazard(call, 'downtime', `stops serving ${zones} until it has returned there`);
    const fixed = leaving.flatMap(({ elasticIp, privateIp }) => elasticIp ?? privateIp ?? []);
    if (fixed.length > 0)
      addHazard(call, 'address-change', `gives up ${fixed.map((one) => steps.label(one)).join(' and ')}`);
    last = awaitInterfaces(leaving, call, steps) ?? call;
    return call;
  });
}

export function subnetInput(subnets: SubnetMapping[], extras: BalancerExtras | undefined) {
  const ipv6 = extras?.ipv6 ?? {};
  if (!subnets.some(({ subnet, elasticIp, privateIp }) => elasticIp || privateIp || ipv6[subnet]))
    return { ...sourceNatInput(extras), Subnets: idsOf(subnets) };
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

/** Each call of a network or application load balancer lists every subnet that it is to have. */
export function moveSubnets(
  existing: Balancer,
  wanted: Balancer,
  steps: Drafter<'LoadBalancer'>,
  ready?: Draft,
): Draft[] {
  let subnets = existing.subnets;
  let extras = wanted.ipAddressType === 'ipv4' ? undefined : existing.extras;
  function send(summary: string, { joining, leaving }: SubnetMove, relations: Relations): Draft {
    subnets = sortBy([...without(subnets, leaving), ...joining], ({ zone }) => zone);
    const input = { LoadBalancerArn: steps.id, ...subnetInput(subnets, extras) };
    const drops = describeIpv6(extras, idsOf(leaving));
    // An IPv6 address goes with its subnet, and is not asked for again if the subnet returns.
    extras &&= { ...extras, ipv6: filterKeys(extras.ipv6 ?? {}, (id) => subnets.some(({ subnet }) => subnet === id)) };
    return steps.call(summary, 'elbv2:SetSubnets', input, { ...relations, drops });
  }
  const wantedRegistries = activeGroupsBehind(withWhatStays(wanted.listeners, steps));
  const active = new Set(activeGroupsBehind(steps.live?.fields.listeners ?? []));
  const keptRegistries = wantedRegistries.filter((group) => active.has(group));
  const moving = { type: wanted.type, wantedRegistries, keptRegistries, send };
  return draftMoves(existing.subnets, wanted.subnets, moving, steps, ready);
}

/** A Classic load balancer is its own registry, and its calls list only the subnets that come or go. */
export function moveClassicSubnets(existing: SubnetMapping[], wanted: SubnetMapping[], steps: Drafter): Draft[] {
  function send(summary: string, { joining, leaving }: SubnetMove, relations: Relations): Draft {
    const input = { LoadBalancerName: classicNameOf(steps.id), Subnets: idsOf([...joining, ...leaving]) };
    const call = joining.length > 0 ? 'elb:AttachLoadBalancerToSubnets' : 'elb:DetachLoadBalancerFromSubnets';
    return steps.call(summary, call, input, relations);
  }
  const registries = [steps.id];
  const moving: Moving = { type: 'classic', wantedRegistries: registries, keptRegistries: registries, send };
  return draftMoves(existing, wanted, moving, steps);
}
