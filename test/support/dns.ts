/** Zones and records, made and read by hand. */
import { HOSTED_ZONE_ID } from '../../src/sandbox/balancers.js';
import { EXAMPLE_ZONE_ID } from '../../src/sandbox/index.js';

/** With a VPC the zone is private. Gives its id. */
export function addZone(sandbox, Name, VPCId = undefined) {
  const CallerReference = String(sandbox.state.idCounter);
  const VPC = VPCId && { VPCId, VPCRegion: sandbox.region };
  return sandbox.call('route53', 'CreateHostedZone', { Name, CallerReference, VPC }).HostedZone.Id.split('/').at(-1);
}

export const recordSet = (Name, Type, values, TTL = 300) => ({
  Name,
  Type,
  TTL,
  ResourceRecords: values.map((Value) => ({ Value })),
});

export const aliasSet = (Name, DNSName, Type = 'A') => ({
  Name,
  Type,
  AliasTarget: { DNSName, HostedZoneId: HOSTED_ZONE_ID, EvaluateTargetHealth: false },
});

/** One batch, such as `{ DELETE: [old], CREATE: [next] }`. */
export function changeRecords(sandbox, setsByAction, HostedZoneId = EXAMPLE_ZONE_ID) {
  const Changes = Object.entries(setsByAction).flatMap(([Action, sets]) =>
    sets.map((ResourceRecordSet) => ({ Action, ResourceRecordSet })),
  );
  return sandbox.call('route53', 'ChangeResourceRecordSets', { HostedZoneId, ChangeBatch: { Changes } }).ChangeInfo;
}

/** All but the two that a zone is born with. */
export function setsIn({ state }, zone = EXAMPLE_ZONE_ID) {
  const { name, records } = state.hostedZones[zone];
  return Object.values(records).filter(({ Name, Type }) => Name !== name || !['NS', 'SOA'].includes(Type));
}

/** Name, type, any set identifier and weight, then the values or the alias. */
export const lineOf = ({ Name, Type, SetIdentifier, Weight, AliasTarget, ResourceRecords = [] }) =>
  [Name, Type, SetIdentifier && `${SetIdentifier}=${Weight}`, AliasTarget?.DNSName]
    .concat(ResourceRecords.map(({ Value }) => Value))
    .filter(Boolean)
    .join(' ');

export const recordsIn = (sandbox, zone = EXAMPLE_ZONE_ID) => setsIn(sandbox, zone).map(lineOf).sort();
