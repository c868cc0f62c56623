/** What IAM is asked about a call to ACM. */
import type * as Acm from '@aws-sdk/client-acm';
import { certificateAt } from '../acm/certificates.js';
import type { Cloud } from '../cloud.js';
import { requestTagKeys, resourceTagKeys } from './keys.js';
import type { Check } from './policy.js';

type Input = Partial<Acm.RequestCertificateRequest & Acm.DescribeCertificateRequest>;

export function acmChecks(cloud: Cloud, name: string, input: Input): Check[] {
  const { CertificateArn, DomainName, SubjectAlternativeNames = [], ValidationMethod, Tags } = input;
  const action = `acm:${name}`;
  const keys = { ...requestTagKeys(Tags), ...resourceTagKeys('acm', certificateAt(cloud, CertificateArn)?.tags) };
  if (!DomainName) return [{ action, resource: CertificateArn ?? '*', keys }];
  const requested = {
    'acm:DomainNames': [DomainName, ...SubjectAlternativeNames],
    'acm:ValidationMethod': ValidationMethod,
  };
  const tagging = { action: 'acm:AddTagsToCertificate', resource: cloud.arn('acm', 'certificate/*'), keys };
  // A request cannot be confined to a resource.
  return [{ action, resource: '*', keys: { ...keys, ...requested } }, ...(Tags ? [tagging] : [])];
}
