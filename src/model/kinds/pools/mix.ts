/** A pool's `mix`: several instance types, and spot beside on-demand. */
import type { InstancesDistribution } from '@aws-sdk/client-auto-scaling';
import { repeats } from '../../collections.js';
import { BLANK, type Id } from '../../id.js';
import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import { type Decoded, defaulted, optional, required } from '../../schema.js';
import { type SettingValues, settingsIn } from '../../setting.js';
import { anyOf, integer, object, oneOf, oneOrMany } from '../../values.js';
import { instanceType } from '../machines/machine.js';
import { type Requirements, requirements } from './requirements.js';

export interface Launch {
  id: Id;
  version: string;
}

/** How snapshots record a pool or a member that launches from a launch configuration. */
export const NO_TEMPLATE: Launch = { id: BLANK, version: '' };

const typeEntry = object({
  type: required(instanceType, 'The instance type.'),
  weight: optional(integer(1, 999), 'What a member of this type counts for in `size`. Give it to all types or none.'),
  launchTemplate: optional(reference('LaunchTemplate'), "In place of the group's, as for another architecture."),
});

const setting = settingsIn<InstancesDistribution, InstancesDistribution>();

const ofTheOthers = (percent: number) => 100 - percent;

export const MIX_FIELDS = {
  types: defaulted(
    oneOrMany(anyOf(instanceType, typeEntry), { maxItems: 40 }),
    [],
    "In order of preference; by default the template's.",
  ),
  requirements: optional(requirements, 'In place of `types`: AWS chooses among the types that offer this.'),
  onDemandBase: setting(defaulted(integer(0, 100_000), 0, 'Members that are never spot.'), {
    at: 'OnDemandBaseCapacity',
    awsDefault: 0,
  }),
  spotPercent: setting(defaulted(integer(0, 100), 0, 'Of the rest.'), {
    at: 'OnDemandPercentageAboveBaseCapacity',
    spelling: { read: ofTheOthers, write: ofTheOthers },
    awsDefault: 0,
  }),
  strategy: setting(
    defaulted(
      oneOf('price-capacity-optimized', 'capacity-optimized', 'capacity-optimized-prioritized', 'lowest-price'),
      'price-capacity-optimized',
      'How spot pools are chosen.',
    ),
    { at: 'SpotAllocationStrategy', awsDefault: 'lowest-price' },
  ),
};

export const mix = object(MIX_FIELDS);

export type MixSpec = Decoded<typeof mix>;

/** `weights` and `templates` are by type, and undefined where no type has one. */
export interface Mix extends SettingValues<typeof MIX_FIELDS> {
  types: string[];
  weights?: Record<string, number> | undefined;
  templates?: Record<string, Launch> | undefined;
  requirements?: Requirements | undefined;
}

export const typeEntriesOf = (given: MixSpec | undefined): Decoded<typeof typeEntry>[] =>
  (given?.types ?? []).map((entry) => (typeof entry === 'string' ? { type: entry } : entry));

export const templateIdsOf = (found: Mix | undefined): Id[] =>
  Object.values(found?.templates ?? {}).map(({ id }) => id);

export function checkMix(given: MixSpec | undefined, refuse: Refuse): void {
  const entries = typeEntriesOf(given);
  for (const [{ type }] of repeats(entries, (one) => one.type))
    refuse('/spec/mix/types', `The type ${type} is listed twice.`, 'Remove one.');
  const unweighted = entries.filter(({ weight }) => !weight);
  if (unweighted.length > 0 && unweighted.length < entries.length)
    refuse('/spec/mix/types', 'AWS takes a weight for every type or for none.', `Give ${unweighted[0]?.type} one too.`);
  if (given?.requirements && entries.length > 0)
    refuse(
      '/spec/mix/requirements',
      'AWS takes types or requirements, and not both.',
      'Remove one. "only" narrows requirements.',
    );
}
