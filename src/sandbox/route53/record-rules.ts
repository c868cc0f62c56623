/** What Route 53 asks of one record set, and of the sets that share a name. */
import { isIPv4, isIPv6 } from 'node:net';
import type * as Route53 from '@aws-sdk/client-route-53';
import { acceptOnly, need } from '../action.js';
import { HOSTED_ZONE_ID } from '../balancers.js';
import { copy, hasRepeats, isBetween, lookup, type Table } from '../data.js';
import { refuse } from '../errors.js';
import { isValidName, isWithin, storedName } from './names.js';
import type { HostedZone, RecordSet } from './state.js';

const POLICIES = ['Weight', 'Region', 'Failover', 'GeoLocation', 'MultiValueAnswer'] as const;
const FIELDS = ['Name', 'Type', 'SetIdentifier', 'TTL', 'ResourceRecords', 'AliasTarget', 'HealthCheckId'] as const;
const MOST_SETS_OF_A_NAME = 100;

export function badBatch(message: string): never {
  refuse('InvalidChangeBatch', `[${message}]`);
}

export function badInput(message: string): never {
  refuse('InvalidInput', `Invalid request: ${message}`);
}

export const valuesOf = ({ ResourceRecords = [] }: RecordSet): string[] =>
  ResourceRecords.map(({ Value }) => need(Value, 'Value'));

const policiesOf = (set: Route53.ResourceRecordSet) => POLICIES.filter((policy) => set[policy] !== undefined);

const QUOTED = /"((?:[^"\\]|\\.)*)"/g;

const isText = (value: string) =>
  value.replace(QUOTED, '').trim() === '' &&
  /^[ -~]+$/.test(value) &&
  [...value.matchAll(QUOTED)].every(([, text = '']) => text.replace(/\\([0-7]{3}|.)/g, '.').length <= 255);

const fits = (pattern: RegExp) => (value: string) => pattern.test(value);

const VALUE_FORMS: Table<(value: string) => boolean> = {
  A: isIPv4,
  AAAA: isIPv6,
  TXT: isText,
  CNAME: fits(/^\S+$/),
  NS: fits(/^\S+$/),
  PTR: fits(/^\S+$/),
  MX: fits(/^\d+ \S+$/),
  SRV: fits(/^\d+ \d+ \d+ \S+$/),
  CAA: fits(/^\d+ \w+ ".*"$/),
};

/** The set as Route 53 would store it. A set that is malformed is refused, whatever the change does with it. */
export function readSet(given: Route53.ResourceRecordSet | undefined): RecordSet {
  const { Name, Type, AliasTarget, TTL, ResourceRecords, SetIdentifier, Weight } = need(given, 'ResourceRecordSet');
  acceptOnly(given, [...FIELDS, ...POLICIES], 'ResourceRecordSet');
  const set = copy({ ...given, Name: storedName(need(Name, 'Name')), Type: need(Type, 'Type') });
  if (AliasTarget ? TTL !== undefined || ResourceRecords : TTL === undefined || !ResourceRecords?.length)
    badInput(`Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]] in ${set.Name}`);
  if (policiesOf(set).length !== Number(SetIdentifier !== undefined))
    badInput(`Expected a SetIdentifier with exactly one of [${POLICIES.join(', ')}] in ${set.Name}`);
  if (!isBetween(Weight ?? 0, 0, 255) || !isBetween(SetIdentifier?.length ?? 1, 1, 128))
    badInput(`The Weight or the SetIdentifier of ${set.Name} is out of range`);
  if (!isBetween(TTL ?? 0, 0, 2 ** 31 - 1) || valuesOf(set).some(({ length }) => length > 4000))
    badInput(`The TTL or a value of ${set.Name} is out of range`);
  if (!AliasTarget) return set;
  need(AliasTarget.EvaluateTargetHealth, 'EvaluateTargetHealth');
  return { ...set, AliasTarget: { ...AliasTarget, DNSName: storedName(need(AliasTarget.DNSName, 'DNSName')) } };
}

/** Route 53 does not ask whether a load balancer exists, so an alias can dangle. */
function checkAlias(zone: HostedZone, { Type }: RecordSet, { DNSName = '', HostedZoneId }: Route53.AliasTarget): void {
  const isBalancer = HostedZoneId === HOSTED_ZONE_ID && isWithin(DNSName, 'elb.amazonaws.com.');
  const isLocal = HostedZoneId === zone.id && isWithin(DNSName, zone.name);
  const attempt = `Tried to create an alias that targets ${DNSName}, type ${Type} in zone ${HostedZoneId}`;
  if (!isBalancer && !isLocal) badBatch(`${attempt}, but the alias target name does not lie within the target zone`);
  if (isBalancer && Type !== 'A' && Type !== 'AAAA') badBatch(`${attempt}, but that target was not found`);
}

/** `namesakes` are the sets that already have its name. */
export function checkNewSet(zone: HostedZone, set: RecordSet, namesakes: RecordSet[]): void {
  const { Name, Type, TTL, AliasTarget } = set;
  const values = valuesOf(set);
  const subject = `RRSet of type ${Type} with DNS name ${Name}`;
  if (!isValidName(Name)) badBatch(`DomainNameTooLong or DomainLabelEmpty encountered with '${Name}'`);
  if (!isWithin(Name, zone.name)) badBatch(`RRSet with DNS name ${Name} is not permitted in zone ${zone.name}`);
  for (const value of values)
    if (lookup(VALUE_FORMS, Type)?.(value) === false) badBatch(`Invalid Resource Record: '${value}' is no ${Type}`);
  if (hasRepeats(values)) badBatch(`Duplicate Resource Record in ${subject}`);
  if (AliasTarget) checkAlias(zone, set, AliasTarget);

  if (Type === 'CNAME' && Name === zone.name) badBatch(`${subject} is not permitted at apex in zone ${zone.name}`);
  if (Type === 'CNAME' && values.length > 1) badBatch(`${subject} does not contain exactly one resource record`);
  if (namesakes.some((other) => (other.Type === 'CNAME') !== (Type === 'CNAME')))
    badBatch(`${subject} is not permitted as it conflicts with other records with the same DNS name`);

  const siblings = namesakes.filter((other) => other.Type === Type);
  if (siblings.some((other) => policiesOf(other)[0] !== policiesOf(set)[0]))
    badBatch(`${subject} cannot be created because a set with another routing policy has the same name and type`);
  if (TTL !== undefined && siblings.some((other) => (other.TTL ?? TTL) !== TTL))
    badBatch(`${subject} cannot be created as weighted sets must contain the same TTL`);
  if (siblings.length >= MOST_SETS_OF_A_NAME) badBatch(`${subject} would exceed ${MOST_SETS_OF_A_NAME} sets`);
}
