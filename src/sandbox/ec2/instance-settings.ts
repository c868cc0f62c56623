import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, type Given, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, rowsOf } from '../data.js';
import { refuse, unsupported } from '../errors.js';
import { compileFilters } from '../filters.js';
import { usableProfile } from '../identities.js';
import { checkState, checkSteady } from './instance-lifecycle.js';
import { checkInstanceType } from './instance-types.js';
import { blockDeviceMappings, findInstances, primaryInterface } from './instances.js';
import { groupIdentifiers } from './interfaces.js';
import { checkMetadataOptions } from './launch.js';
import { checkFeatures, checkUserData, fitCpu, keepCredits } from './launch-options.js';
import { LISTING, pageOf } from './listing.js';
import { all, checkOneAttribute, find, findAssociated, follow } from './resources.js';
import { groupsForInterface } from './security-groups.js';
import type { Instance } from './state.js';

function attributesOf(cloud: Cloud, instance: Instance): Record<string, Ec2.InstanceAttribute> {
  const primary = primaryInterface(cloud, instance);
  return {
    userData: { UserData: { Value: instance.userData } },
    instanceType: { InstanceType: { Value: instance.type } },
    ebsOptimized: { EbsOptimized: { Value: instance.ebsOptimized } },
    disableApiTermination: { DisableApiTermination: { Value: instance.terminationProtection } },
    disableApiStop: { DisableApiStop: { Value: instance.stopProtection ?? false } },
    instanceInitiatedShutdownBehavior: { InstanceInitiatedShutdownBehavior: { Value: instance.shutdownBehavior } },
    sourceDestCheck: { SourceDestCheck: { Value: primary?.sourceDestCheck } },
    groupSet: { Groups: groupIdentifiers(cloud, primary) },
    blockDeviceMapping: { BlockDeviceMappings: blockDeviceMappings(cloud, instance) },
  };
}

type Attributes = Omit<Ec2.ModifyInstanceAttributeRequest, 'InstanceId'>;

function modifyWhileStopped(
  cloud: Cloud,
  instance: Instance,
  { InstanceType, UserData, EbsOptimized, EnclaveOptions }: Attributes,
): void {
  checkState(instance, ['stopped']);
  if (InstanceType) {
    const type = need(InstanceType.Value, 'InstanceType.Value');
    checkInstanceType(type, follow(cloud, 'images', instance.imageId));
    if (instance.spotRequestId)
      refuse('UnsupportedOperation', "Modifying 'instanceType' is not supported for spot instances.");
    checkFeatures({ ...instance, type });
    keepCredits(instance, type);
    fitCpu(instance, type);
    instance.type = type as Ec2._InstanceType;
  }
  if (UserData) {
    const encoded = Buffer.from(UserData.Value ?? []).toString('base64');
    checkUserData(encoded);
    instance.userData = encoded || undefined;
  }
  const changes = {
    ebsOptimized: EbsOptimized?.Value ?? instance.ebsOptimized,
    ...(EnclaveOptions && { options: { ...instance.options, EnclaveOptions } }),
  };
  checkFeatures({ ...instance, ...changes });
  Object.assign(instance, changes);
}

function modifyInterface(cloud: Cloud, instance: Instance, { Groups, SourceDestCheck }: Attributes): void {
  if (instance.interfaceIds.length > 1) {
    refuse(
      'InvalidInstanceID',
      `There are multiple interfaces attached to instance '${instance.id}'. Please specify an interface ID for the operation instead.`,
    );
  }
  const eni = need(primaryInterface(cloud, instance), 'NetworkInterfaceId');
  if (Groups) eni.groupIds = groupsForInterface(cloud, follow(cloud, 'vpcs', eni.vpcId), Groups);
  eni.sourceDestCheck = SourceDestCheck?.Value ?? eni.sourceDestCheck;
}

function modifyDisks(cloud: Cloud, instance: Instance, mappings: Ec2.InstanceBlockDeviceMappingSpecification[]): void {
  const volumes = rowsOf(cloud.state.volumes, instance.volumeIds);
  const updates = mappings.map(({ DeviceName, Ebs }) => ({
    attachment:
      volumes.find(({ attachment }) => attachment?.device === DeviceName)?.attachment ??
      refuse('InvalidInstanceAttributeValue', `No device is currently mapped at ${DeviceName}`),
    deleteOnTermination: need(Ebs?.DeleteOnTermination, 'DeleteOnTermination'),
  }));
  for (const { attachment, deleteOnTermination } of updates) attachment.deleteOnTermination = deleteOnTermination;
}

const setMonitoring = (enabled: boolean) =>
  action(['InstanceIds!'], (cloud, input: Given<Ec2.MonitorInstancesRequest>): Ec2.MonitorInstancesResult => {
    const instances = findInstances(cloud, input.InstanceIds);
    for (const instance of instances) instance.monitoring = enabled;
    const State = enabled ? 'pending' : 'disabling';
    return { InstanceMonitorings: instances.map(({ id }) => ({ InstanceId: id, Monitoring: { State } })) };
  });

