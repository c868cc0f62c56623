import ipaddr from 'ipaddr.js';

export const isIpv6 = (text: string): boolean => text.includes(':');

export function isAddress(text: string): boolean {
  return isIpv6(text) ? ipaddr.IPv6.isValid(text) : ipaddr.IPv4.isValidFourPartDecimal(text);
}

/** The CIDR as AWS reads it back, with the host bits cleared; undefined if it is malformed. */
export function canonicalCidr(text: string): string | undefined {
  const [address = '', bits] = text.split('/');
  if (!isAddress(address) || !ipaddr.isValidCIDR(text)) return undefined;
  const network = isIpv6(text)
    ? ipaddr.IPv6.networkAddressFromCIDR(text).toRFC5952String()
    : ipaddr.IPv4.networkAddressFromCIDR(text).toString();
  return `${network}/${Number(bits)}`;
}

export const prefixLength = (cidr: string): number => Number(cidr.split('/')[1]);

const firstAddress = (cidr: string): string => cidr.slice(0, cidr.indexOf('/'));

export const addressCount = (cidr: string): number => 2 ** (32 - prefixLength(cidr));

const toNumber = (ipv4: string): number => ipv4.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);

/** How far an IPv4 address lies from the start of a canonical block. */
export const offsetIn = (cidr: string, address: string): number => toNumber(address) - toNumber(firstAddress(cidr));

/** The IPv4 addresses of a canonical block, from one offset down to another. */
export function* addressesDown(cidr: string, from: number, to: number): Generator<string> {
  const first = toNumber(firstAddress(cidr));
  for (let value = first + from; value >= first + to; value--)
    yield `${value >>> 24}.${(value >>> 16) & 255}.${(value >>> 8) & 255}.${value & 255}`;
}

const parsed = new Map<string, { start: bigint; end: bigint }>();

/** Of a canonical block or an address. Remembered, since every packet and health check asks about the same few. */
function boundsOf(text: string): { start: bigint; end: bigint } {
  const known = parsed.get(text);
  if (known) return known;
  const [address = '', length] = text.split('/');
  const bytes = ipaddr.parse(address).toByteArray();
  const start = bytes.reduce((sum, byte) => sum * 256n + BigInt(byte), 0n);
  const bounds = { start, end: start + (length ? 2n ** BigInt(8 * bytes.length - Number(length)) : 1n) };
  parsed.set(text, bounds);
  return bounds;
}

export function containsAddress(cidr: string, address: string): boolean {
  if (isIpv6(cidr) !== isIpv6(address)) return false;
  const { start, end } = boundsOf(cidr);
  const value = boundsOf(address).start;
  return start <= value && value < end;
}

export function containsBlock(outer: string, inner: string): boolean {
  return prefixLength(outer) <= prefixLength(inner) && containsAddress(outer, firstAddress(inner));
}

export const overlaps = (left: string, right: string): boolean =>
  containsBlock(left, right) || containsBlock(right, left);
