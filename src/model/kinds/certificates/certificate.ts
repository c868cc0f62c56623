import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { defaulted, optional, required } from '../../schema.js';
import { oneOf, oneOrMany } from '../../values.js';
import { zoneChoice } from '../dns/zones.js';
import { certifiableName, MOST_DOMAINS, mainNameAmong, NO_MAIN_NAME } from './domains.js';

export const KEY_ALGORITHMS = [
  'RSA_1024',
  'RSA_2048',
  'RSA_3072',
  'RSA_4096',
  'EC_prime256v1',
  'EC_secp384r1',
  'EC_secp521r1',
] as const;

export type KeyAlgorithm = (typeof KEY_ALGORITHMS)[number];

export const DEFAULT_KEY_ALGORITHM = 'RSA_2048';

export interface CertificateFields {
  /** Sorted. Which of them is the main name makes no difference to a client. */
  domains: string[];
  keyAlgorithm: KeyAlgorithm;
  /** Its status, where the only way on is a new request: `FAILED`, `EXPIRED` and the like. */
  defunct?: string | undefined;
}

/** The CNAME that proves control of a name. */
export interface ValidationRecord {
  name: string;
  value: string;
}

export interface CertificateFacts {
  /** ACM's word, such as `ISSUED`. */
  status: string;
  mainName: string;
  /** Amazon issues it, and renews it through DNS. */
  isValidatedByDns: boolean;
  /** By the name that each validates, as far as ACM has given them. */
  records: Record<string, ValidationRecord>;
  /** ARNs. ACM hears late that a use has ended. */
  usedBy: Id[];
  expiresAt?: string | undefined;
  isExportable?: boolean | undefined;
}

/** What a lookup chooses among. */
export interface IssuedCertificate extends CertificateFields {
  id: Id;
  createdAt?: string | undefined;
  expiresAt?: string | undefined;
}

export const certificate = defineKind<CertificateFields, CertificateFacts>()({
  summary: 'A public certificate from ACM, validated through a Route 53 hosted zone.',
  knownBy: ({ domains }) => domains,
  ownedBy: { tags: 'acm', type: 'certificate' },
  optionalService: 'certificates',
  fields: {
    domains: required(
      oneOrMany(certifiableName, { minItems: 1, maxItems: MOST_DOMAINS }),
      'Such as `shop.example.com` or `*.example.com`. Their order makes no difference once it exists.',
      { change: 'replace' },
    ),
    keyAlgorithm: defaulted(oneOf('RSA_2048', 'EC_prime256v1', 'EC_secp384r1'), DEFAULT_KEY_ALGORITHM, 'Its key.', {
      change: 'replace',
    }),
    zone: optional(
      oneOrMany(zoneChoice),
      'Public hosted zones for the validation records, by id or name. By default the one that fits each name best.',
      { change: 'uncompared' },
    ),
  },
  check({ domains }, refuse) {
    if (!mainNameAmong(domains)) refuse('/spec/domains', ...NO_MAIN_NAME);
  },
  status: ({ domains, keyAlgorithm }, { status, expiresAt }) => ({
    phase: status.toLowerCase().replaceAll('_', ' '),
    domains,
    keyAlgorithm,
    expires: expiresAt?.slice(0, 10),
  }),
});
