/** What ACM does by itself: it validates, issues, renews and expires certificates, and notices who uses them. */
import type { Cloud } from '../cloud.js';
import { digest, store } from '../data.js';
import { parentOf } from '../route53/names.js';
import { servedAnswers } from '../route53/resolvers.js';
import type { SandboxState } from '../state.js';
import { SECONDS } from '../timings.js';
import type { Certificate } from './state.js';

const AMAZON = /^\d+ issue(wild)? "(amazon|amazontrust|awstrust|amazonaws)\.com\b/;

/** A name and its wildcard have one record, which is the same for every certificate of the account. */
export function validationRecordOf({ account }: SandboxState, domain: string) {
  const name = domain.replace(/^\*\./, '');
  const label = (use: string) => `_${digest(`${use} ${account} ${name}`).slice(0, 32)}`;
  return { Name: `${label('name')}.${name}.`, Type: 'CNAME' as const, Value: `${label('value')}.acm-validations.aws.` };
}

/** ACM asks on the internet, so a record in a private zone proves nothing. */
export function isProven(state: SandboxState, domain: string): boolean {
  const { Name, Value } = validationRecordOf(state, domain);
  const answers = servedAnswers(state, { name: Name, type: 'CNAME' });
  return answers.every(({ values }) => values?.[0]?.replace(/\.?$/, '.') === Value);
}

/** The closest name that has CAA records decides who may issue (RFC 8659). */
function mayIssue(state: SandboxState, name: string): boolean {
  const answers = servedAnswers(state, { name, type: 'CAA' }).filter(({ type }) => type === 'CAA');
  const values = answers.flatMap((answer) => answer.values ?? []);
  if (values.length === 0) return !name.includes('.') || mayIssue(state, parentOf(name));
  const issuers = values.filter((value) => /^\d+ issue(wild)? /.test(value));
  return issuers.length === 0 || issuers.some((value) => AMAZON.test(value));
}

function issue(certificate: Certificate, at: number): void {
  Object.assign(certificate, { status: 'ISSUED', issuedAt: at, notAfter: at + SECONDS.certificateValid * 1000 });
}

const isValidated = (state: SandboxState, { validationMethod, domains }: Certificate) =>
  validationMethod === 'DNS' && domains.every((domain) => isProven(state, domain));

function validate(state: SandboxState, certificate: Certificate): void {
  const { now } = state;
  const { createdAt, domains } = certificate;
  certificate.provenAt = isValidated(state, certificate) ? (certificate.provenAt ?? now) : undefined;
  const dueAt = (certificate.provenAt ?? Number.POSITIVE_INFINITY) + SECONDS.certificateIssue * 1000;
  const deadline = createdAt + SECONDS.validationPatience * 1000;
  if (now < Math.min(dueAt, deadline)) return;
  if (deadline < dueAt) certificate.status = 'VALIDATION_TIMED_OUT';
  else if (domains.every((domain) => mayIssue(state, domain.replace(/^\*\./, '')))) issue(certificate, dueAt);
  else Object.assign(certificate, { status: 'FAILED', failureReason: 'CAA_ERROR' });
}

export const isDueForRenewal = ({ now }: SandboxState, { type, notAfter }: Certificate): boolean =>
  type === 'AMAZON_ISSUED' && notAfter !== undefined && now >= notAfter - SECONDS.renewalAhead * 1000;

/** Only a certificate that is in use is renewed, and only while its validation records resolve. */
function renew(state: SandboxState, certificate: Certificate): void {
  const isInUse = Object.keys(certificate.users).length > 0;
  if (isInUse && isDueForRenewal(state, certificate) && isValidated(state, certificate)) issue(certificate, state.now);
  if (state.now >= Number(certificate.notAfter)) certificate.status = 'EXPIRED';
}

/** The ARNs of the load balancers that have the certificate on a listener now. */
function usersOf(cloud: Cloud, arn: string): string[] {
  const { loadBalancers, classicLoadBalancers } = cloud.state;
  return [
    ...Object.values(loadBalancers)
      .filter(({ listeners }) =>
        listeners.some((one) => [one.defaultCertificate, ...one.extraCertificates].includes(arn)),
      )
      .map((balancer) => balancer.arn),
    ...Object.values(classicLoadBalancers)
      .filter(({ listeners }) => listeners.some(({ certificate }) => certificate === arn))
      .map(({ name }) => cloud.arn('elasticloadbalancing', `loadbalancer/${name}`)),
  ];
}

/** Runs before each call and whenever time has moved, so it sees every state that a listener or a zone passes through. */
export function reviewCertificates(cloud: Cloud): void {
  const { state, now } = cloud;
  for (const certificate of Object.values(state.certificates)) {
    const { arn, users, deletedAt } = certificate;
    if (deletedAt !== undefined) {
      if (now >= deletedAt + SECONDS.certificateListedAfterDeletion * 1000) delete state.certificates[arn];
      continue;
    }
    for (const user of usersOf(cloud, arn)) store(users, user, now);
    for (const [user, seenAt] of Object.entries(users))
      if (now >= seenAt + SECONDS.certificateStaysInUse * 1000) delete users[user];
    if (certificate.status === 'PENDING_VALIDATION') validate(state, certificate);
    if (certificate.status === 'ISSUED') renew(state, certificate);
  }
}
