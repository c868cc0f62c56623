import type { DhcpOptions, IpPermission, NetworkAcl, SecurityGroup, Subnet, Vpc } from '@aws-sdk/client-ec2';
import { listBy } from '../../../aws/filters.js';
import {
  listFlowLogs,
  listNatGateways,
  listNetworkAcls,
  listRouteTables,
  listSecurityGroupRules,
  listSecurityGroups,
  listSubnets,
  listVpcs,
} from '../../../aws/listings.js';
import type { Id } from '../../../model/id.js';
import { LAST_ACL_NUMBER } from '../../../model/kinds/network/network-acl.js';
import { associationsIn, IPV6, isStaying } from '../../../model/kinds/network/ranges.js';
import { awsDestinationOf } from '../../../model/kinds/network/routes.js';
import { type Finding, type Findings, listWithIds, type Search, tagsOnPart } from '../../extras/extra.js';
import type { Reading } from '../../reader.js';
import { inlineInterfacesOf } from '../machines/instance-extras.js';
import { isOfGatewayEndpoint } from './route-table.js';

const vpcsWithIds = listWithIds(listVpcs, 'vpc-id', 'vpc');

const aclsInVpcs = listWithIds(listNetworkAcls, 'vpc-id', 'vpc');

export const vpcs: Search = async (ids, reading) =>
  (await vpcsWithIds(ids, reading)).map(({ InstanceTenancy, EncryptionControl, ...found }) => [
    found.VpcId,
    [
      InstanceTenancy === 'dedicated' && { noun: 'dedicated tenancy', input: { InstanceTenancy } },
      EncryptionControl?.Mode && { noun: 'its encryption control', hazard: 'exposure' },
      ...rangesOf(found),
    ],
  ]);

const rangesOf = (found: Vpc | Subnet): Finding[] =>
  associationsIn(found)
    .filter(isStaying)
    .map(({ range, cidr }) =>
      range === IPV6
        ? { noun: `its IPv6 range, ${cidr}`, field: 'ipv6' }
        : { noun: `its second range, ${cidr}`, field: 'secondaryCidrs' },
    );

/** AWS makes a VPC's own group let its members reach each other and anything else. */
function hasDefaultRules({ GroupId, IpPermissions = [], IpPermissionsEgress = [] }: SecurityGroup): boolean {
  const peersOf = (permissions: IpPermission[]) =>
    permissions.flatMap(({ IpProtocol, IpRanges = [], Ipv6Ranges = [], UserIdGroupPairs = [], PrefixListIds = [] }) =>
      [
        ...IpRanges.map(({ CidrIp }) => CidrIp),
        ...Ipv6Ranges.map(({ CidrIpv6 }) => CidrIpv6).filter(
          (range) => range !== '::/0' || permissions === IpPermissions,
        ),
        ...UserIdGroupPairs.map((pair) => pair.GroupId),
        ...PrefixListIds.map(({ PrefixListId }) => PrefixListId),
      ].map((peer) => `${IpProtocol} ${peer}`),
    );
  return String(peersOf(IpPermissions)) === `-1 ${GroupId}` && String(peersOf(IpPermissionsEgress)) === '-1 0.0.0.0/0';
}

export const defaultGroups: Search = async (ids, reading) =>
  (await listWithIds(listSecurityGroups, 'vpc-id', 'vpc')(ids, reading))
    .filter((group) => group.GroupName === 'default' && !hasDefaultRules(group))
    .map(({ VpcId }) => [VpcId, ['the edits to its default security group']]);

export const mainTables: Search = async (ids, reading) =>
  (await listWithIds(listRouteTables, 'vpc-id', 'vpc')(ids, reading))
    .filter(({ Associations = [] }) => Associations.some(({ Main }) => Main))
    .map(({ VpcId, RouteTableId: resource, Routes = [] }) => [
      VpcId,
      Routes.map(
        (route) =>
          route.GatewayId !== 'local' && { noun: `its main table's route to ${awsDestinationOf(route)}`, resource },
      ),
    ]);

export const subnets: Search = async (ids, reading) =>
  (await listWithIds(listSubnets, 'subnet-id', 'subnet')(ids, reading)).map((found) => {
    const { HostnameType = 'ip-name', ...records } = found.PrivateDnsNameOptionsOnLaunch ?? {};
    return [
      found.SubnetId,
      [
        ...rangesOf(found),
        found.AssignIpv6AddressOnCreation && { noun: 'IPv6 addresses for new interfaces', field: 'assignIpv6' },
        found.EnableDns64 && 'DNS64',
        (HostnameType !== 'ip-name' || Object.values(records).includes(true)) && 'its host name options',
        found.OutpostArn && `its place on the Outpost ${found.OutpostArn}`,
      ],
    ];
  });

export const routeTables: Search = async (ids, reading) =>
  (await listWithIds(listRouteTables, 'route-table-id', 'rtb')(ids, reading)).map(
    ({ RouteTableId, Routes = [], PropagatingVgws = [] }) => [
      RouteTableId,
      [
        ...Routes.filter(isOfGatewayEndpoint).map((route) => ({
          noun: `the route to ${awsDestinationOf(route)}`,
          resource: route.GatewayId,
        })),
        ...PropagatingVgws.map(({ GatewayId }) => `route propagation from ${GatewayId}`),
      ],
    ],
  );

