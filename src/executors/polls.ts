/** Reads for the steps that wait. Those that look at the same moment share one call. */
import type { Aws } from '../aws/aws.js';
import { listBy } from '../aws/filters.js';
import {
  type FilteredList,
  listInstances,
  listNatGateways,
  listNetworkInterfaces,
  listPoolsNamed,
  listVolumeModifications,
  listVolumes,
} from '../aws/listings.js';
import { chunks, groupBy } from '../model/collections.js';
import { batching } from './batching.js';

const MOST_POOL_NAMES = 50;

export function createPolls(aws: Aws) {
  /** Gives, for a value, the items that have it under `key`. */
  function batched<T>(read: (values: readonly string[]) => Promise<T[]>, key: keyof T) {
    return batching(aws.clock, async (values) => {
      const found = groupBy(await read(values), (item): unknown => item[key]);
      return values.map((value): T[] => found.get(value) ?? []);
    });
  }
  const filtered = <T>(filter: string, list: FilteredList<T>, key: keyof T) =>
    batched((values) => listBy(filter, values, (filters) => list(aws, filters)), key);

  async function listPools(names: readonly string[]) {
    const reads = chunks([...new Set(names)], MOST_POOL_NAMES).map((some) => listPoolsNamed(aws, some));
    return (await Promise.all(reads)).flat();
  }

  // One unknown ARN would fail a read by ARN whole.
  const listBalancers = () => aws.list('elbv2:DescribeLoadBalancers', { PageSize: 400 }, (page) => page.LoadBalancers);

  return {
    instance: filtered('instance-id', listInstances, 'InstanceId'),
    'network-interface-id': filtered('network-interface-id', listNetworkInterfaces, 'NetworkInterfaceId'),
    description: filtered('description', listNetworkInterfaces, 'Description'),
    volume: filtered('volume-id', listVolumes, 'VolumeId'),
    modification: filtered('volume-id', listVolumeModifications, 'VolumeId'),
    natGateway: filtered('nat-gateway-id', listNatGateways, 'NatGatewayId'),
    pool: batched(listPools, 'AutoScalingGroupName'),
    balancer: batched(listBalancers, 'LoadBalancerArn'),
  };
}

export type Polls = ReturnType<typeof createPolls>;
