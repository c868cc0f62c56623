/** The body of a launch template's next version: the manifest's fields, and whatever else the latest version says. */

import type { RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import { differs } from '../../../model/json.js';
import { slotOf } from '../../../model/kinds/machines/disks.js';
import type { Machine } from '../../../model/kinds/machines/machine.js';
import { primaryInterfaceIn, type TemplateExtras } from '../../../model/kinds/pools/template-extras.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Drafter } from '../../contract/drafter.js';
import { machineInput, orNothing } from '../machines/input.js';

type Template = Resource<'LaunchTemplate'>;

const slotIn = ({ DeviceName = '' }: { DeviceName?: string | undefined }) => slotOf(DeviceName);

function carriedMarket({ InstanceMarketOptions: market }: TemplateExtras, { spot }: Machine) {
  if (!market?.SpotOptions) return spot ? undefined : market;
  // A plan is JSON, in which the SDK would take no date.
  return spot ? { SpotOptions: { ...market.SpotOptions, ValidUntil: undefined } } : undefined;
}

/** The extras that still go with the wanted machine. */
export function carriedExtras(template: Template | undefined, wanted: Machine): TemplateExtras {
  if (!template) return {};
  const { extras } = template.facts;
  const slots = wanted.disks.map(({ device }) => slotOf(device));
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

export function templateData(wanted: Machine, steps: Drafter<'LaunchTemplate'>): RequestLaunchTemplateData {
  const template = steps.live ?? steps.node.predecessor;
  const extras = carriedExtras(template, wanted);
  const { BlockDeviceMappings: mappings = [], InstanceMarketOptions: market } = extras;
  const { BlockDeviceMappings: disks = [], InstanceMarketOptions: spot, ...machine } = machineInput(wanted, steps);
  const optionsOf = (slot: string) => mappings.find((one) => slotIn(one) === slot)?.Ebs;
  return {
    ...extras,
    ...machine,
    ...networkInput(extras, wanted),
    MetadataOptions: { ...extras.MetadataOptions, ...machine.MetadataOptions, ...stillUnset(template, wanted) },
    InstanceMarketOptions: spot ? { ...spot, SpotOptions: { ...spot.SpotOptions, ...market?.SpotOptions } } : market,
    BlockDeviceMappings: orNothing([
      ...disks.map((disk) => ({ ...disk, Ebs: { ...optionsOf(slotIn(disk)), ...disk.Ebs } })),
      ...mappings.filter(({ Ebs }) => !Ebs),
    ]),
  };
}
