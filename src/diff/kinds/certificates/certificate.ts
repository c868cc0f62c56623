import { orNothing, sortedSet, without } from '../../../model/collections.js';
import type { CertificateFields } from '../../../model/kinds/certificates/certificate.js';
import { AUTO } from '../../../model/kinds/certificates/choices.js';
import { mainNameAmong } from '../../../model/kinds/certificates/domains.js';
import type { Resource } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { ownTags } from '../../contract/ownership.js';
import { warnOfExpiry } from './expiry.js';
import { certificateFor } from './listeners.js';
import { writeValidationRecords } from './validation.js';

type Live = Resource<'Certificate'>;

function review({ id, facts }: Live, steps: Drafter<'Certificate'>): void {
  const advice =
    facts.usedBy.length > 0
      ? 'ACM has not renewed it: check its validation records, and any CAA record.'
      : 'ACM renews only a certificate that is in use.';
  warnOfExpiry('It', facts.expiresAt, advice, steps);
  if (facts.isValidatedByDns) return;
  const cause = `${id} is not one that Amazon issues through DNS, so trueup could neither renew nor replace it.`;
  steps.refuse('/spec/lifecycle/adopt', cause, 'Give its ARN to the listener instead.');
}

export const certificate: KindDiff<'Certificate'> = {
  sharing: 'shared',
  answersTo: ({ spec }) => spec.domains.map(certificateFor),
  ownership: ownTags({
    set: (tags, steps) =>
      steps.call('set tags', 'acm:AddTagsToCertificate', { CertificateArn: steps.id, Tags: toAwsTags(tags) }),
    remove: (keys, steps) =>
      steps.call('remove tags', 'acm:RemoveTagsFromCertificate', {
        CertificateArn: steps.id,
        Tags: keys.map((Key) => ({ Key })),
      }),
  }),
  outlastsSuccession: true,

  resolve({ domains, keyAlgorithm }, scope): CertificateFields {
    if (scope.node.declared?.name === AUTO)
      scope.refuse('/metadata/name', 'A listener reads auto as a word, and not as this name.', 'Choose another.');
    return { domains: sortedSet(domains), keyAlgorithm };
  },

  forces: ({ fields }) => (fields.defunct ? ['defunct'] : []),

  leftBehind: ({ facts }) => (facts.isExportable ? ['the option to export it'] : []),

  create({ domains, keyAlgorithm }, steps) {
    const declared = steps.node.declared?.spec.domains.filter((domain) => domains.includes(domain)) ?? [];
    const DomainName = mainNameAmong([...declared, ...domains]);
    steps.create('acm:RequestCertificate', {
      DomainName,
      SubjectAlternativeNames: orNothing(without(domains, [DomainName ?? ''])),
      KeyAlgorithm: keyAlgorithm,
      ValidationMethod: 'DNS',
      Tags: toAwsTags(steps.tags),
    });
    return {};
  },

  update(_, { domains }, steps) {
    const { live, id } = steps;
    if (live) review(live, steps);
    if (live && !live.facts.isValidatedByDns) return;
    const after = writeValidationRecords(domains, steps);
    if (live?.facts.status === 'ISSUED') return;
    // Issue can take long and can fail, so the stage holds back whatever would move or cut its users' traffic.
    const relations = { after, readies: [id], stage: 'join', keep: 'required' } as const;
    steps.wait('wait until it is issued', 'certificateIssued', { certificate: id }, relations);
  },

  delete(live, steps) {
    // Another stack's lookup may find this one until the successor is issued.
    const uses = steps.node.declared && live.facts.status === 'ISSUED' ? [steps.node.id] : [];
    steps.delete('acm:DeleteCertificate', { CertificateArn: live.id }, { uses });
  },
};
