/**
 * A certificate on a listener cannot be tagged, so a guest claims it in a tag of the listener. The format is stored data:
 * see docs/formats.md.
 */
import { fromRecord, type Owner, ownerOf, toRecord } from '../../ownership.js';
import type { Tags } from '../../tags.js';

const PREFIX = 'trueup:certificate:';

export interface CertificateClaim {
  /** The listener's tag. */
  key: string;
  certificate: string;
  /** A guest put the certificate on the listener, so the last guest takes it off. */
  isAdded: boolean;
  owner: Owner;
  /** The guest's owner tags. */
  tags: Tags;
}

/** `suffix` tells a stack's claims on one listener apart. */
export const claimKey = (stack: string, suffix: string): string => `${PREFIX}${stack}:${suffix}`;

export const claimValue = (tags: Tags, certificate: string, isAdded: boolean): string =>
  `${isAdded ? 'added' : 'found'} ${certificate} ${toRecord(tags)}`;

export function certificateClaimsIn(listenerTags: Tags = {}): CertificateClaim[] {
  return Object.entries(listenerTags).flatMap(([key, value]) => {
    const [, stack] = (key.startsWith(PREFIX) && /^([^:]+):/.exec(key.slice(PREFIX.length))) || [];
    const [, origin, certificate, record] = /^(added|found) (\S+) (.+)$/.exec(value) ?? [];
    const tags = stack && record ? fromRecord(stack, record) : {};
    const owner = ownerOf(tags);
    return owner && certificate ? [{ key, certificate, isAdded: origin === 'added', owner, tags }] : [];
  });
}

/** The part by which a load balancer records that it wants a certificate which a guest added first. */
export const certificatePart = (port: number, certificate: string): string => `certificate ${port} ${certificate}`;
