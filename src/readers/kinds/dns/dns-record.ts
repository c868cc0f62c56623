import type { Filter } from '../../../aws/filters.js';
import { listHostedZones, listRecordSets } from '../../../aws/route53.js';
import { type DeclaredName, namesDeclaredIn } from '../../../model/kinds/dns/declared.js';
import { DNS_SERVICE } from '../../../model/kinds/dns/dns-record.js';
import { recordsIn, zoneOfRecord } from '../../../model/kinds/dns/live.js';
import { type HostedZone, withLongestName, zonesAround } from '../../../model/kinds/dns/zones.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { notedPlaces } from '../../services.js';

/** Which of these it is in depends on its VPC, which only the diff can tell. */
function possibleZones(zones: HostedZone[], { name, zone }: Pick<DeclaredName, 'name' | 'zone'>): HostedZone[] {
  const around = zonesAround(zones, name, zone);
  return [
    ...withLongestName(around.filter(({ isPrivate }) => !isPrivate)),
    ...around.filter(({ isPrivate }) => isPrivate),
  ];
}

/** Those of the stack's note. A name that fits none of them is looked for elsewhere, since the note may have been lost. */
async function zonesOfStack(zones: HostedZone[], reading: Reading): Promise<HostedZone[]> {
  const noted = await notedPlaces(DNS_SERVICE, reading);
  const isNoted = ({ id }: HostedZone) => noted.includes(id);
  const possible = namesDeclaredIn(reading.declared).map((declared) => possibleZones(zones, declared));
  return [...zones.filter(isNoted), ...possible.filter((some) => !some.some(isNoted)).flat()];
}

/** Route 53 has no filters. Here one only says which zones are worth listing. */
async function zonesFor([filter]: Filter[], reading: Reading): Promise<HostedZone[]> {
  const zones = await listHostedZones(reading.aws);
  if (filter?.Name === 'id') return zones.filter(({ id }) => filter.Values.map(zoneOfRecord).includes(id));
  if (filter?.Name === 'name') return filter.Values.flatMap((name) => possibleZones(zones, { name }));
  return filter ? zonesOfStack(zones, reading) : zones;
}

export const dnsRecord: Reader<'DnsRecord'> = {
  filters: { id: 'id', name: 'name' },

  async list(reading, filters) {
    const { aws } = reading;
    const zones = new Set((await zonesFor(filters, reading)).map(({ id }) => id));
    const found = Array.from(zones, async (zone) => recordsIn(zone, await listRecordSets(aws, zone), aws.region));
    // AWS deletes what a record points at without asking, so a record holds nothing.
    return (await Promise.all(found)).flat().map((record): Found<'DnsRecord'> => ({ ...record, holds: [] }));
  },

  foreseen: ({ fields }: Resource<'DnsRecord'>) => [{ topic: 'recordSets', about: fields.zone }],
};
