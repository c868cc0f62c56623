/** IPv4 and IPv6 addresses as numbers on one line, with IPv6 above IPv4. */
import ipaddr from 'ipaddr.js';
import { ANYWHERE_V4, isIpv6 } from '../model/cidr.js';
import { intersect, type Span, type Spans, subtract, unite } from './spans.js';

export type Range = Span<bigint>;

const IPV6_BASE = 2n ** 128n;

export const isIpv6Range = ([start]: Range): boolean => start >= IPV6_BASE;

const widthOf = (range: Range) => (isIpv6Range(range) ? 128 : 32);

/** Of a CIDR or an address that is known to be well formed. */
export function rangeOf(cidr: string): Range {
  const [text = cidr, bits] = cidr.split('/');
  const [base, bytes] = isIpv6(text)
    ? [IPV6_BASE, ipaddr.IPv6.parse(text).toByteArray()]
    : [0n, text.split('.').map(Number)];
  const address = bytes.reduce((sum, byte) => sum * 256n + BigInt(byte), 0n);
  const size = bits ? 2n ** BigInt(8 * bytes.length - Number(bits)) : 1n;
  const start = base + address - (address % size);
  return [start, start + size];
}

export const rangesOf = (cidrs: readonly string[]): Spans<bigint> => unite(cidrs.map(rangeOf));

/** The fewest CIDRs that make up the range. */
export function cidrsOf(range: Range): string[] {
  const [start, end] = range;
  if (start >= end) return [];
  const width = widthOf(range);
  let free = 0;
  while (free < width && start % 2n ** BigInt(free + 1) === 0n && start + 2n ** BigInt(free + 1) <= end) free++;
  const bytes = Array.from({ length: width / 8 }, (_, at) => Number((start >> BigInt(width - 8 * (at + 1))) & 255n));
  return [`${ipaddr.fromByteArray(bytes)}/${width - free}`, ...cidrsOf([start + 2n ** BigInt(free), end])];
}

/** Private, shared, loopback, link-local and multicast ranges, which no packet from the internet comes from. */
const NOT_ON_THE_INTERNET = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '224.0.0.0/3',
];

export const INTERNET = subtract(rangesOf([ANYWHERE_V4, '2000::/3']), rangesOf(NOT_ON_THE_INTERNET));

/** Where another network may lie, behind a transit gateway or a peering connection. */
export const PRIVATE = rangesOf(['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7']);

const sizeOf = (ranges: Spans<bigint>) => ranges.reduce((sum, [start, end]) => sum + end - start, 0n);

/** Half of one family counts: two /1 rules open as much as one /0, and an ACL that bans a few addresses closes little. */
export const isWholeInternet = (ranges: Spans<bigint>): boolean =>
  [false, true].some((isV6) => {
    const family = INTERNET.filter((range) => isIpv6Range(range) === isV6);
    return 2n * sizeOf(intersect(ranges, family)) >= sizeOf(family);
  });
