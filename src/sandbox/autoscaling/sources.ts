/** What a group launches: a template, a mix of instance types on a template, or a launch configuration. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import type * as Ec2 from '@aws-sdk/client-ec2';
import { acceptOnly, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { copy, hasRepeats, isAmong, lookup } from '../data.js';
import { type LaunchRequest, planLaunch } from '../ec2/launch.js';
import { findTemplate, peekVersion } from '../ec2/launch-templates.js';
import { checkRange, invalid, Refusal } from '../errors.js';
import { type Group, type LaunchSource, type Member, SOURCE_FIELDS } from './state.js';

export const namesSource = (input: LaunchSource): boolean => SOURCE_FIELDS.some((field) => input[field] !== undefined);

export const templateOf = (source: LaunchSource): Scaling.LaunchTemplateSpecification | undefined =>
  source.LaunchTemplate ?? source.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;

const overridesOf = (source: LaunchSource) => source.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];

/** Of a mix, the sandbox always launches the first override, which may have a template and a weight of its own. */
const launchedTemplateOf = (source: LaunchSource, override = overridesOf(source)[0]) =>
  override?.LaunchTemplateSpecification ?? templateOf(source);

export const weightOf = (source: LaunchSource): string | undefined => overridesOf(source)[0]?.WeightedCapacity;

function templateDataOf(cloud: Cloud, specification: Scaling.LaunchTemplateSpecification | undefined) {
  const template = lookup(cloud.state.launchTemplates, specification?.LaunchTemplateId);
  return template && peekVersion(template, specification?.Version)?.version.data;
}

export const imageParameterOf = (cloud: Cloud, source: LaunchSource): string | undefined =>
  templateDataOf(cloud, templateOf(source))?.ImageId?.match(/^resolve:ssm:(.+)/)?.[1];

function readTemplate(cloud: Cloud, given: Scaling.LaunchTemplateSpecification): Scaling.LaunchTemplateSpecification {
  const { id, name } = findTemplate(cloud, given);
  return { LaunchTemplateId: id, LaunchTemplateName: name, Version: given.Version ?? '$Default' };
}

/** The limits that the Auto Scaling guide puts on a group's template. */
function checkUsable(data: Ec2.RequestLaunchTemplateData | undefined): void {
  const { SecurityGroups, NetworkInterfaces = [], InstanceMarketOptions } = data ?? {};
  const unusable = (reason: string) => invalid(`You must use a valid fully-formed launch template. ${reason}`);
  if (SecurityGroups?.length) unusable('The parameter groupName cannot be used with the parameter subnet');
  if (NetworkInterfaces.some((one) => one.PrivateIpAddress || one.PrivateIpAddresses?.length))
    unusable('Auto Scaling does not support private IP addresses.');
  if (InstanceMarketOptions?.SpotOptions?.SpotInstanceType === 'persistent')
    unusable("Auto Scaling only supports the 'one-time' Spot instance type.");
}

function checkRequirements(given: Scaling.InstanceRequirements): void {
  need(given.VCpuCount?.Min, 'VCpuCount');
  need(given.MemoryMiB?.Min, 'MemoryMiB');
  if (given.AllowedInstanceTypes && given.ExcludedInstanceTypes)
    invalid('You cannot specify both AllowedInstanceTypes and ExcludedInstanceTypes');
  if (given.SpotMaxPricePercentageOverLowestPrice && given.MaxSpotPriceAsPercentageOfOptimalOnDemandPrice)
    invalid('Only one price protection threshold for Spot Instances can be specified');
}

function readOverrides(cloud: Cloud, overrides: Scaling.LaunchTemplateOverrides[]): Scaling.LaunchTemplateOverrides[] {
  const having = (field: keyof Scaling.LaunchTemplateOverrides) => overrides.filter((override) => override[field]);
  if (hasRepeats(having('InstanceType').map(({ InstanceType }) => InstanceType)))
    invalid('Cannot add same instance type override more than once');
  if (having('InstanceType').length > 0 && having('InstanceRequirements').length > 0)
    invalid('You cannot specify both InstanceType and InstanceRequirements');
  if (![0, overrides.length].includes(having('WeightedCapacity').length))
    invalid('If you specify a weight for one instance type, you must specify one for all of them');
  return overrides.map((override) => {
    acceptOnly(
      override,
      ['InstanceType', 'WeightedCapacity', 'LaunchTemplateSpecification', 'InstanceRequirements'],
      'Overrides',
    );
    const { LaunchTemplateSpecification: own, WeightedCapacity = 1, InstanceRequirements } = override;
    checkRange('WeightedCapacity', Number(WeightedCapacity), 1, 999);
    if (InstanceRequirements) checkRequirements(InstanceRequirements);
    // AWS reads a template back with both its id and its name, and takes only one of them.
    return { ...override, LaunchTemplateSpecification: own && readTemplate(cloud, own) };
  });
}

