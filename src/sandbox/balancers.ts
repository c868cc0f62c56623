/** What Classic, application and network load balancers have in common. */
import { prefixLength } from './cidr.js';
import type { Cloud } from './cloud.js';
import { hasRepeats, rowsOf, unique } from './data.js';
import { addInterface, releaseLater } from './ec2/interface-lifecycle.js';
import { follow, peek } from './ec2/resources.js';
import type { Subnet } from './ec2/state.js';
import { freeAddressCount } from './ec2/subnets.js';
import type { Balancer, BalancerNode } from './elbv2/state.js';
import { checkRange, invalid, misconfigured, refuse } from './errors.js';
import { paginate } from './paging.js';

export const MARKER_PAGING = ['Marker', 'PageSize'] as const;

type Paging = { Marker?: string; PageSize?: number };

export function markerPage<Item>(
  cloud: Cloud,
  items: readonly Item[],
  keyOf: (item: Item) => string,
  { Marker, PageSize = 400 }: Paging,
) {
  checkRange('PageSize', PageSize, 1, 400);
  return paginate(cloud, items, keyOf, { token: Marker, size: PageSize });
}

/** A page of the resources that do not lag, in order of ARN. */
export function arnPage<Item extends { arn: string }>(cloud: Cloud, items: Item[], paging: Paging) {
  const visible = items.filter(({ arn }) => cloud.sees(arn));
  return markerPage(cloud, visible, ({ arn }) => arn, paging);
}

export function atMost20(items: string[]): string[] {
  if (items.length > 20) invalid('At most 20 resources can be named in one call');
  return unique(items);
}

export function checkName(name: string): void {
  if (!/^(?!-)[a-zA-Z0-9-]{1,32}(?<!-)$/.test(name)) {
    invalid(`The name '${name}' must have up to 32 letters, digits and hyphens, with no hyphen at either end`);
  }
}

export function readScheme(scheme = 'internet-facing'): 'internal' | 'internet-facing' {
  return scheme === 'internal' || scheme === 'internet-facing'
    ? scheme
    : refuse('InvalidScheme', `Invalid scheme '${scheme}'`);
}

export function findSubnets(cloud: Cloud, ids: string[]): Subnet[] {
  return ids.map((id) => peek(cloud, 'subnets', id) ?? refuse('SubnetNotFound', `The subnet ID '${id}' is not valid`));
}

/** Checks the subnets that a load balancer is to end up in, and gives their VPC. */
export function checkPlacement(cloud: Cloud, subnets: Subnet[], scheme: string, vpcId = subnets[0]?.vpcId): string {
  if (!vpcId || subnets.length === 0) invalid('At least one subnet must be specified');
  if (subnets.some((subnet) => subnet.vpcId !== vpcId))
    refuse('InvalidSubnet', 'The subnets must all be in the VPC of the load balancer');
  if (hasRepeats(subnets.map(({ zone }) => zone))) {
    misconfigured('A load balancer cannot be attached to multiple subnets in the same AZ');
  }
  if (scheme === 'internet-facing' && !follow(cloud, 'vpcs', vpcId).internetGatewayId) {
    refuse('InvalidSubnet', `VPC ${vpcId} has no internet gateway`);
  }
  return vpcId;
}

export function checkRoom(subnet: Subnet): void {
  if (prefixLength(subnet.cidr) > 27 || freeAddressCount(subnet) < 8) {
    refuse(
      'InvalidSubnet',
      `Not enough IP space available in ${subnet.id}. ELB requires a /27 with at least 8 free IP addresses.`,
    );
  }
}

export function checkGroups(cloud: Cloud, vpcId: string, ids: string[]): string[] {
  for (const id of ids) {
    if (peek(cloud, 'securityGroups', id)?.vpcId !== vpcId)
      refuse('InvalidSecurityGroup', `Security group '${id}' does not exist in ${vpcId}`);
  }
  if (unique(ids).length > 5) misconfigured('A load balancer can have at most 5 security groups');
  return unique(ids);
}

/** `path` is the end of the load balancer's ARN: `name`, `app/name/id` or `net/name/id`. */
export function addNode(
  cloud: Cloud,
  balancer: Balancer,
  path: string,
  subnet: Subnet,
  privateIp?: string,
): BalancerNode {
  const { id: interfaceId } = addInterface(cloud, subnet, {
    description: `ELB ${path}`,
    requester: 'amazon-elb',
    type: path.startsWith('net/') ? 'network_load_balancer' : 'interface',
    groupIds: balancer.groupIds,
    wantsPublicIp: balancer.scheme === 'internet-facing',
    privateIp,
  });
  const node = { zone: subnet.zone, subnetId: subnet.id, interfaceId, privateIp };
  balancer.nodes.push(node);
  return node;
}

export function removeNodes(
  cloud: Cloud,
  balancer: Balancer,
  isRemoved: (node: BalancerNode) => boolean = () => true,
): void {
  for (const node of balancer.nodes.filter(isRemoved)) releaseLater(cloud, node.interfaceId);
  balancer.nodes = balancer.nodes.filter((node) => !isRemoved(node));
}

export function setGroups(cloud: Cloud, balancer: Balancer, ids: string[]): void {
  balancer.groupIds = checkGroups(cloud, balancer.vpcId, ids);
  const interfaceIds = balancer.nodes.map((node) => node.interfaceId);
  for (const eni of rowsOf(cloud.state.networkInterfaces, interfaceIds)) eni.groupIds = [...balancer.groupIds];
}

export function dnsName(cloud: Cloud, name: string, scheme: string): string {
  return `${scheme === 'internal' ? 'internal-' : ''}${name}-${cloud.newHex(10)}.${cloud.state.region}.elb.amazonaws.com`;
}

export const HOSTED_ZONE_ID = 'Z35SXDOTRQ7X7K';
export const DEFAULT_SSL_POLICY = 'ELBSecurityPolicy-2016-08';

export const subnetIdsOf = ({ nodes }: Balancer): string[] => nodes.map((node) => node.subnetId);
