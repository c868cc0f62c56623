/**
 * A record set has no tags, so a TXT record beside it says who owns it. Its name follows octoDNS, since that form stays
 * inside the zone at the apex and never meets a CNAME. The format is stored data: see docs/formats.md.
 */
import { fromRecord, toRecord } from '../../ownership.js';
import type { Tags } from '../../tags.js';
import { nameOfSet, type RecordSet, type SetKey, valuesOfSet } from './record-sets.js';
import { isRecordType, textIn, toText } from './values.js';

export const MARKER_PREFIX = '_owner.';

const FORMAT = 'trueup/1';
const TTL = 300;

export interface Marker {
  marks: SetKey;
  stack: string;
  /** A zone is in no region, so two regions' stacks of one name can meet in it. */
  region: string;
  /** The owner and the notes, as a resource with tags would have them. */
  tags: Tags;
}

export const markerName = (name: string, type: string): string =>
  `${MARKER_PREFIX}${type.toLowerCase()}.${name.replace(/^\*/, '_wildcard')}`;

/** Stacks that share a name each need a marker there, so the marker of a weighted set is weighted too. */
export function writeMarker({ marks, stack, region, tags }: Marker): RecordSet {
  const { Type, SetIdentifier } = marks;
  return {
    Name: markerName(nameOfSet(marks), Type),
    Type: 'TXT',
    ...(SetIdentifier !== undefined && { SetIdentifier, Weight: 1 }),
    TTL,
    ResourceRecords: [{ Value: toText([FORMAT, region, stack, toRecord(tags)].join(' ')) }],
  };
}

/** Undefined for any other set, which includes another tool's marker and a newer release's. */
export function readMarker(set: RecordSet): Marker | undefined {
  const [, label, name] = (set.Type === 'TXT' && /^_owner\.(\w+)\.(.+)$/.exec(nameOfSet(set))) || [];
  const Type = label?.toUpperCase();
  if (!name || !Type || !isRecordType(Type)) return undefined;
  const [format, region, stack, ...record] = valuesOfSet(set).map(textIn).join('\n').split(' ');
  if (format !== FORMAT || !region || !stack) return undefined;
  const marks = { Name: name.replace(/^_wildcard\./, '*.'), Type, SetIdentifier: set.SetIdentifier };
  return { marks, stack, region, tags: fromRecord(stack, record.join(' ')) };
}
