import { type Filter, listBy } from '../../aws/filters.js';
import { type Listed, listInstances, listNatGateways, listNetworkInterfaces } from '../../aws/listings.js';
import { isDefined } from '../../model/collections.js';
import { ipv6Of, ownersOfRanges } from '../../model/kinds/network/ranges.js';
import { poolId } from '../../model/kinds/pools/auto-scaling-group.js';
import { internetOf, vpcOfInternet } from '../../model/snapshot.js';
import { fromAwsTags } from '../../model/tags.js';
import { listBalancers, listClassicBalancers } from '../kinds/balancing/listings.js';
import { POOL_TAG } from '../kinds/machines/instance.js';
import { listAddresses } from '../kinds/network/elastic-ip.js';
import type { Reading } from '../reader.js';
import { endpointBehind } from './endpoints.js';
import { guardDutyBehind } from './guardduty.js';
import { type Holding, idsOf, listHolding, type Search } from './search.js';

/** An interface's load balancer, which AWS only tells in its description. One that left the subnet is done with it. */
async function balancerOf(
  { Description, RequesterManaged, SubnetId }: Listed<typeof listNetworkInterfaces>,
  reading: Reading,
) {
  const path = Description?.match(/^ELB (\S+)$/)?.[1];
  if (!path || !RequesterManaged) return undefined;
  const arns = path.includes('/')
    ? (await listBalancers(reading))
        .filter(({ AvailabilityZones = [] }) => AvailabilityZones.some((zone) => zone.SubnetId === SubnetId))
        .map(({ LoadBalancerArn }) => LoadBalancerArn)
    : (await listClassicBalancers(reading))
        .filter(({ Subnets = [] }) => Subnets.includes(SubnetId))
        .map(({ arn }) => arn);
  const arn = arns.find((one) => one.endsWith(`:loadbalancer/${path}`));
  const found = path.includes('/')
    ? (await listBalancers(reading)).find((one) => one.LoadBalancerArn === arn)
    : undefined;
  return { path, arn, hasIpv6: found?.IpAddressType?.startsWith('dualstack') };
}

export const interfaces: Search = async (ids, reading) => {
  const { aws } = reading;
  const kinds = { 'group-id': 'SecurityGroup', 'subnet-id': 'Subnet' } as const;
  const losingInternet = ids.flatMap((id) => vpcOfInternet(id) ?? []);
  // An interface itself shows only the Elastic IP of its primary address.
  const allAddresses = idsOf('ElasticIp', ids).length > 0 ? await listAddresses(reading) : [];
  const addresses = allAddresses.filter(({ AllocationId }) => ids.includes(AllocationId));
  const list = (filters: Filter[]) => listNetworkInterfaces(aws, filters);
  const addressed = addresses.flatMap(({ NetworkInterfaceId }) => NetworkInterfaceId || []);
  const found = (
    await Promise.all([
      listHolding([...ids, ...ownersOfRanges(ids)], kinds, list),
      listBy('vpc-id', losingInternet, list),
      listBy('network-interface-id', addressed, list),
    ])
  ).flat();
  const attachedTo = found.map(({ Attachment }) => Attachment?.InstanceId).filter(isDefined);
  const withoutMachine = found.flatMap(({ Attachment, SubnetId }) => (Attachment?.InstanceId ? [] : [SubnetId]));
  const [machines, natGateways] = await Promise.all([
    listBy('instance-id', attachedTo, (filters) => listInstances(aws, filters)),
    listBy('subnet-id', withoutMachine, (filters) => listNatGateways(aws, filters)),
  ]);
  const machinesById = new Map(machines.map((machine) => [machine.InstanceId, machine]));

  return Promise.all(
    found.map(async (one): Promise<Holding> => {
      const { NetworkInterfaceId: id, Attachment, Association, Description, Groups = [], VpcId } = one;
      const holds = [
        one.SubnetId,
        one.Ipv6Addresses?.length ? ipv6Of(one.SubnetId) : undefined,
        ...addresses
          .filter(({ NetworkInterfaceId }) => NetworkInterfaceId === id)
          .map(({ AllocationId }) => AllocationId),
        Association?.PublicIp ? internetOf(VpcId) : undefined,
        ...Groups.map(({ GroupId }) => GroupId),
      ];
      const balancer = await balancerOf(one, reading);
      if (balancer) {
        const description = `load balancer ${balancer.path}`;
        if (balancer.hasIpv6) holds.push(ipv6Of(one.SubnetId));
        return balancer.arn
          ? { ids: [id, balancer.arn], description, holds }
          : { ids: [id], description, holds, isGoing: true };
      }
      const guardDuty = await guardDutyBehind(one, reading);
      if (guardDuty) return { ids: [id], holds, ...guardDuty };
      const endpoint = await endpointBehind(one, reading);
      if (endpoint) return { ...endpoint, holds };
      const gateway = natGateways.find(({ NatGatewayAddresses = [] }) =>
        NatGatewayAddresses.some(({ NetworkInterfaceId }) => NetworkInterfaceId === id),
      );
      if (gateway) {
        const { NatGatewayId, State } = gateway;
        return {
          ids: [id, NatGatewayId],
          description: `NAT gateway ${NatGatewayId}`,
          holds: State === 'deleted' ? [] : holds,
        };
      }
      const machine = Attachment?.InstanceId ? machinesById.get(Attachment.InstanceId) : undefined;
      if (!machine) {
        return { ids: [id], description: `network interface ${id}${Description ? ` (${Description})` : ''}`, holds };
      }
      const pool = fromAwsTags(machine.Tags)[POOL_TAG];
      const isGoing = machine.State?.Name === 'shutting-down' || machine.State?.Name === 'terminated';
      // An interface that outlives its instance does not let go with it. One that a pool launched is the pool's part.
      const isPart = Attachment?.DeleteOnTermination !== false || (pool && Attachment.DeviceIndex === 0);
      return {
        ids: isPart ? [id, machine.InstanceId, ...(pool ? [poolId(pool)] : [])] : [id],
        description: `instance ${machine.InstanceId} (interface ${id})`,
        holds,
        isGoing: (isGoing && Attachment?.DeleteOnTermination) || undefined,
      };
    }),
  );
};
