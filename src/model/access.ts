/** An `Access` document: the paths that a plan has to leave open, and those that it has to leave closed. */
import type { Kind } from './address.js';
import { canonicalCidr, looksLikeAddress } from './cidr.js';
import { asId, kindOfId, looksLikeId } from './id.js';
import { hasPorts, portRange, protocol, type Traffic } from './kinds/security/rules.js';
import { didYouMean } from './problem.js';
import { PARTY_KINDS, SEARCHED_KINDS } from './reach.js';
import { describeTags, type Lookup, lookup, type Reference } from './reference.js';
import { type Decoded, decoded, defaulted, InvalidValue, optional, required, type Schema } from './schema.js';
import { anyOf, list, object, oneOf, oneOrMany, text } from './values.js';

export interface Party {
  /** As people read it, and but for a lookup as `trueup reach` takes it. */
  text: string;
  /** An address or an id has one. A lookup has one for each kind that it searches. */
  references: Reference[];
}

function referencesOf(party: string, at: string): Reference[] {
  const [prefix = party, ...rest] = party.split('/');
  const isId = looksLikeId(party);
  if (party === 'internet' || (isId && party.startsWith('pl-'))) return [];
  const refersTo = PARTY_KINDS.find((kind) => kind === (isId ? kindOfId(party) : prefix));
  if (refersTo && isId) return [{ refersTo, at, id: asId(party) }];
  if (refersTo && rest.length > 0) return [{ refersTo, at, name: rest.join('/') }];
  const forms = `Give internet, a CIDR, an IP address, a lookup, or the id or Kind/name of one of ${PARTY_KINDS.join(', ')}.`;
  const near = rest.length > 0 ? PARTY_KINDS.map((kind) => [kind, ...rest].join('/')) : ['internet'];
  const isMisspelt = didYouMean(prefix, rest.length > 0 ? PARTY_KINDS : near) !== undefined;
  throw new InvalidValue(`"${party}" is not a party.`, (isMisspelt && didYouMean(party, near)) || forms);
}

const partyLookup: Schema<Lookup & { kind?: Kind }> = {
  ...lookup,
  properties: {
    ...lookup.properties,
    kind: optional(oneOf(...PARTY_KINDS), 'What to search; by default machines, pools, load balancers and groups.'),
  },
};

const party: Schema<Party> = {
  ...decoded(anyOf(text({ minLength: 1 }), partyLookup), (value, { at }): Party => {
    if (typeof value !== 'string') {
      const { kind, ...search } = value;
      const references = (kind ? [kind] : SEARCHED_KINDS).map((refersTo) => ({ refersTo, at, ...search }));
      return { text: `${kind ? `each ${kind}` : 'what is'} tagged ${describeTags(search.tags)}`, references };
    }
    if (looksLikeAddress(value)) return { text: canonicalCidr(value), references: [] };
    return { text: value, references: referencesOf(value, at) };
  }),
  title: '`internet`, a CIDR, an IP address, an address in the stack, an id or a lookup',
};

export interface AccessRule {
  from: Party;
  to: Party;
  traffic: Traffic[];
  at: string;
}

const rules: Schema<AccessRule[]> = list(
  decoded(
    object({
      from: required(party, 'Who opens the connection.'),
      to: required(party, 'Who accepts it.'),
      ports: optional(oneOrMany(portRange, { minItems: 1 }), 'For tcp and udp; by default all.'),
      protocol: optional(protocol, 'By default `tcp` where there are ports, and else `all`.'),
    }),
    ({ from, to, ports, protocol = ports ? 'tcp' : '-1' }, { at }) => {
      if (ports && !hasPorts(protocol)) throw new InvalidValue('Only tcp and udp have ports.', 'Remove ports.');
      const traffic = (ports ?? [{ fromPort: -1, toPort: -1 }]).map((range) => ({ protocol, ...range }));
      return { from, to, traffic, at };
    },
  ),
);

export const accessSpec = object({
  must: defaulted(rules, [], 'Paths that have to be open, for every machine at each end.'),
  never: defaulted(rules, [], 'Paths that have to be closed, also through load balancers.'),
});

export type AccessDocument = Decoded<typeof accessSpec> & { address: string };
