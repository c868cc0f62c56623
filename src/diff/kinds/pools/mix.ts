/** A pool's mixed instances policy: the manifest's `mix`, and whatever else the pool's own policy says. */

import type { InstancesDistribution, LaunchTemplateOverrides } from '@aws-sdk/client-auto-scaling';
import { filterKeys, unlessEmpty } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import type { LaunchGoal } from '../../../model/kinds/pools/auto-scaling-group.js';
import { type Launch, MIX_FIELDS, type Mix, type MixSpec, typeEntriesOf } from '../../../model/kinds/pools/mix.js';
import type { MixExtras } from '../../../model/kinds/pools/pool-extras.js';
import { REQUIREMENT_FIELDS } from '../../../model/kinds/pools/requirements.js';
import { isRecorded } from '../../../model/ownership.js';
import { writeSettings } from '../../../model/setting.js';
import type { Scope } from '../../contract/scope.js';
import type { Pool } from './pool.js';
import { poolLaunchFrom } from './versions.js';

/** What a mix keeps as found unless a manifest gives or gave it. */
type Detail = 'weights' | 'templates' | 'requirements';

const detailPart = (detail: Detail) => `mix ${detail}`;

export function detailsGivenIn(given: MixSpec | undefined): Detail[] {
  const entries = typeEntriesOf(given);
  return [
    ...(entries.some(({ weight }) => weight) ? (['weights'] as const) : []),
    ...(entries.some(({ launchTemplate }) => launchTemplate) ? (['templates'] as const) : []),
    ...(given?.requirements ? (['requirements'] as const) : []),
  ];
}

export const mixParts = (given: MixSpec | undefined): string[] => detailsGivenIn(given).map(detailPart);

export function resolveMix(given: MixSpec, pool: Pool | undefined, scope: Scope<'AutoScalingGroup'>): Mix {
  const entries = typeEntriesOf(given);
  const types = entries.map(({ type }) => type);
  function asFound<D extends Detail>(detail: D): Mix[D] | undefined {
    const isOurs = detailsGivenIn(given).includes(detail) || isRecorded(pool?.tags ?? {}, detailPart(detail));
    return isOurs ? undefined : pool?.fields.mix?.[detail];
  }
  function byType<T>(own: [string, T][], found: Record<string, T> | undefined) {
    const all = filterKeys(found ?? Object.fromEntries(own), (type) => types.includes(type));
    return unlessEmpty(all);
  }
  const weights = entries.flatMap(({ type, weight }): [string, number][] => (weight ? [[type, weight]] : []));
  const templates = entries.flatMap(({ type, launchTemplate }): [string, Launch][] =>
    launchTemplate ? [[type, poolLaunchFrom(scope.one(launchTemplate), scope)]] : [],
  );
  return {
    ...given,
    types,
    weights: byType(weights, asFound('weights')),
    templates: byType(templates, asFound('templates')),
    requirements: given.requirements ?? (types.length > 0 ? undefined : asFound('requirements')),
  };
}

function carriedOverrides(
  { fields, facts }: Pool,
  { types, requirements }: Mix,
): LaunchTemplateOverrides[] | undefined {
  const found = requirements ? undefined : facts.extras?.mix?.Overrides;
  if (!found || !differs(fields.mix?.types, types)) return found;
  return types.map((InstanceType) => found.find((one) => one.InstanceType === InstanceType) ?? { InstanceType });
}

function carriedDistribution({ fields, facts }: Pool, mix: Mix): InstancesDistribution {
  const { SpotInstancePools, DistributionSegments, ...others } = facts.extras?.mix?.InstancesDistribution ?? {};
  const hasSameShares = fields.mix?.onDemandBase === mix.onDemandBase && fields.mix.spotPercent === mix.spotPercent;
  return {
    ...others,
    ...(mix.requirements && { OnDemandAllocationStrategy: undefined }),
    SpotInstancePools: mix.strategy === 'lowest-price' ? SpotInstancePools : undefined,
    DistributionSegments: hasSameShares ? DistributionSegments : undefined,
  };
}

/** The extras of a pool's policy that still go with the wanted mix. */
export const carriedMix = (pool: Pool | undefined, mix: Mix | undefined): MixExtras =>
  pool && mix ? { Overrides: carriedOverrides(pool, mix), InstancesDistribution: carriedDistribution(pool, mix) } : {};

/** AWS reports a template by its id and its name, and takes only one of them. */
const overrideInput = ({ LaunchTemplateSpecification: template, ...override }: LaunchTemplateOverrides) => ({
  ...override,
  LaunchTemplateSpecification: template && { LaunchTemplateId: template.LaunchTemplateId, Version: template.Version },
});

/** The entries of the policy's list, each with what the mix says of it and with its extras. */
export function overridesOf(mix: Mix, pool: Pool | undefined): LaunchTemplateOverrides[] {
  const { types, weights, templates, requirements } = mix;
  if (requirements) {
    const { VCpuCount, MemoryMiB, ...others } = writeSettings(REQUIREMENT_FIELDS, requirements);
    return [{ InstanceRequirements: { VCpuCount, MemoryMiB, ...others } }];
  }
  const carried = carriedMix(pool, mix).Overrides ?? types.map((InstanceType) => ({ InstanceType }));
  return carried.map(overrideInput).map((override) => {
    const [weight, template] = [weights?.[override.InstanceType ?? ''], templates?.[override.InstanceType ?? '']];
    return {
      ...override,
      ...(weight && { WeightedCapacity: String(weight) }),
      ...(template && { LaunchTemplateSpecification: { LaunchTemplateId: template.id, Version: template.version } }),
    };
  });
}

/** An update keeps the strategy that it omits, and types that requirements pick have no order to prioritize. */
function onDemandStrategy({ requirements }: Mix, pool: Pool | undefined): InstancesDistribution {
  if (requirements) return { OnDemandAllocationStrategy: 'lowest-price' };
  return pool?.fields.mix?.requirements ? { OnDemandAllocationStrategy: 'prioritized' } : {};
}

function mixInput({ id, version }: Launch, mix: Mix, pool: Pool | undefined) {
  const extras = carriedMix(pool, mix).InstancesDistribution;
  const { onDemandBase, spotPercent, ...withoutShares } = mix;
  // AWS removes the segments of a policy that is given shares.
  const settings = writeSettings(MIX_FIELDS, extras?.DistributionSegments ? withoutShares : mix);
  return {
    LaunchTemplate: {
      LaunchTemplateSpecification: { LaunchTemplateId: id, Version: version },
      Overrides: overridesOf(mix, pool),
    },
    InstancesDistribution: { ...extras, ...onDemandStrategy(mix, pool), ...settings },
  };
}

/** A pool with a mix names its template inside the policy. */
export const launchInput = ({ launchTemplate, mix }: LaunchGoal, pool: Pool | undefined) =>
  mix
    ? { MixedInstancesPolicy: mixInput(launchTemplate, mix, pool) }
    : { LaunchTemplate: { LaunchTemplateId: launchTemplate.id, Version: launchTemplate.version } };

/** The templates that single types of the mix launch from, in place of the pool's. */
export const overridingTemplates = (pool: Pool, mix: Mix | undefined): string[] =>
  (mix ? overridesOf(mix, pool) : []).flatMap((one) => one.LaunchTemplateSpecification?.LaunchTemplateId ?? []);
