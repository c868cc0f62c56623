import { nameOf } from '../../address.js';
import { ANYWHERE_V4, ANYWHERE_V6, canonicalCidr, looksLikeAddress } from '../../cidr.js';
import { sumBy } from '../../collections.js';
import { type Id, isPrefixList } from '../../id.js';
import { isPlaceholder } from '../../placeholder.js';
import { lookup, parseReference, type Reference } from '../../reference.js';
import { type DecodedProperties, decoded, defaulted, InvalidValue, optional, required } from '../../schema.js';
import { anyOf, integer, list, matching, object, oneOrMany, text } from '../../values.js';

export const DIRECTIONS = ['ingress', 'egress'] as const;

export type Direction = (typeof DIRECTIONS)[number];

/** For ICMP the two numbers are the type and the code. -1 is "any", and all that other protocols have. */
export interface Traffic {
  protocol: string;
  fromPort: number;
  toPort: number;
}

/** One rule for each peer, as AWS counts them. A peer is a CIDR, a prefix list id or a security group id. */
export interface Rule extends Traffic {
  peer: string;
  description: string;
  /** The rule follows from a load balancer's `allowFrom`. */
  isDerived?: true;
}

export interface LiveRule extends Rule {
  id: Id;
  direction: Direction;
  /** By stack, the record of the resource that wants the rule. */
  claims: Record<string, string>;
}

export type Peer = string | Reference<'SecurityGroup' | 'PrefixList'>;

export interface RuleSpec {
  traffic: Traffic[];
  peers: Peer[];
  description: string;
  isDerived?: true;
}

/** In one direction of one group. AWS's quota can be raised to 1,000, and counts IPv4 and IPv6 apart. */
export const MOST_RULES = 2000;

export const countRules = (specs: { traffic: unknown[]; peers: unknown[] }[]): number =>
  sumBy(specs, ({ traffic, peers }) => traffic.length * peers.length);

export const tooManyRules = (count: number): [cause: string, fix: string] => [
  `This makes ${count} rules, one for each port and peer, and no security group can hold more than ${MOST_RULES}.`,
  'Use ranges of ports, wider CIDRs or a prefix list.',
];

const ALL_TRAFFIC: Traffic = { protocol: '-1', fromPort: -1, toPort: -1 };

/** A rule's identity, which leaves out the description. Padded, so that it also sorts by port. */
export const ruleKey = ({ protocol, fromPort, toPort, peer }: Traffic & { peer: string }): string =>
  `${protocol} ${String(fromPort).padStart(5)} ${String(toPort).padStart(5)} ${peer}`;

/** What AWS gives a new group. */
export const defaultEgress = (hasIpv6: boolean): Rule[] =>
  [ANYWHERE_V4, ...(hasIpv6 ? [ANYWHERE_V6] : [])].map((peer) => ({ ...ALL_TRAFFIC, peer, description: '' }));

export const isDefaultEgress = (rule: Rule): boolean =>
  defaultEgress(true).some((one) => ruleKey(one) === ruleKey(rule));

/** Whether a group has just the rule that it was made with, in a VPC without IPv6. */
export const isUneditedEgress = (rules: (Traffic & { peer: string })[]): boolean =>
  rules.map(ruleKey).join() === defaultEgress(false).map(ruleKey).join();

export const isGroupPeer = (peer: string): peer is Id =>
  peer.startsWith('sg-') || (isPlaceholder(peer) && !isPrefixList(peer));

export const groupsNamedIn = (rules: Rule[]): Id[] => rules.map(({ peer }) => peer).filter(isGroupPeer);

/** What rules keep from being deleted: the groups and the prefix lists that they name. */
export const idsHeldBy = (rules: Rule[]): Id[] =>
  rules.map(({ peer }) => peer).filter((peer): peer is Id => isGroupPeer(peer) || isPrefixList(peer));

