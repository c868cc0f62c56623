/** How a manifest says which certificates a listener has. */
import type { Kind } from '../../address.js';
import { sortedSet } from '../../collections.js';
import type { Refuse } from '../../problem.js';
import { parseReference, type Reference } from '../../reference.js';
import { type Decoded, decoded, InvalidValue, optional, required, type Schema } from '../../schema.js';
import { anyOf, object, oneOf, text } from '../../values.js';
import type { DnsEntry } from '../dns/dns-record.js';
import { domainName } from '../dns/names.js';
import type { ZoneChoice } from '../dns/zones.js';
import { KEY_ALGORITHMS } from './certificate.js';
import { isCertifiable, MOST_DOMAINS, mainNameAmong, NO_MAIN_NAME } from './domains.js';

/** One certificate for the resource's `dns` names. */
export const AUTO = 'auto';

const lookup = object(
  {
    domain: required(domainName, 'A name that the certificate is for, itself or by a wildcard.'),
    keyAlgorithm: optional(oneOf(...KEY_ALGORITHMS), 'Only one with this key.'),
  },
  { title: 'a lookup by domain' },
);

export type CertificateLookup = Decoded<typeof lookup> & { at: string };

/** Text is an ARN or `auto`. Neither is a reference, since an ARN is never looked up. */
export type CertificateChoice = string | Reference<'Certificate'> | CertificateLookup;

export const certificateChoice: Schema<CertificateChoice> = decoded(
  anyOf(text({ minLength: 1, title: "a Certificate's name, an ARN or auto" }), lookup),
  (value, { at }) => {
    if (typeof value !== 'string') return { ...value, at };
    if (value === AUTO || /^arn:[^:]+:(acm|iam):.+$/.test(value)) return value;
    if (!value.startsWith('arn:')) return parseReference('Certificate', value, at);
    throw new InvalidValue('This is not the ARN of a certificate.', 'Give one of ACM or IAM.');
  },
);

export const isLookup = (choice: CertificateChoice): choice is CertificateLookup =>
  typeof choice === 'object' && 'domain' in choice;

/** A listener, or a spec that stands for one. */
interface Chooser {
  certificate?: CertificateChoice | undefined;
  certificates?: CertificateChoice[];
}

/** The spec of whatever has certificates. */
export interface Serving extends Chooser {
  listeners?: Chooser[];
  dns?: DnsEntry[] | undefined;
}

export const choicesOf = ({ certificate, certificates = [] }: Chooser): CertificateChoice[] =>
  certificate ? [certificate] : certificates;

/** `spec` may be of any kind. */
export const choicesIn = (spec: Serving & object): CertificateChoice[] =>
  [spec, ...(spec.listeners ?? [])].flatMap(choicesOf);

export const impliedByAuto = (spec: Serving): Kind[] => (choicesIn(spec).includes(AUTO) ? ['Certificate'] : []);

interface Request {
  domains: string[];
  zone?: ZoneChoice[] | undefined;
}

/** What a spec of any kind asks ACM for, as a `Certificate` or through `auto`. */
export function requestIn(spec: Request | (Serving & object)): Request | undefined {
  if ('domains' in spec) return spec;
  if (!choicesIn(spec).includes(AUTO)) return undefined;
  const { dns = [] } = spec;
  return { domains: dns.map(({ name }) => name), zone: dns.flatMap(({ zone }) => zone ?? []) };
}

export function checkAuto(spec: Serving, refuse: Refuse): void {
  if (!choicesIn(spec).includes(AUTO)) return;
  const { dns = [] } = spec;
  const names = sortedSet(dns.map(({ name }) => name));
  const fix = 'Declare a Certificate for the other names, in place of auto.';
  for (const { name, at } of dns) if (!isCertifiable(name)) refuse(at, `No certificate can be for ${name}.`, fix);
  if (names.length === 0) {
    const index = spec.listeners?.findIndex((listener) => choicesOf(listener).includes(AUTO));
    const at = index === undefined ? '/spec/certificates' : `/spec/listeners/${index}`;
    refuse(at, 'auto is a certificate for the names in dns, and there are none.', 'Add dns, or name a certificate.');
  } else if (names.length > MOST_DOMAINS) {
    refuse('/spec/dns', `One certificate holds at most ${MOST_DOMAINS} names.`, 'Declare several in place of auto.');
  } else if (!mainNameAmong(names)) refuse('/spec/dns', ...NO_MAIN_NAME);
}
