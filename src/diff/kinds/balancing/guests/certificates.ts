/** A guest's certificates on a shared listener. Each is claimed before it is added, and until it is gone. */

import { sortedSet, without } from '../../../../model/collections.js';
import { isOwnStack, stackNames } from '../../../../model/desired.js';
import { asId, type Id } from '../../../../model/id.js';
import { digest } from '../../../../model/json.js';
import {
  type CertificateClaim,
  certificatePart,
  claimKey,
  claimValue,
} from '../../../../model/kinds/balancing/claims.js';
import { ruleSetOf } from '../../../../model/kinds/balancing/listener-rules.js';
import { countTags, isRecorded, MOST_TAGS } from '../../../../model/ownership.js';
import { toAwsTags } from '../../../../model/tags.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { defineState } from '../../../contract/keys.js';
import { addCertificates, removeCertificate } from '../listeners/certificates.js';
import { QUOTAS, quotaFor } from '../listeners/quotas.js';
import type { Visit } from './visit.js';

type Steps = Drafter<'ListenerRules'>;

const certificateClaimed = defineState<[listener: Id, certificate: string]>('certificate claimed', 2);

export const ownClaims = ({ listener }: Visit, { live }: Steps): CertificateClaim[] =>
  listener.claims.filter(({ tags }) => live?.owner && ruleSetOf(tags) === ruleSetOf(live.tags));

export const dropClaim = ({ listener }: Visit, { key }: CertificateClaim, steps: Steps, relations?: Relations): Draft =>
  steps.call(
    'give up the claim on a certificate',
    'elbv2:RemoveTags',
    { ResourceArns: [listener.arn], TagKeys: [key] },
    relations,
  );

function claim(visit: Visit, certificate: string, steps: Steps): Draft[] {
  const { arn, port, certificates, claims } = visit.listener;
  const { name: stack } = steps.graph.desired.stack;
  const own = ownClaims(visit, steps);
  const held = own.filter((one) => one.certificate === certificate);
  const isMissing = !certificates.includes(certificate);
  const isAdded = isMissing || claims.some((one) => one.certificate === certificate && one.isAdded);
  // A new certificate has no ARN yet, so only the keys in use make this one differ from its predecessor's.
  const suffix = digest([ruleSetOf(steps.tags), certificate, sortedSet(own.map(({ key }) => key))], 8);
  const key = held.find(({ owner }) => owner.stack === stack)?.key ?? claimKey(stack, suffix);
  const value = claimValue(steps.tags, certificate, isAdded);
  const input = { ResourceArns: [arn], Tags: toAwsTags({ [key]: value }) };
  const claimed =
    visit.tags[arn]?.[key] === value
      ? undefined
      : steps.call('claim a certificate', 'elbv2:AddTags', input, { readies: [certificateClaimed(arn, certificate)] });
  for (const former of held.filter((one) => one.key !== key)) dropClaim(visit, former, steps, { after: [claimed] });

  // The guest that added the certificate may be taking it off at this moment, and adding it twice does no harm.
  const additions = isMissing || (isAdded && held.length === 0) ? addCertificates(arn, port, [certificate], steps) : [];
  for (const addition of additions) addition.after = [claimed];
  return claimed ? [claimed, ...additions] : additions;
}

/** Returns the steps after which the listener has them all. */
export function claimCertificates(visit: Visit, wanted: string[], steps: Steps): Draft[] {
  const { listener, elsewhere } = visit;
  const { length } = [listener, ...elsewhere].flatMap(({ extraCertificates }) => extraCertificates);
  quotaFor(
    'extra certificates',
    QUOTAS.certificates,
    length,
    length + without(wanted, listener.certificates).length,
    steps,
  );
  const fresh = without(
    wanted,
    ownClaims(visit, steps).map((one) => one.certificate),
  );
  const tagCount = countTags(visit.tags[listener.arn] ?? {});
  if (fresh.length > 0 && tagCount + fresh.length > MOST_TAGS) {
    const cause = `Each certificate is claimed in a tag of the listener, which has ${tagCount} of the ${MOST_TAGS} that AWS allows.`;
    steps.refuse('/spec/certificates', cause, "Have the listener's owner add the certificate, and remove it here.");
  }
  return wanted.flatMap((certificate) => claim(visit, certificate, steps));
}

function takeOff({ host, listener }: Visit, CertificateArn: string, steps: Steps, after: Draft[]): Draft {
  const { arn, port } = listener;
  // Another stack may claim it after the plan is made, and this stack's lock does not hold that one back.
  const unclaimed = { listener: arn, certificate: CertificateArn, except: stackNames(steps.graph.desired.stack) };
  const checked = steps.wait(
    'check that no other stack has claimed the certificate',
    'certificateUnclaimed',
    unclaimed,
    { after },
  );
  return removeCertificate(arn, port, CertificateArn, steps, {
    after: [checked],
    releases: [asId(CertificateArn)],
    onBehalfOf: host.id,
  });
}

/** Gives up the claims on all but `wanted`, after the steps that are drafted so far. */
export function releaseCertificates(visit: Visit, wanted: string[], steps: Steps): void {
  const { host, listener } = visit;
  const { graph } = steps;
  const after = [...steps.drafts];
  const isOurs = ({ owner }: CertificateClaim) => isOwnStack(graph.desired, owner.stack);
  const wantedByStack = graph
    .declaredOf('ListenerRules')
    .flatMap(({ wanted: one }) =>
      one?.loadBalancer === host.id && one.port === listener.port ? one.certificates : [],
    );

  for (const own of ownClaims(visit, steps).filter(({ certificate }) => !wanted.includes(certificate))) {
    const { certificate, isAdded } = own;
    const isNeeded =
      wantedByStack.includes(certificate) ||
      listener.claims.some((one) => one.certificate === certificate && !isOurs(one)) ||
      isRecorded(host.tags, certificatePart(listener.port, certificate));
    const mayGo = isAdded && !isNeeded && listener.certificates.indexOf(certificate) > 0;
    const removed = mayGo ? takeOff(visit, certificate, steps, after) : undefined;
    dropClaim(visit, own, steps, {
      after: [...after, removed],
      uses: [certificateClaimed(listener.arn, certificate)],
      releases: [asId(certificate)],
    });
  }
}
