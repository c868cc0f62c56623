/** Instance types. The sandbox has no catalogue: a type's traits follow from its name, as AWS's names are built. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, type Table, unique } from '../data.js';
import { badCombination, badValue, refuse, unsupported } from '../errors.js';
import { compileFilters } from '../filters.js';
import { LISTING, pageOf } from './listing.js';
import type { Image } from './state.js';

type Capacity = [vcpus: number, interfaces: number, addressesPerInterface: number];

const BURSTABLE_SIZES: Table<Capacity> = {
  nano: [2, 2, 2],
  micro: [2, 2, 2],
  small: [2, 3, 4],
  medium: [2, 3, 6],
  large: [2, 3, 12],
  xlarge: [4, 4, 15],
  '2xlarge': [8, 4, 15],
};

const SIZES: Table<Capacity> = {
  small: [1, 2, 4],
  medium: [1, 2, 4],
  large: [2, 3, 10],
  xlarge: [4, 4, 15],
  ...Object.fromEntries([2, 3].map((times) => [`${times}xlarge`, [4 * times, 4, 15]])),
  ...Object.fromEntries([4, 6, 8, 9, 10, 12].map((times) => [`${times}xlarge`, [4 * times, 8, 30]])),
  ...Object.fromEntries([16, 18, 24, 32, 48, 56, 96, 112].map((times) => [`${times}xlarge`, [4 * times, 15, 50]])),
  ...Object.fromEntries([16, 24, 32, 48].map((times) => [`metal-${times}xl`, [4 * times, 15, 50]])),
  metal: [96, 15, 50],
};

const sizesOf = (family: string) => (/^t\d/.test(family) ? BURSTABLE_SIZES : SIZES);

function traitsOf(type: string) {
  const [, family = '', size = ''] = /^([a-z][a-z0-9-]*)\.(.+)$/.exec(type) ?? [];
  const capacity = lookup(sizesOf(family), size);
  if (!capacity) return undefined;
  const [vcpus, interfaces, addressesPerInterface] = capacity;
  const architecture: Ec2.ArchitectureType = /^(a1|[a-z]+\d+g[a-z]*)$/.test(family) ? 'arm64' : 'x86_64';
  const isXen = /^(t[12]|[cmr][1-4])$/.test(family);
  const threadsPerCore = architecture === 'arm64' || family === 't2' || vcpus === 1 ? 1 : 2;
  const bootModes: Ec2.BootModeType[] =
    architecture === 'arm64' ? ['uefi'] : isXen ? ['legacy-bios'] : ['legacy-bios', 'uefi'];
  const isBurstable = sizesOf(family) === BURSTABLE_SIZES;
  const isMetal = size.startsWith('metal');
  const cards = /^(p[4-9]|trn)/.test(family) && vcpus >= 96 ? 4 : 1;
  return {
    architecture,
    bootModes,
    cores: vcpus / threadsPerCore,
    threadsPerCore,
    interfaces,
    addressesPerInterface,
    needsEna: !isXen,
    isBurstable,
    takesCpuOptions: !/^t[12]$/.test(family) && !isMetal,
    takesEbsOptimization: !/^t[12]$/.test(family),
    takesHibernation: !isMetal && vcpus <= 64,
    takesEnclaves: !isXen && !isBurstable && !isMetal && vcpus / threadsPerCore >= 2,
    takesSevSnp: /^[cmr]6a$/.test(family),
    cards,
    efas: !isXen && vcpus >= 32 ? cards : 0,
    hasInstanceStore: /^(i\d|[a-z]+\d+[a-z]*d)/.test(family),
    takesSpot: !/^(mac|hpc|u)/.test(family),
  };
}

export const typeNamed = (type: string) => traitsOf(type) ?? badValue(`Invalid value '${type}' for InstanceType.`);

export function checkInstanceType(type: string, image: Image): void {
  const { architecture, bootModes, needsEna } = typeNamed(type);
  if (architecture !== image.architecture) {
    badValue(
      `The architecture '${architecture}' of the specified instance type does not match the architecture '${image.architecture}' of the specified AMI.`,
    );
  }
  if (image.bootMode && image.bootMode !== 'uefi-preferred' && !bootModes.includes(image.bootMode))
    badCombination(`The instance type ${type} does not support the boot mode of the AMI.`);
  if (needsEna && image.lacksEna) {
    badCombination(
      `Enhanced networking with the Elastic Network Adapter (ENA) is required for the '${type}' instance type.`,
    );
  }
}

/** One core, or an even number of them. */
function cpuChoicesOf(type: string) {
  const { cores, threadsPerCore, takesCpuOptions } = typeNamed(type);
  const upTo = (most: number) => Array.from({ length: most }, (_, index) => index + 1);
  const ValidCores = upTo(cores).filter((count) => count === 1 || count % 2 === 0);
  return takesCpuOptions ? { ValidCores, ValidThreadsPerCore: upTo(threadsPerCore) } : undefined;
}

