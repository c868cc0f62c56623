import type {
  AuthorizeSecurityGroupIngressRequest,
  AuthorizeSecurityGroupIngressResult,
  CreateRouteRequest,
} from '@aws-sdk/client-ec2';
import type { Aws } from '../../aws/aws.js';
import { equalTo } from '../../aws/filters.js';
import {
  listInternetGateways,
  listRouteTables,
  listSecurityGroupRules,
  listSecurityGroups,
  listSubnets,
  listVpcs,
} from '../../aws/listings.js';
import type { ActionOf } from '../../model/actions.js';
import { stringsIn } from '../../model/json.js';
import { internetOf } from '../../model/snapshot.js';
import { StepError } from '../job.js';
import { type Policies, type Policy, UNTAGGING } from '../policy.js';
import { findByTags } from './owner-tags.js';

async function findRoute(aws: Aws, { RouteTableId = '', ...wanted }: CreateRouteRequest) {
  const tables = await listRouteTables(aws, [equalTo('route-table-id', [RouteTableId])]);
  const isSame = (route: object) => Object.entries(wanted).every(([key, value]) => Reflect.get(route, key) === value);
  return tables.some(({ Routes = [] }) => Routes.some(isSame)) ? {} : undefined;
}

const inUse = (seconds: number) => ({ errors: ['DependencyViolation', 'InvalidGroup.InUse'], seconds });

/** A call adds all its rules or none, so the first stands for them all. */
const authorize = (isEgress: boolean) => ({
  outputs: ({ SecurityGroupRules: [rule] = [] }: AuthorizeSecurityGroupIngressResult) => ({
    id: rule?.SecurityGroupRuleId,
    group: rule?.GroupId,
  }),
  doneOnResend: ['InvalidPermission.Duplicate'],
  async find(aws: Aws, { GroupId: group = '', IpPermissions: [sent] = [] }: AuthorizeSecurityGroupIngressRequest) {
    const peers = stringsIn(sent);
    const found = (await listSecurityGroupRules(aws, [equalTo('group-id', [group])])).find(
      (rule) =>
        rule.IsEgress === isEgress &&
        (rule.FromPort ?? -1) === (sent?.FromPort ?? -1) &&
        peers.includes(rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId ?? ''),
    );
    return found && { id: found.SecurityGroupRuleId, group };
  },
  dryRun: true as const,
});

const revoke = { doneOnResend: ['InvalidPermission.NotFound', 'InvalidSecurityGroupRuleId.NotFound'] };

const NO_ENDPOINT = 'InvalidVpcEndpointId.NotFound';

const guardDutyAdvice: Policy['advice'] = [
  ['UnauthorizedOperation', "Give the role what iam-policy prints, or remove GuardDuty's endpoint yourself."],
];

export const EC2_NETWORKS: Policies<ActionOf<'ec2'>> = {
  'ec2:DeleteTags': UNTAGGING,

  'ec2:CreateVpc': {
    outputs: ({ Vpc }) => ({ id: Vpc?.VpcId }),
    find: findByTags(listVpcs, ({ VpcId }) => VpcId),
    duplicates: true,
  },
  'ec2:DeleteVpc': { deletes: ({ VpcId }) => VpcId, notYet: inUse(300), done: ['InvalidVpcID.NotFound'] },

  'ec2:ModifyVpcEndpoint': { done: [NO_ENDPOINT], doneOnResend: ['InvalidParameter'], advice: guardDutyAdvice },
  'ec2:DeleteVpcEndpoints': {
    // The call succeeds whatever becomes of the endpoint.
    outputs({ Unsuccessful: [{ Error: error } = {}] = [] }) {
      if (!error || error.Code?.endsWith('NotFound')) return {};
      throw new StepError(`AWS could not delete the endpoint (${error.Code}): ${error.Message}`);
    },
    done: [NO_ENDPOINT],
    advice: guardDutyAdvice,
  },

  'ec2:CreateInternetGateway': {
    outputs: ({ InternetGateway }) => ({ id: InternetGateway?.InternetGatewayId }),
    find: findByTags(listInternetGateways, ({ InternetGatewayId }) => InternetGatewayId),
    duplicates: true,
  },
  'ec2:AttachInternetGateway': { doneOnResend: ['Resource.AlreadyAssociated'] },
  'ec2:DetachInternetGateway': {
    deletes: ({ VpcId = '' }) => internetOf(VpcId),
    notYet: inUse(1200),
    done: ['Gateway.NotAttached', 'InvalidInternetGatewayID.NotFound'],
  },
  'ec2:DeleteInternetGateway': { notYet: inUse(300), done: ['InvalidInternetGatewayID.NotFound'] },

  'ec2:CreateRouteTable': { outputs: ({ RouteTable }) => ({ id: RouteTable?.RouteTableId }), token: 'per run' },
  'ec2:CreateRoute': {
    notYet: [
      { errors: ['InvalidParameterException'], seconds: 300 },
      // A gateway that was attached a moment ago can still count as outside the VPC.
      { errors: [/belong to different networks/], seconds: 90 },
    ],
    exists: ['RouteAlreadyExists'],
    find: findRoute,
  },
  'ec2:DeleteRoute': { done: ['InvalidRoute.NotFound'] },
  'ec2:DeleteRouteTable': {
    deletes: ({ RouteTableId }) => RouteTableId,
    notYet: inUse(300),
    done: ['InvalidRouteTableID.NotFound'],
  },

  'ec2:CreateSubnet': {
    outputs: ({ Subnet }) => ({ id: Subnet?.SubnetId }),
    exists: ['InvalidSubnet.Conflict'],
    find: findByTags(listSubnets, ({ SubnetId }) => SubnetId),
    dryRun: true,
  },
  'ec2:AssociateRouteTable': { doneOnResend: ['Resource.AlreadyAssociated'] },
  'ec2:ReplaceRouteTableAssociation': { doneOnResend: ['InvalidAssociationID.NotFound'] },
  'ec2:DisassociateRouteTable': { done: ['InvalidAssociationID.NotFound'] },
  'ec2:DeleteSubnet': {
    deletes: ({ SubnetId }) => SubnetId,
    notYet: inUse(1200),
    done: ['InvalidSubnetID.NotFound'],
    dryRun: true,
  },

  'ec2:CreateSecurityGroup': {
    outputs: ({ GroupId }) => ({ id: GroupId }),
    exists: ['InvalidGroup.Duplicate'],
    find: findByTags(listSecurityGroups, ({ GroupId }) => GroupId),
    dryRun: true,
  },
  'ec2:AuthorizeSecurityGroupIngress': authorize(false),
  'ec2:AuthorizeSecurityGroupEgress': authorize(true),
  'ec2:RevokeSecurityGroupIngress': revoke,
  'ec2:RevokeSecurityGroupEgress': revoke,
  'ec2:DeleteSecurityGroup': {
    deletes: ({ GroupId }) => GroupId,
    notYet: inUse(900),
    done: ['InvalidGroup.NotFound'],
    dryRun: true,
  },
};