function readMix(
  cloud: Cloud,
  given: Scaling.MixedInstancesPolicy,
  current?: Scaling.MixedInstancesPolicy,
): Scaling.MixedInstancesPolicy {
  const { LaunchTemplateSpecification, Overrides = [] } = { ...current?.LaunchTemplate, ...given.LaunchTemplate };
  const overrides = given.LaunchTemplate?.Overrides ? readOverrides(cloud, Overrides) : Overrides;
  const hasRequirements = overrides.some(({ InstanceRequirements }) => InstanceRequirements);
  const { OnDemandBaseCapacity: base, OnDemandPercentageAboveBaseCapacity: share } = given.InstancesDistribution ?? {};
  const distribution = {
    OnDemandAllocationStrategy: hasRequirements ? 'lowest-price' : 'prioritized',
    OnDemandBaseCapacity: 0,
    OnDemandPercentageAboveBaseCapacity: 100,
    SpotAllocationStrategy: 'lowest-price',
    ...current?.InstancesDistribution,
    ...((base ?? share) !== undefined && { DistributionSegments: undefined }),
    ...given.InstancesDistribution,
  };
  checkRange('OnDemandPercentageAboveBaseCapacity', distribution.OnDemandPercentageAboveBaseCapacity, 0, 100);
  const { OnDemandAllocationStrategy: onDemandStrategy, SpotAllocationStrategy: spotStrategy } = distribution;
  if (!/^(lowest-price|capacity-optimized(-prioritized)?|price-capacity-optimized)$/.test(spotStrategy))
    invalid(`The spot allocation strategy '${spotStrategy}' is not valid`);
  if (hasRequirements && /prioritized/.test(onDemandStrategy + spotStrategy))
    invalid('A prioritized allocation strategy cannot be used with InstanceRequirements');
  if (given.InstancesDistribution?.SpotInstancePools && spotStrategy !== 'lowest-price')
    invalid('SpotInstancePools option is only available with the lowest-price allocation strategy');
  const SpotInstancePools = spotStrategy === 'lowest-price' ? (distribution.SpotInstancePools ?? 2) : undefined;
  const template = given.LaunchTemplate?.LaunchTemplateSpecification
    ? readTemplate(cloud, given.LaunchTemplate.LaunchTemplateSpecification)
    : need(LaunchTemplateSpecification, 'LaunchTemplateSpecification');
  if (templateDataOf(cloud, template)?.InstanceMarketOptions) {
    invalid('You cannot use a launch template that requests Spot Instances with a mixed instances policy');
  }
  return {
    LaunchTemplate: { LaunchTemplateSpecification: template, Overrides: overrides },
    InstancesDistribution: { ...distribution, SpotInstancePools },
  };
}

/** Checks a source by planning a launch from it, as AWS does, and gives it as AWS reads it back. */
export function readSource(
  cloud: Cloud,
  input: LaunchSource,
  subnetIds: string[],
  current: LaunchSource = {},
): LaunchSource {
  if (SOURCE_FIELDS.filter((field) => input[field] !== undefined).length !== 1) {
    invalid(
      'Valid requests must contain exactly one of LaunchTemplate, LaunchConfigurationName and MixedInstancesPolicy',
    );
  }
  try {
    const source = copy({
      LaunchTemplate: input.LaunchTemplate && readTemplate(cloud, input.LaunchTemplate),
      MixedInstancesPolicy:
        input.MixedInstancesPolicy && readMix(cloud, input.MixedInstancesPolicy, current.MixedInstancesPolicy),
      LaunchConfigurationName: input.LaunchConfigurationName,
    });
    checkUsable(templateDataOf(cloud, templateOf(source)));
    const [first, ...others] = overridesOf(source);
    for (const override of [first, ...others])
      planLaunch(cloud, launchRequest(cloud, source, subnetIds[0], false, override));
    return source;
  } catch (error) {
    if (!(error instanceof Refusal) || error.code === 'ValidationError') throw error;
    return invalid(`You must use a valid fully-formed launch template. ${error.message}`);
  }
}

