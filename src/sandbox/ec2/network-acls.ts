/** Network ACLs filter the packet walk's traffic, but not health checks. A VPC's default one has no row of its own. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import { canonicalCidr, isIpv6 } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { isBetween, toPairs, without } from '../data.js';
import { badCombination, badValue, refuse } from '../errors.js';
import { compileFilters } from '../filters.js';
import { LISTING, pageOf } from './listing.js';
import {
  all,
  checkSameNetwork,
  createOnce,
  dependencyViolation,
  find,
  findAssociated,
  follow,
  insert,
} from './resources.js';
import type { NetworkAcl, Subnet, Vpc } from './state.js';
import { tagsOnCreate } from './tags.js';

/** For each direction and address family. */
const ENTRY_QUOTA = 20;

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
export const aclAssociationId = (subnet: Subnet) => `aclassoc-${subnet.id.slice(-9)}${aclIdOf(subnet).slice(-8)}`;

const defaultAclOf = (vpc: Vpc): NetworkAcl => ({
  id: defaultAclId(vpc.id),
  vpcId: vpc.id,
  entries: defaultEntriesOf(vpc),
  tags: {},
});

const vpcWithDefault = (cloud: Cloud, aclId: string): Vpc | undefined =>
  all(cloud, 'vpcs').find(({ id }) => defaultAclId(id) === aclId);

function findAcl(cloud: Cloud, id: string): NetworkAcl {
  const vpc = vpcWithDefault(cloud, id);
  return vpc ? defaultAclOf(vpc) : find(cloud, 'networkAcls', id);
}

const subnetsBehind = (cloud: Cloud, id: string) => all(cloud, 'subnets').filter((subnet) => aclIdOf(subnet) === id);

const render = (cloud: Cloud, { id: NetworkAclId, vpcId: VpcId, entries, tags }: NetworkAcl): Ec2.NetworkAcl => ({
  NetworkAclId,
  VpcId,
  IsDefault: NetworkAclId === defaultAclId(VpcId),
  Entries: [...entries, ...denyTheRest(follow(cloud, 'vpcs', VpcId))],
  Associations: subnetsBehind(cloud, NetworkAclId).map((subnet) => ({
    NetworkAclId,
    SubnetId: subnet.id,
    NetworkAclAssociationId: aclAssociationId(subnet),
  })),
  Tags: toPairs(tags),
});

/** As AWS keeps it: with its block canonical, and without the ports or types that its protocol ignores. */
function readEntry({
  PortRange,
  IcmpTypeCode,
  CidrBlock,
  Ipv6CidrBlock,
  ...entry
}: Ec2.NetworkAclEntry): Ec2.NetworkAclEntry {
  const { RuleNumber, Protocol } = entry;
  if (CidrBlock && Ipv6CidrBlock) badCombination('An entry has an IPv4 or an IPv6 block, but not both.');
  const block = canonicalCidr(need(CidrBlock ?? Ipv6CidrBlock, 'CidrBlock'));
  if (!block || isIpv6(block) !== Boolean(Ipv6CidrBlock)) badValue(`Invalid block ${CidrBlock ?? Ipv6CidrBlock}.`);
  if (!isBetween(Number(RuleNumber), 1, 32766)) badValue(`Invalid value '${RuleNumber}' for ruleNumber.`);
  if (!isBetween(Number(Protocol), -1, 255)) badValue(`Invalid value '${Protocol}' for protocol.`);
  return {
    ...entry,
    [Ipv6CidrBlock ? 'Ipv6CidrBlock' : 'CidrBlock']: block,
    ...((Protocol === '6' || Protocol === '17') && { PortRange: need(PortRange, 'PortRange') }),
    ...((Protocol === '1' || (Protocol === '58' && Ipv6CidrBlock)) && {
      IcmpTypeCode: need(IcmpTypeCode, 'IcmpTypeCode'),
    }),
  };
}

type EntryKey = Pick<Ec2.NetworkAclEntry, 'Egress' | 'RuleNumber'>;

const entryAt = ({ entries }: NetworkAcl, { Egress, RuleNumber }: EntryKey) =>
  entries.find((entry) => entry.Egress === Egress && entry.RuleNumber === RuleNumber);

const othersThan = (acl: NetworkAcl, key: EntryKey) =>
  without(
    acl.entries,
    entryAt(acl, key) ?? refuse('InvalidNetworkAclEntry.NotFound', `No entry ${key.RuleNumber} in ${acl.id}`),
  );

