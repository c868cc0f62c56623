/** The body of a launch template's next version: the manifest's fields, and whatever else the latest version says. */

import type { RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import { orNothing } from '../../../model/collections.js';
import { differs, merged, valueAt } from '../../../model/json.js';
import { slotOf } from '../../../model/kinds/machines/disks.js';
import type { Machine } from '../../../model/kinds/machines/machine.js';
import {
  fieldsInExtras,
  readFields,
  removeFields,
  replaceFields,
} from '../../../model/kinds/pools/fields-in-extras.js';
import { describeExtras, lostSettings, type TemplateExtras } from '../../../model/kinds/pools/template-extras.js';
import type { TemplateFields } from '../../../model/kinds/pools/template-fields.js';
import { primaryInterfaceIn } from '../../../model/kinds/pools/template-interfaces.js';
import { isRecorded } from '../../../model/ownership.js';
import { misfitOf } from '../../../model/setting.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Drafter } from '../../contract/drafter.js';
import { continuedIn } from '../../contract/graph.js';
import { settingPart } from '../../contract/settings.js';
import { machineInput } from '../machines/machine.js';

type Template = Resource<'LaunchTemplate'>;

const slotIn = ({ DeviceName }: { DeviceName?: string | undefined }) => DeviceName && slotOf(DeviceName);

/** The fields among a template's extras that the manifest decides: it gives them, or gave them and now undoes them. */
const managedFields = (template: Template | undefined, wanted: TemplateFields) =>
  fieldsInExtras((name) => valueAt(wanted, name) !== undefined || isRecorded(template?.tags ?? {}, settingPart(name)));

/** A template's fields, with those among its extras that the manifest decides. */
export const withManagedSettings = (template: Template, wanted: TemplateFields): TemplateFields =>
  readFields(managedFields(template, wanted), template.facts.extras, template.fields, wanted);

/** One line for each of these extras that the manifest leaves alone. */
export const describeUnmanaged = (extras: TemplateExtras, template: Template | undefined, wanted: TemplateFields) =>
  describeExtras(removeFields(managedFields(template, wanted), extras));

/** Without the settings that the template could launch with and no longer could. */
function fittingExtras({ fields, facts }: Template, wanted: Machine): TemplateExtras {
  const outgrown = fieldsInExtras((_, { setting }) =>
    Boolean(setting && misfitOf(setting, wanted) && !misfitOf(setting, fields)),
  );
  return removeFields(outgrown, facts.extras);
}

function carriedMarket({ InstanceMarketOptions: market }: TemplateExtras, { spot }: Machine) {
  if (!market?.SpotOptions) return spot ? undefined : market;
  // A plan is JSON, in which the SDK would take no date.
  return spot ? { SpotOptions: { ...market.SpotOptions, ValidUntil: undefined } } : undefined;
}

/** The extras of a version with the wanted machine: its own settings, and those of the template that still go with it. */
export function carriedExtras(template: Template | undefined, wanted: TemplateFields): TemplateExtras {
  const found = template ? fittingExtras(template, wanted) : {};
  const extras = replaceFields(managedFields(template, wanted), found, wanted);
  if (!template) return extras;
  const slots: (string | undefined)[] = wanted.disks.map(({ device }) => slotOf(device));
  const hasOtherGroups = differs(template.fields.securityGroups, wanted.securityGroups);
  return {
    ...extras,
    SecurityGroups: hasOtherGroups ? undefined : extras.SecurityGroups,
    InstanceRequirements: wanted.type ? undefined : extras.InstanceRequirements,
    InstanceMarketOptions: carriedMarket(extras, wanted),
    // A disk's options go with the disk, and an instance store gives way to a disk at its device.
    BlockDeviceMappings: extras.BlockDeviceMappings?.filter((one) => Boolean(one.Ebs) === slots.includes(slotIn(one))),
  };
}

export const lostExtras = (template: Template, wanted: TemplateFields): string[] =>
  lostSettings(
    describeUnmanaged(template.facts.extras, template, wanted),
    describeExtras(carriedExtras(template, wanted)),
  );

function networkInput({ NetworkInterfaces: found = [] }: TemplateExtras, { securityGroups, publicIp }: Machine) {
  const Groups = orNothing(securityGroups);
  if (publicIp === undefined && found.length === 0) return { SecurityGroupIds: Groups };
  const primary = primaryInterfaceIn(found);
  const others = found.filter((one) => one !== primary);
  return { NetworkInterfaces: [{ ...primary, DeviceIndex: 0, AssociatePublicIpAddress: publicIp, Groups }, ...others] };
}

/** An option that the template leaves to the image or the account stays so, since theirs may be the stricter. */
function stillUnset(template: Template | undefined, { imds }: Machine) {
  const isUnset = (option: 'tokens' | 'tags') =>
    template?.facts.unsetImds?.includes(option) && template.fields.imds[option] === imds[option];
  return {
    ...(isUnset('tokens') && { HttpTokens: undefined }),
    ...(isUnset('tags') && { InstanceMetadataTags: undefined }),
  };
}

export function templateData(wanted: TemplateFields, steps: Drafter<'LaunchTemplate'>): RequestLaunchTemplateData {
  const template = continuedIn(steps.node);
  const extras = carriedExtras(template, wanted);
  const { BlockDeviceMappings: mappings = [], InstanceMarketOptions: market } = extras;
  const { BlockDeviceMappings: disks = [], InstanceMarketOptions: spot, ...machine } = machineInput(wanted, steps);
  const optionsOf = (slot: string | undefined) => mappings.find((one) => slotIn(one) === slot)?.Ebs;
  const all = merged(machine, extras);
  return {
    ...all,
    ...networkInput(extras, wanted),
    MetadataOptions: { ...all.MetadataOptions, ...stillUnset(template, wanted) },
    InstanceMarketOptions: spot ? { ...spot, SpotOptions: { ...spot.SpotOptions, ...market?.SpotOptions } } : market,
    BlockDeviceMappings: orNothing([
      ...disks.map((disk) => ({ ...disk, Ebs: { ...optionsOf(slotIn(disk)), ...disk.Ebs } })),
      ...mappings.filter(({ Ebs }) => !Ebs),
    ]),
  };
}
