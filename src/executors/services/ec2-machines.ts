import { listAddresses, listLaunchTemplates } from '../../aws/listings.js';
import type { ActionOf } from '../../model/actions.js';
import type { Policies } from '../policy.js';
import { findByTags, hasOtherOwner } from './owner-tags.js';

const NEW_PROFILE = /Invalid IAM Instance Profile|has no associated IAM Roles/i;
const MISMATCH = 'IdempotentParameterMismatch';
const isDead = (state: string | undefined) => /^(terminated|shutting-down|delet|error|failed)/.test(state ?? '');

const settling = { errors: ['IncorrectInstanceState', 'IncorrectState'], seconds: 300 };
const newProfile = { errors: [NEW_PROFILE], seconds: 120 };

export const EC2_MACHINES: Policies<ActionOf<'ec2'>> = {
  'ec2:RunInstances': {
    outputs: ({ Instances: [found] = [] }) => ({
      id: found?.InstanceId,
      interface: found?.NetworkInterfaces?.find(({ Attachment }) => Attachment?.DeviceIndex === 0)?.NetworkInterfaceId,
    }),
    token: {
      spent: ['IdempotentInstanceTerminated', MISMATCH],
      isSpent: ({ Instances: [found] = [] }, input) => isDead(found?.State?.Name) || hasOtherOwner(found?.Tags, input),
    },
    notYet: [
      { errors: [NEW_PROFILE, 'InsufficientInstanceCapacity', 'InvalidIPAddress.InUse'], seconds: 120 },
      { errors: ['PendingVerification'], seconds: 600 },
    ],
    advice: [
      [
        'PendingVerification',
        "AWS can take four hours to verify a new account: apply again once AWS's email has come.",
      ],
      [
        /not eligible for Free Tier/i,
        "Choose a free-tier type such as t3.micro, or move the account to AWS's paid plan.",
      ],
    ],
    dryRun: true,
  },
  'ec2:ModifyInstanceAttribute': { notYet: settling, dryRun: true },
  'ec2:ModifyInstanceMetadataOptions': { notYet: settling },
  'ec2:AssociateIamInstanceProfile': { notYet: newProfile, doneOnResend: [/existing association/] },
  'ec2:ReplaceIamInstanceProfileAssociation': {
    notYet: newProfile,
    doneOnResend: ['InvalidAssociationID.NotFound', 'IncorrectState'],
  },
  'ec2:DisassociateIamInstanceProfile': { done: ['InvalidAssociationID.NotFound'] },
  'ec2:StopInstances': { notYet: settling, dryRun: true },
  'ec2:StartInstances': {
    notYet: { ...settling, errors: [...settling.errors, 'InsufficientInstanceCapacity'] },
    dryRun: true,
  },
  'ec2:TerminateInstances': { done: ['InvalidInstanceID.NotFound'], dryRun: true },

  'ec2:CreateVolume': {
    outputs: ({ VolumeId }) => ({ id: VolumeId }),
    token: { spent: [MISMATCH], isSpent: ({ State, Tags }, input) => isDead(State) || hasOtherOwner(Tags, input) },
    dryRun: true,
  },
  'ec2:ModifyVolume': { doneOnResend: ['IncorrectModificationState'], dryRun: true },
  'ec2:AttachVolume': { notYet: settling, doneOnResend: ['VolumeInUse'], dryRun: true },
  'ec2:DetachVolume': {
    done: ['InvalidAttachment.NotFound', /IncorrectState.*available/],
    doneOnResend: ['IncorrectState'],
    dryRun: true,
  },
  'ec2:DeleteVolume': {
    notYet: { errors: ['VolumeInUse'], seconds: 300 },
    done: ['InvalidVolume.NotFound'],
    doneOnResend: ['IncorrectState'],
    dryRun: true,
  },

  'ec2:CreateNetworkInterface': {
    outputs: ({ NetworkInterface }) => ({ id: NetworkInterface?.NetworkInterfaceId }),
    token: 'per run',
    dryRun: true,
  },
  'ec2:AssignPrivateIpAddresses': {
    doneOnResend: ['InvalidParameterValue', 'InvalidIPAddress.InUse', 'PrivateIpAddressInUse'],
  },
  'ec2:UnassignPrivateIpAddresses': { doneOnResend: ['InvalidParameterValue'] },
  'ec2:AttachNetworkInterface': {
    notYet: settling,
    doneOnResend: ['InvalidNetworkInterface.InUse', 'InvalidParameterValue'],
    dryRun: true,
  },
  'ec2:DetachNetworkInterface': { done: ['InvalidAttachmentID.NotFound'], dryRun: true },
  'ec2:DeleteNetworkInterface': {
    notYet: { errors: ['InvalidNetworkInterface.InUse', /currently in use/], seconds: 300 },
    done: ['InvalidNetworkInterfaceID.NotFound'],
    dryRun: true,
  },

  'ec2:AllocateAddress': {
    outputs: ({ AllocationId }) => ({ id: AllocationId }),
    find: findByTags(listAddresses, ({ AllocationId }) => AllocationId),
    duplicates: true,
    dryRun: true,
  },
  'ec2:AssociateAddress': {
    notYet: { errors: [/pending.instance/i, 'IncorrectInstanceState'], seconds: 300 },
    doneOnResend: ['Resource.AlreadyAssociated'],
    dryRun: true,
  },
  'ec2:DisassociateAddress': { done: ['InvalidAssociationID.NotFound'], dryRun: true },
  'ec2:ReleaseAddress': {
    deletes: ({ AllocationId }) => AllocationId,
    // For a while the address can still name the interface of a NAT gateway that is gone.
    notYet: { errors: ['InvalidIPAddress.InUse', 'AuthFailure', 'InvalidNetworkInterfaceID.NotFound'], seconds: 300 },
    done: ['InvalidAllocationID.NotFound', 'InvalidAddressID.NotFound'],
    doneOnResend: ['AuthFailure'],
    dryRun: true,
  },

  'ec2:CreateNatGateway': {
    outputs: ({ NatGateway }) => ({ id: NatGateway?.NatGatewayId }),
    token: {
      spent: [MISMATCH],
      isSpent: ({ NatGateway: found }, input) => isDead(found?.State) || hasOtherOwner(found?.Tags, input),
    },
    dryRun: true,
  },
  'ec2:DeleteNatGateway': { done: ['NatGatewayNotFound', 'InvalidNatGatewayID.NotFound'] },

  'ec2:CreateLaunchTemplate': {
    outputs: ({ LaunchTemplate }) => ({ id: LaunchTemplate?.LaunchTemplateId }),
    exists: ['InvalidLaunchTemplateName.AlreadyExistsException'],
    find: findByTags(listLaunchTemplates, ({ LaunchTemplateId }) => LaunchTemplateId),
    token: 'per run',
    dryRun: true,
  },
  'ec2:CreateLaunchTemplateVersion': {
    outputs: ({ LaunchTemplateVersion }) => ({ id: LaunchTemplateVersion?.VersionNumber?.toString() }),
    token: { spent: [MISMATCH] },
    dryRun: true,
  },
  'ec2:DeleteLaunchTemplate': { done: ['InvalidLaunchTemplateId.NotFound'], dryRun: true },
};
