import type { RRType } from '@aws-sdk/client-route-53';
import { repeats } from '../../collections.js';
import { type Id, isIdOf } from '../../id.js';
import { defineKind } from '../../kind.js';
import type { Refuse } from '../../problem.js';
import { lookup, parseReference, type Reference, reference } from '../../reference.js';
import { type Decoded, decoded, InvalidValue, optional, required, type Schema } from '../../schema.js';
import { anyOf, integer, matching, object, oneFieldOf, oneOf, oneOrMany, seconds, text } from '../../values.js';
import { MARKER_PREFIX, markerName } from './markers.js';
import { domainName, isWithin, LONGEST_NAME } from './names.js';
import type { RecordSet } from './record-sets.js';
import { parseValue, RECORD_TYPES, type RecordType } from './values.js';
import { type ZoneChoice, zoneChoice } from './zones.js';

export interface DnsRecordFields {
  zone: Id;
  name: string;
  /** One for each record set. Only an alias has two, A and AAAA. */
  type: RRType[];
  /** A load balancer's id or, where that is not known, the name in DNS that it stands for. */
  alias?: string | undefined;
  /** An address that AWS has yet to pick is the placeholder of what will have it. */
  values: string[];
  ttl?: number | undefined;
  weight?: number | undefined;
  setId?: string | undefined;
  /** The resources that its manifest refers to. */
  leadsTo?: Id[] | undefined;
}

/** As Route 53 lists them. A marker may have outlived its set. */
export interface DnsRecordFacts {
  sets: RecordSet[];
  markers: RecordSet[];
}

export type BalancerKind = 'LoadBalancer' | 'ClassicLoadBalancer';

export const DNS_SERVICE = 'dns';
export const DEFAULT_TTL = 300;

/** A set is deleted and created in one batch, which holds 1000 values and 32,000 characters, the marker's included. */
const MOST_VALUES = 400;
const MOST_CHARACTERS = 15_000;

const recordName = decoded(domainName, (name) => {
  if (name.startsWith(MARKER_PREFIX))
    throw new InvalidValue(`Names that start with ${MARKER_PREFIX} are kept for markers.`, 'Choose another.');
  if (markerName(name, 'CNAME').length > LONGEST_NAME)
    throw new InvalidValue('This name leaves no room for that of its marker.', 'Shorten it.');
  return name;
});

/** A bare name or a lookup means a Classic load balancer where it fits no other. */
const anyBalancer: Schema<Reference<BalancerKind>> = {
  ...decoded(anyOf(text({ minLength: 1, title: 'a name or an ARN' }), lookup), (value, { at }) => {
    const [, kind, name] = (typeof value === 'string' && /^((?:Classic)?LoadBalancer)\/(.+)$/.exec(value)) || [];
    if (name) return parseReference(kind as BalancerKind, name, at);
    if (typeof value === 'string' && isIdOf('ClassicLoadBalancer', value))
      return parseReference('ClassicLoadBalancer', value, at);
    return { ...parseReference('LoadBalancer', value, at), orElse: 'ClassicLoadBalancer' as const };
  }),
  title: 'a reference to a LoadBalancer',
};

const addressOfResource = decoded(
  oneFieldOf(
    {
      elasticIp: optional(reference('ElasticIp'), 'Its public address.'),
      instance: optional(reference('Instance'), 'Its private address.'),
    },
    { cause: 'A value refers to exactly one resource.', fix: 'Give elasticIp or instance.' },
  ),
  ([, resource]) => resource,
);

const NAMING_FIELDS = {
  name: required(recordName, 'In full, such as `shop.example.com` or `*.example.com`.', { change: 'replace' }),
  zone: optional(zoneChoice, 'Its hosted zone, by id or name. By default the one that fits the name best.', {
    change: 'replace',
  }),
};

const SHARING_FIELDS = {
  weight: optional(integer(0, 255), 'Its share of the answers, for a name that several records have.'),
  setId: optional(
    matching('^[!-~]([ -~]{0,126}[!-~])?$', 'up to 128 ASCII characters, such as blue'),
    'With `weight`: tells it from the others of its name.',
  ),
};

interface Naming {
  name: string;
  zone?: ZoneChoice | undefined;
  weight?: number | undefined;
  setId?: string | undefined;
}