function setEntries(cloud: Cloud, acl: NetworkAcl, kept: Ec2.NetworkAclEntry[], added?: Ec2.NetworkAclEntry): void {
  const alike = kept.filter(({ Egress, CidrBlock }) => Egress === added?.Egress && !CidrBlock === !added?.CidrBlock);
  if (alike.length >= ENTRY_QUOTA)
    refuse('NetworkAclEntryLimitExceeded', 'The maximum number of network acl entries has been reached.');
  acl.entries = added ? [...kept, added] : kept;
  const vpc = vpcWithDefault(cloud, acl.id);
  if (vpc) vpc.defaultAclEntries = acl.entries;
}

const ENTRY = [
  'NetworkAclId!',
  'RuleNumber!',
  'RuleAction!',
  'Egress!',
  'Protocol!',
  'CidrBlock',
  'Ipv6CidrBlock',
  'PortRange',
  'IcmpTypeCode',
] as const;

export const aclActions = {
  CreateNetworkAcl: action(['VpcId!', 'ClientToken', 'TagSpecifications'], (cloud, input) => {
    const acl = createOnce(cloud, 'networkAcls', input, () => {
      const vpcId = find(cloud, 'vpcs', input.VpcId).id;
      return insert(cloud, 'networkAcls', { vpcId, entries: [], tags: tagsOnCreate('networkAcls', input) });
    });
    return { NetworkAcl: render(cloud, acl) };
  }),

  CreateNetworkAclEntry: action(ENTRY, (cloud, { NetworkAclId, ...entry }) => {
    const acl = findAcl(cloud, NetworkAclId);
    if (entryAt(acl, entry))
      refuse('NetworkAclEntryAlreadyExists', `The network acl entry identified by ${entry.RuleNumber} already exists.`);
    setEntries(cloud, acl, acl.entries, readEntry(entry));
  }),

  ReplaceNetworkAclEntry: action(ENTRY, (cloud, { NetworkAclId, ...entry }) => {
    const acl = findAcl(cloud, NetworkAclId);
    setEntries(cloud, acl, othersThan(acl, entry), readEntry(entry));
  }),

  DeleteNetworkAclEntry: action(['NetworkAclId!', 'RuleNumber!', 'Egress!'], (cloud, { NetworkAclId, ...key }) => {
    const acl = findAcl(cloud, NetworkAclId);
    setEntries(cloud, acl, othersThan(acl, key));
  }),

  ReplaceNetworkAclAssociation: action(
    ['AssociationId!', 'NetworkAclId!'],
    (cloud, { AssociationId, NetworkAclId }) => {
      const subnet = findAssociated(cloud, 'subnets', AssociationId, aclAssociationId);
      checkSameNetwork(subnet, findAcl(cloud, NetworkAclId));
      subnet.aclId = vpcWithDefault(cloud, NetworkAclId) ? undefined : NetworkAclId;
      return { NewAssociationId: aclAssociationId(subnet) };
    },
  ),

  DeleteNetworkAcl: action(['NetworkAclId!'], (cloud, { NetworkAclId }) => {
    if (vpcWithDefault(cloud, NetworkAclId)) badValue(`cannot delete default network ACL ${NetworkAclId}`);
    const { id } = find(cloud, 'networkAcls', NetworkAclId);
    if (subnetsBehind(cloud, id).length > 0) dependencyViolation('networkAcls', id);
    delete cloud.state.networkAcls[id];
  }),

  DescribeNetworkAcls: action(LISTING, (cloud, input) => {
    const shownBehind = ({ id }: NetworkAcl) => subnetsBehind(cloud, id).filter((subnet) => cloud.sees(subnet.id));
    const passes = compileFilters<NetworkAcl>(
      input.Filters,
      {
        'network-acl-id': ({ id }) => id,
        'vpc-id': ({ vpcId }) => vpcId,
        'association.subnet-id': (acl) => shownBehind(acl).map(({ id }) => id),
        'association.association-id': (acl) => shownBehind(acl).map(aclAssociationId),
      },
      { tagsOf: ({ tags }) => tags },
    );
    const acls = [
      ...all(cloud, 'vpcs').map(defaultAclOf),
      ...all(cloud, 'networkAcls').filter(({ id }) => cloud.sees(id)),
    ];
    const page = pageOf(cloud, acls.filter(passes), ({ id }) => id, input);
    return { NetworkAcls: page.items.map((acl) => render(cloud, acl)), NextToken: page.token };
  }),
} satisfies Actions<Ec2.EC2>;
