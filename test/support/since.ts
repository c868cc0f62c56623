import { changesFrom } from '../../src/manifest/former.js';

/** What `--since` finds where the commit holds the `former` manifests. */
export const changesBetween = (former, { desired, documents }) =>
  changesFrom(
    { desired: former.desired, addresses: former.documents.map(({ address }) => address) },
    desired,
    documents,
  );
