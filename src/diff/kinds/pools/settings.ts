/** What CreateAutoScalingGroup and UpdateAutoScalingGroup both take: the subnets, the health check and the rows. */

import { filterKeys, without } from '../../../model/collections.js';
import { differs, merged, valueAt } from '../../../model/json.js';
import { autoScalingGroup as model } from '../../../model/kinds/pools/auto-scaling-group.js';
import { isRecorded } from '../../../model/ownership.js';
import { readSettings, requestedSettings, settingPart, settingsOf, writeSettings } from '../../../model/setting.js';
import type { Draft } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import { heedsChecksAgain } from '../balancing/keys.js';
import { type Pool, type PoolFields, type Steps, updatePool } from './pool.js';
import { capacityAfter, sizeInput } from './size.js';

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

const AWS_DEFAULTS = readSettings(model.fields, {});

/** These take permissions that a stack's role need not have, so a successor gets them only from its manifest. */
const BOUND_SETTINGS = ['metrics', 'serviceRole', 'suspend', 'warmPool'] as const;

export function withoutBoundSettings(wanted: PoolFields, { node }: Scope<'AutoScalingGroup'>): PoolFields {
  const { current, givenSettings } = node;
  const own = without<string>(BOUND_SETTINGS, givenSettings).map((name) => {
    const found = current && !isRecorded(current.tags, settingPart(name)) ? current.fields : AWS_DEFAULTS;
    return [name, valueAt(found, name)];
  });
  return { ...wanted, ...Object.fromEntries(own) };
}

/** A snapshot from before these were fields lacks them. */
export function boundSettingsOf({ fields }: Pool) {
  const { metrics = false, serviceRole = false, suspend = [], warmPool = false } = fields;
  return { metrics, serviceRole, suspend, warmPool };
}

export function initialSettings(wanted: PoolFields, predecessor: Pool | undefined) {
  return merged(settingsInput(AWS_DEFAULTS, wanted, predecessor), predecessor?.facts.extras?.settings);
}

const defaultServiceRole = (custom: string) => custom.replace(/(?<=ForAutoScaling)_.*/, '');

/** The fields that the one call sets. */
const FIELDS = ['subnets', 'healthCheck', ...requestedSettings(model.fields)] as const;

export function changePoolSettings(existing: PoolFields, wanted: PoolFields, steps: Steps, after: Draft[]) {
  const settings = {
    ...settingsInput(existing, wanted, steps.live),
    ...(existing.serviceRole &&
      !wanted.serviceRole && { ServiceLinkedRoleARN: defaultServiceRole(existing.serviceRole) }),
    // The old numbers would mean something else in the new unit.
    ...(existing.sizeIn !== wanted.sizeIn && sizeInput(capacityAfter(steps.node, wanted.size))),
  };
  if (!differs(settingsInput(existing, existing, steps.live), settings)) return undefined;
  const uses = [...wanted.subnets, heedsChecksAgain(steps.id)];
  const relations = { after, uses, releases: without(existing.subnets, wanted.subnets) };
  return steps.changing(FIELDS, () => updatePool('change its settings', settings, steps, relations));
}
