import { cidr, isIpv6 } from '../../cidr.js';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import type { AclEntry, AclRule } from '../../network.js';
import { decoded, defaulted, InvalidValue, optional } from '../../schema.js';
import { list, object, oneOrMany } from '../../values.js';
import { type Direction, describeTraffic, protocol, TRAFFIC_FIELDS, trafficIn } from '../security/rules.js';

export type NetworkAclFields = { vpc: Id } & Record<Direction, AclRule[]>;

/** The entries are in order of number, and without AWS's closing denials. */
export type NetworkAclFacts = { isDefault: boolean } & Record<Direction, AclEntry[]>;

/** Which ACL a subnet has. Every subnet has one, at first its VPC's default. */
export interface AclAssociation {
  id: Id;
  acl: Id;
  isDefault: boolean;
}

/** AWS's closing denials have the numbers above. */
export const LAST_ACL_NUMBER = 32766;

/** For each direction and address family: as far as AWS raises its quota. */
const MOST_ENTRIES = 40;

const ranges = oneOrMany(cidr, { minItems: 1, maxItems: 2 * MOST_ENTRIES });

const { ports, type, code } = TRAFFIC_FIELDS;

const entry = decoded(
  object({
    allow: optional(ranges, 'The ranges whose packets pass.'),
    deny: optional(ranges, 'The ranges whose packets are dropped.'),
    protocol: optional(protocol, 'A name, a number or `all`. By default tcp where `ports` is given, and else all.'),
    ports,
    type,
    code,
  }),
  ({ allow, deny, protocol, ...given }): AclRule[] => {
    const named = allow ?? deny;
    if (!named || (allow && deny)) throw new InvalidValue('An entry either allows or denies.', 'Give allow or deny.');
    if (protocol === 'icmpv6' && !named.every(isIpv6))
      throw new InvalidValue('ICMPv6 has no IPv4 addresses.', 'Use protocol: icmp for those.');
    const traffic = trafficIn({ ...given, protocol: protocol ?? (given.ports ? 'tcp' : '-1') });
    return named.flatMap((cidr) => traffic.map((one) => ({ ...one, cidr, isAllowed: Boolean(allow) })));
  },
);

const entries = decoded(list(entry), (given) => {
  const rules = given.flat();
  const ofIpv6 = rules.filter(({ cidr }) => isIpv6(cidr)).length;
  const count = Math.max(ofIpv6, rules.length - ofIpv6);
  if (count <= MOST_ENTRIES) return rules;
  const cause = `This makes ${count} entries, one for each range and port, and no ACL holds more than ${MOST_ENTRIES}.`;
  throw new InvalidValue(cause, 'Use wider ranges, or ranges of ports.');
});

export const describeAclRule = (rule: AclRule, direction: Direction): string =>
  `${rule.isAllowed ? 'allow' : 'deny'} ${describeTraffic(rule)} ${direction === 'ingress' ? 'from' : 'to'} ${rule.cidr}`;

const numbered = (all: AclEntry[], direction: Direction) =>
  all.map((one) => `${one.number}: ${describeAclRule(one, direction)}`);

export const networkAcl = defineKind<NetworkAclFields, NetworkAclFacts>()({
  summary: 'A stateless filter at the edge of the subnets that name it.',
  ownedBy: { tags: 'ec2', type: 'network-acl' },
  optionalService: 'network-acls',
  inVpc: 'needed',
  fields: {
    ingress: defaulted(
      entries,
      [],
      'For packets that come in, replies included. The first match decides, and none denies.',
    ),
    egress: defaulted(entries, [], 'The same for packets that go out.'),
  },
  status: (_, { ingress, egress }) => ({ ingress: numbered(ingress, 'ingress'), egress: numbered(egress, 'egress') }),
});
