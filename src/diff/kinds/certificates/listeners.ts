/** What the kinds that put certificates on listeners need. */
import { addressOf } from '../../../model/address.js';
import { sortBy, without } from '../../../model/collections.js';
import type { Declared } from '../../../model/desired.js';
import { asId, BLANK, type Id } from '../../../model/id.js';
import { type CertificateFields, DEFAULT_KEY_ALGORITHM } from '../../../model/kinds/certificates/certificate.js';
import {
  AUTO,
  type CertificateChoice,
  type CertificateLookup,
  choicesIn,
  isLookup,
  requestIn,
  type Serving,
} from '../../../model/kinds/certificates/choices.js';
import { wildcardFor } from '../../../model/kinds/certificates/domains.js';
import { isRetained } from '../../../model/ownership.js';
import { companionSpec } from '../../contract/declaring.js';
import { type Draft, isCall, relate } from '../../contract/draft.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';
import { warnOfExpiry } from './expiry.js';

/** The companion for `auto`, if the manifest says that anywhere. */
export function autoCertificate(declared: Declared): Declared<'Certificate'>[] {
  const request = requestIn(declared.spec);
  if (!request) return [];
  const spec = {
    ...request,
    keyAlgorithm: DEFAULT_KEY_ALGORITHM,
    ...companionSpec(declared.kind, declared.spec),
  } as const;
  return [{ kind: 'Certificate', name: declared.address, address: addressOf('Certificate', declared.address), spec }];
}

/** The stack's own certificates count as they will be, unless they are to be left in AWS as they are. */
function isStrangers(id: Id, graph: Graph): boolean {
  const node = graph.withId(id);
  return !node || (!node.declared && node.candidates.every(({ tags }) => isRetained(tags)));
}

/** One for the very name comes before a wildcard, then the stack's own before others, then the newest. */
function lookUp({ domain, keyAlgorithm, at }: CertificateLookup, scope: Scope): Id {
  const { graph } = scope;
  const issued = scope.ask('certificatesFor', domain);
  if (!issued) return BLANK;
  const own = graph.declaredOf('Certificate').flatMap((node) => {
    const wanted = graph.wantedBy(node);
    return wanted ? { ...wanted, id: node.id, expiresAt: undefined } : [];
  });
  const others = issued.filter(({ id }) => isStrangers(id, graph));
  const ranked = [...own, ...sortBy(others, ({ createdAt = '' }) => createdAt).reverse()];
  const isFor = (name: string) => (one: CertificateFields) =>
    one.domains.includes(name) && one.keyAlgorithm === (keyAlgorithm ?? one.keyAlgorithm);
  const found = ranked.find(isFor(domain)) ?? ranked.find(isFor(wildcardFor(domain)));
  if (!found) {
    const { account, region } = graph.inquiry.snapshot;
    const cause = `Account ${account}, ${region} has no issued ${keyAlgorithm ? `${keyAlgorithm} ` : ''}certificate for ${domain}.`;
    scope.refuse(at, cause, 'Check the name, or declare a Certificate.');
  }
  warnOfExpiry(`The certificate ${found?.id} for ${domain}`, found?.expiresAt, 'Renew it, or import another.', scope);
  return found?.id ?? BLANK;
}

function checkArn(arn: string, at: string, scope: Scope): void {
  const { account, region } = scope.graph.inquiry.snapshot;
  const [, , , itsRegion, itsAccount] = arn.split(':');
  // A certificate in IAM has no region.
  if (!account || (itsAccount === account && (itsRegion || region) === region)) return;
  const cause = `The certificate ${arn} is not in account ${account}, ${region}.`;
  scope.refuse(at, cause, 'A load balancer takes only those of its own account and region.');
}

/** An ARN is taken as it is, so that it costs no call to ACM. `at` is the field that holds the choice. */
export function resolveCertificate(choice: CertificateChoice, at: string, scope: Scope): Id {
  if (choice === AUTO) return scope.graph.at(addressOf('Certificate', scope.node.address))?.id ?? BLANK;
  if (typeof choice !== 'string') return isLookup(choice) ? lookUp(choice, scope) : scope.one(choice).id;
  checkArn(choice, at, scope);
  return asId(choice);
}

/**
 * Orders the steps that take a load balancer's listeners from one set of certificates to another. An old one is deleted
 * after all of them, and none of them cuts traffic while a new one is still being issued.
 */
export function orderAroundCertificates(listenerSteps: Draft[], existing: Id[], wanted: Id[]): void {
  for (const call of listenerSteps.filter(isCall))
    relate(call, { releases: without(existing, wanted), uses: call.hazards?.downtime ? wanted : [] });
}

export const certificateFor = (domain: string): string => `a certificate for ${domain}`;

/** What the lookups among a manifest's certificates may find in the stack. */
export const certificatesSought = ({ spec }: { spec: Serving & object }): string[] =>
  choicesIn(spec)
    .filter(isLookup)
    .flatMap(({ domain }) => [domain, wildcardFor(domain)].map(certificateFor));
