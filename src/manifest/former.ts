/** Compares manifests with what they were. */
import { sortedSet } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { differs } from '../model/json.js';
import { TrueupError } from '../model/problem.js';
import type { Changed } from '../model/saved-plan.js';
import { namesIn } from './checks.js';
import { type Manifest, readManifest } from './document.js';
import { expand } from './environments/expand.js';
import { Findings } from './findings.js';
import { assemble, documentsIn, type Overrides } from './load.js';
import type { Source } from './sources.js';

export interface Former {
  desired: Desired;
  /** Also those of the documents that were not valid. */
  addresses: string[];
}

/** The sources may be only some of a stack's, so no document is checked against another. Undefined if they do not load. */
export function parseFormer(sources: Source[], overrides: Overrides): Former | undefined {
  const findings = new Findings([]);
  try {
    const written = documentsIn(sources, findings);
    if (!findings.isEmpty) return undefined;
    const manifests = expand(written, overrides, findings).flatMap((one) => readManifest(one, findings) ?? []);
    if (manifests.filter(({ kind }) => kind === 'Stack').length > 1) return undefined;
    const desired = assemble(manifests, namesIn(manifests), overrides, findings);
    return desired && { desired, addresses: manifests.map(({ address }) => address) };
  } catch (error) {
    if (error instanceof TrueupError) return undefined;
    throw error;
  }
}

const byAddress = ({ resources, access = [] }: Desired) =>
  new Map([...resources, ...access].map((one) => [one.address, one]));

/**
 * `compared` are the documents whose files `former` was read from. The `unknown` ones take something from outside the
 * files, and count as changed. Undefined where the Stack has changed, which bears on every resource.
 */
export function changesFrom(
  former: Former,
  desired: Desired,
  compared: Pick<Manifest, 'kind' | 'address'>[],
  unknown: Pick<Manifest, 'kind' | 'address'>[] = [],
): Changed | undefined {
  if (differs(former.desired.stack, desired.stack) || unknown.some(({ kind }) => kind === 'Stack')) return undefined;
  const [before, after] = [byAddress(former.desired), byAddress(desired)];
  const addresses = sortedSet([
    ...[...former.addresses, ...compared.map(({ address }) => address)].filter(
      (address) =>
        !address.startsWith('Stack/') && (!after.has(address) || differs(before.get(address), after.get(address))),
    ),
    ...unknown.map(({ address }) => address),
  ]);
  const changed = new Set(addresses);
  return { addresses, former: former.desired.resources.filter(({ address }) => changed.has(address)) };
}
