/** Blocks that join or leave a VPC or a subnet. Each takes effect a moment after its call, and stays listed once it has left. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import { canonicalCidr, containsBlock, isIpv6, overlaps, prefixLength } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { without } from '../data.js';
import { badCombination, refuse } from '../errors.js';
import { SECONDS } from '../timings.js';
import { associationsOf, heldBlocksOf, networkBlock, newIpv6Block, renderIpv4, renderIpv6 } from './blocks.js';
import { all, find, follow, inVpc } from './resources.js';
import { addRule, EVERYTHING, rulesOf } from './rules.js';
import type { BlockAssociation, Subnet, Vpc } from './state.js';

const MOST_IPV4_BLOCKS = 5;
const PRIVATE_BLOCKS = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '198.19.0.0/16'];

function checkSecondary(vpc: Vpc, cidr: string): void {
  const held = heldBlocksOf(vpc).filter((block) => !isIpv6(block));
  if (held.some((block) => overlaps(block, cidr)))
    refuse('CidrConflict', `CIDR range conflicts with a block of ${vpc.id}: ${cidr}`);
  const familyOf = (block: string) => PRIVATE_BLOCKS.find((whole) => containsBlock(whole, block));
  if (familyOf(cidr) && familyOf(cidr) !== familyOf(vpc.cidr))
    refuse('InvalidVpc.Range', `The CIDR '${cidr}' is restricted. Use a CIDR from the same private address range.`);
  if (held.length >= MOST_IPV4_BLOCKS)
    refuse('CidrLimitExceeded', `This network '${vpc.id}' has met its maximum number of allowed CIDRs: 5`);
}

/** The canonical form of an IPv6 block that a subnet of this VPC can take. */
export function subnetIpv6Block(cloud: Cloud, vpc: Vpc, text: string): string {
  const cidr = canonicalCidr(text);
  const fits = cidr && vpc.ipv6Cidr && containsBlock(vpc.ipv6Cidr, cidr) && [56, 60, 64].includes(prefixLength(cidr));
  if (!fits) refuse('InvalidSubnet.Range', `The IPv6 CIDR '${text}' is invalid.`);
  if (inVpc(cloud, 'subnets', vpc.id).some((subnet) => heldBlocksOf(subnet).some((block) => overlaps(block, cidr))))
    refuse('InvalidSubnet.Conflict', `The IPv6 CIDR '${cidr}' conflicts with another subnet`);
  return cidr;
}

function record(cloud: Cloud, owner: Vpc | Subnet, association: BlockAssociation): BlockAssociation {
  owner.associations = [...(owner.associations ?? []).filter(({ id }) => id !== association.id), association];
  cloud.schedule('blockSettles', association.id, SECONDS.blockChange);
  return association;
}

const associate = (cloud: Cloud, owner: Vpc | Subnet, cidr: string) =>
  record(cloud, owner, { id: cloud.newId(owner.id.replace(/-.*/, '-cidr-assoc')), cidr, state: 'associating' });

export function blockAssociation<Owner extends Vpc | Subnet>(owners: Owner[], id: unknown) {
  const pairs = owners.flatMap((owner) => associationsOf(owner).map((association) => ({ owner, association })));
  return pairs.find(({ association }) => association.id === id);
}

function findAssociation<Owner extends Vpc | Subnet>(owners: Owner[], id: string, noun: 'Vpc' | 'Subnet') {
  const found = blockAssociation(owners, id);
  if (found?.association.state === 'associating') refuse('IncorrectState', `The association ${id} is not complete.`);
  return found?.association.state === 'associated'
    ? found
    : refuse(`Invalid${noun}CidrBlockAssociationID.NotFound`, `The CIDR block association ID '${id}' does not exist`);
}

/** A group that still has only the egress rule which it was made with gets that rule's twin. */
function openUneditedGroups(cloud: Cloud, vpc: Vpc): void {
  for (const group of inVpc(cloud, 'securityGroups', vpc.id)) {
    const egress = rulesOf(cloud, group, true).map(({ protocol, peer }) => `${protocol} ${peer}`);
    if (egress.join() === '-1 0.0.0.0/0') addRule(cloud, group, true, { ...EVERYTHING, peer: '::/0' });
  }
}

