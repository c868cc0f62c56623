/** The reads of ACM that both readers and executors need. */

import type { CertificateDetail } from '@aws-sdk/client-acm';
import { sortedSet } from '../model/collections.js';
import { asId, type Id } from '../model/id.js';
import { KEY_ALGORITHMS, type ValidationRecord } from '../model/kinds/certificates/certificate.js';
import { validatedName } from '../model/kinds/certificates/domains.js';
import { normalName } from '../model/kinds/dns/names.js';
import type { Aws } from './aws.js';
import { ignoring } from './errors.js';
import { having } from './replies.js';

export const NO_SUCH_CERTIFICATE = 'ResourceNotFoundException';

/** ACM hides most types of key unless they are named. It goes on listing a deleted certificate for a while. */
export const listCertificates = (aws: Aws) =>
  aws.list(
    'acm:ListCertificates',
    { Includes: { keyTypes: [...KEY_ALGORITHMS] }, MaxItems: 1000 },
    (page) => page.CertificateSummaryList,
    ['CertificateArn'],
  );

/** Undefined if there is no such certificate, or it is too new to be known. */
export async function describeCertificate(aws: Aws, CertificateArn: string) {
  const reply = await aws.call('acm:DescribeCertificate', { CertificateArn }).catch(ignoring(NO_SUCH_CERTIFICATE));
  return reply && having(reply.Certificate, 'CertificateArn', 'Status');
}

/** By the name that each validates. They appear some time after the request. */
export function validationRecordsIn({
  DomainValidationOptions = [],
}: Pick<CertificateDetail, 'DomainValidationOptions'>): Record<string, ValidationRecord> {
  const records = DomainValidationOptions.flatMap(({ DomainName = '', ResourceRecord: { Name, Value } = {} }) =>
    Name && Value ? [[validatedName(normalName(DomainName)), { name: normalName(Name), value: Value }]] : [],
  );
  return Object.fromEntries(records);
}

/** AWS names a load balancer as a certificate's user, where an emulator may name its listener. */
const balancerIn = (arn: string) => asId(arn.replace(/:listener(\/.+)\/[^/]+$/, ':loadbalancer$1'));

/** The ARNs of what uses a certificate, or did a moment ago. */
export const usersIn = ({ InUseBy = [] }: Pick<CertificateDetail, 'InUseBy'> = {}): Id[] =>
  sortedSet(InUseBy.filter((user) => user.startsWith('arn:')).map(balancerIn));

/** No other status ever becomes `ISSUED`. */
export const isViable = ({ Status }: Pick<CertificateDetail, 'Status'>): boolean =>
  Status === 'ISSUED' || Status === 'PENDING_VALIDATION';