function renderAssociation({ id, profile }: Instance): Ec2.IamInstanceProfileAssociation {
  return {
    InstanceId: id,
    AssociationId: profile?.associationId,
    IamInstanceProfile: { Arn: profile?.arn, Id: profile?.id },
    State: 'associated',
  };
}

const findByAssociation = (cloud: Cloud, id: string): Instance =>
  findAssociated(cloud, 'instances', id, ({ profile }) => profile?.associationId);

function giveProfile(cloud: Cloud, instance: Instance, profile: Ec2.IamInstanceProfileSpecification) {
  instance.profile = { ...usableProfile(cloud, profile), associationId: cloud.newId('iip-assoc') };
  return { IamInstanceProfileAssociation: renderAssociation(instance) };
}

export const instanceSettingActions = {
  DescribeInstanceAttribute: action(
    ['InstanceId!', 'Attribute!'],
    (cloud, { InstanceId, Attribute }): Ec2.InstanceAttribute => {
      const attributes = attributesOf(cloud, find(cloud, 'instances', InstanceId));
      return { InstanceId, ...(lookup(attributes, Attribute) ?? unsupported(`the instance attribute ${Attribute}`)) };
    },
  ),

  ModifyInstanceAttribute: action(
    [
      'InstanceId!',
      'InstanceType',
      'UserData',
      'EbsOptimized',
      'EnclaveOptions',
      'Groups',
      'SourceDestCheck',
      'BlockDeviceMappings',
      'DisableApiTermination',
      'DisableApiStop',
      'InstanceInitiatedShutdownBehavior',
    ],
    (cloud, { InstanceId, ...attributes }) => {
      const instance = find(cloud, 'instances', InstanceId);
      checkOneAttribute(attributes);
      checkState(instance, ['pending', 'running', 'stopping', 'stopped']);
      if (attributes.InstanceType || attributes.UserData || attributes.EbsOptimized || attributes.EnclaveOptions)
        modifyWhileStopped(cloud, instance, attributes);
      if (attributes.Groups || attributes.SourceDestCheck) modifyInterface(cloud, instance, attributes);
      if (attributes.BlockDeviceMappings) modifyDisks(cloud, instance, attributes.BlockDeviceMappings);
      if (instance.spotRequestId && (attributes.DisableApiTermination || attributes.DisableApiStop))
        refuse('UnsupportedOperation', 'Modifying a protection is not supported for spot instances.');
      instance.terminationProtection = attributes.DisableApiTermination?.Value ?? instance.terminationProtection;
      if (attributes.DisableApiStop) instance.stopProtection = attributes.DisableApiStop.Value || undefined;
      instance.shutdownBehavior = attributes.InstanceInitiatedShutdownBehavior?.Value ?? instance.shutdownBehavior;
    },
  ),

  MonitorInstances: setMonitoring(true),
  UnmonitorInstances: setMonitoring(false),

  ModifyInstanceMetadataOptions: action(
    [
      'InstanceId!',
      'HttpTokens',
      'HttpPutResponseHopLimit',
      'HttpEndpoint',
      'HttpProtocolIpv6',
      'InstanceMetadataTags',
    ],
    (cloud, { InstanceId, ...changes }) => {
      const instance = find(cloud, 'instances', InstanceId);
      checkSteady(instance);
      checkMetadataOptions(changes, instance.tags);
      return { InstanceId, InstanceMetadataOptions: Object.assign(instance.metadataOptions, changes) };
    },
  ),

  DescribeIamInstanceProfileAssociations: action([...LISTING, 'AssociationIds'], (cloud, input) => {
    const passes = compileFilters<Instance>(input.Filters, {
      'instance-id': ({ id }) => id,
      state: () => 'associated',
    });
    const candidates = input.AssociationIds?.length
      ? input.AssociationIds.map((id) => findByAssociation(cloud, id))
      : all(cloud, 'instances').filter(({ id, profile }) => profile && cloud.sees(id));
    const page = pageOf(cloud, candidates.filter(passes), ({ id }) => id, input);
    return { IamInstanceProfileAssociations: page.items.map(renderAssociation), NextToken: page.token };
  }),

  AssociateIamInstanceProfile: action(['InstanceId!', 'IamInstanceProfile!'], (cloud, input) => {
    const instance = find(cloud, 'instances', input.InstanceId);
    checkSteady(instance);
    if (instance.profile) refuse('IncorrectState', `There is an existing association for instance ${instance.id}`);
    return giveProfile(cloud, instance, input.IamInstanceProfile);
  }),

  ReplaceIamInstanceProfileAssociation: action(['AssociationId!', 'IamInstanceProfile!'], (cloud, input) => {
    const instance = findByAssociation(cloud, input.AssociationId);
    checkState(instance, ['running'], 'IncorrectState');
    return giveProfile(cloud, instance, input.IamInstanceProfile);
  }),

  DisassociateIamInstanceProfile: action(
    ['AssociationId!'],
    (cloud, input): Ec2.DisassociateIamInstanceProfileResult => {
      const instance = findByAssociation(cloud, input.AssociationId);
      const association = renderAssociation(instance);
      delete instance.profile;
      return { IamInstanceProfileAssociation: { ...association, State: 'disassociating' } };
    },
  ),
} satisfies Actions<Ec2.EC2>;
