/** The listeners of a load balancer of either generation, which are known by their ports, and their certificates. */

import { without } from '../../model/collections.js';
import type { ClassicListener } from '../../model/kinds/balancing/classic-load-balancer.js';
import { diffSet } from './diff-set.js';

interface OnPort {
  port: number;
}

/** Where a listener cannot become the wanted one in place, the old one is `removed` and the new one `added`. */
export function diffListeners<Existing extends OnPort, Wanted extends OnPort>(
  existing: Existing[],
  wanted: Wanted[],
  canBecome: (existing: Existing, wanted: Wanted) => boolean = () => true,
) {
  const pairs = diffSet<OnPort, Existing, Wanted>(existing, wanted, ({ port }) => port).kept;
  const kept = pairs.filter((pair) => canBecome(pair.existing, pair.wanted));
  const isNotKept = ({ port }: OnPort) => !kept.some((pair) => pair.wanted.port === port);
  return {
    added: wanted.filter(isNotKept),
    removed: existing.filter(isNotKept),
    kept,
    /** By port, the added listeners that have to wait for a removed one. */
    reopened: new Map(without(pairs, kept).map((pair) => [pair.wanted.port, pair.wanted])),
  };
}

/** Of a Classic listener, AWS changes only the certificate and the policies. */
export const diffClassicListeners = (existing: ClassicListener[], wanted: ClassicListener[]) =>
  diffListeners(
    existing,
    wanted,
    (old, next) =>
      old.protocol === next.protocol &&
      old.instancePort === next.instancePort &&
      old.instanceProtocol === next.instanceProtocol,
  );

/**
 * What to add to a listener's list of extra certificates, and to remove from it. The first wanted certificate is the
 * default one, which the list may hold or not. A listener that stops being secure loses its list by itself.
 */
export function diffCertificates(extras: string[], [first, ...others]: string[]) {
  return { added: without(others, extras), removed: first ? without(extras, [first, ...others]) : [] };
}
