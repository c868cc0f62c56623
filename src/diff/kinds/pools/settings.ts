/** What CreateAutoScalingGroup and UpdateAutoScalingGroup both take: the subnets, the health check and the rows. */

import { filterKeys, without } from '../../../model/collections.js';
import { differs, merged, valueAt } from '../../../model/json.js';
import { autoScalingGroup as model } from '../../../model/kinds/pools/auto-scaling-group.js';
import { readSettings, requestedSettings, settingsOf, writeSettings } from '../../../model/setting.js';
import type { Draft } from '../../contract/draft.js';
import { heedsChecksAgain } from '../balancing/keys.js';
import { type Pool, type PoolFields, type Steps, updatePool } from './pool.js';

/** AWS takes the whole list at once. `EC2` is always on, and is named only to clear the list. */
export function healthCheckTypes({ type }: Pick<PoolFields['healthCheck'], 'type'>, pool: Pool | undefined): string {
  return [...(pool?.facts.extras?.healthChecks ?? []), ...(type === 'elb' ? ['ELB'] : [])].sort().join(',') || 'EC2';
}

/** A setting that may be left as found is sent only to change it, so that a saved plan overwrites nobody's later edit. */
function settingsInput(existing: object, wanted: PoolFields, pool: Pool | undefined) {
  const unsent = settingsOf(model.fields)
    .filter(([name, { leftAsFound }]) => leftAsFound && !differs(valueAt(existing, name), valueAt(wanted, name)))
    .map(([name]) => name);
  const sent = filterKeys<unknown>({ ...wanted }, (name) => !unsent.includes(name));
  return {
    VPCZoneIdentifier: wanted.subnets.join(','),
    HealthCheckType: healthCheckTypes(wanted.healthCheck, pool),
    HealthCheckGracePeriod: wanted.healthCheck.grace,
    ...writeSettings(model.fields, sent),
  };
}

export function initialSettings(wanted: PoolFields, predecessor: Pool | undefined) {
  const awsDefaults = readSettings(model.fields, {});
  return merged(settingsInput(awsDefaults, wanted, predecessor), predecessor?.facts.extras?.settings);
}

/** The fields that the one call sets. */
const FIELDS = ['subnets', 'healthCheck', ...requestedSettings(model.fields)] as const;

export function changePoolSettings(existing: PoolFields, wanted: PoolFields, steps: Steps, after: Draft[]) {
  const settings = settingsInput(existing, wanted, steps.live);
  if (!differs(settingsInput(existing, existing, steps.live), settings)) return undefined;
  const uses = [...wanted.subnets, heedsChecksAgain(steps.id)];
  const relations = { after, uses, releases: without(existing.subnets, wanted.subnets) };
  return steps.changing(FIELDS, () => updatePool('change its settings', settings, steps, relations));
}
