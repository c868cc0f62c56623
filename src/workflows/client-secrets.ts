import type { Aws } from '../aws/aws.js';
import {
  clientSecretPlaceholder,
  describeSource,
  sourcesIn,
  versionPlaceholder,
} from '../model/kinds/balancing/client-secrets.js';
import type { Plan, Secrets } from '../model/plan.js';
import { TrueupError } from '../model/problem.js';
import { readClientSecret } from '../readers/kinds/balancing/client-secrets.js';

/** The client secrets that a plan sends, with their versions. They are fetched before any write, and only to apply. */
export async function fetchClientSecrets({ steps }: Plan, aws: Aws): Promise<Secrets> {
  const reads = sourcesIn(steps.map(({ input }) => input)).map(async (source) => {
    const secret = await readClientSecret(source, aws);
    if (secret)
      return [
        [clientSecretPlaceholder(source), secret.value],
        [versionPlaceholder(source), secret.version],
      ] as const;
    const cause = `This plan sends the client secret in ${describeSource(source)}, which is not set.`;
    throw new TrueupError({ cause, fix: 'Nothing was changed. Set it, and apply again.' });
  });
  return new Map((await Promise.all(reads)).flat());
}
