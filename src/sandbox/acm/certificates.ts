import type * as Acm from '@aws-sdk/client-acm';
import { type Actions, acceptOnly, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { isAmong, lookup, optionalDate, store, toPairs, unique } from '../data.js';
import { refuse, unsupported } from '../errors.js';
import { paginate } from '../paging.js';
import { mergeTags, type TagRules } from '../tag-rules.js';
import { SECONDS } from '../timings.js';
import { isDueForRenewal, isProven, reviewCertificates, validationRecordOf } from './lifecycle.js';
import type { Certificate } from './state.js';

const TAG_RULES: TagRules = {
  invalidCode: 'InvalidTagException',
  repeatedCode: 'InvalidTagException',
  tooManyCode: 'TooManyTagsException',
  characters: /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u,
};

const DOMAIN = /^(\*\.)?((?!-)[a-z0-9-]{0,62}[a-z0-9]\.)+(?!-)[a-z0-9-]{1,62}[a-z0-9]$/i;
const REQUESTABLE_KEYS = ['RSA_2048', 'EC_prime256v1', 'EC_secp384r1'];
const LISTED_BY_DEFAULT = ['RSA_1024', 'RSA_2048'];
const MOST_DOMAINS = 10;
const MOST_SUMMARISED_DOMAINS = 100;
const TOKEN_MS = 3_600_000;

function malformed(message: string): never {
  refuse('ValidationException', message);
}

/** Undefined for one that is deleted, or that a client cannot see yet. */
export function certificateAt(cloud: Cloud, arn: string | undefined): Certificate | undefined {
  const found = lookup(cloud.state.certificates, arn);
  return found && found.deletedAt === undefined && cloud.sees(found.arn) ? found : undefined;
}

const find = (cloud: Cloud, arn: string): Certificate =>
  certificateAt(cloud, arn) ?? refuse('ResourceNotFoundException', `Could not find certificate ${arn}.`);

function add(cloud: Cloud, given: Omit<Certificate, 'arn' | 'createdAt' | 'users'>): string {
  const arn = cloud.arn('acm', `certificate/${cloud.newUuid()}`);
  store(cloud.state.certificates, arn, { arn, createdAt: cloud.now, users: {}, ...given });
  return arn;
}

export interface ImportOptions {
  domains: string[];
  keyAlgorithm?: Acm.KeyAlgorithm;
  /** For how long it is valid. */
  days?: number;
}

export function importCertificate(cloud: Cloud, { domains, keyAlgorithm = 'RSA_2048', days = 365 }: ImportOptions) {
  const validity = { issuedAt: cloud.now, notAfter: cloud.now + days * 86_400_000 };
  return add(cloud, { type: 'IMPORTED', status: 'ISSUED', domains: [...domains], keyAlgorithm, tags: {}, ...validity });
}

const renderCommon = ({ arn, domains, status, type, keyAlgorithm, createdAt, issuedAt, notAfter }: Certificate) => ({
  CertificateArn: arn,
  DomainName: domains[0],
  Status: status,
  Type: type,
  // Replies spell it otherwise than requests do.
  KeyAlgorithm: keyAlgorithm.replace('_', '-') as Acm.KeyAlgorithm,
  [type === 'IMPORTED' ? 'ImportedAt' : 'CreatedAt']: new Date(createdAt),
  NotBefore: optionalDate(issuedAt),
  NotAfter: optionalDate(notAfter),
});

const summarise = (certificate: Certificate): Acm.CertificateSummary => ({
  ...renderCommon(certificate),
  SubjectAlternativeNameSummaries: certificate.domains.slice(0, MOST_SUMMARISED_DOMAINS),
  HasAdditionalSubjectAlternativeNames: certificate.domains.length > MOST_SUMMARISED_DOMAINS,
  InUse: Object.keys(certificate.users).length > 0,
});

function describe({ state, now }: Cloud, certificate: Certificate): Acm.CertificateDetail {
  const { domains, validationMethod, createdAt, issuedAt, users } = certificate;
  const hasRecords = validationMethod === 'DNS' && now >= createdAt + SECONDS.validationRecordsAppear * 1000;
  const validations = (isDone: boolean) =>
    domains.map((DomainName): Acm.DomainValidation => {
      if (!validationMethod) return { DomainName };
      return {
        DomainName,
        ValidationMethod: validationMethod,
        ValidationStatus: isDone || isProven(state, DomainName) ? 'SUCCESS' : 'PENDING_VALIDATION',
        ResourceRecord: hasRecords ? validationRecordOf(state, DomainName) : undefined,
      };
    });
  const InUseBy = Object.keys(users);
  const isRenewing = InUseBy.length > 0 && isDueForRenewal(state, certificate);
  return {
    ...renderCommon(certificate),
    SubjectAlternativeNames: domains,
    DomainValidationOptions: validations(issuedAt !== undefined),
    FailureReason: certificate.failureReason,
    InUseBy,
    Options: { Export: certificate.isExportable ? 'ENABLED' : 'DISABLED' },
    RenewalSummary: isRenewing
      ? { RenewalStatus: 'PENDING_VALIDATION', DomainValidationOptions: validations(false), UpdatedAt: new Date(now) }
      : undefined,
  };
}

function readDomains(main: string, others: string[] | undefined): string[] {
  if (others?.length === 0) malformed('SubjectAlternativeNames must have at least one member');
  const domains = unique([main, ...(others ?? [])].map((domain) => domain.toLowerCase()));
  for (const domain of domains)
    if (domain.length > 253 || !DOMAIN.test(domain)) malformed(`${domain} is no valid name`);
  if (main.length > 64)
    refuse('InvalidParameterException', 'The first domain name can be no longer than 64 characters.');
  if (domains.length > MOST_DOMAINS)
    refuse('LimitExceededException', `A certificate has at most ${MOST_DOMAINS} names.`);
  return domains;
}

export const acmActions = {
  RequestCertificate: action(
    [
      'DomainName!',
      'SubjectAlternativeNames',
      'ValidationMethod',
      'KeyAlgorithm',
      'IdempotencyToken',
      'Options',
      'Tags',
    ],
    (cloud, input) => {
      const { IdempotencyToken: token, KeyAlgorithm: keyAlgorithm = 'RSA_2048', ValidationMethod = 'EMAIL' } = input;
      acceptOnly(input.Options, ['Export'], 'Options');
      if (ValidationMethod === 'HTTP') unsupported('validation over HTTP');
      if (token !== undefined && !/^\w{1,32}$/.test(token)) malformed('IdempotencyToken has up to 32 word characters');
      if (!isAmong(REQUESTABLE_KEYS, keyAlgorithm)) malformed(`${keyAlgorithm} is only for imported certificates`);
      const domains = readDomains(input.DomainName, input.SubjectAlternativeNames);
      const tags = mergeTags(TAG_RULES, {}, input.Tags);
      const earlier = Object.values(cloud.state.certificates).find(
        (one) => token && one.token === token && cloud.now < one.createdAt + TOKEN_MS,
      );
      if (earlier) return { CertificateArn: earlier.arn };

      const CertificateArn = add(cloud, {
        type: 'AMAZON_ISSUED',
        status: 'PENDING_VALIDATION',
        validationMethod: ValidationMethod,
        isExportable: input.Options?.Export === 'ENABLED',
        domains,
        keyAlgorithm,
        tags,
        token,
      });
      cloud.startLag(CertificateArn);
      reviewCertificates(cloud);
      return { CertificateArn };
    },
  ),

  DescribeCertificate: action(['CertificateArn!'], (cloud, { CertificateArn }) => ({
    Certificate: describe(cloud, find(cloud, CertificateArn)),
  })),

  ListCertificates: action(['CertificateStatuses', 'Includes', 'MaxItems', 'NextToken'], (cloud, input) => {
    const { CertificateStatuses, Includes, MaxItems = 1000 } = input;
    acceptOnly(Includes, ['keyTypes'], 'Includes');
    if (MaxItems < 1 || MaxItems > 1000) malformed('MaxItems must be from 1 to 1000');
    const matching = Object.values(cloud.state.certificates)
      .filter(({ arn, status }) => cloud.sees(arn) && (CertificateStatuses?.includes(status) ?? true))
      .filter(({ keyAlgorithm }) => isAmong(Includes?.keyTypes ?? LISTED_BY_DEFAULT, keyAlgorithm));
    const page = paginate(cloud, matching, ({ arn }) => arn, { token: input.NextToken, size: MaxItems });
    return { CertificateSummaryList: page.items.map(summarise), NextToken: page.token };
  }),

  DeleteCertificate: action(['CertificateArn!'], (cloud, { CertificateArn }) => {
    const certificate = find(cloud, CertificateArn);
    if (Object.keys(certificate.users).length > 0)
      refuse('ResourceInUseException', `Certificate ${CertificateArn} in account ${cloud.state.account} is in use.`);
    certificate.deletedAt = cloud.now;
    store(cloud.state.hooks.certificates, CertificateArn, null);
  }),

  ListTagsForCertificate: action(['CertificateArn!'], (cloud, { CertificateArn }) => ({
    Tags: toPairs(find(cloud, CertificateArn).tags),
  })),

  AddTagsToCertificate: action(['CertificateArn!', 'Tags!'], (cloud, { CertificateArn, Tags }) => {
    const certificate = find(cloud, CertificateArn);
    certificate.tags = mergeTags(TAG_RULES, certificate.tags, Tags);
  }),

  // A tag that is given with a value goes only if it has that value.
  RemoveTagsFromCertificate: action(['CertificateArn!', 'Tags!'], (cloud, { CertificateArn, Tags }) => {
    const { tags } = find(cloud, CertificateArn);
    for (const { Key = '', Value = lookup(tags, Key) } of Tags) if (lookup(tags, Key) === Value) delete tags[Key];
  }),
} satisfies Actions<Acm.ACM>;
