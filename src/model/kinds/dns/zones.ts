import { asId, type Id } from '../../id.js';
import { decoded, type Schema } from '../../schema.js';
import { text } from '../../values.js';
import { isWithin, parseDomainName } from './names.js';

export interface HostedZone {
  id: Id;
  name: string;
  isPrivate: boolean;
}

/** A manifest's `zone`. */
export type ZoneChoice = { id: Id } | { name: string };

const ZONE_ID = /^(?:.*hostedzone\/)?(Z[A-Z0-9]{5,31})$/;

/** The id in an id, in its path or in an ARN. Undefined for anything else. */
function parseZoneId(given: string): Id | undefined {
  const id = ZONE_ID.exec(given)?.[1];
  return id ? asId(id) : undefined;
}

export const zoneChoice: Schema<ZoneChoice> = decoded(
  text({ minLength: 1, title: 'the id or the name of a hosted zone' }),
  (given) => {
    const id = parseZoneId(given);
    return id ? { id } : { name: parseDomainName(given) };
  },
);

export const describeChoice = (choice: ZoneChoice): string => ('id' in choice ? choice.id : choice.name);

export const isChosen = (zone: HostedZone, choice: ZoneChoice): boolean =>
  'id' in choice ? zone.id === choice.id : zone.name === choice.name;

/** The zones that the name lies in, of those that `choice` allows. */
export const zonesAround = (zones: HostedZone[], name: string, choice: ZoneChoice | undefined): HostedZone[] =>
  zones.filter((zone) => isWithin(name, zone.name) && (!choice || isChosen(zone, choice)));

export function withLongestName(zones: HostedZone[]): HostedZone[] {
  const longest = Math.max(...zones.map(({ name }) => name.length));
  return zones.filter(({ name }) => name.length === longest);
}