export function settleBlock(cloud: Cloud, id: string): void {
  const found = blockAssociation([...all(cloud, 'vpcs'), ...all(cloud, 'subnets')], id);
  if (!found) return;
  const { owner, association } = found;
  const { cidr } = association;
  const isJoining = association.state === 'associating';
  association.state = isJoining ? 'associated' : 'disassociated';
  if (isIpv6(cidr)) owner.ipv6Cidr = isJoining ? cidr : undefined;
  if ('vpcId' in owner) return;
  if (!isIpv6(cidr))
    owner.secondaryCidrs = [...without(owner.secondaryCidrs ?? [], cidr), ...(isJoining ? [cidr] : [])];
  for (const table of inVpc(cloud, 'routeTables', owner.id)) {
    table.routes = table.routes.filter(({ destination }) => destination !== cidr);
    if (isJoining) table.routes.push({ destination: cidr, target: 'local' });
  }
  if (isJoining && isIpv6(cidr)) openUneditedGroups(cloud, owner);
}

const renderForVpc = ({ id: VpcId }: Vpc, association: BlockAssociation) =>
  isIpv6(association.cidr)
    ? { VpcId, Ipv6CidrBlockAssociation: renderIpv6(association) }
    : { VpcId, CidrBlockAssociation: renderIpv4(association) };

export const blockActions = {
  /** AWS allows a VPC five IPv6 blocks, and the sandbox one. */
  AssociateVpcCidrBlock: action(['VpcId!', 'CidrBlock', 'AmazonProvidedIpv6CidrBlock'], (cloud, input) => {
    const vpc = find(cloud, 'vpcs', input.VpcId);
    if (!input.AmazonProvidedIpv6CidrBlock) {
      const cidr = networkBlock(input.CidrBlock, 'InvalidVpc.Range');
      checkSecondary(vpc, cidr);
      return renderForVpc(vpc, associate(cloud, vpc, cidr));
    }
    if (input.CidrBlock) badCombination('A request can associate an IPv4 or an IPv6 block, but not both.');
    if (heldBlocksOf(vpc).some(isIpv6)) refuse('CidrLimitExceeded', `${vpc.id} has an IPv6 block already.`);
    return renderForVpc(vpc, associate(cloud, vpc, newIpv6Block(cloud)));
  }),

  DisassociateVpcCidrBlock: action(['AssociationId!'], (cloud, { AssociationId }) => {
    const { owner: vpc, association } = findAssociation(all(cloud, 'vpcs'), AssociationId, 'Vpc');
    const { cidr } = association;
    if (cidr === vpc.cidr) refuse('OperationNotPermitted', `The primary block of ${vpc.id} cannot be disassociated.`);
    const blocks = inVpc(cloud, 'subnets', vpc.id).flatMap((subnet) => [subnet.cidr, ...heldBlocksOf(subnet)]);
    if (blocks.some((block) => containsBlock(cidr, block)))
      refuse('InvalidCidr.InUse', `The vpc ${vpc.id} currently has a subnet within CIDR block ${cidr}`);
    return renderForVpc(vpc, record(cloud, vpc, { ...association, state: 'disassociating' }));
  }),

  AssociateSubnetCidrBlock: action(['SubnetId!', 'Ipv6CidrBlock!'], (cloud, { SubnetId, Ipv6CidrBlock }) => {
    const subnet = find(cloud, 'subnets', SubnetId);
    if (heldBlocksOf(subnet).length > 0) refuse('CidrLimitExceeded', `${SubnetId} has an IPv6 block already.`);
    const cidr = subnetIpv6Block(cloud, follow(cloud, 'vpcs', subnet.vpcId), String(Ipv6CidrBlock));
    return { SubnetId, Ipv6CidrBlockAssociation: renderIpv6(associate(cloud, subnet, cidr)) };
  }),

  DisassociateSubnetCidrBlock: action(['AssociationId!'], (cloud, { AssociationId }) => {
    const { owner: subnet, association } = findAssociation(all(cloud, 'subnets'), AssociationId, 'Subnet');
    const isUsed =
      all(cloud, 'networkInterfaces').some((eni) => eni.subnetId === subnet.id && eni.ipv6Addresses?.length) ||
      Object.values(cloud.state.loadBalancers).some(
        ({ ipAddressType, nodes }) => ipAddressType !== 'ipv4' && nodes.some(({ subnetId }) => subnetId === subnet.id),
      );
    if (isUsed || subnet.attributes?.AssignIpv6AddressOnCreation)
      refuse('InvalidCidr.InUse', `The subnet ${subnet.id} has or assigns addresses within ${association.cidr}`);
    const leaving = record(cloud, subnet, { ...association, state: 'disassociating' });
    return { SubnetId: subnet.id, Ipv6CidrBlockAssociation: renderIpv6(leaving) };
  }),
} satisfies Actions<Ec2.EC2>;
