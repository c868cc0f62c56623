import { addressOf } from '../../../model/address.js';
import { kindOfId } from '../../../model/id.js';
import { isInRouteSet, targetOf } from '../../../model/kinds/network/routes.js';
import {
  ENDPOINT_TYPES,
  FULL_ACCESS,
  shortServiceName,
  usualPrivateDns,
  usualType,
} from '../../../model/kinds/network/vpc-endpoint.js';
import { hasGuardDutyTag } from '../../../model/managers.js';
import type { AclRule } from '../../../model/network.js';
import { isResourceOf, type Resource } from '../../../model/snapshot.js';
import { unless } from '../../write.js';
import { groupsOrDefault, type SpecWriter } from '../writer.js';
import { writtenTraffic } from './security.js';

export const subnet: SpecWriter<'Subnet'> = ({ fields: { routeTable, networkAcl } }, { refer }) => ({
  routeTable: routeTable && refer(routeTable),
  networkAcl: networkAcl && refer(networkAcl),
});

export const natGateway: SpecWriter<'NatGateway'> = ({ fields: { subnet, elasticIp } }, { refer, leave }) => ({
  subnet: subnet && refer(subnet),
  elasticIp: elasticIp ? refer(elasticIp) : leave('elasticIp', 'It is a private gateway, with no public address.'),
});

export const routeTable: SpecWriter<'RouteTable'> = ({ fields, tags }, { refer, find, leave }) => {
  const own = fields.routes.filter((route) => !isInRouteSet(route, tags));
  const routes = own.map(({ to, via, viaInterface, isBlackhole }) => {
    const target = viaInterface && find('NetworkInterface', viaInterface) ? viaInterface : via;
    const { field } = targetOf(target);
    if (!field) return leave('routes', `A manifest cannot describe the route to ${to} via ${target}.`);
    if (isBlackhole && !find('Instance', via)) return leave('routes', `The route to ${to} leads nowhere.`);
    return { to: refer(to), via: { [field]: refer(target) } };
  });
  return { routes };
};

export function reasonToSkipNetworkPart(resource: Resource): string | undefined {
  if (isResourceOf(resource, 'NetworkAcl') && resource.facts.isDefault)
    return "It is the VPC's default ACL, which goes with the VPC.";
  if (!isResourceOf(resource, 'VpcEndpoint')) return undefined;
  const { fields, facts, tags } = resource;
  if (facts.isManaged || hasGuardDutyTag(tags)) return 'An AWS service made it, and manages it.';
  return fields.type in ENDPOINT_TYPES
    ? undefined
    : `A manifest cannot describe an endpoint of the type ${fields.type}.`;
}

function aclEntry(rule: AclRule) {
  const { protocol, ...numbers } = writtenTraffic([rule]);
  return {
    [rule.isAllowed ? 'allow' : 'deny']: rule.cidr,
    protocol: protocol === 'tcp' ? undefined : unless(protocol, 'all'),
    ...numbers,
  };
}

export const networkAcl: SpecWriter<'NetworkAcl'> = ({ fields: { ingress, egress } }) => ({
  ingress: ingress.map(aclEntry),
  egress: egress.map(aclEntry),
});

export const vpcEndpoint: SpecWriter<'VpcEndpoint'> = ({ fields, facts }, writing) => {
  const { service, type, routeTables, subnets, securityGroups, privateDns, policy } = fields;
  for (const noun of facts.extras) writing.mention(`A manifest cannot describe ${noun}.`);
  const isInverted = policy.some((one) => one.exceptsActions || one.exceptsResources || one.exceptsPrincipals);
  return {
    service: shortServiceName(service),
    type: routeTables.length + subnets.length > 0 ? unless(type, usualType(fields)) : type,
    routeTables: routeTables.map(writing.refer).sort(),
    subnets: subnets.map(({ subnet }) => writing.refer(subnet)),
    securityGroups: groupsOrDefault(securityGroups, writing),
    privateDns: unless(privateDns, usualPrivateDns(type, service)),
    policy: isInverted
      ? writing.leave('policy', 'A manifest cannot describe NotAction, NotResource or NotPrincipal.')
      : unless(policy, FULL_ACCESS)?.map(({ principals, ...one }) => ({
          ...one,
          principals: unless(principals, ['*']),
        })),
  };
};

export const flowLog: SpecWriter<'FlowLog'> = ({ fields: { of, to } }, { refer }) => {
  const kind = kindOfId(of);
  return { of: kind && refer(of) !== of ? addressOf(kind, refer(of)) : of, to };
};
