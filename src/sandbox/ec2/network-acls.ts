/** Network ACLs filter the packet walk's traffic, but not health checks. A VPC's default one has no row of its own. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { compileFilters } from '../filters.js';
import { LISTING, pageOf } from './listing.js';
import { all, find, findAssociated, insert } from './resources.js';
import type { Subnet, Vpc } from './state.js';

const bothWays = (RuleNumber: number, RuleAction: Ec2.RuleAction): Ec2.NetworkAclEntry[] =>
  [false, true].map((Egress) => ({ RuleNumber, RuleAction, Egress, Protocol: '-1', CidrBlock: '0.0.0.0/0' }));

export const ALLOW_ALL = bothWays(100, 'allow');
const DENY_THE_REST = bothWays(32767, 'deny');

const defaultAclId = (vpcId: string) => vpcId.replace('vpc', 'acl');
const aclIdOf = (subnet: Subnet) => subnet.aclId ?? defaultAclId(subnet.vpcId);
const associationId = (subnet: Subnet) => `aclassoc-${subnet.id.slice(-9)}${aclIdOf(subnet).slice(-8)}`;

const vpcWithDefault = (cloud: Cloud, aclId: string): Vpc | undefined =>
  all(cloud, 'vpcs').find(({ id }) => defaultAclId(id) === aclId);

function render(cloud: Cloud, NetworkAclId: string, VpcId: string, entries: Ec2.NetworkAclEntry[]) {
  return {
    NetworkAclId,
    VpcId,
    IsDefault: NetworkAclId === defaultAclId(VpcId),
    Entries: [...entries, ...DENY_THE_REST],
    Associations: all(cloud, 'subnets')
      .filter((subnet) => aclIdOf(subnet) === NetworkAclId)
      .map((subnet) => ({ NetworkAclId, SubnetId: subnet.id, NetworkAclAssociationId: associationId(subnet) })),
  } satisfies Ec2.NetworkAcl;
}

export const aclActions = {
  CreateNetworkAcl: action(['VpcId!'], (cloud, { VpcId }) => {
    const acl = insert(cloud, 'networkAcls', { vpcId: find(cloud, 'vpcs', VpcId).id, entries: [], tags: {} });
    return { NetworkAcl: render(cloud, acl.id, VpcId, []) };
  }),

  CreateNetworkAclEntry: action(
    ['NetworkAclId!', 'RuleNumber!', 'RuleAction!', 'Egress!', 'Protocol!', 'CidrBlock!', 'PortRange'],
    (cloud, { NetworkAclId, ...entry }) => {
      const vpc = vpcWithDefault(cloud, NetworkAclId);
      if (vpc) vpc.defaultAclEntries = [...(vpc.defaultAclEntries ?? ALLOW_ALL), entry];
      else find(cloud, 'networkAcls', NetworkAclId).entries.push(entry);
    },
  ),

  ReplaceNetworkAclAssociation: action(
    ['AssociationId!', 'NetworkAclId!'],
    (cloud, { AssociationId, NetworkAclId }) => {
      const subnet = findAssociated(cloud, 'subnets', AssociationId, associationId);
      subnet.aclId = vpcWithDefault(cloud, NetworkAclId) ? undefined : find(cloud, 'networkAcls', NetworkAclId).id;
      return { NewAssociationId: associationId(subnet) };
    },
  ),

  DescribeNetworkAcls: action(LISTING, (cloud, input) => {
    const acls = [
      ...all(cloud, 'vpcs').map((vpc) =>
        render(cloud, defaultAclId(vpc.id), vpc.id, vpc.defaultAclEntries ?? ALLOW_ALL),
      ),
      ...all(cloud, 'networkAcls').map(({ id, vpcId, entries }) => render(cloud, id, vpcId, entries)),
    ];
    const passes = compileFilters<Ec2.NetworkAcl>(input.Filters, {
      'vpc-id': ({ VpcId }) => VpcId,
      'association.subnet-id': ({ Associations = [] }) => Associations.map(({ SubnetId }) => SubnetId),
    });
    const page = pageOf(cloud, acls.filter(passes), ({ NetworkAclId }) => NetworkAclId, input);
    return { NetworkAcls: page.items, NextToken: page.token };
  }),
} satisfies Actions<Ec2.EC2>;
