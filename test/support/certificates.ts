/** Certificates, made and read by hand. */
import { changeRecords, recordSet, recordsIn } from './dns.js';

export const describeCertificate = (sandbox, CertificateArn) =>
  sandbox.call('acm', 'DescribeCertificate', { CertificateArn }).Certificate;

/** Returns once its validation records have appeared. */
export function requestCertificate(sandbox, [DomainName, ...others], input = {}) {
  const names = { DomainName, SubjectAlternativeNames: others.length > 0 ? others : undefined };
  const { CertificateArn } = sandbox.call('acm', 'RequestCertificate', { ...names, ValidationMethod: 'DNS', ...input });
  sandbox.advance(20);
  return CertificateArn;
}

export function validate(sandbox, arn, zone?, ttl?) {
  for (const { ResourceRecord: record } of describeCertificate(sandbox, arn).DomainValidationOptions)
    changeRecords(sandbox, { UPSERT: [recordSet(record.Name, 'CNAME', [record.Value], ttl)] }, zone);
  sandbox.advance(120);
}

export function issuedCertificate(sandbox, domains, input = {}) {
  const arn = requestCertificate(sandbox, domains, input);
  validate(sandbox, arn);
  return arn;
}

export const certificatesIn = ({ sandbox }) =>
  Object.values(sandbox.state.certificates).filter(({ deletedAt }) => !deletedAt);

export const isValidationRecord = (line) => /^_[0-9a-f]{32}\.\S+ CNAME \S+\.acm-validations\.aws\.$/.test(line);

/** The names that have a validation record in the zone. */
export const validatedIn = ({ sandbox }, zone?) =>
  recordsIn(sandbox, zone)
    .filter(isValidationRecord)
    .map((line) => line.slice(34, line.indexOf('. ')))
    .sort();
