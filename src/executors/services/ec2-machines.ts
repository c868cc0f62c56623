import type { Address, LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import type { Aws } from '../../aws/aws.js';
import { ignoring } from '../../aws/errors.js';
import { listAddresses, listLaunchTemplates } from '../../aws/listings.js';
import type { Reply } from '../../aws/replies.js';
import { having } from '../../aws/replies.js';
import { asId } from '../../model/id.js';
import { deletedOn, doneOn, NEW_PROFILE, type Policies, refusedOnResend, SAFE, TOKEN_MISMATCH } from '../policy.js';
import { findByTags, hasOtherOwner } from './owner-tags.js';

const isDead = (state: string | undefined) =>
  state !== undefined && /^(terminated|shutting-down|delet|error|failed)/.test(state);

const changingState = { errors: ['IncorrectInstanceState', 'IncorrectState'], seconds: 300 };

const addressOutputs = ({ AllocationId, PublicIp }: Reply<Address>) => ({ id: AllocationId, address: PublicIp });

const NO_SUCH_VERSION = 'InvalidLaunchTemplateId.VersionNotFound';

/** Reads lag behind a version that is younger than this. */
const NEW_VERSION_MS = 60_000;

/** A deploy that was taken back has deleted its version, and the same deploy again has the same token. */
async function isDeletedVersion(version: Reply<LaunchTemplateVersion>, aws: Aws): Promise<boolean> {
  const { LaunchTemplateId, VersionNumber, CreateTime } = version;
  if (!(aws.clock.now() - Number(CreateTime) > NEW_VERSION_MS)) return false;
  const input = { LaunchTemplateId, Versions: [String(VersionNumber)] };
  const found = await aws
    .list('ec2:DescribeLaunchTemplateVersions', input, (page) => page.LaunchTemplateVersions)
    .catch(ignoring(NO_SUCH_VERSION));
  return !found?.length;
}

export const EC2_MACHINES = {
  'ec2:RunInstances': {
    resend: 'with a token',
    outputs: ({ Instances: [found] = [] }) => ({
      id: found?.InstanceId,
      address: found?.PrivateIpAddress,
      interface: found?.NetworkInterfaces?.find(({ Attachment }) => Attachment?.DeviceIndex === 0)?.NetworkInterfaceId,
    }),
    token: {
      spent: ['IdempotentInstanceTerminated', TOKEN_MISMATCH],
      isSpent: ({ Instances: [found] = [] }, input) => isDead(found?.State?.Name) || hasOtherOwner(found?.Tags, input),
    },
    notYet: [
      NEW_PROFILE,
      { errors: ['InsufficientInstanceCapacity', 'InvalidIPAddress.InUse'], seconds: 120 },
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
  'ec2:ModifyInstanceAttribute': { ...SAFE, notYet: changingState, dryRun: true },
  'ec2:ModifyInstanceMetadataOptions': { ...SAFE, notYet: changingState },
  'ec2:ModifyInstancePlacement': { ...SAFE, notYet: changingState },
  'ec2:ModifyInstanceCapacityReservationAttributes': { ...SAFE, notYet: changingState, dryRun: true },
  'ec2:CancelSpotInstanceRequests': { ...SAFE, dryRun: true },
  'ec2:MonitorInstances': SAFE,
  'ec2:UnmonitorInstances': SAFE,
  'ec2:AssociateIamInstanceProfile': { ...refusedOnResend(/existing association/), notYet: NEW_PROFILE },
  'ec2:ReplaceIamInstanceProfileAssociation': {
    ...refusedOnResend('InvalidAssociationID.NotFound', 'IncorrectState'),
    notYet: NEW_PROFILE,
  },
  'ec2:DisassociateIamInstanceProfile': doneOn('InvalidAssociationID.NotFound'),
  'ec2:StopInstances': { ...SAFE, notYet: changingState, dryRun: true },
  'ec2:StartInstances': {
    ...SAFE,
    notYet: {
      ...changingState,
      errors: [...changingState.errors, 'InsufficientInstanceCapacity', 'IncorrectSpotRequestState'],
    },
    dryRun: true,
  },
  'ec2:TerminateInstances': { ...doneOn('InvalidInstanceID.NotFound'), dryRun: true },

  'ec2:CreateVolume': {
    resend: 'with a token',
    outputs: ({ VolumeId }) => ({ id: VolumeId }),
    token: {
      spent: [TOKEN_MISMATCH],
      isSpent: ({ State, Tags }, input) => isDead(State) || hasOtherOwner(Tags, input),
    },
    dryRun: true,
  },
  'ec2:ModifyVolume': { ...refusedOnResend('IncorrectModificationState'), dryRun: true },
  'ec2:AttachVolume': { ...refusedOnResend('VolumeInUse'), notYet: changingState, dryRun: true },
  'ec2:DetachVolume': {
    ...refusedOnResend('IncorrectState'),
    done: ['InvalidAttachment.NotFound', /IncorrectState.*available/],
    dryRun: true,
  },
  'ec2:DeleteVolume': {
    ...refusedOnResend('IncorrectState'),
    notYet: { errors: ['VolumeInUse'], seconds: 300 },
    done: ['InvalidVolume.NotFound'],
    isDeletion: true,
    dryRun: true,
  },

  'ec2:CreateNetworkInterface': {
    resend: 'with a token',
    outputs: ({ NetworkInterface }) => ({ id: NetworkInterface?.NetworkInterfaceId }),
    token: 'per run',
    dryRun: true,
  },
  'ec2:ModifyNetworkInterfaceAttribute': SAFE,
  'ec2:AssignPrivateIpAddresses': refusedOnResend(
    'InvalidParameterValue',
    'InvalidIPAddress.InUse',
    'PrivateIpAddressInUse',
  ),
  'ec2:UnassignPrivateIpAddresses': refusedOnResend('InvalidParameterValue'),
  'ec2:AttachNetworkInterface': {
    ...refusedOnResend('InvalidNetworkInterface.InUse', 'InvalidParameterValue'),
    notYet: changingState,
    dryRun: true,
  },
  'ec2:DetachNetworkInterface': { ...doneOn('InvalidAttachmentID.NotFound'), dryRun: true },
  'ec2:DeleteNetworkInterface': {
    ...deletedOn('InvalidNetworkInterfaceID.NotFound'),
    notYet: { errors: ['InvalidNetworkInterface.InUse', /currently in use/], seconds: 300 },
    dryRun: true,
  },

  'ec2:AllocateAddress': {
    resend: 'after a search',
    outputs: addressOutputs,
    find: findByTags(listAddresses, 'AllocationId', addressOutputs),
    dryRun: true,
  },
  'ec2:AssociateAddress': {
    ...refusedOnResend('Resource.AlreadyAssociated'),
    notYet: { errors: [/pending.instance/i, 'IncorrectInstanceState'], seconds: 300 },
    dryRun: true,
  },
  'ec2:DisassociateAddress': { ...doneOn('InvalidAssociationID.NotFound'), dryRun: true },
  'ec2:ReleaseAddress': {
    ...refusedOnResend('AuthFailure'),
    deletes: ({ AllocationId }) => AllocationId,
    // For a while the address can still name the interface of a NAT gateway that is gone.
    notYet: { errors: ['InvalidIPAddress.InUse', 'AuthFailure', 'InvalidNetworkInterfaceID.NotFound'], seconds: 300 },
    done: ['InvalidAllocationID.NotFound', 'InvalidAddressID.NotFound'],
    dryRun: true,
  },

  'ec2:CreateNatGateway': {
    resend: 'with a token',
    outputs: ({ NatGateway }) => ({ id: NatGateway?.NatGatewayId }),
    token: {
      spent: [TOKEN_MISMATCH],
      isSpent: ({ NatGateway: found }, input) => isDead(found?.State) || hasOtherOwner(found?.Tags, input),
    },
    dryRun: true,
  },
  'ec2:DeleteNatGateway': deletedOn('NatGatewayNotFound', 'InvalidNatGatewayID.NotFound'),

  'ec2:CreateLaunchTemplate': {
    resend: 'with a token',
    outputs: ({ LaunchTemplate }) => ({ id: LaunchTemplate?.LaunchTemplateId }),
    exists: ['InvalidLaunchTemplateName.AlreadyExistsException'],
    find: findByTags(listLaunchTemplates, 'LaunchTemplateId'),
    token: 'per run',
    dryRun: true,
  },
  'ec2:CreateLaunchTemplateVersion': {
    resend: 'with a token',
    outputs: ({ LaunchTemplateVersion }) => ({
      id: asId(String(having(LaunchTemplateVersion, 'VersionNumber').VersionNumber)),
    }),
    token: {
      spent: [TOKEN_MISMATCH, NO_SUCH_VERSION],
      isSpent: ({ LaunchTemplateVersion = {} }, _, aws) => isDeletedVersion(LaunchTemplateVersion, aws),
    },
    dryRun: true,
  },
  'ec2:DeleteLaunchTemplateVersions': deletedOn('launchTemplateVersionDoesNotExist'),
  'ec2:DeleteLaunchTemplate': { ...deletedOn('InvalidLaunchTemplateId.NotFound'), dryRun: true },
} satisfies Partial<Policies>;
