import { addressCount, addressesDown, containsAddress, isAddress, offsetIn } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { hasRepeats, lookup, rowsOf, without } from '../data.js';
import { badValue, refuse } from '../errors.js';
import { SECONDS } from '../timings.js';
import { removeFlowLogsOf } from './flow-logs.js';
import { follow, insert } from './resources.js';
import type { Address, Instance, NetworkInterface, Subnet } from './state.js';

const FIRST_USABLE_OFFSET = 4;

/** Refuses unless each of these private addresses can be had in the subnet. */
export function checkAddressesFree(subnet: Subnet, addresses: string[]): void {
  if (hasRepeats(addresses)) badValue('A private address was specified more than once.');
  for (const address of addresses) {
    if (!isAddress(address) || !containsAddress(subnet.cidr, address)) {
      badValue(`Address ${address} does not fall within the subnet's address range`);
    }
    const offset = offsetIn(subnet.cidr, address);
    if (offset < FIRST_USABLE_OFFSET || offset === addressCount(subnet.cidr) - 1) {
      badValue(`Address ${address} is in subnet's reserved address range`);
    }
    if (subnet.leases[address]) refuse('InvalidIPAddress.InUse', `Address ${address} is in use.`);
  }
}

/** Takes from the top of the block, since people fix addresses near its start. */
export function pickAddresses(subnet: Subnet, count: number, taken: string[] = []): string[] {
  const picked: string[] = [];
  for (const address of addressesDown(subnet.cidr, addressCount(subnet.cidr) - 2, FIRST_USABLE_OFFSET)) {
    if (picked.length >= count) break;
    if (!subnet.leases[address] && !taken.includes(address)) picked.push(address);
  }
  if (picked.length < count)
    refuse('InsufficientFreeAddressesInSubnet', `There are not enough free addresses in subnet '${subnet.id}'.`);
  return picked;
}

export function checkIpv6Block({ id, ipv6Cidr }: Subnet, count: number): void {
  if (count > 0 && !ipv6Cidr) badValue(`The subnet ${id} does not contain any IPv6 CIDR block ranges.`);
}

/** A subnet's IPv6 block is too large to run out, so no address is given twice. */
export function pickIpv6Addresses(cloud: Cloud, subnet: Subnet, count: number): string[] {
  checkIpv6Block(subnet, count);
  return Array.from({ length: count }, () =>
    String(subnet.ipv6Cidr).replace(/\/.*/, `a:${(++cloud.state.idCounter % 0x10000).toString(16)}`),
  );
}

export type InterfaceFields = Partial<
  Pick<
    NetworkInterface,
    | 'privateIp'
    | 'secondaryIps'
    | 'groupIds'
    | 'description'
    | 'type'
    | 'requester'
    | 'wantsPublicIp'
    | 'connectionTracking'
    | 'hasPrimaryIpv6'
    | 'tags'
  > & { ipv6Count: number }
>;

export function addInterface(cloud: Cloud, subnet: Subnet, fields: InterfaceFields): NetworkInterface {
  const secondaryIps = fields.secondaryIps ?? [];
  const privateIp = fields.privateIp ?? pickAddresses(subnet, 1, secondaryIps).join();
  checkAddressesFree(subnet, [privateIp, ...secondaryIps]);
  const added = insert(cloud, 'networkInterfaces', {
    vpcId: subnet.vpcId,
    subnetId: subnet.id,
    zone: subnet.zone,
    privateIp,
    secondaryIps,
    ipv6Addresses: fields.ipv6Count ? pickIpv6Addresses(cloud, subnet, fields.ipv6Count) : undefined,
    hasPrimaryIpv6: fields.hasPrimaryIpv6,
    groupIds: [...(fields.groupIds ?? [])],
    description: fields.description ?? '',
    type: fields.type ?? 'interface',
    requester: fields.requester,
    connectionTracking: fields.connectionTracking,
    sourceDestCheck: !fields.requester || fields.type === 'interface',
    wantsPublicIp: fields.wantsPublicIp ?? false,
    tags: { ...fields.tags },
  });
  for (const address of [privateIp, ...secondaryIps]) subnet.leases[address] = added.id;
  renewPublicIp(cloud, added);
  return added;
}

/** An automatic public address lasts only while its instance is up, and gives way to an Elastic IP. */
export function renewPublicIp(cloud: Cloud, eni: NetworkInterface): void {
  if (eni.allocationId) return;
  const stopped = lookup(cloud.state.instances, eni.attachment?.instanceId)?.state === 'stopped';
  eni.publicIp = eni.wantsPublicIp && !stopped ? cloud.newPublicIp() : undefined;
}

export function associate(cloud: Cloud, address: Address, eni: NetworkInterface): string {
  address.association = { id: cloud.newId('eipassoc'), interfaceId: eni.id };
  eni.allocationId = address.id;
  eni.publicIp = address.publicIp;
  return address.association.id;
}

export function disassociate(cloud: Cloud, eni: NetworkInterface): void {
  if (!eni.allocationId) return;
  delete follow(cloud, 'addresses', eni.allocationId).association;
  delete eni.allocationId;
  renewPublicIp(cloud, eni);
}

/** The interfaces of an instance or of an endpoint. */
export const interfacesOf = (cloud: Cloud, { interfaceIds }: { interfaceIds: string[] }): NetworkInterface[] =>
  rowsOf(cloud.state.networkInterfaces, interfaceIds);

export const addressCountsOf = (cloud: Cloud, instance: Instance): number[] =>
  interfacesOf(cloud, instance).map(({ secondaryIps }) => 1 + secondaryIps.length);

export function attachInterface(
  cloud: Cloud,
  eni: NetworkInterface,
  instance: Instance,
  placement: { deviceIndex: number; card?: number; deleteOnTermination: boolean },
): string {
  eni.attachment = { ...placement, id: cloud.newId('eni-attach'), instanceId: instance.id, attachedAt: cloud.now };
  instance.interfaceIds.push(eni.id);
  return eni.attachment.id;
}

export function detachInterface(cloud: Cloud, eni: NetworkInterface): void {
  const instance = follow(cloud, 'instances', eni.attachment?.instanceId);
  instance.interfaceIds = without(instance.interfaceIds, eni.id);
  delete eni.attachment;
  eni.wantsPublicIp = false;
  renewPublicIp(cloud, eni);
}

export function removeInterface(cloud: Cloud, id: string): void {
  const eni = follow(cloud, 'networkInterfaces', id);
  disassociate(cloud, eni);
  const { leases } = follow(cloud, 'subnets', eni.subnetId);
  for (const address of [eni.privateIp, ...eni.secondaryIps]) delete leases[address];
  removeFlowLogsOf(cloud, id);
  delete cloud.state.networkInterfaces[id];
}

/** A load balancer's interface outlives it, and keeps its subnet, groups and Elastic IP in use. */
export function releaseLater(cloud: Cloud, id: string): void {
  follow(cloud, 'networkInterfaces', id).lingering = true;
  cloud.schedule('interfaceReleased', id, SECONDS.interfaceLingering);
}
