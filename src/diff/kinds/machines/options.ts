/** What an instance's options need beyond their rows. */
import type { InstanceFields } from '../../../model/kinds/machines/instance.js';
import type { Machine } from '../../../model/kinds/machines/machine.js';
import { familyOf } from '../../../model/kinds/machines/offerings.js';
import type { Cpu } from '../../../model/kinds/machines/options.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Scope } from '../../contract/scope.js';
import { settingPart } from '../../contract/settings.js';
import { withoutOmittedSettings } from './machine.js';
import { changesWhileStopped } from './stopped-changes.js';

const SHARED_PART = 'default tenancy';

export function cpuToRestore({ cpu, type }: Machine, scope: Scope<'Instance'>): Cpu | undefined {
  const isUndone = !cpu && scope.node.candidates.some(({ tags }) => isRecorded(tags, settingPart('cpu')));
  return isUndone ? scope.ask('instanceFamily', familyOf(type))?.[type]?.options?.cpu : undefined;
}

/** What other instances change while they are stopped, and this one cannot. */
export function unchangeableIn({ fields }: Resource<'Instance'>, wanted: InstanceFields): string[] {
  const changes = changesWhileStopped(withoutOmittedSettings(fields, wanted), wanted);
  if (fields.spot) return changes;
  return changes.filter((name) => name === 'type' && (wanted.hibernation || wanted.amdSevSnp));
}

export const tenancyParts = ({ placement }: InstanceFields, { node }: Scope): string[] =>
  placement?.tenancy === 'default' && node.givenSettings.includes('placement.tenancy') ? [SHARED_PART] : [];

/** A dedicated VPC overrules a launch that asks for the default tenancy, and would overrule a successor's too. */
export function observeTenancy(
  { tags }: Resource<'Instance'>,
  found: InstanceFields,
  wanted: InstanceFields,
  scope: Scope,
): InstanceFields {
  const { placement } = found;
  const isOverruled =
    wanted.placement?.tenancy === 'default' && placement?.tenancy === 'dedicated' && isRecorded(tags, SHARED_PART);
  if (!isOverruled) return found;
  scope.warn('It is dedicated although the default tenancy was asked for, as every instance of a dedicated VPC is.');
  return { ...found, placement: { ...placement, tenancy: 'default' } };
}
