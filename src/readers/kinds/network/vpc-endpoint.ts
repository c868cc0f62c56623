import { ignoring } from '../../../aws/errors.js';
import { equalTo, listBy } from '../../../aws/filters.js';
import {
  type Listed,
  listNetworkInterfaces,
  listPrefixLists,
  listSubnets,
  listVpcEndpoints,
} from '../../../aws/listings.js';
import { having } from '../../../aws/replies.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { UNKNOWN_ZONE } from '../../../model/kinds/balancing/load-balancer.js';
import {
  type EndpointOffer,
  endpointTypeOf,
  FULL_ACCESS,
  vpcEndpoint as model,
} from '../../../model/kinds/network/vpc-endpoint.js';
import { readSettings } from '../../../model/setting.js';
import type { About, Answer } from '../../../model/snapshot.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { readStatements } from '../identity/documents.js';
import { groupIdsIn } from '../security/rules.js';

type Endpoint = Listed<typeof listVpcEndpoints>;

function extrasOf({ DnsOptions, IpAddressType = 'ipv4', ServiceRegion }: Endpoint, region: string): string[] {
  const records = DnsOptions?.DnsRecordIpType ?? IpAddressType;
  return [
    ...(records === IpAddressType || records === 'service-defined' ? [] : [`its DNS records for ${records}`]),
    ...(ServiceRegion && ServiceRegion !== region ? [`its service's region, ${ServiceRegion}`] : []),
  ];
}

function toEndpoint(given: Endpoint, region: string): Found<'VpcEndpoint'> {
  const found = having(given, 'VpcId', 'ServiceName', 'State');
  const { VpcId, RouteTableIds = [], SubnetIds = [], Groups = [], PolicyDocument, PrivateDnsEnabled = false } = found;
  const securityGroups = groupIdsIn(Groups);
  const state = found.State.replace(/^./, (first) => first.toLowerCase());
  return {
    id: found.VpcEndpointId,
    tags: fromAwsTags(found.Tags),
    fields: {
      vpc: VpcId,
      service: found.ServiceName,
      type: endpointTypeOf(found.VpcEndpointType),
      routeTables: sortedSet(RouteTableIds),
      subnets: sortedSet(SubnetIds).map((subnet) => ({ subnet, zone: UNKNOWN_ZONE })),
      securityGroups,
      privateDns:
        PrivateDnsEnabled && (found.DnsOptions?.PrivateDnsOnlyForInboundResolverEndpoint ? 'inbound-only' : true),
      policy: PolicyDocument ? readStatements(PolicyDocument) : FULL_ACCESS,
      ...readSettings(model.fields, found),
    },
    facts: {
      state,
      interfaces: sortedSet(found.NetworkInterfaceIds ?? []).map((id) => ({ id })),
      // The shortest name is the region's, and the others are of one zone each.
      dnsName: sortBy(
        found.DnsEntries?.flatMap(({ DnsName }) => (DnsName?.includes('vpce-') ? DnsName : [])) ?? [],
        ({ length }) => length,
      )[0],
      isManaged: found.RequesterManaged || undefined,
      extras: extrasOf(found, region),
    },
    holds: [VpcId, ...RouteTableIds, ...SubnetIds, ...securityGroups],
    createdAt: found.CreationTimestamp?.toISOString(),
    isGoing: state === 'deleting' || undefined,
  };
}

export const vpcEndpoint: Reader<'VpcEndpoint'> = {
  filters: { id: 'vpc-endpoint-id' },
  avoidsIdFilter: true,

  list: async ({ aws }, filters) =>
    (await listVpcEndpoints(aws, filters))
      .map((one) => toEndpoint(one, aws.region))
      .filter(({ facts }) => facts.state !== 'deleted'),

  async complete({ aws }, endpoints) {
    const subnetIds = endpoints.flatMap(({ fields }) => fields.subnets.map(({ subnet }) => subnet));
    const interfaceIds = endpoints.flatMap(({ facts }) => facts.interfaces.map(({ id }) => id));
    const [subnets, interfaces] = await Promise.all([
      listBy('subnet-id', subnetIds, (filters) => listSubnets(aws, filters)),
      listBy('network-interface-id', interfaceIds, (filters) => listNetworkInterfaces(aws, filters)),
    ]);
    return endpoints.map(({ fields, facts, ...endpoint }) => {
      const own = facts.interfaces.flatMap(({ id }) => interfaces.find((one) => one.NetworkInterfaceId === id) ?? []);
      const mappings = fields.subnets.map(({ subnet }) => ({
        subnet,
        zone: subnets.find(({ SubnetId }) => SubnetId === subnet)?.AvailabilityZone ?? UNKNOWN_ZONE,
        privateIp: own.find(({ SubnetId }) => SubnetId === subnet)?.PrivateIpAddress,
      }));
      return {
        ...endpoint,
        fields: { ...fields, subnets: sortBy(mappings, ({ zone }) => zone) },
        facts: { ...facts, interfaces: own.map(({ NetworkInterfaceId: id, SubnetId: subnet }) => ({ id, subnet })) },
      };
    });
  },
};

export async function readEndpointsTo(
  { vpc, service }: About<'endpointsTo'>,
  reading: Reading,
): Promise<Answer<'endpointsTo'>> {
  const found = await vpcEndpoint.list(reading, [equalTo('vpc-id', [vpc])]);
  return sortBy(found, ({ id }) => id).flatMap(({ id, fields, isGoing }) =>
    fields.service === service && !isGoing
      ? [{ id, routeTables: fields.routeTables, hasPrivateDns: Boolean(fields.privateDns) }]
      : [],
  );
}

/** None for a service that does not exist, or that its owner does not show to this account. */
export async function readEndpointOffers(service: string, { aws }: Reading): Promise<EndpointOffer[]> {
  const reply = await aws
    .call('ec2:DescribeVpcEndpointServices', { ServiceNames: [service] })
    .catch(ignoring('InvalidServiceName'));
  const offers = (reply?.ServiceDetails ?? []).flatMap((detail) =>
    (detail.ServiceType ?? []).map(({ ServiceType }) => ({
      type: endpointTypeOf(ServiceType),
      zones: sortedSet(detail.AvailabilityZones ?? []),
      takesPolicy: detail.VpcEndpointPolicySupported !== false,
      hasPrivateDns: Boolean(detail.PrivateDnsName || detail.PrivateDnsNames?.length),
    })),
  );
  return sortBy(offers, ({ type }) => type);
}

/** The prefix list that a gateway endpoint's routes lead to has the name of its service. */
export async function readServiceList(service: string, { aws }: Reading): Promise<Id | null> {
  const [found] = await listPrefixLists(aws, [equalTo('prefix-list-name', [service])]);
  return found?.PrefixListId ?? null;
}
