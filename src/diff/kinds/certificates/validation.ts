/**
 * The CNAMEs that prove control of a certificate's names. One record serves every certificate of the account that has its
 * name, in every region, and renewal needs it. So it has no owner: it is written where it is missing, and never deleted.
 */
import type { ValidationRecord } from '../../../model/kinds/certificates/certificate.js';
import { recordOutput, validatedNames, wildcardFor } from '../../../model/kinds/certificates/domains.js';
import { DEFAULT_TTL } from '../../../model/kinds/dns/dns-record.js';
import { isWithin, normalName } from '../../../model/kinds/dns/names.js';
import { nameOfSet, type RecordSet, valuesOfSet } from '../../../model/kinds/dns/record-sets.js';
import { describeChoice, type HostedZone, isChosen, zonesAround } from '../../../model/kinds/dns/zones.js';
import { outputOf, placeholder } from '../../../model/placeholder.js';
import type { Draft, Reason } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { delegationOf } from '../dns/conflicts.js';
import { chooseZone } from '../dns/zones.js';

type Steps = Drafter<'Certificate'>;

const pointerTo = (field: string, { node }: Steps) => (node.parent ? '/spec/dns' : `/spec/${field}`);

/** ACM looks on the internet, so only a public zone will do. */
function chooseZones(names: string[], steps: Steps): Map<string, HostedZone | undefined> {
  const zones = steps.ask('hostedZones', 'all')?.filter(({ isPrivate }) => !isPrivate);
  const { zone: choices = [] } = steps.node.declared?.spec ?? {};
  if (!zones) return new Map();
  const fits = (name: string) => (zone: HostedZone) => isWithin(name, zone.name);
  // The zones of `dns` entries may well be private.
  for (const choice of steps.node.parent ? [] : choices) {
    if (names.some((name) => zonesAround(zones, name, choice).length > 0)) continue;
    const cause = `No public hosted zone ${describeChoice(choice)} holds any of its names.`;
    steps.refuse('/spec/zone', cause, 'Check it. ACM cannot see a private zone.');
  }
  const chosen = zones.filter((zone) => choices.some((choice) => isChosen(zone, choice)));
  return new Map(
    names.map((name) => {
      const among = chosen.some(fits(name)) ? chosen : undefined;
      return [name, chooseZone({ name, among, at: pointerTo(among ? 'zone' : 'domains', steps) }, steps)];
    }),
  );
}

/** The wildcard that answers for a name, which it does only while nothing lies at or beneath that name (RFC 4592). */
function wildcardAnswering(name: string, owners: string[]): string | undefined {
  if (!name.includes('.') || owners.some((owner) => isWithin(owner, name))) return undefined;
  const wildcard = wildcardFor(name);
  return owners.includes(wildcard) ? wildcard : wildcardAnswering(wildcard.slice(2), owners);
}

/** Why the record is downtime for the name above it. Where that name is not served yet, this only warns. */
function hidesFromWildcard(name: string, zone: HostedZone, sets: RecordSet[], steps: Steps): Reason {
  const found = sets.map(nameOfSet);
  const declared = steps.graph
    .declaredOf('DnsRecord')
    .flatMap(({ wanted }) => (wanted?.zone === zone.id ? wanted.name : []));
  const [now, later] = [found, [...found, ...declared]].map((owners) => wildcardAnswering(name, owners));
  const cause = `${now ?? later} stops answering for ${name} once a validation record lies beneath that name`;
  if (now ?? later) steps.warn(`${cause}. Give ${name} a record of its own${now ? ' first' : ''}.`);
  return now && cause;
}

const isWritten = ({ name, value }: ValidationRecord, sets: RecordSet[]) =>
  sets.some((set) => nameOfSet(set) === name && valuesOfSet(set).map(normalName).includes(normalName(value)));

/** A new certificate's record may be there already, and then keeps the TTL that another tool gave it. */
function ttlFor(name: string, sets: RecordSet[]): number {
  const isBeneath = (set: RecordSet) => nameOfSet(set).replace(/^_[^.]+\./, '') === name;
  const isOfAcm = (set: RecordSet) => valuesOfSet(set).some((value) => value.includes('.acm-validations.'));
  return sets.find((set) => isBeneath(set) && isOfAcm(set))?.TTL ?? DEFAULT_TTL;
}

function awaitRecords(names: string[], steps: Steps): Record<string, ValidationRecord> {
  const produces = placeholder(`${steps.node.address}:validation`);
  steps.wait('wait for its validation records', 'validationRecords', { certificate: steps.id, names }, { produces });
  const output = (name: string, part: 'name' | 'value') => outputOf(produces, recordOutput(name, part));
  return Object.fromEntries(names.map((name) => [name, { name: output(name, 'name'), value: output(name, 'value') }]));
}

/** Drafts the write of each record that is not known to be in its zone. */
export function writeValidationRecords(domains: string[], steps: Steps): Draft[] {
  const names = validatedNames(domains);
  const { status, records: given = {} } = steps.live?.facts ?? {};
  const records = status === 'ISSUED' || names.every((name) => given[name]) ? given : awaitRecords(names, steps);
  return [...chooseZones(names, steps)].flatMap(([name, zone]) => {
    const record = records[name];
    const sets = zone && steps.ask('recordSets', zone.id);
    if (!record || !sets) return [];
    const delegated = delegationOf(zone.id, name, steps);
    if (delegated && status !== 'ISSUED') {
      const cause = `The zone ${zone.name} hands ${delegated} to other name servers, so ACM would never see its record.`;
      steps.refuse(pointerTo('domains', steps), cause, 'Request the certificate where that zone is, or give an ARN.');
    }
    if (delegated || isWritten(record, sets)) return [];

    const ResourceRecordSet = {
      Name: record.name,
      Type: 'CNAME' as const,
      TTL: ttlFor(name, sets),
      ResourceRecords: [{ Value: record.value }],
    };
    const input = {
      HostedZoneId: zone.id,
      ChangeBatch: { Changes: [{ Action: 'UPSERT' as const, ResourceRecordSet }] },
    };
    return steps.call(`write the validation record of ${name}`, 'route53:ChangeResourceRecordSets', input, {
      hazards: { downtime: hidesFromWildcard(name, zone, sets, steps) },
    });
  });
}