export const ruleTags: Search = async (ids, reading) =>
  (await listWithIds(listSecurityGroupRules, 'group-id', 'sg')(ids, reading)).map(
    ({ GroupId, SecurityGroupRuleId, Tags }) => [GroupId, tagsOnPart(`the rule ${SecurityGroupRuleId}`, Tags)],
  );

export const natGateways: Search = async (ids, reading) =>
  (await listWithIds(listNatGateways, 'nat-gateway-id', 'nat')(ids, reading)).map(
    ({ NatGatewayId, NatGatewayAddresses = [] }) => [
      NatGatewayId,
      NatGatewayAddresses.map(
        ({ IsPrimary, PublicIp, PrivateIp }) => IsPrimary === false && `the address ${PublicIp ?? PrivateIp}`,
      ),
    ],
  );

export const flowLogs: Search = async (ids, reading) => {
  const interfaces = await inlineInterfacesOf(ids, reading);
  const instanceOf = new Map(
    interfaces.map(({ NetworkInterfaceId, Attachment }) => [NetworkInterfaceId, Attachment?.InstanceId]),
  );
  const watchable = [...ids.filter((id) => !id.startsWith('i-')), ...instanceOf.keys()];
  const logs = await listBy('resource-id', watchable, (filters) => listFlowLogs(reading.aws, filters));
  return logs.map(({ ResourceId, FlowLogId }) => [
    instanceOf.get(ResourceId) ?? ResourceId,
    [{ noun: `the flow log ${FlowLogId}`, resource: FlowLogId }],
  ]);
};

function allowsEverything({ Entries = [] }: NetworkAcl): boolean {
  const own = Entries.filter(({ RuleNumber = 0 }) => RuleNumber <= LAST_ACL_NUMBER);
  const isOpen = (isEgress: boolean) =>
    own.some(
      ({ Egress, Protocol, CidrBlock }) => Egress === isEgress && Protocol === '-1' && CidrBlock === '0.0.0.0/0',
    );
  return own.every(({ RuleAction }) => RuleAction === 'allow') && isOpen(false) && isOpen(true);
}

/** A new subnet gets its VPC's default ACL, and a new VPC's default ACL allows everything. */
export const networkAcls: Search = async (ids, reading) => {
  const [ofSubnets, ofVpcs] = await Promise.all([
    listWithIds(listNetworkAcls, 'association.subnet-id', 'subnet')(ids, reading),
    aclsInVpcs(ids, reading),
  ]);
  const hazard = 'exposure';
  return [
    ...ofSubnets
      .filter(({ IsDefault }) => !IsDefault)
      .flatMap(({ NetworkAclId, Associations = [] }) =>
        Associations.map(
          ({ SubnetId }): Findings => [
            SubnetId,
            [{ noun: `the network ACL ${NetworkAclId}`, hazard, field: 'networkAcl' }],
          ],
        ),
      ),
    ...ofVpcs
      .filter((acl) => acl.IsDefault && !allowsEverything(acl))
      .map(({ VpcId }): Findings => [VpcId, [{ noun: 'the entries of its default network ACL', hazard }]]),
  ];
};

export async function readCustomAcls(ids: Id[], reading: Reading): Promise<Id[][]> {
  const custom = (await aclsInVpcs(ids, reading)).filter(({ IsDefault }) => !IsDefault);
  return ids.map((id) => custom.flatMap(({ VpcId, NetworkAclId }) => (VpcId === id ? [NetworkAclId] : [])).sort());
}

/** AWS does not mark the set that it gives to new VPCs, so that set is known by what it holds. */
const isRegional = ({ DhcpConfigurations = [] }: DhcpOptions) =>
  DhcpConfigurations.flatMap(({ Values = [] }) => Values).every(({ Value }) =>
    Value?.match(/^(AmazonProvidedDNS|(ec2|[a-z\d-]+\.compute)\.internal)$/),
  );

export const vpcOptions: Search = async (ids, reading) => {
  const { aws } = reading;
  const found = await vpcsWithIds(ids, reading);
  const setIds = found.flatMap(({ DhcpOptionsId }) => DhcpOptionsId ?? []);
  const sets = await listBy('dhcp-options-id', setIds, (Filters) =>
    aws.list('ec2:DescribeDhcpOptions', { Filters, MaxResults: 1000 }, (page) => page.DhcpOptions),
  );
  return Promise.all(
    found.map(async ({ VpcId, DhcpOptionsId }) => {
      const { EnableDnsSupport } = await aws.call('ec2:DescribeVpcAttribute', { VpcId, Attribute: 'enableDnsSupport' });
      const isCustom = sets.some((set) => set.DhcpOptionsId === DhcpOptionsId && !isRegional(set));
      return [
        VpcId,
        [
          isCustom && `the DHCP options ${DhcpOptionsId}`,
          EnableDnsSupport?.Value === false && "its opting out of AWS's DNS server",
        ],
      ];
    }),
  );
};