export function takesCpu(type: string, { CoreCount = 0, ThreadsPerCore = 0 }: Ec2.CpuOptionsRequest): boolean {
  const choices = cpuChoicesOf(type);
  return Boolean(choices?.ValidCores.includes(CoreCount) && choices.ValidThreadsPerCore.includes(ThreadsPerCore));
}

const isOffered = (cloud: Cloud, type: string, zone: string) =>
  !cloud.state.hooks.withdrawnTypes.includes(`${type} ${zone}`);

export function checkOffered(cloud: Cloud, type: string, zone: string): void {
  if (isOffered(cloud, type, zone)) return;
  refuse(
    'Unsupported',
    `Your requested instance type (${type}) is not supported in your requested Availability Zone (${zone}).`,
  );
}

/** Each number is the count of private addresses on one interface. */
export function checkInterfacesFit(type: string, addressCounts: number[]): void {
  const { interfaces, addressesPerInterface } = typeNamed(type);
  if (addressCounts.length > interfaces)
    refuse('AttachmentLimitExceeded', `Interface count ${addressCounts.length} exceeds the limit for ${type}`);
  if (addressCounts.some((count) => count > addressesPerInterface))
    refuse('PrivateIpAddressLimitExceeded', 'Number of private addresses will exceed limit.');
}

function typesInFilteredFamilies(filters: Ec2.Filter[] = []): string[] {
  const patterns = filters.find(({ Name }) => Name === 'instance-type')?.Values ?? unsupported('listing every type');
  return unique(patterns.map((pattern) => pattern.replace(/\..*/s, '')))
    .flatMap((family) => Object.keys(sizesOf(family)).map((size) => `${family}.${size}`))
    .filter(traitsOf);
}

function render(type: string): Ec2.InstanceTypeInfo {
  const { cores, threadsPerCore, ...traits } = typeNamed(type);
  return {
    InstanceType: type as Ec2._InstanceType,
    ProcessorInfo: {
      SupportedArchitectures: [traits.architecture],
      SupportedFeatures: traits.takesSevSnp ? ['amd-sev-snp'] : undefined,
    },
    SupportedBootModes: traits.bootModes,
    SupportedUsageClasses: traits.takesSpot ? ['on-demand', 'spot'] : ['on-demand'],
    BurstablePerformanceSupported: traits.isBurstable,
    InstanceStorageSupported: traits.hasInstanceStore,
    VCpuInfo: {
      DefaultVCpus: cores * threadsPerCore,
      DefaultCores: cores,
      DefaultThreadsPerCore: threadsPerCore,
      ...cpuChoicesOf(type),
    },
    EbsInfo: { EbsOptimizedSupport: traits.takesEbsOptimization ? 'default' : 'unsupported' },
    HibernationSupported: traits.takesHibernation,
    NitroEnclavesSupport: traits.takesEnclaves ? 'supported' : 'unsupported',
    PlacementGroupInfo: {
      SupportedStrategies: traits.isBurstable ? ['partition', 'spread'] : ['cluster', 'partition', 'spread'],
    },
    NetworkInfo: {
      MaximumNetworkInterfaces: traits.interfaces,
      Ipv4AddressesPerInterface: traits.addressesPerInterface,
      MaximumNetworkCards: traits.cards,
      EfaSupported: traits.efas > 0,
      EfaInfo: traits.efas > 0 ? { MaximumEfaInterfaces: traits.efas } : undefined,
      EnaSupport: traits.needsEna ? 'required' : 'unsupported',
    },
  };
}

export const instanceTypeActions = {
  DescribeInstanceTypes: action(LISTING, (cloud, input) => {
    const passes = compileFilters<string>(input.Filters, { 'instance-type': (type) => type });
    const page = pageOf(cloud, typesInFilteredFamilies(input.Filters).filter(passes), String, input, { most: 100 });
    return { InstanceTypes: page.items.map(render), NextToken: page.token };
  }),

  DescribeInstanceTypeOfferings: action([...LISTING, 'LocationType!'], (cloud, input) => {
    const { LocationType } = input;
    if (LocationType !== 'availability-zone') unsupported(`offerings by ${LocationType}`);
    const offerings = typesInFilteredFamilies(input.Filters).flatMap((InstanceType) =>
      cloud.zones
        .filter((zone) => isOffered(cloud, InstanceType, zone))
        .map((Location) => ({ InstanceType, LocationType, Location })),
    );
    const passes = compileFilters<(typeof offerings)[number]>(input.Filters, {
      'instance-type': ({ InstanceType }) => InstanceType,
      location: ({ Location }) => Location,
    });
    const page = pageOf(cloud, offerings.filter(passes), (one) => `${one.InstanceType} ${one.Location}`, input);
    return { InstanceTypeOfferings: page.items, NextToken: page.token };
  }),
} satisfies Actions<Ec2.EC2>;
