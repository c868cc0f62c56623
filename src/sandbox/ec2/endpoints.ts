/** VPC endpoints. A gateway endpoint is a route in each of its tables, and any other an interface in each of its subnets. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { hasRepeats, isAmong, toPairs, unique, without } from '../data.js';
import { refuse } from '../errors.js';
import { SECONDS } from '../timings.js';
import { findService, listOfService, serviceName } from './endpoint-services.js';
import {
  addInterface,
  checkAddressesFree,
  interfacesOf,
  pickIpv6Addresses,
  releaseLater,
} from './interface-lifecycle.js';
import { LISTING, list } from './listing.js';
import { all, checkSameNetwork, createOnce, find, follow, insert, inVpc, KINDS, peek } from './resources.js';
import { addSecurityGroup, groupsForInterface } from './security-groups.js';
import type { RouteTable, Subnet, VpcEndpoint } from './state.js';
import { tagsOnCreate } from './tags.js';

const FULL_ACCESS = '{"Statement":[{"Action":"*","Effect":"Allow","Principal":"*","Resource":"*"}]}';

type Settings = Omit<VpcEndpoint, 'id'> & { id?: string };

/** All that an endpoint is to have once a call is done. */
interface Layout {
  settings: Settings;
  subnets: Subnet[];
  tables: RouteTable[];
  addresses?: Ec2.SubnetConfiguration[];
}

const invalid = (message: string): never => refuse('InvalidParameter', message);

const tablesOf = (cloud: Cloud, { id, type, vpcId }: VpcEndpoint): RouteTable[] =>
  type === 'Gateway'
    ? inVpc(cloud, 'routeTables', vpcId).filter(({ routes }) => routes.some(({ target }) => target === id))
    : [];

const subnetsOf = (cloud: Cloud, endpoint: VpcEndpoint): Subnet[] =>
  interfacesOf(cloud, endpoint).map(({ subnetId }) => follow(cloud, 'subnets', subnetId));

function checkPrivateDns(cloud: Cloud, { id, vpcId, service, type, isInboundOnly }: Settings): void {
  const vpc = follow(cloud, 'vpcs', vpcId);
  const siblings = inVpc(cloud, 'vpcEndpoints', vpcId).filter((one) => one.id !== id && one.service === service);
  if (type !== 'Interface' || !findService(cloud, service).hasPrivateDns)
    invalid(`Private DNS can't be enabled because the service ${service} does not provide a private DNS name.`);
  if (!vpc.dnsSupport || !vpc.dnsHostnames)
    invalid(`Enabling private DNS requires both enableDnsSupport and enableDnsHostnames set to true for ${vpcId}`);
  if (siblings.some(({ hasPrivateDns }) => hasPrivateDns))
    invalid(`private-dns-enabled cannot be set because there is already a conflicting DNS domain in the VPC ${vpcId}`);
  if (isInboundOnly && !siblings.some((one) => one.type === 'Gateway' && one.state === 'available'))
    invalid(`To set PrivateDnsOnlyForInboundResolverEndpoint to true, the VPC ${vpcId} must have a Gateway endpoint.`);
}

