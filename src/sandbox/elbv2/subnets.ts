import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { acceptOnly, need } from '../action.js';
import { addNode, checkPlacement, checkRoom, findSubnets, removeNodes } from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { hasRepeats, lookup } from '../data.js';
import { associate, checkAddressesFree } from '../ec2/interface-lifecycle.js';
import { follow, peek } from '../ec2/resources.js';
import type { Subnet } from '../ec2/state.js';
import { invalid, misconfigured, refusalOf, refuse } from '../errors.js';
import type { BalancerNode, LoadBalancer } from './state.js';

type Mapping = Omit<BalancerNode, 'zone' | 'subnetId' | 'interfaceId'> & { subnet: Subnet };

type Placed = Pick<LoadBalancer, 'type' | 'scheme' | 'nodes' | 'ipAddressType' | 'sourceNat'> & { vpcId?: string };

export function readMappings(
  cloud: Cloud,
  { Subnets, SubnetMappings }: Pick<Elb.SetSubnetsInput, 'Subnets' | 'SubnetMappings'>,
): Mapping[] {
  if (Subnets?.length && SubnetMappings?.length) invalid('You cannot specify both subnets and subnet mappings');
  const mappings: Elb.SubnetMapping[] = Subnets?.length
    ? Subnets.map((SubnetId) => ({ SubnetId }))
    : (SubnetMappings ?? []);
  return mappings.flatMap((mapping) => {
    acceptOnly(
      mapping,
      ['SubnetId', 'AllocationId', 'PrivateIPv4Address', 'IPv6Address', 'SourceNatIpv6Prefix'],
      'SubnetMappings',
    );
    const addresses = {
      allocationId: mapping.AllocationId,
      privateIp: mapping.PrivateIPv4Address,
      ipv6Address: mapping.IPv6Address,
      sourceNatPrefix: mapping.SourceNatIpv6Prefix,
    };
    return findSubnets(cloud, [need(mapping.SubnetId, 'SubnetId')]).map((subnet) => ({ subnet, ...addresses }));
  });
}

export function checkAddressType({ type, ipAddressType }: Placed, subnets: Subnet[]): void {
  const known = ['ipv4', 'dualstack', ...(type === 'application' ? ['dualstack-without-public-ipv4'] : [])];
  if (!known.includes(ipAddressType))
    invalid(`The address type '${ipAddressType}' is not valid for this load balancer`);
  const lacking = ipAddressType !== 'ipv4' && subnets.find((subnet) => !subnet.ipv6Cidr);
  if (lacking)
    refuse('InvalidSubnet', `You must specify subnets with an associated IPv6 CIDR block: ${lacking.id} has none`);
}

function checkNewNode(cloud: Cloud, { type, scheme }: Placed, { subnet, allocationId, privateIp }: Mapping): void {
  if (type === 'application') checkRoom(subnet);
  if (allocationId) {
    if (type !== 'network' || scheme === 'internal')
      invalid('Elastic IPs are only for internet-facing network load balancers');
    const address =
      peek(cloud, 'addresses', allocationId) ??
      refuse('AllocationIdNotFound', `Allocation ID '${allocationId}' not found`);
    if (address.association) refuse('ResourceInUse', `The allocation ID '${allocationId}' is not available for use`);
  }
  if (!privateIp) return;
  if (type !== 'network' || scheme !== 'internal')
    invalid('Private addresses are only for internal network load balancers');
  const refusal = refusalOf(() => checkAddressesFree(subnet, [privateIp]));
  if (refusal) refuse(refusal.code.endsWith('InUse') ? 'ResourceInUse' : 'InvalidSubnet', refusal.message);
}

/** Checks the subnets that the load balancer is to end up in, and gives their VPC. */
export function checkMappings(cloud: Cloud, balancer: Placed, mappings: Mapping[]): string {
  const subnets = mappings.map(({ subnet }) => subnet);
  const vpcId = checkPlacement(cloud, subnets, balancer.scheme, balancer.vpcId);
  if (balancer.type === 'application' && subnets.length < 2)
    invalid('At least two subnets in two different Availability Zones must be specified');
  if (hasRepeats(mappings.flatMap(({ allocationId }) => allocationId ?? [])))
    invalid('An allocation ID can be used only once');
  checkAddressType(balancer, subnets);
  if (balancer.ipAddressType === 'ipv4' && (balancer.sourceNat === 'on' || mappings.some((one) => one.ipv6Address)))
    invalid('IPv6 addresses and source NAT are only for dual-stack load balancers');
  if (balancer.sourceNat !== 'on' && mappings.some((one) => one.sourceNatPrefix))
    invalid('A source NAT prefix needs EnablePrefixForIpv6SourceNat');
  for (const mapping of mappings) {
    const node = balancer.nodes.find(({ zone }) => zone === mapping.subnet.zone);
    const stays = node?.subnetId === mapping.subnet.id;
    if (!stays) checkNewNode(cloud, balancer, mapping);
    const readdressed = (['allocationId', 'privateIp', 'ipv6Address'] as const).some(
      (field) => mapping[field] && mapping[field] !== node?.[field],
    );
    if (stays ? readdressed : node && balancer.type === 'network') {
      misconfigured(`The subnet or address in ${mapping.subnet.zone} cannot be changed; remove the zone first`);
    }
  }
  return vpcId;
}

export function applyMappings(cloud: Cloud, balancer: LoadBalancer, mappings: Mapping[]): void {
  removeNodes(cloud, balancer, (node) => !mappings.some(({ subnet }) => subnet.id === node.subnetId));
  for (const { subnet, allocationId, privateIp, ipv6Address, sourceNatPrefix } of mappings) {
    const staying = balancer.nodes.find((node) => node.subnetId === subnet.id);
    const node =
      staying ?? addNode(cloud, balancer, balancer.arn.slice(balancer.arn.indexOf('/') + 1), subnet, privateIp);
    node.sourceNatPrefix = sourceNatPrefix;
    node.ipv6Address ??= ipv6Address;
    if (staying || !allocationId) continue;
    node.allocationId = allocationId;
    associate(cloud, follow(cloud, 'addresses', allocationId), follow(cloud, 'networkInterfaces', node.interfaceId));
  }
}

export function renderZones(cloud: Cloud, balancer: LoadBalancer): Elb.AvailabilityZone[] {
  return balancer.nodes.map(({ zone, subnetId, allocationId, privateIp, ipv6Address, sourceNatPrefix }) => {
    const IpAddress = lookup(cloud.state.addresses, allocationId)?.publicIp;
    const address = { AllocationId: allocationId, IpAddress, PrivateIPv4Address: privateIp, IPv6Address: ipv6Address };
    return {
      ZoneName: zone,
      SourceNatIpv6Prefixes: sourceNatPrefix ? [sourceNatPrefix] : undefined,
      SubnetId: subnetId,
      LoadBalancerAddresses: allocationId || privateIp || ipv6Address ? [address] : [],
    };
  });
}