function fromConfiguration(
  settings: Scaling.CreateLaunchConfigurationType,
  SubnetId: string | undefined,
): LaunchRequest {
  const { IamInstanceProfile: profile, AssociatePublicIpAddress, SecurityGroups: Groups } = settings;
  return {
    ImageId: settings.ImageId,
    InstanceType: settings.InstanceType as Ec2._InstanceType,
    KeyName: settings.KeyName,
    UserData: settings.UserData,
    EbsOptimized: settings.EbsOptimized,
    MetadataOptions: settings.MetadataOptions,
    BlockDeviceMappings: settings.BlockDeviceMappings as Ec2.BlockDeviceMapping[] | undefined,
    Monitoring: { Enabled: settings.InstanceMonitoring?.Enabled },
    IamInstanceProfile: profile ? { [profile.startsWith('arn:') ? 'Arn' : 'Name']: profile } : undefined,
    InstanceMarketOptions: settings.SpotPrice ? { MarketType: 'spot' } : undefined,
    NetworkInterfaces: [{ DeviceIndex: 0, SubnetId, Groups, AssociatePublicIpAddress }],
  };
}

function imageIn(cloud: Cloud, parameter: string): string {
  return lookup(cloud.state.parameters, parameter)?.value ?? invalid(`The parameter ${parameter} does not exist`);
}

export function launchRequest(
  cloud: Cloud,
  source: LaunchSource,
  SubnetId: string | undefined,
  isSpot = false,
  override = overridesOf(source)[0],
): LaunchRequest {
  const template = launchedTemplateOf(source, override);
  if (!template) {
    const name = source.LaunchConfigurationName;
    const { settings } =
      lookup(cloud.state.launchConfigurations, name) ?? invalid(`Launch configuration name not found - ${name}`);
    return copy(fromConfiguration(settings, SubnetId));
  }
  const parameter = imageParameterOf(cloud, { LaunchTemplate: template });
  return copy<LaunchRequest>({
    LaunchTemplate: { LaunchTemplateId: template.LaunchTemplateId, Version: template.Version },
    SubnetId,
    ImageId: parameter && imageIn(cloud, parameter),
    InstanceType: override?.InstanceType as Ec2._InstanceType | undefined,
    InstanceMarketOptions: isSpot ? { MarketType: 'spot' } : undefined,
  });
}

/** The template with `$Latest` or `$Default` resolved to a number. */
export function pinnedTemplate(cloud: Cloud, source: LaunchSource): Scaling.LaunchTemplateSpecification | undefined {
  const specification = launchedTemplateOf(source);
  const template = lookup(cloud.state.launchTemplates, specification?.LaunchTemplateId);
  const found = template && peekVersion(template, specification?.Version);
  return found ? { ...specification, Version: String(found.number) } : specification;
}

export function matchesSource(cloud: Cloud, member: Omit<Member, 'state'>, source: LaunchSource): boolean {
  const template = pinnedTemplate(cloud, source);
  const types = overridesOf(source).flatMap(({ InstanceType }) => InstanceType ?? []);
  return (
    member.launchConfiguration === source.LaunchConfigurationName &&
    member.template?.LaunchTemplateId === template?.LaunchTemplateId &&
    member.template?.Version === template?.Version &&
    (types.length === 0 || isAmong(types, cloud.state.instances[member.id]?.type))
  );
}

export function checkCapacityType({ DesiredCapacityType = 'units' }: Group['settings'], source: LaunchSource): void {
  if (!isAmong(['units', 'vcpu', 'memory-mib'], DesiredCapacityType))
    invalid(`The desired capacity type '${DesiredCapacityType}' is not valid`);
  if (DesiredCapacityType !== 'units' && !overridesOf(source).some((one) => one.InstanceRequirements))
    invalid('DesiredCapacityType is supported for attribute-based instance type selection only');
}

export function checkFitsWarmPool(cloud: Cloud, warmPool: Group['warmPool'], source: LaunchSource): void {
  if (!warmPool) return;
  const onDemand = source.MixedInstancesPolicy?.InstancesDistribution?.OnDemandPercentageAboveBaseCapacity ?? 100;
  if (onDemand < 100 || templateDataOf(cloud, templateOf(source))?.InstanceMarketOptions || weightOf(source))
    invalid('An Auto Scaling group with a warm pool cannot request Spot Instances or use instance weights');
}
