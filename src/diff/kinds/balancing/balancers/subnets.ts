/** The subnets of a load balancer: one a zone. */

import { cidrsOverlap } from '../../../../model/cidr.js';
import { groupBy, sortBy } from '../../../../model/collections.js';
import { differs } from '../../../../model/json.js';
import type { SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import { clusterFit } from '../../../../model/managers.js';
import type { Reference } from '../../../../model/reference.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { tagsOf } from '../../../contract/references.js';
import type { Scope } from '../../../contract/scope.js';
import { diffSet } from '../../../sets/diff-set.js';
import { resolveAddress } from '../../network/exclusive.js';

interface MappingSpec {
  subnet: Reference<'Subnet'>;
  elasticIp?: Reference<'ElasticIp'> | undefined;
  privateIp?: string | undefined;
}

/** Of several subnets that a lookup finds in a zone, takes the one in use, else its cluster's, else the lowest id. */
export function resolveSubnets(specs: MappingSpec[], scope: Scope): { vpc: string; subnets: SubnetMapping[] } {
  const inUse = new Set(scope.node.candidates.flatMap(({ holds }) => holds));
  const chosen = specs.flatMap(({ subnet: reference, elasticIp, privateIp }) => {
    const addresses = { elasticIp: resolveAddress(elasticIp, scope), privateIp };
    const cluster = 'tags' in reference ? reference.cluster : undefined;
    const found = sortBy(scope.all([reference]), (one) => {
      const isClusters = cluster && clusterFit(tagsOf(scope.graph, one), cluster) === 'named';
      const merits = [inUse.has(one.id), isClusters, one.live];
      return [...merits.map((merit) => Number(!merit)), one.id].join();
    });
    const perZone = [...groupBy(found, ({ fields }) => fields?.zone).values()].map(([first]) => first);
    if (perZone.length > 1 && (addresses.elasticIp || addresses.privateIp)) {
      scope.refuse(reference.at, 'An address belongs to one subnet, and this finds several.', 'Narrow the lookup.');
    }
    return perZone.map((referent) => ({
      referent,
      at: reference.at,
      mapping: { subnet: referent.id, zone: referent.fields?.zone ?? '', ...addresses },
    }));
  });
  const byZone = [...groupBy(chosen, ({ mapping }) => mapping.zone).values()];
  for (const [first, ...others] of byZone) {
    for (const { at } of others.filter(({ mapping }) => differs(mapping, first.mapping))) {
      scope.refuse(at, `It already has a subnet in ${first.mapping.zone}.`, 'Give one subnet a zone.');
    }
  }
  if (chosen.length === 0 && !scope.graph.inquiry.isBlocked)
    scope.refuse('/spec/subnets', 'It has no subnet.', 'Give at least one.');
  const vpc = chosen[0]?.referent.fields?.vpc ?? '';
  scope.requireInVpc(
    vpc,
    chosen.map(({ referent }) => referent),
    '/spec/subnets',
  );
  return {
    vpc,
    subnets: sortBy(
      byZone.map(([{ mapping }]) => mapping),
      ({ zone }) => zone,
    ),
  };
}

export const showSubnets = (subnets: SubnetMapping[]): string[] =>
  subnets.map(({ subnet, zone, elasticIp, privateIp }) =>
    [`${subnet} in ${zone}`, elasticIp ?? privateIp].filter(Boolean).join(' at '),
  );

export const heldBy = ({ subnet, elasticIp }: SubnetMapping): string[] => (elasticIp ? [subnet, elasticIp] : [subnet]);

export function diffSubnets(existing: SubnetMapping[], wanted: SubnetMapping[]) {
  const { added, removed, kept } = diffSet(existing, wanted, ({ zone }: SubnetMapping) => zone);
  return { added, removed, swapped: kept.filter((pair) => differs(pair.existing, pair.wanted)) };
}

/**
 * Like `diffSubnets`, but sets apart the new zones that are `blocked` until the `blocking` old ones have given up their
 * Elastic IP or their range. That takes `fewest` zones that stay meanwhile.
 */
export function orderSubnets(existing: SubnetMapping[], wanted: SubnetMapping[], fewest: number, scope: Scope) {
  const { added, removed, swapped } = diffSubnets(existing, wanted);
  const rangeOf = ({ subnet }: SubnetMapping) => scope.withId('Subnet', subnet)?.fields?.cidr;
  function blocks(old: SubnetMapping, next: SubnetMapping): boolean {
    if (old.elasticIp && old.elasticIp === next.elasticIp) return true;
    const [was, is] = [rangeOf(old), rangeOf(next)];
    return Boolean(was && is && cidrsOverlap(was, is));
  }
  const blocking = removed.filter((old) => added.some((next) => blocks(old, next)));
  const blocked = added.filter((next) => blocking.some((old) => blocks(old, next)));
  const free = added.filter((next) => !blocked.includes(next));
  if (existing.length + free.length - blocking.length < fewest)
    return { added, blocking: [], blocked: [], swapped, removed };
  return { added: free, blocking, blocked, swapped, removed: removed.filter((old) => !blocking.includes(old)) };
}

/** AWS removes a load balancer's interfaces some time after it has left their subnet. */
export function awaitInterfaces(left: SubnetMapping[], steps: Drafter, relations: Relations): Draft | undefined {
  const holders = left.flatMap(({ subnet }) => steps.ask('holders', subnet) ?? []);
  const values = holders.flatMap(({ ids: [networkInterface, owner] }) =>
    networkInterface && owner === steps.id ? [networkInterface] : [],
  );
  if (values.length === 0) return undefined;
  const input = { by: 'network-interface-id', values } as const;
  return steps.wait('wait for its old interfaces to go', 'interfacesGone', input, {
    ...relations,
    releases: left.flatMap(heldBy),
  });
}
