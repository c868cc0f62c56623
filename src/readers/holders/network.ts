/** The holders that make up a network: subnets, gateways, route tables and security groups. */
import { ignoring } from '../../aws/errors.js';
import { listBy } from '../../aws/filters.js';
import {
  listInternetGateways,
  listNetworkAcls,
  listRouteTables,
  listSecurityGroupRules,
  listSecurityGroups,
  listSubnets,
} from '../../aws/listings.js';
import { cidrContains, isCidr } from '../../model/cidr.js';
import type { Id } from '../../model/id.js';
import { associationsIn, IPV6, ownersOfRanges, rangeIn } from '../../model/kinds/network/ranges.js';
import { claimsOf, ownerOf } from '../../model/ownership.js';
import { fromAwsTags } from '../../model/tags.js';
import { egressOnlyGateway } from '../kinds/network/egress-only-gateway.js';
import { isOfGatewayEndpoint } from '../kinds/network/route-table.js';
import type { Reading } from '../reader.js';
import { guardDutyWith } from './guardduty.js';
import { type Holding, holding, idsOf, listHolding, type Search } from './search.js';

export const subnets: Search = async (ids, { aws }) => {
  const found = await listHolding([...ids, ...ownersOfRanges(ids)], { 'vpc-id': 'Vpc' }, (filters) =>
    listSubnets(aws, filters),
  );
  return found.map((subnet) => {
    const { SubnetId, VpcId, CidrBlock } = subnet;
    const around = ids.filter((id) => {
      const range = id.replace(rangeIn(VpcId, ''), '');
      return range === IPV6
        ? associationsIn(subnet).length > 0
        : CidrBlock && isCidr(range) && cidrContains(range, CidrBlock);
    });
    return holding('subnet', SubnetId, [VpcId, ...around]);
  });
};

export const aclUsers: Search = async (ids, { aws }) => {
  const acls = await listHolding(ids, { 'network-acl-id': 'NetworkAcl' }, (filters) => listNetworkAcls(aws, filters));
  return acls.flatMap(({ NetworkAclId, Associations = [] }) =>
    Associations.flatMap(({ SubnetId }) => (SubnetId ? holding('subnet', SubnetId, [NetworkAclId]) : [])),
  );
};

/** A role that may not list them still deletes a VPC that has none. */
export const egressOnlyGateways: Search = async (ids, reading) => {
  if (idsOf('Vpc', ids).length === 0) return [];
  const found = await egressOnlyGateway.list(reading, []).catch(ignoring('UnauthorizedOperation'));
  return (found ?? []).map(({ id, holds }) => holding('egress-only gateway', id, holds));
};

export const gateways: Search = async (ids, { aws }) => {
  const found = await listHolding(ids, { 'attachment.vpc-id': 'Vpc' }, (filters) => listInternetGateways(aws, filters));
  return found.flatMap(({ InternetGatewayId, Attachments = [] }) =>
    Attachments.map(({ VpcId }) => holding('internet gateway', InternetGatewayId, [VpcId])),
  );
};

export const routeTables: Search = async (ids, { aws }) => {
  const kinds = {
    'vpc-id': 'Vpc',
    'route-table-id': 'RouteTable',
    'route.gateway-id': 'InternetGateway',
    'route.nat-gateway-id': 'NatGateway',
  } as const;
  const others = {
    'route.gateway-id': 'VpcEndpoint',
    'route.egress-only-internet-gateway-id': 'EgressOnlyGateway',
  } as const;
  const reads = [kinds, others].map((some) => listHolding(ids, some, (filters) => listRouteTables(aws, filters)));
  const tables = (await Promise.all(reads)).flat();
  return tables.flatMap(({ RouteTableId, VpcId, Routes = [], Associations = [] }) => {
    const isMain = Associations.some(({ Main }) => Main);
    // The main table goes with its VPC.
    if (isMain && ids.includes(VpcId)) return [];
    const gateways = Routes.filter((route) => !isOfGatewayEndpoint(route)).map(
      (route) => route.GatewayId ?? route.NatGatewayId ?? route.EgressOnlyInternetGatewayId,
    );
    const associations = Associations.filter(({ Main }) => !Main).map(({ SubnetId, GatewayId }) =>
      holding('the association with', SubnetId ?? GatewayId ?? VpcId, [RouteTableId]),
    );
    return [holding('route table', RouteTableId, [VpcId, ...gateways]), ...associations];
  });
};

export const groups: Search = async (ids, reading) => {
  const found = await listHolding(ids, { 'vpc-id': 'Vpc' }, (filters) => listSecurityGroups(reading.aws, filters));
  const reads = found
    .filter(({ GroupName }) => GroupName !== 'default')
    .map(async (one) => (await guardDutyWith(one, reading)) ?? [holding('security group', one.GroupId, [one.VpcId])]);
  return (await Promise.all(reads)).flat();
};

/** What the rules of these groups hold. */
export async function rulesIn(groupIds: Id[], { aws, stacks }: Reading): Promise<Holding[]> {
  const found = await listBy('group-id', groupIds, (filters) => listSecurityGroupRules(aws, filters));
  return found.flatMap(({ GroupId, ReferencedGroupInfo, PrefixListId, Tags }) => {
    const claimants = Object.keys(claimsOf(fromAwsTags(Tags)));
    // A rule that only this stack claims is already known as a part of the resource that claims it.
    const isOurs = claimants.length > 0 && claimants.every((stack) => stacks.includes(stack));
    const peer = ReferencedGroupInfo?.GroupId ?? PrefixListId;
    return isOurs || peer === GroupId ? [] : [holding('a rule in security group', GroupId, [peer])];
  });
}

export const rules: Search = async (ids, reading) => {
  const kinds = {
    'ip-permission.group-id': 'SecurityGroup',
    'egress.ip-permission.group-id': 'SecurityGroup',
  } as const;
  const naming = await listHolding(ids, kinds, (filters) => listSecurityGroups(reading.aws, filters));
  const groupIds = naming.map(({ GroupId }) => GroupId);
  const owners = new Map(naming.map(({ GroupId, Tags }) => [GroupId, ownerOf(fromAwsTags(Tags))?.stack]));
  return (await rulesIn(groupIds, reading)).map((one) => {
    const stack = one.ids[0] && owners.get(one.ids[0]);
    return stack ? { ...one, description: `${one.description} of the stack "${stack}"` } : one;
  });
};

/** What names a list, in any account. The groups of this account are told rule by rule, since some rules may be the stack's. */
export const prefixListUsers: Search = async (ids, reading) => {
  const { aws } = reading;
  const reads = idsOf('PrefixList', ids).map(async (PrefixListId) => {
    const { account } = await aws.identity();
    const users = await aws.list(
      'ec2:GetManagedPrefixListAssociations',
      { PrefixListId },
      (page) => page.PrefixListAssociations,
      ['ResourceId'],
    );
    const local = users.flatMap(({ ResourceId, ResourceOwner }) => (ResourceOwner === account ? [ResourceId] : []));
    const groups = idsOf('SecurityGroup', local);
    const others = users
      .filter(({ ResourceId }) => !groups.includes(ResourceId))
      .map(({ ResourceId }) => holding('a route or a rule in', ResourceId, [PrefixListId]));
    return [...others, ...(await rulesIn(groups, reading))];
  });
  return (await Promise.all(reads)).flat();
};
