import { without } from '../../../model/collections.js';
import { DEFAULT_KEY_ALGORITHM } from '../../../model/kinds/certificates/certificate.js';
import type { Resource } from '../../../model/snapshot.js';
import { unless } from '../../write.js';
import type { SpecWriter } from '../writer.js';
import { UNUSED } from '../writer.js';

/** A stack replaces and deletes its certificates, so it takes only one that it could request again and nobody else uses. */
export function reasonToLeaveCertificate({ id, facts }: Resource<'Certificate'>, imported: Resource[]) {
  if (!imported.some(({ holds }) => holds.includes(id))) return UNUSED;
  if (!facts.isValidatedByDns) return 'It is not one that Amazon issues through DNS.';
  const strangers = facts.usedBy.filter((user) => !imported.some((one) => one.id === user));
  return strangers.length > 0 ? `It is also used by ${strangers.join(', ')}.` : undefined;
}

export const certificate: SpecWriter<'Certificate'> = ({ fields, facts }, { mention }) => {
  if (facts.isExportable) mention('A manifest cannot describe the option to export it.');
  return {
    domains: [facts.mainName, ...without(fields.domains, [facts.mainName])],
    keyAlgorithm: unless(fields.keyAlgorithm, DEFAULT_KEY_ALGORITHM),
  };
};
