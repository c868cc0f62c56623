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
import { stringsIn } from '../../model/json.js';
import { internetOf } from '../../model/snapshot.js';
import {
  deletedOn,
  doneOn,
  inUse,
  type Policies,
  type PolicyOf,
  refusedOnResend,
  SAFE,
  type Sent,
  TOKEN_MISMATCH,
  UNTAGGING,
} from '../policy.js';
import { findByTags, hasOtherOwner } from './owner-tags.js';

async function findRoute(aws: Aws, { RouteTableId, VpcEndpointId, ...sent }: Sent<'ec2:CreateRoute'>) {
  const wanted = VpcEndpointId ? { ...sent, GatewayId: VpcEndpointId } : sent;
  const tables = await listRouteTables(aws, [equalTo('route-table-id', [RouteTableId])]);
  const isSame = (route: object) => Object.entries(wanted).every(([key, value]) => Reflect.get(route, key) === value);
  return tables.some(({ Routes = [] }) => Routes.some(isSame)) ? {} : undefined;
}

/** A call adds all its rules or none, so the first stands for them all. */
const authorize = (isEgress: boolean) =>
  ({
    resend: 'refused',
    outputs: ({ SecurityGroupRules: [rule] = [] }) => ({ id: rule?.SecurityGroupRuleId, group: rule?.GroupId }),
    refusals: ['InvalidPermission.Duplicate'],
    async find(aws, { GroupId: group, IpPermissions: [sent] = [] }) {
      const rules = group ? await listSecurityGroupRules(aws, [equalTo('group-id', [group])]) : [];
      const found = rules.find((rule) => {
        const peer = rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId;
        const isSamePort = (rule.FromPort ?? -1) === (sent?.FromPort ?? -1);
        return rule.IsEgress === isEgress && isSamePort && peer && stringsIn(sent).includes(peer);
      });
      return found && { id: found.SecurityGroupRuleId, group };
    },
    dryRun: true,
  }) satisfies PolicyOf<'ec2:AuthorizeSecurityGroupIngress'>;

const revoke = refusedOnResend('InvalidPermission.NotFound', 'InvalidSecurityGroupRuleId.NotFound');

export const EC2_NETWORKS = {
  'ec2:CreateTags': SAFE,
  'ec2:DeleteTags': UNTAGGING,

  'ec2:CreateVpc': {
    resend: 'after a search',
    outputs: ({ Vpc }) => ({ id: Vpc?.VpcId }),
    find: findByTags(listVpcs, 'VpcId'),
  },
  'ec2:ModifyVpcAttribute': SAFE,
  'ec2:DeleteVpc': { ...deletedOn('InvalidVpcID.NotFound'), deletes: ({ VpcId }) => VpcId, notYet: inUse(300) },

  'ec2:CreateInternetGateway': {
    resend: 'after a search',
    outputs: ({ InternetGateway }) => ({ id: InternetGateway?.InternetGatewayId }),
    find: findByTags(listInternetGateways, 'InternetGatewayId'),
  },
  'ec2:AttachInternetGateway': refusedOnResend('Resource.AlreadyAssociated'),
  'ec2:DetachInternetGateway': {
    ...doneOn('Gateway.NotAttached', 'InvalidInternetGatewayID.NotFound'),
    deletes: ({ VpcId }) => internetOf(VpcId),
    notYet: inUse(1200),
  },
  'ec2:DeleteInternetGateway': { ...deletedOn('InvalidInternetGatewayID.NotFound'), notYet: inUse(300) },

  'ec2:CreateRouteTable': {
    resend: 'with a token',
    outputs: ({ RouteTable }) => ({ id: RouteTable?.RouteTableId }),
    token: 'per run',
  },
  'ec2:CreateRoute': {
    resend: 'conflicts',
    notYet: [
      { errors: ['InvalidParameterException'], seconds: 300 },
      // A gateway that was attached a moment ago can still count as outside the VPC.
      { errors: [/belong to different networks/], seconds: 90 },
    ],
    exists: ['RouteAlreadyExists'],
    find: findRoute,
  },
  'ec2:ReplaceRoute': SAFE,
  'ec2:DeleteRoute': deletedOn('InvalidRoute.NotFound'),
  'ec2:DeleteRouteTable': {
    ...deletedOn('InvalidRouteTableID.NotFound'),
    deletes: ({ RouteTableId }) => RouteTableId,
    notYet: inUse(300),
  },

  'ec2:CreateSubnet': {
    resend: 'conflicts',
    outputs: ({ Subnet }) => ({ id: Subnet?.SubnetId }),
    exists: ['InvalidSubnet.Conflict'],
    find: findByTags(listSubnets, 'SubnetId'),
    dryRun: true,
  },
  'ec2:ModifySubnetAttribute': SAFE,
  'ec2:AssociateRouteTable': refusedOnResend('Resource.AlreadyAssociated'),
  'ec2:ReplaceRouteTableAssociation': refusedOnResend('InvalidAssociationID.NotFound'),
  'ec2:DisassociateRouteTable': doneOn('InvalidAssociationID.NotFound'),
  'ec2:DeleteSubnet': {
    ...deletedOn('InvalidSubnetID.NotFound'),
    deletes: ({ SubnetId }) => SubnetId,
    notYet: inUse(1200),
    dryRun: true,
  },

  'ec2:CreateManagedPrefixList': {
    resend: 'with a token',
    outputs: ({ PrefixList }) => ({ id: PrefixList?.PrefixListId }),
    token: {
      spent: [TOKEN_MISMATCH],
      isSpent: ({ PrefixList: found }, input) =>
        /^delete-|^create-failed/.test(String(found?.State)) || hasOtherOwner(found?.Tags, input),
    },
    dryRun: true,
  },
  'ec2:ModifyManagedPrefixList': {
    ...refusedOnResend('PrefixListVersionMismatch'),
    notYet: { errors: ['IncorrectState'], seconds: 300 },
  },
  'ec2:DeleteManagedPrefixList': {
    ...deletedOn('InvalidPrefixListID.NotFound'),
    deletes: ({ PrefixListId }) => PrefixListId,
    notYet: [inUse(300), { errors: ['IncorrectState'], seconds: 300 }],
  },

  'ec2:CreateSecurityGroup': {
    resend: 'conflicts',
    outputs: ({ GroupId }) => ({ id: GroupId }),
    exists: ['InvalidGroup.Duplicate'],
    find: findByTags(listSecurityGroups, 'GroupId'),
    dryRun: true,
  },
  'ec2:AuthorizeSecurityGroupIngress': authorize(false),
  'ec2:AuthorizeSecurityGroupEgress': authorize(true),
  'ec2:UpdateSecurityGroupRuleDescriptionsIngress': SAFE,
  'ec2:UpdateSecurityGroupRuleDescriptionsEgress': SAFE,
  'ec2:RevokeSecurityGroupIngress': revoke,
  'ec2:RevokeSecurityGroupEgress': revoke,
  'ec2:DeleteSecurityGroup': {
    ...deletedOn('InvalidGroup.NotFound'),
    deletes: ({ GroupId }) => GroupId,
    notYet: inUse(900),
    dryRun: true,
  },
} satisfies Partial<Policies>;
