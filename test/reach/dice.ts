/** Seeded choices, and the few blocks and ports that random networks are made of. */
import { createHash } from 'node:crypto';

export class Dice {
  #state;

  constructor(seed) {
    this.#state = createHash('md5').update(String(seed)).digest().readUInt32BE();
  }

  below(count) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * count);
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  pick(...items) {
    return items[this.below(items.length)];
  }

  /** From `least` to `most` different items, in a random order. */
  some(items, least, most) {
    const left = [...items];
    const count = Math.min(least + this.below(most - least + 1), left.length);
    return Array.from({ length: count }, () => left.splice(this.below(left.length), 1)[0]);
  }

  times(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }
}

export const VPC = '10.0.0.0/16';
export const SUBNETS = ['a', 'b', 'a', 'b'].map((zone, at) => ({ cidr: `10.0.${at}.0/24`, zone: `us-east-1${zone}` }));

/** None cuts a subnet in two, so what they match does not depend on which address AWS picks. */
export const WHOLE_BLOCKS = [VPC, '10.0.0.0/23', '10.0.2.0/24', '10.0.3.0/24', '10.0.0.10/32'];
export const INNER_BLOCKS = [...WHOLE_BLOCKS, '10.0.1.0/25', '10.0.3.128/25'];
export const OUTER_BLOCKS = ['203.0.113.0/24', '203.0.113.128/25', '172.16.0.0/16', '10.0.0.0/8'];
export const SERVER_OUTSIDE = '172.16.255.255';

export const TRAFFIC = [
  { protocol: 'all' },
  { protocol: 'tcp', from: 0, to: 65535 },
  { protocol: 'tcp', from: 80, to: 80 },
  { protocol: 'tcp', from: 8080, to: 8080 },
  { protocol: 'tcp', from: 8000, to: 8100 },
  { protocol: 'udp', from: 80, to: 8080 },
];

/** What the packet walk tries: an address and a port in each piece that those blocks and ranges leave, next to its edge. */
export const PROBES = {
  outside: ['54.231.0.9', '203.0.113.127', '203.0.113.128', '203.0.114.0', SERVER_OUTSIDE, '172.17.0.0', '10.1.0.0'],
  outsideIpv6: ['2001:db8::1', '2001:db9::'],
  flows: [
    ...[80, 7999, 8000, 8080, 8100, 8101].map((port) => ({ protocol: 'tcp', port })),
    ...[79, 80, 8000, 8080].map((port) => ({ protocol: 'udp', port })),
  ],
};
