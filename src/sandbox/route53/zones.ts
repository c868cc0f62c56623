import type * as Route53 from '@aws-sdk/client-route-53';
import { type Actions, acceptOnly, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, type Table } from '../data.js';
import { peek } from '../ec2/resources.js';
import { refuse } from '../errors.js';
import { paginate } from '../paging.js';
import { isValidName, keyOf, storedName } from './names.js';
import type { HostedZone, RecordSet } from './state.js';

export const EXAMPLE_ZONE_ID = 'Z0EXAMPLE00000000000';

function newZone(id: string, Name: string, vpcIds: string[], callerReference: string): HostedZone {
  const server = 'ns-2048.awsdns-64.com.';
  const authority = `${server} awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400`;
  const sets: RecordSet[] = [
    { Name, Type: 'NS', TTL: 172_800, ResourceRecords: [{ Value: server }] },
    { Name, Type: 'SOA', TTL: 900, ResourceRecords: [{ Value: authority }] },
  ];
  const records = Object.fromEntries(sets.map((set) => [keyOf(set), set]));
  return { id, name: Name, callerReference, vpcIds, records, changes: [] };
}

/** No command makes a zone, so every account starts with one. */
export const firstZones = (): Table<HostedZone> => ({
  [EXAMPLE_ZONE_ID]: newZone(EXAMPLE_ZONE_ID, 'example.com.', [], 'first'),
});

/** The SDK takes an id with or without the path that replies put before it. */
export const bareId = (id: string): string => id.replace(/^\/(hostedzone|change)\//, '');

export const findZone = ({ state }: Cloud, id: string): HostedZone =>
  lookup(state.hostedZones, bareId(id)) ?? refuse('NoSuchHostedZone', `No hosted zone found with ID: ${id}`, 404);

const render = ({ id, name, callerReference, vpcIds, records }: HostedZone): Route53.HostedZone => ({
  Id: `/hostedzone/${id}`,
  Name: name,
  CallerReference: callerReference,
  Config: { PrivateZone: vpcIds.length > 0 },
  ResourceRecordSetCount: Object.keys(records).length,
});

function checkVpc(cloud: Cloud, id: string | undefined, region: string | undefined): string {
  const vpc = id && region === cloud.state.region ? peek(cloud, 'vpcs', id) : undefined;
  return vpc?.id ?? refuse('InvalidVPCId', `The VPC: ${id} in region ${region} that you provided is not valid.`);
}

const pageOfZones = (cloud: Cloud, zones: HostedZone[], token: string | undefined, size = 100) =>
  paginate(cloud, zones, ({ id }) => id, { token, size: Math.min(size, 100) });

export const zoneActions = {
  CreateHostedZone: action(['Name!', 'CallerReference!', 'VPC', 'HostedZoneConfig'], (cloud, input) => {
    const { CallerReference, VPC, HostedZoneConfig } = input;
    acceptOnly(HostedZoneConfig, ['PrivateZone'], 'HostedZoneConfig');
    const name = storedName(input.Name);
    const zones = Object.values(cloud.state.hostedZones);
    if (!isValidName(name)) refuse('InvalidDomainName', `${input.Name} is not a valid domain name.`);
    if (zones.some(({ callerReference }) => callerReference === CallerReference))
      refuse('HostedZoneAlreadyExists', 'A hosted zone has already been created with this caller reference.', 409);
    const vpcIds = VPC || HostedZoneConfig?.PrivateZone ? [checkVpc(cloud, VPC?.VPCId, VPC?.VPCRegion)] : [];
    if (zones.some((zone) => zone.name === name && zone.vpcIds.some((id) => vpcIds.includes(id))))
      refuse('ConflictingDomainExists', `The VPC is already associated with a hosted zone named ${name}`);
    const zone = newZone(`Z0${cloud.newHex(18).toUpperCase()}`, name, vpcIds, CallerReference);
    cloud.state.hostedZones[zone.id] = zone;
    return { HostedZone: render(zone) };
  }),

  DeleteHostedZone: action(['Id!'], (cloud, { Id }) => {
    const zone = findZone(cloud, Id);
    if (Object.keys(zone.records).length > 2)
      refuse('HostedZoneNotEmpty', 'The hosted zone contains resource records that are not SOA or NS records.');
    delete cloud.state.hostedZones[zone.id];
  }),

  ListHostedZones: action(['Marker', 'MaxItems'], (cloud, { Marker, MaxItems }) => {
    const { items, token } = pageOfZones(cloud, Object.values(cloud.state.hostedZones), Marker, MaxItems);
    return { HostedZones: items.map(render), IsTruncated: token !== undefined, NextMarker: token };
  }),

  ListHostedZonesByVPC: action(['VPCId!', 'VPCRegion!', 'MaxItems', 'NextToken'], (cloud, input) => {
    const vpcId = checkVpc(cloud, input.VPCId, input.VPCRegion);
    const zones = Object.values(cloud.state.hostedZones).filter(({ vpcIds }) => vpcIds.includes(vpcId));
    const { items, token } = pageOfZones(cloud, zones, input.NextToken, input.MaxItems);
    const Owner = { OwningAccount: cloud.state.account };
    return {
      HostedZoneSummaries: items.map(({ id, name }) => ({ HostedZoneId: id, Name: name, Owner })),
      NextToken: token,
    };
  }),
} satisfies Actions<Route53.Route53>;