function checkNaming({ name, zone, weight, setId }: Naming, at: string, refuse: Refuse): void {
  if (zone && 'name' in zone && !isWithin(name, zone.name))
    refuse(`${at}/name`, `${name} does not lie in the zone ${zone.name}.`, 'Give the name in full.');
  if ((weight === undefined) !== (setId === undefined))
    refuse(`${at}/${setId ? 'setId' : 'weight'}`, 'weight and setId go together.', 'Give both, or neither.');
}

function checkValues(type: RecordType, values: (string | Reference)[], refuse: Refuse): void {
  const texts = values.flatMap((value, index) => {
    const at = `/spec/values/${index}`;
    const parsed = typeof value === 'string' && parseValue(type, value);
    if (parsed instanceof InvalidValue) refuse(at, parsed.message, parsed.fix);
    if (!parsed && type !== 'A') refuse(at, `A ${type} record cannot hold a resource's address.`, 'Use type: A.');
    return typeof parsed === 'string' ? parsed : [];
  });
  if (type === 'CNAME' && values.length > 1) refuse('/spec/values', 'A CNAME has one value.', 'Remove the others.');
  if (texts.join('').length > MOST_CHARACTERS)
    refuse('/spec/values', `Together its values hold more than ${MOST_CHARACTERS} characters.`, 'Remove some.');
}

export const dnsRecord = defineKind<DnsRecordFields, DnsRecordFacts>()({
  summary: 'A name in a Route 53 hosted zone.',
  ownedBy: 'a marker',
  optionalService: DNS_SERVICE,
  place: ({ zone }) => zone,
  inVpc: 'implied',
  fields: {
    ...NAMING_FIELDS,
    alias: optional(anyBalancer, 'A load balancer of any type. It gets an A record, and AAAA where it has IPv6.'),
    type: optional(oneOf(...RECORD_TYPES), 'With `values`. With `alias`, A or AAAA keeps it to that one record.'),
    values: optional(
      oneOrMany(anyOf(text({ minLength: 1 }), addressOfResource), { minItems: 1, maxItems: MOST_VALUES }),
      'As in a zone file, or for an A record a resource that has an address. Text needs no quotes.',
    ),
    ttl: optional(
      seconds(0, 2 ** 31 - 1),
      `With \`values\`: seconds that resolvers keep it; by default ${DEFAULT_TTL}.`,
    ),
    ...SHARING_FIELDS,
  },
  check(spec, refuse) {
    const { alias, type, values, ttl } = spec;
    checkNaming(spec, '/spec', refuse);
    if (alias) {
      if (values || ttl !== undefined)
        refuse(`/spec/${values ? 'values' : 'ttl'}`, 'An alias has no values or ttl.', 'Remove them, or alias.');
      if (type && type !== 'A' && type !== 'AAAA')
        refuse('/spec/type', `An alias of a load balancer cannot be of type ${type}.`, 'Remove type.');
    } else if (type && values) checkValues(type, values, refuse);
    else refuse('/spec', 'It points at nothing.', 'Give alias, or both type and values.');
  },
  status: ({ name, type, alias, values, ttl, weight }) => ({ name, type, alias, values, ttl, weight }),
});

const fullEntry = object({
  ...NAMING_FIELDS,
  ...SHARING_FIELDS,
  adopt: optional(text({ minLength: 1 }), 'Take over this existing record, by id or name.'),
});

const dnsEntry = decoded(anyOf(recordName, fullEntry), (value, { at }): Decoded<typeof fullEntry> & { at: string } => ({
  ...(typeof value === 'string' ? { name: value } : value),
  at,
}));

export type DnsEntry = Decoded<typeof dnsEntry>;

/** The `dns` of whatever serves names through a load balancer. Each entry becomes a companion. */
export const DNS_FIELDS = {
  dns: optional(oneOrMany(dnsEntry), 'Names that lead to it, each an alias in Route 53.', { change: 'uncompared' }),
};

export const impliedByDns = ({ dns }: { dns?: DnsEntry[] | undefined }) => (dns?.length ? ['DnsRecord' as const] : []);

/** One name can be in a public zone and in a private one. */
export const entryKey = ({ name, zone }: Naming): string => [name, ...Object.values(zone ?? {})].join('@');

export function checkDns({ dns = [] }: { dns?: DnsEntry[] | undefined }, refuse: Refuse): void {
  for (const entry of dns) checkNaming(entry, entry.at, refuse);
  for (const [{ name, at }] of repeats(dns, entryKey)) refuse(at, `${name} is listed twice.`, 'Remove one.');
}
