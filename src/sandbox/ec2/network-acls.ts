/** Network ACLs filter the packet walk's traffic, but not health checks. A VPC's default one has no row of its own. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { compileFilters } from '../filters.js';
import { LISTING, pageOf } from './listing.js';
import { all, find, findAssociated, follow, insert } from './resources.js';
import type { Subnet, Vpc } from './state.js';

function forEveryone(RuleNumber: number, RuleAction: Ec2.RuleAction): (vpc: Vpc) => Ec2.NetworkAclEntry[] {
  const ipv4 = [false, true].map((Egress) => ({
    RuleNumber,
    RuleAction,
    Egress,
    Protocol: '-1',
    CidrBlock: '0.0.0.0/0',
  }));
  // In a VPC with IPv6, each of AWS's own entries has a twin for that family, numbered one higher.
  const twins = ipv4.map(({ CidrBlock, ...entry }) => ({
    ...entry,
    RuleNumber: RuleNumber + 1,
    Ipv6CidrBlock: '::/0',
  }));
  return ({ ipv6Cidr }) => (ipv6Cidr ? [...ipv4, ...twins] : ipv4);
}

const allowAll = forEveryone(100, 'allow');
const denyTheRest = forEveryone(32767, 'deny');

export const defaultEntriesOf = (vpc: Vpc): Ec2.NetworkAclEntry[] => vpc.defaultAclEntries ?? allowAll(vpc);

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
    Entries: [...entries, ...denyTheRest(follow(cloud, 'vpcs', VpcId))],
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
    ['NetworkAclId!', 'RuleNumber!', 'RuleAction!', 'Egress!', 'Protocol!', 'CidrBlock', 'Ipv6CidrBlock', 'PortRange'],
    (cloud, { NetworkAclId, ...entry }) => {
      need(entry.CidrBlock ?? entry.Ipv6CidrBlock, 'CidrBlock');
      const vpc = vpcWithDefault(cloud, NetworkAclId);
      if (vpc) vpc.defaultAclEntries = [...defaultEntriesOf(vpc), entry];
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
      ...all(cloud, 'vpcs').map((vpc) => render(cloud, defaultAclId(vpc.id), vpc.id, defaultEntriesOf(vpc))),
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
