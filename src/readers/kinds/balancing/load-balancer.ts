import { type Listed, listListeners } from '../../../aws/listings.js';
import { having } from '../../../aws/replies.js';
import { isDefined, sortBy, sortedSet } from '../../../model/collections.js';
import { asId } from '../../../model/id.js';
import { canonical } from '../../../model/json.js';
import { withAttributes } from '../../../model/kinds/balancing/attribute-fields.js';
import { actionsOf, certificatesOn, groupsNamedBy } from '../../../model/kinds/balancing/listeners.js';
import { type BalancerExtras, loadBalancer as model } from '../../../model/kinds/balancing/load-balancer.js';
import { readSettings } from '../../../model/setting.js';
import { internetOf } from '../../../model/snapshot.js';
import { unusual } from '../../extras/extra.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { readListener } from './listeners.js';
import { fromAwsAttributes, listBalancers, readElbv2Tags, withTagsApart } from './listings.js';

type AwsBalancer = Listed<typeof listBalancers>;

function toExtras(found: AwsBalancer): BalancerExtras | undefined {
  const ipv6 = (found.AvailabilityZones ?? []).map(({ SubnetId, LoadBalancerAddresses, SourceNatIpv6Prefixes }) => [
    SubnetId,
    unusual({
      address: LoadBalancerAddresses?.find(({ IPv6Address }) => IPv6Address)?.IPv6Address,
      sourceNatPrefix: SourceNatIpv6Prefixes?.[0],
    }),
  ]);
  return unusual({
    exemptsPrivateLink: found.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic === 'off' || undefined,
    sourceNat: found.EnablePrefixForIpv6SourceNat === 'on' || undefined,
    ipamPool: found.IpamPools?.Ipv4IpamPoolId,
    customerOwnedPool: found.CustomerOwnedIpv4Pool,
    ipv6: canonical(Object.fromEntries(ipv6)),
  });
}

function toBalancer(found: AwsBalancer): Found<'LoadBalancer'> {
  const { VpcId, Scheme, AvailabilityZones = [] } = found;
  const securityGroups = (found.SecurityGroups ?? []).map(asId);
  const zones = AvailabilityZones.map((zone) => having(zone, 'SubnetId', 'ZoneName'));
  const subnets = zones.map(({ SubnetId, ZoneName, LoadBalancerAddresses = [] }) => ({
    subnet: SubnetId,
    zone: ZoneName,
    elasticIp: LoadBalancerAddresses.find(({ AllocationId }) => AllocationId)?.AllocationId,
    privateIp: LoadBalancerAddresses.find(({ PrivateIPv4Address }) => PrivateIPv4Address)?.PrivateIPv4Address,
  }));
  return {
    id: found.LoadBalancerArn,
    awsName: found.LoadBalancerName,
    tags: {},
    fields: {
      vpc: VpcId,
      ...readSettings(model.fields, found),
      subnets: sortBy(subnets, ({ zone }) => zone),
      listeners: [],
      securityGroups: sortedSet(securityGroups),
      extras: toExtras(found),
    },
    facts: {
      state: found.State?.Code ?? 'active',
      // A Gateway Load Balancer has no name in DNS, and snapshots store that as empty text.
      dnsName: found.DNSName ?? '',
      hostedZoneId: found.CanonicalHostedZoneId ?? '',
      listeners: {},
    },
    holds: [
      ...subnets.flatMap(({ subnet, elasticIp }) => [subnet, elasticIp].filter(isDefined)),
      ...securityGroups,
      ...(Scheme === 'internet-facing' ? [internetOf(VpcId)] : []),
    ],
    createdAt: found.CreatedTime?.toISOString(),
  };
}

async function completeOne(reading: Reading, balancer: Found<'LoadBalancer'>): Promise<Found<'LoadBalancer'>> {
  const { id, fields, facts, holds } = balancer;
  const [{ Attributes }, found] = await Promise.all([
    reading.aws.call('elbv2:DescribeLoadBalancerAttributes', { LoadBalancerArn: id }),
    listListeners(reading.aws, id).then((all) => Promise.all(all.map((one) => readListener(reading, one)))),
  ]);
  const listeners = sortBy(found, ({ listener }) => listener.port).map(({ listener }) => listener);
  return {
    ...balancer,
    fields: withAttributes(model.fields, { ...fields, listeners }, fromAwsAttributes(Attributes)),
    facts: { ...facts, listeners: Object.fromEntries(found.map(({ listener, ids }) => [listener.port, ids])) },
    holds: [...holds, ...listeners.flatMap(actionsOf).flatMap(groupsNamedBy), ...certificatesOn(listeners)],
  };
}

export const untaggedBalancers = { list: async (reading: Reading) => (await listBalancers(reading)).map(toBalancer) };

export const loadBalancer: Reader<'LoadBalancer'> = {
  ...withTagsApart(untaggedBalancers, readElbv2Tags),

  complete: (reading, balancers) => Promise.all(balancers.map((balancer) => completeOne(reading, balancer))),

  foreseen: ({ fields, facts }) =>
    fields.type === 'application'
      ? Object.values(facts.listeners).map(({ arn }) => ({ topic: 'tagsOnListener', about: arn }))
      : [],
};