const PROTOCOL_NAMES = new Map(Object.entries({ all: '-1', 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmpv6' }));

export const canonicalProtocol = (protocol: string): string =>
  PROTOCOL_NAMES.get(protocol.toLowerCase()) ?? protocol.toLowerCase();

export const hasPorts = (protocol: string): boolean => protocol === 'tcp' || protocol === 'udp';

export const isIcmp = (protocol: string): boolean => protocol === 'icmp' || protocol === 'icmpv6';

/** Network ACLs know protocols only by number. */
export const protocolNumber = (protocol: string): string =>
  [...PROTOCOL_NAMES].find(([number, name]) => name === protocol && number !== 'all')?.[0] ?? protocol;

/** From the numbers in a reply, which mean nothing for most protocols. */
export function trafficOf(given: string, fromPort = -1, toPort = -1): Traffic {
  const protocol = canonicalProtocol(given);
  return hasPorts(protocol) || isIcmp(protocol)
    ? { protocol, fromPort, toPort }
    : { protocol, fromPort: -1, toPort: -1 };
}

export function describeTraffic({ protocol, fromPort, toPort }: Traffic): string {
  if (hasPorts(protocol)) return `${protocol} ${fromPort === toPort ? fromPort : `${fromPort}-${toPort}`}`;
  if (isIcmp(protocol)) return `${protocol} ${[fromPort, toPort].filter((part) => part >= 0).join('/') || 'all'}`;
  return protocol === '-1' ? 'all traffic' : `protocol ${protocol}`;
}

export const protocol = decoded(anyOf(integer(-1, 255), text({ title: 'a protocol name' })), (value) => {
  const name = canonicalProtocol(String(value));
  if (typeof value === 'number' || name === '-1' || hasPorts(name) || isIcmp(name)) return name;
  throw new InvalidValue(`"${value}" is not a protocol.`, 'Use tcp, udp, icmp, icmpv6, all or a protocol number.');
});

export const portRange = decoded(
  anyOf(integer(0, 65535), matching('^\\d{1,5} ?- ?\\d{1,5}$', 'a port or a range such as "8000-8100"')),
  (value) => {
    const [fromPort = 0, toPort = fromPort] = String(value).split('-').map(Number);
    if (fromPort <= toPort && toPort <= 65535) return { fromPort, toPort };
    throw new InvalidValue(`"${value}" is not a port range.`, 'Put the lower port first, and stay within 65535.');
  },
);

export const peer = {
  ...decoded(anyOf(text({ minLength: 1 }), lookup), (value, { at }): Peer => {
    if (value === '0.0.0.0' || value === '::') {
      throw new InvalidValue(`${value} is one address, which no one has.`, `For everywhere, write ${value}/0.`);
    }
    if (typeof value === 'string' && looksLikeAddress(value)) return canonicalCidr(value);
    if (typeof value === 'string' && /^pl-[0-9a-f]{8,}$/.test(value)) return value;
    if (typeof value === 'string' && value.startsWith('PrefixList/'))
      return { refersTo: 'PrefixList', at, name: nameOf(value) };
    const group = parseReference('SecurityGroup', value, at);
    return 'name' in group ? { ...group, orElse: 'PrefixList' } : group;
  }),
  title: 'a CIDR, an address, a prefix list or a reference to a SecurityGroup',
};

export const GROUP_TEXT = 'A-Za-z0-9 ._:/()#,@\\[\\]+=&;{}!$*-';

export const groupText = matching(
  `^[${GROUP_TEXT}]{0,255}$`,
  'up to 255 letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*',
);

export const TRAFFIC_FIELDS = {
  protocol: defaulted(protocol, 'tcp', 'A name, a number or `all`.'),
  ports: optional(oneOrMany(portRange, { minItems: 1 }), 'For tcp and udp.'),
  type: optional(integer(-1, 255), 'The ICMP type; by default any.'),
  code: optional(integer(-1, 255), 'The ICMP code; by default any.'),
  description: defaulted(groupText, '', 'Shown in the console.'),
};

type GivenRule = DecodedProperties<typeof TRAFFIC_FIELDS>;

export function trafficIn({ protocol, ports, type = -1, code = -1 }: Omit<GivenRule, 'description'>): Traffic[] {
  if (hasPorts(protocol) && !ports) {
    throw new InvalidValue(`A ${protocol} rule needs ports.`, 'Add ports, or "0-65535" for all of them.');
  }
  if (ports && !hasPorts(protocol)) {
    throw new InvalidValue('AWS ignores ports for this protocol and would open all of it.', 'Remove ports.');
  }
  if (!isIcmp(protocol) && (type >= 0 || code >= 0)) {
    throw new InvalidValue('Only ICMP has a type and a code.', 'Remove them, or set protocol: icmp.');
  }
  if (type < 0 && code >= 0) throw new InvalidValue('An ICMP code needs a type.', 'Add type, or remove code.');
  const ranges = ports ?? [{ fromPort: type, toPort: code }];
  return ranges.map((range) => ({ protocol, ...range }));
}

const specOf = (rule: GivenRule, peers: Peer[]): RuleSpec => ({
  traffic: trafficIn(rule),
  peers,
  description: rule.description,
});

const peers = oneOrMany(peer, { minItems: 1 });

export const ingressRules = list(
  decoded(object({ ...TRAFFIC_FIELDS, from: required(peers, 'Who may connect.') }), (rule) => specOf(rule, rule.from)),
);

export const egressRules = list(
  decoded(object({ ...TRAFFIC_FIELDS, to: required(peers, 'Where it may connect.') }), (rule) => specOf(rule, rule.to)),
);

export interface PrefixList {
  isIpv6: boolean;
  /** Towards a group's quota, a rule that names the list counts as this many. */
  weight: number;
}
