/** The subnets of a load balancer: one a zone. */

import { groupBy, sortBy } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import { type SubnetMapping, UNKNOWN_ZONE } from '../../../../model/kinds/balancing/load-balancer.js';
import { clusterFit } from '../../../../model/managers.js';
import type { Reference } from '../../../../model/reference.js';
import { tagsOf } from '../../../contract/references.js';
import type { Scope } from '../../../contract/scope.js';
import { resolveAddress } from '../../network/exclusive.js';

interface MappingSpec {
  subnet: Reference<'Subnet'>;
  elasticIp?: Reference<'ElasticIp'> | undefined;
  privateIp?: string | undefined;
}

/** Of several subnets that a lookup finds in a zone, takes the one in use, else its cluster's, else the lowest id. */
export function resolveSubnets(specs: MappingSpec[], scope: Scope): { vpc: Id; subnets: SubnetMapping[] } {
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
      mapping: { subnet: referent.id, zone: referent.fields?.zone ?? UNKNOWN_ZONE, ...addresses },
    }));
  });
  const byZone = [...groupBy(chosen, ({ mapping }) => mapping.zone).values()];
  for (const [first, ...others] of byZone) {
    for (const { at } of others.filter(({ mapping }) => differs(mapping, first.mapping))) {
      scope.refuse(at, `It already has a subnet in ${first.mapping.zone}.`, 'Give one subnet a zone.');
    }
  }
  const mappings = byZone.map(([{ mapping }]) => mapping);
  return { vpc: scope.vpcOf(chosen.map(({ referent }) => referent)), subnets: sortBy(mappings, ({ zone }) => zone) };
}

export const showSubnets = (subnets: SubnetMapping[]): string[] =>
  subnets.map(({ subnet, zone, elasticIp, privateIp }) =>
    [`${subnet} in ${zone}`, elasticIp ?? privateIp].filter(Boolean).join(' at '),
  );

export const rangeOf = (subnet: Id, scope: Scope): string | undefined => scope.withId('Subnet', subnet)?.fields?.cidr;

/** The ranges that a load balancer's own addresses lie in. */
export const rangesOf = (subnets: SubnetMapping[], scope: Scope): string[] =>
  subnets.flatMap(({ subnet }) => rangeOf(subnet, scope) ?? []);
