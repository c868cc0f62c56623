/** Instance types, key pairs and snapshots: what a launch names and AWS may not have. */
import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { like, listBy } from '../../../aws/filters.js';
import { groupBy, sortedSet } from '../../../model/collections.js';
import type { Feature, InstanceType } from '../../../model/kinds/machines/offerings.js';
import type { Reading } from '../../reader.js';

function optionsOf({ VCpuInfo = {}, NetworkInfo = {}, ...found }: InstanceTypeInfo): InstanceType['options'] {
  const { DefaultCores: cores, DefaultThreadsPerCore: threads, ValidCores = [], ValidThreadsPerCore = [] } = VCpuInfo;
  const lacking: [Feature, boolean][] = [
    ['ebsOptimized', found.EbsInfo?.EbsOptimizedSupport === 'unsupported'],
    ['hibernation', found.HibernationSupported === false],
    ['enclaves', found.NitroEnclavesSupport === 'unsupported'],
    ['amdSevSnp', !found.ProcessorInfo?.SupportedFeatures?.includes('amd-sev-snp')],
  ];
  return {
    lacks: lacking.flatMap(([feature, isLacking]) => (isLacking ? feature : [])),
    cores: ValidCores,
    threads: ValidThreadsPerCore,
    cpu: cores && threads && ValidCores.length > 0 ? { cores, threads } : undefined,
    cards: NetworkInfo.MaximumNetworkCards ?? 1,
    efas: NetworkInfo.EfaInfo?.MaximumEfaInterfaces ?? (NetworkInfo.EfaSupported ? 1 : 0),
    strategies: found.PlacementGroupInfo?.SupportedStrategies,
  };
}

const toInstanceType = ({ NetworkInfo, ...found }: InstanceTypeInfo, zones: string[]): InstanceType => ({
  architectures: sortedSet(found.ProcessorInfo?.SupportedArchitectures ?? []),
  bootModes: sortedSet(found.SupportedBootModes ?? []),
  needsEna: NetworkInfo?.EnaSupport === 'required',
  takesSpot: found.SupportedUsageClasses?.includes('spot') ?? true,
  hasInstanceStore: found.InstanceStorageSupported ?? false,
  mostInterfaces: NetworkInfo?.MaximumNetworkInterfaces ?? 0,
  mostAddressesPerInterface: NetworkInfo?.Ipv4AddressesPerInterface ?? 0,
  zones,
  options: optionsOf({ NetworkInfo, ...found }),
});

const inFamily = (family: string) => [like('instance-type', [`${family}.*`])];

export const listInstanceTypes = (family: string, { aws }: Reading) =>
  aws.list('ec2:DescribeInstanceTypes', { Filters: inFamily(family), MaxResults: 100 }, (page) => page.InstanceTypes);

export async function readInstanceFamily(family: string, reading: Reading): Promise<Record<string, InstanceType>> {
  const types = await listInstanceTypes(family, reading);
  const input = { LocationType: 'availability-zone' as const, MaxResults: 1000 };
  // By name, since emulators take no wildcard in this filter.
  const names = types.flatMap(({ InstanceType }) => InstanceType ?? []);
  const offerings = await listBy('instance-type', names, (Filters) =>
    reading.aws.list('ec2:DescribeInstanceTypeOfferings', { ...input, Filters }, (page) => page.InstanceTypeOfferings),
  );
  const byType = groupBy(offerings, (offering) => offering.InstanceType);
  return Object.fromEntries(
    types.map((type) => {
      const zones = (byType.get(type.InstanceType) ?? []).flatMap(({ Location }) => Location ?? []);
      return [type.InstanceType, toInstanceType(type, sortedSet(zones))];
    }),
  );
}

export async function readKeyPairs(names: string[], { aws }: Reading): Promise<boolean[]> {
  const found = await listBy(
    'key-name',
    names,
    async (Filters) => (await aws.call('ec2:DescribeKeyPairs', { Filters })).KeyPairs ?? [],
  );
  return names.map((name) => found.some(({ KeyName }) => KeyName === name));
}

export async function readSnapshotSizes(ids: string[], { aws }: Reading): Promise<(number | null)[]> {
  const found = await listBy('snapshot-id', ids, (Filters) =>
    aws.list('ec2:DescribeSnapshots', { Filters }, (page) => page.Snapshots),
  );
  return ids.map((id) => found.find(({ SnapshotId }) => SnapshotId === id)?.VolumeSize ?? null);
}
