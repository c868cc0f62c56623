import ipaddr from 'ipaddr.js';
import { decoded, InvalidValue } from './schema.js';
import { text } from './values.js';

export const ANYWHERE_V4 = '0.0.0.0/0';
export const ANYWHERE_V6 = '::/0';

/** True for text meant as an address or a range, valid or not, as opposed to a name or an id. */
export const looksLikeAddress = (value: string): boolean => /^(\d+\.[\d.]*|[0-9a-f]*:[0-9a-f:.]*)(\/.*)?$/i.test(value);

export const isIpv6 = (addressOrCidr: string): boolean =>
  looksLikeAddress(addressOrCidr) && addressOrCidr.includes(':');

// ipaddr.js also reads `10.1` and `010.0.0.1`, which are more likely slips than meant.
const isAddress = (value: string) => ipaddr.IPv4.isValidFourPartDecimal(value) || ipaddr.IPv6.isValid(value);

export function canonicalAddress(value: string): string {
  if (!isAddress(value)) throw new InvalidValue(`"${value}" is not an IP address.`, 'Write one such as 10.0.0.5.');
  return ipaddr.parse(value).toString();
}

/** As AWS stores it: host bits cleared and IPv6 compressed. A lone address is a range of one. */
export function canonicalCidr(value: string): string {
  const [address = '', bits = isIpv6(value) ? '128' : '32', ...extra] = value.split('/');
  const range = `${address}/${bits}`;
  if (extra.length > 0 || !isAddress(address) || !ipaddr.isValidCIDR(range)) {
    throw new InvalidValue(`"${value}" is not a CIDR range.`, 'Write one such as 10.0.0.0/16.');
  }
  return `${(isIpv6(value) ? ipaddr.IPv6 : ipaddr.IPv4).networkAddressFromCIDR(range)}/${Number(bits)}`;
}

export const isCidr = (value: string): boolean => ipaddr.isValidCIDR(value);

export function cidrContains(outer: string, inner: string): boolean {
  const [outerAddress, outerBits] = ipaddr.parseCIDR(outer);
  const [innerAddress, innerBits] = ipaddr.parseCIDR(canonicalCidr(inner));
  const isSameFamily = outerAddress.kind() === innerAddress.kind();
  return isSameFamily && outerBits <= innerBits && innerAddress.match(outerAddress, outerBits);
}

/** AWS keeps the first four addresses of an IPv4 subnet, and the last. */
export const isReservedIn = (subnet: string, address: string): boolean =>
  cidrContains(subnet.replace(/\d+$/, '30'), address) ||
  ipaddr.IPv4.broadcastAddressFromCIDR(subnet).toString() === address;

export const cidrsOverlap = (left: string, right: string): boolean =>
  cidrContains(left, right) || cidrContains(right, left);

/** The address family, then the network's bits. A range holds another if the other's text starts with its own. */
export function leadingBits(range: string): string {
  const [address, length] = ipaddr.parseCIDR(range);
  const bits = address.toByteArray().map((byte) => byte.toString(2).padStart(8, '0'));
  return (address.kind() === 'ipv4' ? '4' : '6') + bits.join('').slice(0, length);
}

export const cidr = decoded(text({ title: 'a CIDR range' }), canonicalCidr);

export const ipAddress = decoded(text({ title: 'an IP address' }), canonicalAddress);

/** The range of a VPC or a subnet. */
export const networkCidr = decoded(cidr, (range) => {
  const bits = Number(range.split('/')[1]);
  if (!isIpv6(range) && bits >= 16 && bits <= 28) return range;
  throw new InvalidValue(`AWS does not take ${range} for a network.`, 'Use an IPv4 range from /16 to /28.');
});
