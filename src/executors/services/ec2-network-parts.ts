/** What is added to a network that stands: ranges, IPv6 addresses, ACLs, endpoints, egress-only gateways and flow logs. */
import type { Aws } from '../../aws/aws.js';
import { equalTo } from '../../aws/filters.js';
import { listEgressOnlyGateways, listFlowLogs, listNetworkAcls, listNetworkInterfaces } from '../../aws/listings.js';
import { differs } from '../../model/json.js';
import { IPV6 } from '../../model/kinds/network/ranges.js';
import {
  deletedOn,
  inUse,
  type Policies,
  type Policy,
  refusedOnResend,
  SAFE,
  type Sent,
  TOKEN_MISMATCH,
} from '../policy.js';
import { rangesOf } from '../watches/networks.js';
import { findByTags, hasOtherOwner } from './owner-tags.js';

async function findRange(aws: Aws, kind: 'Vpc' | 'Subnet', id: string, range = IPV6) {
  const found = (await rangesOf(aws, kind, id))?.find((one) => one.range === range && one.state.startsWith('associat'));
  return found && { id: found.id };
}

async function findEntry(aws: Aws, { NetworkAclId, ...sent }: Sent<'ec2:CreateNetworkAclEntry'>) {
  const [acl] = await listNetworkAcls(aws, [equalTo('network-acl-id', [NetworkAclId])]);
  const found = acl?.Entries?.find(
    ({ Egress, RuleNumber }) => Egress === sent.Egress && RuleNumber === sent.RuleNumber,
  );
  return found && !differs(found, sent) ? {} : undefined;
}

type Assignment = Sent<'ec2:AssignIpv6Addresses'>;

async function countIpv6Addresses(aws: Aws, { NetworkInterfaceId }: Assignment): Promise<number> {
  const [found] = await listNetworkInterfaces(aws, [equalTo('network-interface-id', [NetworkInterfaceId])]);
  return found?.Ipv6Addresses?.length ?? 0;
}

/** A request only says how many addresses to add, so whether it got through shows only against the count before. */
const countsBefore = new WeakMap<Assignment, number>();

const disassociation = (noun: string) => ({
  ...refusedOnResend('IncorrectState'),
  done: [`Invalid${noun}CidrBlockAssociationID.NotFound`],
  notYet: { errors: ['InvalidCidr.InUse', 'DependencyViolation'], seconds: 300 },
});

const NO_ENDPOINT = 'InvalidVpcEndpointId.NotFound';

const guardDutyAdvice: Policy['advice'] = [
  [
    'UnauthorizedOperation',
    "Give the role what iam-policy prints, or remove GuardDuty's endpoint yourself if this is that.",
  ],
];

export const EC2_NETWORK_PARTS = {
  // A VPC can have several IPv6 ranges, so a second call could succeed.
  'ec2:AssociateVpcCidrBlock': {
    resend: 'after a search',
    outputs: (reply) => ({ id: (reply.CidrBlockAssociation ?? reply.Ipv6CidrBlockAssociation)?.AssociationId }),
    find: (aws, { VpcId, CidrBlock }) => findRange(aws, 'Vpc', VpcId, CidrBlock),
  },
  'ec2:DisassociateVpcCidrBlock': disassociation('Vpc'),
  'ec2:AssociateSubnetCidrBlock': {
    resend: 'after a search',
    outputs: ({ Ipv6CidrBlockAssociation }) => ({ id: Ipv6CidrBlockAssociation?.AssociationId }),
    find: (aws, { SubnetId }) => findRange(aws, 'Subnet', SubnetId),
  },
  'ec2:DisassociateSubnetCidrBlock': disassociation('Subnet'),

  'ec2:AssignIpv6Addresses': {
    resend: 'after a search',
    before: async (aws, input) =>
      void countsBefore.set(input, countsBefore.get(input) ?? (await countIpv6Addresses(aws, input))),
    find: async (aws, input) =>
      (await countIpv6Addresses(aws, input)) > (countsBefore.get(input) ?? 0) ? {} : undefined,
  },
  'ec2:UnassignIpv6Addresses': refusedOnResend('InvalidParameterValue'),

  'ec2:CreateEgressOnlyInternetGateway': {
    resend: 'with a token',
    outputs: ({ EgressOnlyInternetGateway }) => ({ id: EgressOnlyInternetGateway?.EgressOnlyInternetGatewayId }),
    token: 'per run',
    exists: ['EgressOnlyInternetGatewayLimitExceeded'],
    find: findByTags(listEgressOnlyGateways, 'EgressOnlyInternetGatewayId'),
    dryRun: true,
  },
  'ec2:DeleteEgressOnlyInternetGateway': deletedOn('InvalidGatewayID.NotFound'),

  'ec2:CreateNetworkAcl': {
    resend: 'with a token',
    outputs: ({ NetworkAcl }) => ({ id: NetworkAcl?.NetworkAclId }),
    token: 'per run',
  },
  'ec2:CreateNetworkAclEntry': { resend: 'conflicts', exists: ['NetworkAclEntryAlreadyExists'], find: findEntry },
  'ec2:ReplaceNetworkAclEntry': SAFE,
  'ec2:DeleteNetworkAclEntry': deletedOn('InvalidNetworkAclEntry.NotFound'),
  'ec2:ReplaceNetworkAclAssociation': refusedOnResend('InvalidAssociationID.NotFound'),
  'ec2:DeleteNetworkAcl': {
    ...deletedOn('InvalidNetworkAclID.NotFound'),
    deletes: ({ NetworkAclId }) => NetworkAclId,
    notYet: inUse(300),
  },

  'ec2:CreateVpcEndpoint': {
    resend: 'with a token',
    outputs: ({ VpcEndpoint }) => ({ id: VpcEndpoint?.VpcEndpointId }),
    token: {
      spent: [TOKEN_MISMATCH],
      isSpent: ({ VpcEndpoint: found }, input) =>
        /^(delet|failed|rejected|expired)/i.test(String(found?.State)) || hasOtherOwner(found?.Tags, input),
    },
    dryRun: true,
  },
  'ec2:ModifyVpcEndpoint': {
    ...refusedOnResend(
      'InvalidParameter',
      'InvalidIPAddress.InUse',
      'RouteAlreadyExists',
      'DuplicateSubnetsInSameZone',
    ),
    done: [NO_ENDPOINT],
    notYet: { errors: ['OperationInProgress'], seconds: 900 },
    advice: guardDutyAdvice,
  },
  'ec2:DeleteVpcEndpoints': { ...deletedOn(NO_ENDPOINT, 'InvalidVpcEndpoint.NotFound'), advice: guardDutyAdvice },

  'ec2:CreateFlowLogs': {
    resend: 'with a token',
    outputs: ({ FlowLogIds: [id] = [] }) => ({ id }),
    token: 'per run',
    exists: ['FlowLogAlreadyExists'],
    find: findByTags(listFlowLogs, 'FlowLogId'),
    advice: [['FlowLogAlreadyExists', 'Take that one over with a FlowLog that has lifecycle.adopt, or delete it.']],
    dryRun: true,
  },
  'ec2:DeleteFlowLogs': deletedOn('InvalidFlowLogId.NotFound'),
} satisfies Partial<Policies>;
