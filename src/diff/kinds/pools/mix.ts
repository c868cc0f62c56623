/** A pool's mixed instances policy: the manifest's `mix`, and whatever else the pool's own policy says. */

import type { InstancesDistribution, LaunchTemplateOverrides } from '@aws-sdk/client-auto-scaling';
import { differs } from '../../../model/json.js';
import { type Launch, type LaunchGoal, MIX_FIELDS, type Mix } from '../../../model/kinds/pools/auto-scaling-group.js';
import type { MixExtras } from '../../../model/kinds/pools/pool-extras.js';
import { writeSettings } from '../../../model/setting.js';
import type { Pool } from './pool.js';

function carriedOverrides({ fields, facts }: Pool, { types }: Mix): LaunchTemplateOverrides[] | undefined {
  const found = facts.extras?.mix?.Overrides;
  if (!found || !differs(fields.mix?.types, types)) return found;
  return types.map((InstanceType) => found.find((one) => one.InstanceType === InstanceType) ?? { InstanceType });
}

function carriedDistribution({ fields, facts }: Pool, mix: Mix): InstancesDistribution {
  const { SpotInstancePools, DistributionSegments, ...others } = facts.extras?.mix?.InstancesDistribution ?? {};
  const hasSameShares = fields.mix?.onDemandBase === mix.onDemandBase && fields.mix.spotPercent === mix.spotPercent;
  return {
    ...others,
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

function mixInput({ id, version }: Launch, mix: Mix, pool: Pool | undefined) {
  const { Overrides, InstancesDistribution: extras } = carriedMix(pool, mix);
  const { onDemandBase, spotPercent, ...withoutShares } = mix;
  // AWS removes the segments of a policy that is given shares.
  const settings = writeSettings(MIX_FIELDS, extras?.DistributionSegments ? withoutShares : mix);
  return {
    LaunchTemplate: {
      LaunchTemplateSpecification: { LaunchTemplateId: id, Version: version },
      Overrides: Overrides?.map(overrideInput) ?? mix.types.map((InstanceType) => ({ InstanceType })),
    },
    InstancesDistribution: { ...extras, ...settings },
  };
}

/** A pool with a mix names its template inside the policy. */
export const launchInput = ({ launchTemplate, mix }: LaunchGoal, pool: Pool | undefined) =>
  mix
    ? { MixedInstancesPolicy: mixInput(launchTemplate, mix, pool) }
    : { LaunchTemplate: { LaunchTemplateId: launchTemplate.id, Version: launchTemplate.version } };

/** The templates that single types of the mix launch from, in place of the pool's. */
export const overridingTemplates = (pool: Pool, mix: Mix | undefined): string[] =>
  (carriedMix(pool, mix).Overrides ?? []).flatMap((one) => one.LaunchTemplateSpecification?.LaunchTemplateId ?? []);