function checkLayout(cloud: Cloud, { settings, subnets, tables, addresses = [] }: Layout): void {
  const { id, vpcId, service, type, groupIds, policy } = settings;
  const { types, zones, takesPolicy } = findService(cloud, service);
  if (!isAmong(types, type)) invalid(`Endpoint type (${type}) does not match available service types (${types}).`);
  if ((type === 'Gateway' ? subnets : tables).length > 0 || (type !== 'Interface' && groupIds.length > 0))
    invalid(`A ${type} endpoint does not take these route tables, subnets or security groups.`);
  if (type === 'GatewayLoadBalancer' && subnets.length !== 1) invalid('Only one subnet is supported for this type.');
  if (type === 'Interface' && groupIds.length === 0) invalid('An interface endpoint needs a security group.');
  for (const part of [...subnets, ...tables]) checkSameNetwork(part, { id: vpcId, vpcId });
  if (hasRepeats(subnets.map(({ zone }) => zone)))
    refuse('DuplicateSubnetsInSameZone', 'Found another VPC endpoint subnet in the availability zone.');
  for (const subnet of subnets) {
    if (!zones.includes(subnet.zone)) invalid(`The service ${service} does not support the zone of ${subnet.id}.`);
    if (settings.ipAddressType === 'dualstack' && !subnet.ipv6Cidr) invalid(`${subnet.id} has no IPv6 block.`);
  }
  for (const { SubnetId, Ipv4 } of addresses) {
    const subnet = subnets.find((one) => one.id === SubnetId) ?? invalid(`${SubnetId} is not among the subnets.`);
    checkAddressesFree(subnet, Ipv4 ? [Ipv4] : []);
  }
  const listId = listOfService(cloud, service);
  for (const table of tables)
    if (table.routes.some(({ destination, target }) => destination === listId && target !== id))
      refuse('RouteAlreadyExists', `route table ${table.id} already has a route with destination ${listId}`);
  if (policy && !takesPolicy) invalid(`Service ${service} only supports the full-access endpoint policy.`);
  if (settings.hasPrivateDns) checkPrivateDns(cloud, settings);
}

function checkPolicy(document: string | undefined): string | undefined {
  try {
    const statements = document ? [JSON.parse(document).Statement].flat() : [];
    if (statements.every((one) => one.Effect && (one.Principal ?? one.NotPrincipal))) return document;
  } catch {}
  return refuse('InvalidPolicyDocument', 'The policy is no JSON document with a principal in each statement.');
}

function arrange(cloud: Cloud, endpoint: VpcEndpoint, { subnets, tables, addresses = [] }: Omit<Layout, 'settings'>) {
  const { id, groupIds } = endpoint;
  const destination = String(listOfService(cloud, endpoint.service));
  for (const table of tablesOf(cloud, endpoint)) table.routes = table.routes.filter(({ target }) => target !== id);
  for (const table of tables) table.routes.push({ destination, target: id });

  const present = interfacesOf(cloud, endpoint);
  endpoint.interfaceIds = subnets.map((subnet) => {
    const privateIp = addresses.find(({ SubnetId }) => SubnetId === subnet.id)?.Ipv4;
    const type = endpoint.type === 'Interface' ? 'vpc_endpoint' : 'gateway_load_balancer_endpoint';
    const fields = { type, requester: 'amazon-aws', description: `VPC Endpoint Interface ${id}`, privateIp } as const;
    const eni = present.find((one) => one.subnetId === subnet.id && !privateIp) ?? addInterface(cloud, subnet, fields);
    eni.groupIds = [...groupIds];
    if (endpoint.ipAddressType !== 'dualstack') delete eni.ipv6Addresses;
    else eni.ipv6Addresses ??= pickIpv6Addresses(cloud, subnet, 1);
    return eni.id;
  });
  for (const eni of present) if (!endpoint.interfaceIds.includes(eni.id)) releaseLater(cloud, eni.id);
}

function begin(cloud: Cloud, endpoint: VpcEndpoint, state: 'pending' | 'deleting'): VpcEndpoint {
  endpoint.state = state;
  const isGateway = endpoint.type === 'Gateway';
  cloud.schedule('endpointSettles', endpoint.id, isGateway ? SECONDS.gatewayEndpointChange : SECONDS.endpointChange);
  return endpoint;
}

export function settleEndpoint({ state: { vpcEndpoints } }: Cloud, id: string): void {
  const endpoint = vpcEndpoints[id];
  if (endpoint?.state === 'pending') endpoint.state = 'available';
  if (endpoint?.state === 'deleting') delete vpcEndpoints[id];
}

export function addGuardDuty(cloud: Cloud, subnetIds: string[]): string {
  const subnets = subnetIds.map((id) => follow(cloud, 'subnets', id));
  const vpc = follow(cloud, 'vpcs', subnets[0]?.vpcId);
  const group = addSecurityGroup(cloud, vpc, {
    name: `GuardDutyManagedSecurityGroup-${vpc.id}`,
    description: `Associated with VPC-${vpc.id} and tagged as GuardDutyManaged`,
    tags: { GuardDutyManaged: 'true' },
  });
  const endpoint = insert(cloud, 'vpcEndpoints', {
    vpcId: vpc.id,
    service: serviceName(cloud, 'guardduty-data'),
    type: 'Interface',
    state: 'available',
    groupIds: [group.id],
    interfaceIds: [],
    tags: { GuardDutyManaged: 'true' },
  });
  arrange(cloud, endpoint, { subnets, tables: [] });
  return endpoint.id;
}

