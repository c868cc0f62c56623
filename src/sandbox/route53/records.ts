import type * as Route53 from '@aws-sdk/client-route-53';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { canonical, compareText, lookup, type Table } from '../data.js';
import { refuse } from '../errors.js';
import { SECONDS } from '../timings.js';
import { keyOf, storedName } from './names.js';
import { badBatch, badInput, checkNewSet, readSet, valuesOf } from './record-rules.js';
import type { HostedZone, RecordSet, ZoneChange } from './state.js';
import { bareId, findZone } from './zones.js';

interface Change {
  Action: Route53.ChangeAction | undefined;
  set: RecordSet;
}

const LONGEST_PAGE = 300;

const contentOf = (set: RecordSet) => canonical({ ...set, ResourceRecords: valuesOf(set).sort() });

function checkSize(changes: Change[]): void {
  const values = changes.flatMap(({ Action, set }) => (Action === 'UPSERT' ? [set, set] : [set])).flatMap(valuesOf);
  if (changes.length === 0) badInput('A change batch needs at least one change');
  if (changes.length > 1000 || values.length > 1000) badBatch('Number of records limit of 1000 exceeded.');
  if (values.join('').length > 32_000) badBatch('RDATA character limit of 32000 exceeded.');
}

/** Works on a copy, in the batch's order, so that one refusal leaves the zone as it was. */
function recordsAfter(zone: HostedZone, changes: Change[]): Table<RecordSet> {
  const records = { ...zone.records };
  for (const { Action, set } of changes) {
    const key = keyOf(set);
    const found = lookup(records, key);
    const identifier = set.SetIdentifier ? `, set-identifier='${set.SetIdentifier}'` : '';
    const subject = `resource record set [name='${set.Name}', type='${set.Type}'${identifier}]`;
    if (Action === 'CREATE' && found) badBatch(`Tried to create ${subject} but it already exists`);
    if (Action === 'DELETE' && !found) badBatch(`Tried to delete ${subject} but it was not found`);
    if (Action === 'DELETE' && found && contentOf(found) !== contentOf(set))
      badBatch(`Tried to delete ${subject} but the values provided do not match the current values`);
    delete records[key];
    if (Action === 'DELETE') continue;
    const namesakes = Object.values(records).filter(({ Name }) => Name === set.Name);
    checkNewSet(zone, set, namesakes);
    records[key] = set;
  }
  for (const Type of ['NS', 'SOA'])
    if (!lookup(records, keyOf({ Name: zone.name, Type }))) badBatch(`A HostedZone must contain one ${Type} record`);
  return records;
}

const render = ({ now }: Cloud, { id, submittedAt, inSyncAt }: ZoneChange): Route53.ChangeInfo => ({
  Id: `/change/${id}`,
  Status: now < inSyncAt ? 'PENDING' : 'INSYNC',
  SubmittedAt: new Date(submittedAt),
});

const onlyIn = (these: Table<RecordSet>, those: Table<RecordSet>) =>
  Object.entries(these).flatMap(([key, set]) => (lookup(those, key) === set ? [] : [set]));

export const recordActions = {
  ChangeResourceRecordSets: action(['HostedZoneId!', 'ChangeBatch!'], (cloud, { HostedZoneId, ChangeBatch }) => {
    const zone = findZone(cloud, HostedZoneId);
    const { Changes = [] } = ChangeBatch;
    const changes = Changes.map(({ Action, ResourceRecordSet }) => ({ Action, set: readSet(ResourceRecordSet) }));
    checkSize(changes);
    const records = recordsAfter(zone, changes);
    // A zone's changes reach the name servers in order.
    const delay = (cloud.options.dnsSyncSeconds ?? SECONDS.dnsSync) * 1000;
    const change = {
      id: `C0${cloud.newHex(18).toUpperCase()}`,
      submittedAt: cloud.now,
      inSyncAt: Math.max(cloud.now + delay, zone.changes.at(-1)?.inSyncAt ?? 0),
      removed: onlyIn(zone.records, records),
      added: onlyIn(records, zone.records),
    };
    zone.records = records;
    zone.changes.push(change);
    cloud.schedule('dnsChangeInSync', zone.id, (change.inSyncAt - cloud.now) / 1000);
    return { ChangeInfo: render(cloud, change) };
  }),

  GetChange: action(['Id!'], (cloud, { Id }) => {
    const changes = Object.values(cloud.state.hostedZones).flatMap((zone) => zone.changes);
    const change = changes.find(({ id }) => id === bareId(Id));
    return {
      ChangeInfo: render(cloud, change ?? refuse('NoSuchChange', `Could not find resource with ID: ${Id}`, 404)),
    };
  }),

  // The start is a position and no filter. Changes that are still pending show at once.
  ListResourceRecordSets: action(
    ['HostedZoneId!', 'StartRecordName', 'StartRecordType', 'StartRecordIdentifier', 'MaxItems'],
    (
      cloud,
      { HostedZoneId, StartRecordName, StartRecordType = '', StartRecordIdentifier, MaxItems = LONGEST_PAGE },
    ) => {
      const { records } = findZone(cloud, HostedZoneId);
      if ((StartRecordType && !StartRecordName) || (StartRecordIdentifier && !StartRecordType))
        badInput('A start needs a name before a type, and a type before an identifier');
      const start = StartRecordName
        ? keyOf({ Name: storedName(StartRecordName), Type: StartRecordType, SetIdentifier: StartRecordIdentifier })
        : '';
      const sets = Object.entries(records)
        .filter(([key]) => key >= start)
        .sort(([left], [right]) => compareText(left, right))
        .map(([, set]) => set);
      const size = Math.min(MaxItems, LONGEST_PAGE, (cloud.servingClient && cloud.options.pageSize) || LONGEST_PAGE);
      const next = sets[size];
      return {
        ResourceRecordSets: sets.slice(0, size),
        IsTruncated: next !== undefined,
        NextRecordName: next?.Name,
        NextRecordType: next?.Type,
        NextRecordIdentifier: next?.SetIdentifier,
      };
    },
  ),
} satisfies Actions<Route53.Route53>;
