/** The subnets of a load balancer. It has one in each zone, and must keep enough zones at every moment. */

import { cidrsOverlap } from '../../model/cidr.js';
import { without } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import { differs } from '../../model/json.js';
import type { SubnetMapping } from '../../model/kinds/balancing/load-balancer.js';
import { diffSet } from './diff-set.js';

/** One call's worth of change. */
export interface SubnetMove {
  purpose: 'join' | 'make room' | 'join late' | 'leave to return' | 'swap' | 'leave';
  joining: SubnetMapping[];
  leaving: SubnetMapping[];
}

interface Limits {
  fewestZones: number;
  /** Whether one call can give a zone another subnet. Otherwise the zone is left first. */
  swapsInPlace: boolean;
  rangeOf(subnet: Id): string | undefined;
}

const move = (purpose: SubnetMove['purpose'], joining: SubnetMapping[], leaving: SubnetMapping[]): SubnetMove => ({
  purpose,
  joining,
  leaving,
});

/** `swapped` are the zones that stay, with another subnet or address. */
function diffSubnets(existing: SubnetMapping[], wanted: SubnetMapping[]) {
  const { added, removed, kept } = diffSet(existing, wanted, ({ zone }: SubnetMapping) => zone);
  return { added, removed, swapped: kept.filter((pair) => differs(pair.existing, pair.wanted)) };
}

/** A load balancer that has to leave a zone to swap its subnet cannot do so while it has no other zone. */
export function swapsOnlyZone(existing: SubnetMapping[], wanted: SubnetMapping[]): boolean {
  const { added, swapped } = diffSubnets(existing, wanted);
  return swapped.length > 0 && existing.length + added.length === 1;
}

/**
 * New zones come first and old ones go last. An old zone goes early only if a new one needs its Elastic IP or its
 * range, and enough zones stay meanwhile.
 */
export function planSubnetMoves(existing: SubnetMapping[], wanted: SubnetMapping[], limits: Limits): SubnetMove[] {
  const { added, removed, swapped } = diffSubnets(existing, wanted);
  function blocks(old: SubnetMapping, next: SubnetMapping): boolean {
    if (old.elasticIp && old.elasticIp === next.elasticIp) return true;
    const [oldRange, nextRange] = [limits.rangeOf(old.subnet), limits.rangeOf(next.subnet)];
    return Boolean(oldRange && nextRange && cidrsOverlap(oldRange, nextRange));
  }
  const blocking = removed.filter((old) => added.some((next) => blocks(old, next)));
  const blocked = added.filter((next) => blocking.some((old) => blocks(old, next)));
  const canMakeRoom = existing.length + added.length - blocked.length - blocking.length >= limits.fewestZones;
  const [early, late] = canMakeRoom ? [blocking, blocked] : [[], []];

  const swaps = swapped.flatMap(({ existing: old, wanted: next }) =>
    limits.swapsInPlace
      ? [move('swap', [next], [old])]
      : [move('leave to return', [], [old]), move('join late', [next], [])],
  );
  return [
    move('join', without(added, late), []),
    move('make room', [], early),
    move('join late', late, []),
    ...swaps,
    move('leave', [], without(removed, early)),
  ].filter(({ joining, leaving }) => joining.length + leaving.length > 0);
}