const render = (cloud: Cloud, endpoint: VpcEndpoint): Ec2.VpcEndpoint => ({
  VpcEndpointId: endpoint.id,
  VpcEndpointType: endpoint.type,
  VpcId: endpoint.vpcId,
  ServiceName: endpoint.service,
  // The SDK's type has a capital, and AWS's replies have none.
  State: endpoint.state as Ec2.State,
  RouteTableIds: tablesOf(cloud, endpoint).map(({ id }) => id),
  SubnetIds: interfacesOf(cloud, endpoint).map(({ subnetId }) => subnetId),
  NetworkInterfaceIds: endpoint.interfaceIds,
  Groups: endpoint.groupIds.map((GroupId) => ({ GroupId })),
  PolicyDocument: endpoint.policy ?? FULL_ACCESS,
  IpAddressType: endpoint.ipAddressType ?? 'ipv4',
  PrivateDnsEnabled: endpoint.hasPrivateDns ?? false,
  DnsOptions: { PrivateDnsOnlyForInboundResolverEndpoint: endpoint.isInboundOnly },
  DnsEntries: endpoint.type === 'Interface' ? [{ DnsName: `${endpoint.id}.vpce.amazonaws.com` }] : [],
  RequesterManaged: false,
  Tags: toPairs(endpoint.tags),
});

/** Where a service has gateway endpoints too, private DNS is only for inbound resolvers unless the call says otherwise. */
function dnsSettings(cloud: Cloud, old: Settings, input: Omit<Ec2.ModifyVpcEndpointRequest, 'VpcEndpointId'>) {
  const hasPrivateDns = input.PrivateDnsEnabled ?? old.hasPrivateDns;
  const given = input.DnsOptions?.PrivateDnsOnlyForInboundResolverEndpoint;
  const hasGateways = listOfService(cloud, old.service) !== undefined;
  if (given && !(hasGateways && hasPrivateDns))
    invalid('PrivateDnsOnlyForInboundResolverEndpoint does not apply here.');
  return {
    hasPrivateDns,
    isInboundOnly: hasPrivateDns && hasGateways ? (given ?? old.isInboundOnly ?? true) : undefined,
  };
}

function edited(present: string[], added: string[] = [], removed: string[] = []): string[] {
  for (const id of removed) if (!present.includes(id)) invalid(`${id} is not associated with the endpoint`);
  return unique([...without(present, ...removed), ...added]);
}

const idsOf = (rows: { id: string }[]) => rows.map(({ id }) => id);

const SHARED = ['PolicyDocument', 'IpAddressType', 'PrivateDnsEnabled', 'DnsOptions', 'SubnetConfigurations'] as const;

