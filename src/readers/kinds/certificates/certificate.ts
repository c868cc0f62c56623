import {
  describeCertificate,
  isViable,
  listCertificates,
  NO_SUCH_CERTIFICATE,
  usersIn,
  validationRecordsIn,
} from '../../../aws/acm.js';
import type { Aws } from '../../../aws/aws.js';
import { ignoring } from '../../../aws/errors.js';
import type { Listed } from '../../../aws/listings.js';
import { isDefined, sortBy, sortedSet } from '../../../model/collections.js';
import {
  type CertificateFields,
  DEFAULT_KEY_ALGORITHM,
  type IssuedCertificate,
  type KeyAlgorithm,
} from '../../../model/kinds/certificates/certificate.js';
import { wildcardFor } from '../../../model/kinds/certificates/domains.js';
import { normalName } from '../../../model/kinds/dns/names.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Found, IsSought, Reader, Reading } from '../../reader.js';

type Summary = Listed<typeof listCertificates>;

/** Replies may write `RSA-2048` for `RSA_2048`. */
const toFields = (
  { DomainName, KeyAlgorithm }: Pick<Summary, 'DomainName' | 'KeyAlgorithm'>,
  others: string[] = [],
): CertificateFields => ({
  domains: sortedSet([DomainName, ...others].filter(isDefined).map(normalName)),
  keyAlgorithm: (KeyAlgorithm?.replace('-', '_') as KeyAlgorithm | undefined) ?? DEFAULT_KEY_ALGORITHM,
});

const createdAtOf = ({ CreatedAt, ImportedAt }: Pick<Summary, 'CreatedAt' | 'ImportedAt'>) =>
  (CreatedAt ?? ImportedAt)?.toISOString();

/** No listing has tags, so each certificate that a stack could own takes a call. Undefined for one that is deleted. */
async function withTags(aws: Aws, summary: Summary): Promise<Found<'Certificate'> | undefined> {
  const { CertificateArn, DomainName = '', Status = '', Type = 'AMAZON_ISSUED' } = summary;
  const reply =
    Type === 'AMAZON_ISSUED'
      ? await aws.call('acm:ListTagsForCertificate', { CertificateArn }).catch(ignoring(NO_SUCH_CERTIFICATE))
      : { Tags: [] };
  if (!reply) return undefined;
  return {
    id: CertificateArn,
    tags: fromAwsTags(reply.Tags),
    fields: toFields(summary, summary.SubjectAlternativeNameSummaries),
    facts: { status: Status, mainName: normalName(DomainName), isValidatedByDns: false, records: {}, usedBy: [] },
    holds: [],
    createdAt: createdAtOf(summary),
  };
}

async function completeOne(aws: Aws, listed: Found<'Certificate'>): Promise<Found<'Certificate'>> {
  const found = await describeCertificate(aws, listed.id);
  if (!found) return { ...listed, isGoing: true };
  const { Type, DomainValidationOptions = [] } = found;
  const usesOnlyDns = DomainValidationOptions.every(({ ValidationMethod = 'DNS' }) => ValidationMethod === 'DNS');
  return {
    ...listed,
    fields: { ...toFields(found, found.SubjectAlternativeNames), defunct: isViable(found) ? undefined : found.Status },
    facts: {
      ...listed.facts,
      status: found.Status,
      isValidatedByDns: Type === 'AMAZON_ISSUED' && usesOnlyDns,
      records: validationRecordsIn(found),
      usedBy: usersIn(found),
      expiresAt: found.NotAfter?.toISOString(),
      isExportable: found.Options?.Export === 'ENABLED' || undefined,
    },
  };
}

/** `isSought` spares the reads of the others' tags. */
export async function certificatesWhere(isSought: IsSought, { aws }: Reading) {
  const summaries = (await listCertificates(aws)).filter(({ CertificateArn, DomainName = '' }) =>
    [CertificateArn, normalName(DomainName)].some(isSought),
  );
  return (await Promise.all(summaries.map((summary) => withTags(aws, summary)))).filter(isDefined);
}

export const certificate: Reader<'Certificate'> = {
  list: (reading) => certificatesWhere(() => true, reading),
  among: (reading, isSought) => certificatesWhere(isSought, reading),
  complete: ({ aws }, listed) => Promise.all(listed.map((one) => completeOne(aws, one))),
};

/** Each that may be for the name is described, since the list has deleted ones and cuts long lists of names short. */
export async function readCertificatesFor(domain: string, { aws }: Reading): Promise<IssuedCertificate[]> {
  const fits = (names: string[]) => names.includes(domain) || names.includes(wildcardFor(domain));
  const mayFit = ({ SubjectAlternativeNameSummaries: names, ...summary }: Summary) =>
    !names || summary.HasAdditionalSubjectAlternativeNames || fits(toFields(summary, names).domains);
  const listed = (await listCertificates(aws)).filter((summary) => summary.Status === 'ISSUED' && mayFit(summary));
  const described = await Promise.all(listed.map(({ CertificateArn }) => describeCertificate(aws, CertificateArn)));
  const issued = described.filter(isDefined).map((found) => ({
    id: found.CertificateArn,
    ...toFields(found, found.SubjectAlternativeNames),
    createdAt: createdAtOf(found),
    expiresAt: found.NotAfter?.toISOString(),
  }));
  return sortBy(issued, ({ id }) => id).filter(({ domains }) => fits(domains));
}
