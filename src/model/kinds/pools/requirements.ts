/** `mix.requirements`: what a type has to offer, for a pool that lets AWS choose its types. */
import type { InstanceRequirements } from '@aws-sdk/client-auto-scaling';
import { filterKeys, sortedSet } from '../../collections.js';
import { type Decoded, decoded, InvalidValue, optional, required, type Schema } from '../../schema.js';
import { readSettings, type Spelling, settingsIn, withoutSettings } from '../../setting.js';
import { flag, integer, matching, object, oneOf, oneOrMany } from '../../values.js';

export interface Range {
  min?: number | undefined;
  max?: number | undefined;
}

const setting = settingsIn<InstanceRequirements, InstanceRequirements>();

const whole = integer(0);
const fractional: Schema<number> = { type: 'number', minimum: 0 };

const range = (bound: Schema<number>, needsMin = false) =>
  decoded(
    object(
      { min: (needsMin ? required : optional)(bound, 'The least.'), max: optional(bound, 'The most.') },
      { minProperties: 1 },
    ),
    ({ min, max }): Range => {
      if ((min ?? 0) <= (max ?? Infinity)) return { min, max };
      throw new InvalidValue('No type fits this range.', 'Keep min at most max.');
    },
  );

const asRange: Spelling<Range> = {
  read: ({ Min, Max }: { Min?: number; Max?: number }) => ({ min: Min, max: Max }),
  write: ({ min, max }) => ({ Min: min, Max: max }),
};

type Attribute = keyof InstanceRequirements;

const within = (at: Attribute, description: string, bound = whole) =>
  setting(optional(range(bound), description), { at, spelling: asRange });

const among = (at: Attribute, word: Schema<string>, description: string) =>
  setting(optional(decoded(oneOrMany(word, { minItems: 1, maxItems: 400 }), sortedSet), description), {
    at,
    spelling: { read: (found: string[]) => sortedSet(found), write: (words) => words },
  });

const trait = (at: Attribute, description: string) =>
  setting(optional(oneOf('included', 'excluded', 'required'), description), { at });

const percent = (at: Attribute, description: string) => setting(optional(integer(0), description), { at });

const name = matching('^[a-z0-9-]+$', "AWS's name, in small letters");
const typePattern = matching('^[a-zA-Z0-9.*-]{1,30}$', 'a type or a pattern such as m5.*');

export const REQUIREMENT_FIELDS = {
  vcpus: setting(required(range(whole, true), 'Virtual CPUs.'), { at: 'VCpuCount', spelling: asRange }),
  memory: setting(required(range(whole, true), 'In MiB.'), { at: 'MemoryMiB', spelling: asRange }),
  memoryPerVcpu: within('MemoryGiBPerVCpu', 'In GiB.', fractional),
  cpuMakers: among('CpuManufacturers', oneOf('intel', 'amd', 'amazon-web-services', 'apple'), 'By default any.'),
  generations: among('InstanceGenerations', oneOf('current', 'previous'), 'By default both.'),
  only: among('AllowedInstanceTypes', typePattern, 'The types to choose from.'),
  except: among('ExcludedInstanceTypes', typePattern, 'The types to leave out.'),
  burstable: trait('BurstablePerformance', 'By default `excluded`.'),
  bareMetal: trait('BareMetal', 'By default `excluded`.'),
  hibernation: setting(optional(flag, 'Only types that can hibernate.'), { at: 'RequireHibernateSupport' }),
  localStorage: trait('LocalStorage', 'Types with instance stores; by default `included`.'),
  localStorageTypes: among('LocalStorageTypes', oneOf('ssd', 'hdd'), 'By default both.'),
  localStorageSize: within('TotalLocalStorageGB', 'In GB.', fractional),
  ebsBandwidth: within('BaselineEbsBandwidthMbps', 'In Mbit/s.'),
  networkBandwidth: within('NetworkBandwidthGbps', 'In Gbit/s.', fractional),
  networkInterfaces: within('NetworkInterfaceCount', 'How many it can have.'),
  accelerators: within('AcceleratorCount', 'How many it has. `max: 0` leaves out the types that have any.'),
  acceleratorTypes: among('AcceleratorTypes', name, 'Such as `gpu`.'),
  acceleratorMakers: among('AcceleratorManufacturers', name, 'Such as `nvidia`.'),
  acceleratorNames: among('AcceleratorNames', name, 'Such as `t4`.'),
  acceleratorMemory: within('AcceleratorTotalMemoryMiB', 'In MiB, of all together.'),
  onDemandOverCheapest: percent(
    'OnDemandMaxPricePercentageOverLowestPrice',
    'The most above the cheapest fit, in percent.',
  ),
  spotOverCheapest: percent('SpotMaxPricePercentageOverLowestPrice', 'The same for spot prices.'),
  spotOfOnDemand: percent(
    'MaxSpotPriceAsPercentageOfOptimalOnDemandPrice',
    "The most for spot, in percent of the cheapest fit's on-demand price.",
  ),
};

const EXCLUSIVE = [
  ['only', 'except'],
  ['spotOverCheapest', 'spotOfOnDemand'],
] as const;

export const requirements = decoded(object(REQUIREMENT_FIELDS), (given) => {
  const clash = EXCLUSIVE.find((pair) => pair.every((field) => given[field] !== undefined));
  if (clash) throw new InvalidValue(`AWS takes ${clash.join(' or ')}, and not both.`, 'Remove one.');
  return given;
});

export type Requirements = Decoded<typeof requirements>;

/** Undefined for requirements that say more than a manifest can. */
export function readRequirements(found: InstanceRequirements): Requirements | undefined {
  const given = filterKeys<unknown>({ ...found }, (_, value) => value !== undefined && String(value) !== '');
  const isDescribed = Object.keys(withoutSettings(REQUIREMENT_FIELDS, given)).length === 0;
  return isDescribed ? readSettings(REQUIREMENT_FIELDS, given) : undefined;
}
