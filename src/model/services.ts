/**
 * Listing a kind takes time and a permission, so a kind of an optional service is listed only for a stack that declares
 * one or may still have one. Such a stack notes the service in AWS, in the tags of an empty launch template: every plan
 * lists those anyway. The note is an index and no state. Losing it only hides what the manifests no longer declare.
 */
import { KIND_NAMES, type Kind } from './address.js';
import { sortedSet } from './collections.js';
import type { Declared, Desired } from './desired.js';
import { MODELS } from './kinds/index.js';
import type { ServiceNote } from './snapshot.js';
import type { Tags } from './tags.js';

const USE_PREFIX = 'trueup:uses:';

export const noteName = (stack: string): string => `trueup-uses-${stack}`;

export const useTags = (services: string[]): Tags =>
  Object.fromEntries(services.map((service) => [USE_PREFIX + service, 'true']));

export const servicesIn = (tags: Tags): string[] =>
  Object.keys(tags).flatMap((key) => (key.startsWith(USE_PREFIX) ? [key.slice(USE_PREFIX.length)] : []));

/** A note names a place in a service, such as a hosted zone, as if it were one more service. */
export const placeIn = (service: string, place: string): string => `${service}:${place}`;

export function placesIn(notes: ServiceNote[], service: string): string[] {
  const prefix = placeIn(service, '');
  const entries = sortedSet(notes.flatMap(({ services }) => services));
  return entries.filter((entry) => entry.startsWith(prefix)).map((entry) => entry.slice(prefix.length));
}

/** Its own kind, and those of optional services that it implies. */
export const kindsIn = <K extends Kind>({ kind, spec }: Declared<K>): Kind[] => [
  kind,
  ...(MODELS[kind].implies?.(spec) ?? []),
];

export function kindsToList({ resources }: Desired, notes: ServiceNote[] = []): Kind[] {
  const declared = resources.flatMap(kindsIn).map((kind) => MODELS[kind].optionalService);
  const used = new Set([undefined, ...declared, ...notes.flatMap(({ services }) => services)]);
  return KIND_NAMES.filter((kind) => used.has(MODELS[kind].optionalService));
}
