/** Finds what would keep a resource from being deleted, whoever owns it. */

import type { Kind } from '../../model/address.js';
import { groupBy, sortedSetBy } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import type { Holder } from '../../model/snapshot.js';
import { listTargetGroups } from '../kinds/balancing/listings.js';
import { autoScalingGroup } from '../kinds/pools/auto-scaling-group.js';
import type { Reading } from '../reader.js';
import { compositeAlarms } from './alarms.js';
import { certificateUsers } from './certificates.js';
import { endpoints } from './endpoints.js';
import { interfaces } from './interfaces.js';
import {
  aclUsers,
  egressOnlyGateways,
  gateways,
  groups,
  prefixListUsers,
  routeTables,
  rules,
  subnets,
} from './network.js';
import { roleUsers } from './roles.js';
import { holding, idsOf, type Search } from './search.js';

const listeners: Search = async (ids, reading) => {
  if (idsOf('TargetGroup', ids).length === 0) return [];
  return (await listTargetGroups(reading)).flatMap(({ TargetGroupArn, LoadBalancerArns = [] }) =>
    LoadBalancerArns.map((arn) => holding('load balancer', arn, [TargetGroupArn])),
  );
};

const HELD_BY_POOLS: Kind[] = ['TargetGroup', 'ClassicLoadBalancer', 'LaunchTemplate', 'Subnet'];

const pools: Search = async (ids, reading) => {
  if (HELD_BY_POOLS.every((kind) => idsOf(kind, ids).length === 0)) return [];
  const all = await autoScalingGroup.list(reading, []);
  return all.map(({ id, awsName, holds }) => ({ ids: [id], description: `Auto Scaling group ${awsName}`, holds }));
};

/**
 * For each kind, the searches that show a stranger's resource of that kind holding something. A kind that can be held in
 * a way which no search here shows lists a search for that too.
 */
const HOLDER_SEARCHES: Record<Kind, Search[] | 'holds nothing'> = {
  Vpc: 'holds nothing',
  InternetGateway: [gateways],
  EgressOnlyGateway: [egressOnlyGateways],
  NetworkAcl: [aclUsers],
  VpcEndpoint: [interfaces, endpoints],
  FlowLog: 'holds nothing',
  RouteTable: [routeTables],
  RouteSet: [routeTables],
  Subnet: [subnets],
  PrefixList: [prefixListUsers],
  SecurityGroup: [groups, rules],
  SecurityGroupRules: [rules],
  ElasticIp: [interfaces],
  NatGateway: [interfaces],
  NetworkInterface: [interfaces],
  Role: [roleUsers],
  LaunchTemplate: 'holds nothing',
  Instance: [interfaces],
  Volume: 'holds nothing',
  Certificate: [certificateUsers],
  TargetGroup: 'holds nothing',
  LoadBalancer: [interfaces, listeners],
  ClassicLoadBalancer: [interfaces],
  ListenerRules: [listeners],
  AutoScalingGroup: [pools],
  Alarm: [compositeAlarms],
  DnsRecord: 'holds nothing',
};

export async function readHolders(ids: Id[], reading: Reading): Promise<Holder[][]> {
  const searches = new Set(Object.values(HOLDER_SEARCHES).flatMap((some) => (Array.isArray(some) ? some : [])));
  const found = (await Promise.all(Array.from(searches, (search) => search(ids, reading)))).flat();
  const pairs = found.flatMap(({ holds, ...holder }) => holds.map((held) => ({ held, holder })));
  const byHeld = groupBy(pairs, ({ held }) => held);
  return ids.map((id) => {
    const holders = (byHeld.get(id) ?? []).map(({ holder }) => holder);
    return sortedSetBy(holders, (holder) => holder.ids.join());
  });
}