export const endpointActions = {
  CreateVpcEndpoint: action(
    [
      ...SHARED,
      'VpcId!',
      'ServiceName!',
      'VpcEndpointType',
      'RouteTableIds',
      'SubnetIds',
      'SecurityGroupIds',
      'ClientToken',
      'TagSpecifications',
    ],
    (cloud, input) => {
      const endpoint = createOnce(cloud, 'vpcEndpoints', input, () => {
        const { VpcEndpointType: type = 'Gateway', RouteTableIds = [], SubnetIds = [], SecurityGroupIds = [] } = input;
        const vpc = find(cloud, 'vpcs', input.VpcId);
        const plain: Settings = {
          vpcId: vpc.id,
          service: String(input.ServiceName),
          type,
          state: 'pending',
          groupIds: type === 'Interface' ? groupsForInterface(cloud, vpc, SecurityGroupIds) : SecurityGroupIds,
          interfaceIds: [],
          policy: checkPolicy(input.PolicyDocument),
          ipAddressType: input.IpAddressType,
          tags: tagsOnCreate('vpcEndpoints', input),
        };
        const layout = {
          settings: { ...plain, ...dnsSettings(cloud, plain, input) },
          subnets: SubnetIds.map((id) => find(cloud, 'subnets', id)),
          tables: RouteTableIds.map((id) => find(cloud, 'routeTables', id)),
          addresses: input.SubnetConfigurations,
        };
        checkLayout(cloud, layout);
        const created = insert(cloud, 'vpcEndpoints', layout.settings);
        arrange(cloud, created, layout);
        return begin(cloud, created, 'pending');
      });
      return { VpcEndpoint: render(cloud, endpoint) };
    },
  ),

  DescribeVpcEndpoints: action([...LISTING, 'VpcEndpointIds'], (cloud, input) => {
    const page = list(cloud, 'vpcEndpoints', input, {
      ids: input.VpcEndpointIds,
      filters: { 'vpc-id': ({ vpcId }) => vpcId, 'service-name': ({ service }) => service },
    });
    return { VpcEndpoints: page.items.map((endpoint) => render(cloud, endpoint)), NextToken: page.token };
  }),

  ModifyVpcEndpoint: action(
    [
      ...SHARED,
      'VpcEndpointId!',
      'ResetPolicy',
      'AddRouteTableIds',
      'RemoveRouteTableIds',
      'AddSubnetIds',
      'RemoveSubnetIds',
      'AddSecurityGroupIds',
      'RemoveSecurityGroupIds',
    ],
    (cloud, input) => {
      const endpoint = find(cloud, 'vpcEndpoints', input.VpcEndpointId);
      if (endpoint.state !== 'available') refuse('OperationInProgress', 'VpcEndpoint modify operation in progress');
      const groupIds = edited(endpoint.groupIds, input.AddSecurityGroupIds, input.RemoveSecurityGroupIds);
      groupsForInterface(cloud, follow(cloud, 'vpcs', endpoint.vpcId), groupIds);
      const subnetIds = edited(idsOf(subnetsOf(cloud, endpoint)), input.AddSubnetIds, input.RemoveSubnetIds);
      const tableIds = edited(idsOf(tablesOf(cloud, endpoint)), input.AddRouteTableIds, input.RemoveRouteTableIds);
      const layout = {
        settings: {
          ...endpoint,
          ...dnsSettings(cloud, endpoint, input),
          groupIds,
          policy: input.ResetPolicy ? undefined : (checkPolicy(input.PolicyDocument) ?? endpoint.policy),
          ipAddressType: input.IpAddressType ?? endpoint.ipAddressType,
        },
        subnets: subnetIds.map((id) => find(cloud, 'subnets', id)),
        tables: tableIds.map((id) => find(cloud, 'routeTables', id)),
        addresses: input.SubnetConfigurations,
      };
      checkLayout(cloud, layout);
      arrange(cloud, Object.assign(endpoint, layout.settings), layout);
      begin(cloud, endpoint, 'pending');
      return { Return: true };
    },
  ),

  /** The call succeeds even if it deletes nothing, and lists what it could not. */
  DeleteVpcEndpoints: action(['VpcEndpointIds!'], (cloud, input) => {
    const Unsuccessful: Ec2.UnsuccessfulItem[] = [];
    for (const ResourceId of input.VpcEndpointIds) {
      const fail = (Code: string, Message: string) => Unsuccessful.push({ ResourceId, Error: { Code, Message } });
      const endpoint = peek(cloud, 'vpcEndpoints', ResourceId);
      const isRoutedTo = all(cloud, 'routeTables').some(({ routes }) =>
        routes.some((one) => one.target === ResourceId),
      );
      if (!endpoint) fail(KINDS.vpcEndpoints.notFound, `The Vpc Endpoint Id '${ResourceId}' does not exist`);
      else if (endpoint.type === 'GatewayLoadBalancer' && isRoutedTo)
        fail('InvalidParameter', 'Endpoint must be removed from route table before deletion');
      else if (endpoint.state !== 'deleting') {
        arrange(cloud, endpoint, { subnets: [], tables: [] });
        begin(cloud, endpoint, 'deleting');
      }
    }
    return { Unsuccessful };
  }),
} satisfies Actions<Ec2.EC2>;
