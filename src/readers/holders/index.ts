/** Finds what would keep a resource from being deleted, whoever owns it. */
import { listBy } from '../../aws/filters.js';
import {
  listInternetGateways,
  listRouteTables,
  listSecurityGroupRules,
  listSecurityGroups,
  listSubnets,
} from '../../aws/listings.js';
import { groupBy, isDefined, sortedSetBy } from '../../model/collections.js';
import { claimsOf } from '../../model/ownership.js';
import type { Holder } from '../../model/snapshot.js';
import { fromAwsTags } from '../../model/tags.js';
import { listTargetGroups } from '../kinds/balancing/listings.js';
import { autoScalingGroup } from '../kinds/pools/auto-scaling-group.js';
import type { Reading } from '../reader.js';
import { guardDutyWith } from './guardduty.js';
import { interfaces } from './interfaces.js';
import { GROUP, type Holding, listHolding, type Search, VPC } from './search.js';

const named = (noun: string, id = '', holds: Holding['holds']): Holding => ({
  ids: [id],
  description: `${noun} ${id}`,
  holds,
});

const rulesInOtherGroups: Search = async (ids, { aws, stacks }) => {
  const forms = { 'ip-permission.group-id': GROUP, 'egress.ip-permission.group-id': GROUP };
  const groups = await listHolding(ids, forms, (filters) => listSecurityGroups(aws, filters));
  const groupIds = groups.map(({ GroupId }) => GroupId).filter(isDefined);
  const rules = await listBy('group-id', groupIds, (filters) => listSecurityGroupRules(aws, filters));
  return rules.flatMap(({ GroupId, ReferencedGroupInfo, Tags }) => {
    const claimants = Object.keys(claimsOf(fromAwsTags(Tags)));
    // A rule that only this stack claims is already known as a part of the resource that claims it.
    const isOurs = claimants.length > 0 && claimants.every((stack) => stacks.includes(stack));
    const peer = ReferencedGroupInfo?.GroupId;
    return isOurs || peer === GroupId ? [] : [named('a rule in security group', GroupId, [peer])];
  });
};

const groups: Search = async (ids, reading) => {
  const found = await listHolding(ids, { 'vpc-id': VPC }, (filters) => listSecurityGroups(reading.aws, filters));
  const reads = found
    .filter(({ GroupName }) => GroupName !== 'default')
    .map(
      async (group) => (await guardDutyWith(group, reading)) ?? [named('security group', group.GroupId, [group.VpcId])],
    );
  return (await Promise.all(reads)).flat();
};

const subnets: Search = async (ids, { aws }) =>
  (await listHolding(ids, { 'vpc-id': VPC }, (filters) => listSubnets(aws, filters))).map(({ SubnetId, VpcId }) =>
    named('subnet', SubnetId, [VpcId]),
  );

const gateways: Search = async (ids, { aws }) =>
  (await listHolding(ids, { 'attachment.vpc-id': VPC }, (filters) => listInternetGateways(aws, filters))).map(
    ({ InternetGatewayId, Attachments = [] }) =>
      named(
        'internet gateway',
        InternetGatewayId,
        Attachments.map(({ VpcId }) => VpcId),
      ),
  );

const routeTables: Search = async (ids, { aws }) => {
  const forms = {
    'vpc-id': VPC,
    'route-table-id': /^rtb-\w+$/,
    'route.gateway-id': /^igw-\w+$/,
    'route.nat-gateway-id': /^nat-\w+$/,
  };
  const tables = await listHolding(ids, forms, (filters) => listRouteTables(aws, filters));
  return tables.flatMap(({ RouteTableId, VpcId, Routes = [], Associations = [] }) => {
    const isMain = Associations.some(({ Main }) => Main);
    // The main table goes with its VPC.
    if (isMain && ids.includes(VpcId ?? '')) return [];
    return [
      named('route table', RouteTableId, [
        VpcId,
        ...Routes.map(({ GatewayId, NatGatewayId }) => GatewayId ?? NatGatewayId),
      ]),
      ...Associations.map(({ SubnetId, GatewayId }) =>
        named(isMain && !SubnetId ? 'as its main table, VPC' : 'the association with', SubnetId ?? GatewayId ?? VpcId, [
          RouteTableId,
        ]),
      ),
    ];
  });
};

const balancers: Search = async (ids, reading) => {
  if (!ids.some((id) => id.includes(':targetgroup/'))) return [];
  return (await listTargetGroups(reading)).flatMap(({ TargetGroupArn, LoadBalancerArns = [] }) =>
    LoadBalancerArns.map((arn) => named('load balancer', arn, [TargetGroupArn])),
  );
};

const pools: Search = async (ids, reading) => {
  if (!ids.some((id) => /^(arn:|lt-|subnet-)/.test(id))) return [];
  const all = await autoScalingGroup.list(reading, []);
  return all.map(({ id, awsName, holds }) => ({ ids: [id], description: `Auto Scaling group ${awsName}`, holds }));
};

const SEARCHES = [pools, interfaces, rulesInOtherGroups, groups, subnets, gateways, routeTables, balancers];

export async function readHolders(ids: string[], reading: Reading): Promise<Holder[][]> {
  const found = (await Promise.all(SEARCHES.map((search) => search(ids, reading)))).flat();
  const pairs = found.flatMap(({ holds, ...holder }) => holds.map((held) => ({ held, holder })));
  const byHeld = groupBy(pairs, ({ held }) => held);
  return ids.map((id) =>
    sortedSetBy(
      (byHeld.get(id) ?? []).map(({ holder }) => holder),
      (holder) => holder.ids.join(),
    ),
  );
}
