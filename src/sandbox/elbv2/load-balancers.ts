import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { action, type Given } from '../action.js';
import {
  atMost20,
  checkGroups,
  checkName,
  dnsName,
  findSubnets,
  HOSTED_ZONE_ID,
  MARKER_PAGING,
  markerPage,
  readScheme,
  removeNodes,
  setGroups,
} from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { lookup, sameSet } from '../data.js';
import { follow } from '../ec2/resources.js';
import { invalid, refuse, unsupported } from '../errors.js';
import { SECONDS } from '../timings.js';
import { initialAttributes } from './attributes.js';
import { balancerNamed, checkArn, findBalancer, findBalancerByName } from './resources.js';
import { relinking } from './routing.js';
import type { LoadBalancer } from './state.js';
import { applyMappings, checkAddressType, checkMappings, readMappings, renderZones } from './subnets.js';
import { tagsOnCreate } from './tags.js';

function render(cloud: Cloud, balancer: LoadBalancer): Elb.LoadBalancer {
  return {
    LoadBalancerArn: balancer.arn,
    LoadBalancerName: balancer.name,
    Type: balancer.type,
    Scheme: balancer.scheme,
    State: { Code: balancer.state },
    DNSName: balancer.dnsName,
    CanonicalHostedZoneId: HOSTED_ZONE_ID,
    CreatedTime: new Date(balancer.createdAt),
    VpcId: balancer.vpcId,
    IpAddressType: balancer.ipAddressType,
    AvailabilityZones: renderZones(cloud, balancer),
    SecurityGroups: balancer.groupIds.length > 0 ? balancer.groupIds : undefined,
    EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: balancer.enforcesOnPrivateLink,
    EnablePrefixForIpv6SourceNat: balancer.sourceNat,
    IpamPools: balancer.ipamPools,
    CustomerOwnedIpv4Pool: balancer.customerOwnedPool,
  };
}

const subnetIdsOf = (balancer: LoadBalancer) => balancer.nodes.map((node) => node.subnetId);

function create(cloud: Cloud, input: Given<Elb.CreateLoadBalancerInput>): LoadBalancer {
  const { Name: name, Type: type = 'application', IpAddressType: ipAddressType = 'ipv4', SecurityGroups = [] } = input;
  if (type !== 'application' && type !== 'network') unsupported(`load balancers of type ${type}`);
  checkName(name);
  if (name.startsWith('internal-')) invalid("The load balancer name cannot begin with 'internal-'");
  const settings = {
    type,
    scheme: readScheme(input.Scheme),
    ipAddressType,
    nodes: [],
    sourceNat: input.EnablePrefixForIpv6SourceNat,
    ipamPools: input.IpamPools,
    customerOwnedPool: input.CustomerOwnedIpv4Pool,
  };
  if (settings.sourceNat && type !== 'network') invalid('Source NAT is only for network load balancers');
  if ((settings.ipamPools || settings.customerOwnedPool) && (type !== 'application' || settings.scheme === 'internal'))
    invalid('Address pools are only for internet-facing application load balancers');
  const mappings = readMappings(cloud, input);
  const tags = tagsOnCreate(input);
  const twin = balancerNamed(cloud, name);
  if (twin) {
    const isAlike =
      twin.type === type &&
      twin.scheme === settings.scheme &&
      sameSet(
        subnetIdsOf(twin),
        mappings.map(({ subnet }) => subnet.id),
      ) &&
      (SecurityGroups.length === 0 || sameSet(twin.groupIds, SecurityGroups));
    return isAlike
      ? twin
      : refuse(
          'DuplicateLoadBalancerName',
          `A load balancer with the same name '${name}' exists, but with different settings`,
        );
  }
  const vpcId = checkMappings(cloud, settings, mappings);
  const groupIds = checkGroups(cloud, vpcId, SecurityGroups);
  if (type === 'application' && groupIds.length === 0) groupIds.push(follow(cloud, 'vpcs', vpcId).defaultGroupId);
  cloud.checkRegionalQuota(
    () => Object.values(cloud.state.loadBalancers).filter((other) => other.type === type).length,
    50,
    'TooManyLoadBalancers',
  );
  const balancer: LoadBalancer = {
    ...settings,
    arn: cloud.arn('elasticloadbalancing', `loadbalancer/${type.slice(0, 3)}/${name}/${cloud.newHex(16)}`),
    name,
    tags,
    state: 'provisioning',
    dnsName: dnsName(cloud, name, settings.scheme),
    vpcId,
    createdAt: cloud.now,
    groupIds,
    attributes: {},
    listeners: [],
  };
  balancer.attributes = initialAttributes(balancer);
  applyMappings(cloud, balancer, mappings);
  cloud.state.loadBalancers[balancer.arn] = balancer;
  cloud.announce(balancer.arn);
  cloud.schedule('loadBalancerActive', balancer.arn, SECONDS.loadBalancerProvisioning);
  return balancer;
}

export function activateBalancer(cloud: Cloud, arn: string): void {
  const balancer = lookup(cloud.state.loadBalancers, arn);
  if (balancer) balancer.state = 'active';
}

function select(cloud: Cloud, { LoadBalancerArns = [], Names = [] }: Elb.DescribeLoadBalancersInput): LoadBalancer[] {
  if (LoadBalancerArns.length > 0 && Names.length > 0)
    invalid('Load balancer names and ARNs cannot be specified at the same time');
  if (LoadBalancerArns.length > 0) return atMost20(LoadBalancerArns).map((arn) => findBalancer(cloud, arn));
  if (Names.length > 0) return atMost20(Names).map((name) => findBalancerByName(cloud, name));
  return Object.values(cloud.state.loadBalancers).filter(({ arn }) => cloud.sees(arn));
}

export const loadBalancerActions = {
  CreateLoadBalancer: action(
    [
      'Name!',
      'Type',
      'Scheme',
      'Subnets',
      'SubnetMappings',
      'SecurityGroups',
      'IpAddressType',
      'EnablePrefixForIpv6SourceNat',
      'IpamPools',
      'CustomerOwnedIpv4Pool',
      'Tags',
    ],
    (cloud, input: Given<Elb.CreateLoadBalancerInput>) => ({ LoadBalancers: [render(cloud, create(cloud, input))] }),
  ),

  DescribeLoadBalancers: action(
    [...MARKER_PAGING, 'LoadBalancerArns', 'Names'],
    (cloud, input: Elb.DescribeLoadBalancersInput) => {
      const selected = select(cloud, input);
      const isNamed = input.LoadBalancerArns?.length || input.Names?.length;
      const page = isNamed
        ? { items: selected, token: undefined }
        : markerPage(cloud, selected, ({ arn }) => arn, input);
      return { LoadBalancers: page.items.map((balancer) => render(cloud, balancer)), NextMarker: page.token };
    },
  ),

  SetSubnets: action(
    ['LoadBalancerArn!', 'Subnets', 'SubnetMappings', 'IpAddressType', 'EnablePrefixForIpv6SourceNat'],
    (cloud, input: Given<Elb.SetSubnetsInput>) => {
      const balancer = findBalancer(cloud, input.LoadBalancerArn);
      const mappings = readMappings(cloud, input);
      const ipAddressType = input.IpAddressType ?? balancer.ipAddressType;
      // The reference gives this a default of off, so a call that omits it is taken to turn it off.
      const sourceNat = input.EnablePrefixForIpv6SourceNat;
      checkMappings(cloud, { ...balancer, ipAddressType, sourceNat }, mappings);
      applyMappings(cloud, balancer, mappings);
      Object.assign(balancer, { ipAddressType, sourceNat });
      return { AvailabilityZones: renderZones(cloud, balancer), IpAddressType: ipAddressType };
    },
  ),

  SetSecurityGroups: action(
    ['LoadBalancerArn!', 'SecurityGroups!', 'EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic'],
    (cloud, input: Given<Elb.SetSecurityGroupsInput>) => {
      const balancer = findBalancer(cloud, input.LoadBalancerArn);
      if (balancer.groupIds.length === 0) {
        refuse(
          'InvalidConfigurationRequest',
          'You cannot set security groups on a network load balancer that was created without any',
        );
      }
      if (input.SecurityGroups.length === 0) invalid('At least one security group must be specified');
      const enforces = input.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic;
      if (enforces && balancer.type !== 'network') invalid('Only network load balancers have PrivateLink traffic');
      setGroups(cloud, balancer, checkGroups(cloud, balancer.vpcId, input.SecurityGroups));
      // The reference gives this a default of on, so a call that omits it is taken to reset it.
      balancer.enforcesOnPrivateLink = enforces;
      return { SecurityGroupIds: balancer.groupIds };
    },
  ),

  SetIpAddressType: action(['LoadBalancerArn!', 'IpAddressType!'], (cloud, input: Given<Elb.SetIpAddressTypeInput>) => {
    const balancer = findBalancer(cloud, input.LoadBalancerArn);
    checkAddressType({ ...balancer, ipAddressType: input.IpAddressType }, findSubnets(cloud, subnetIdsOf(balancer)));
    balancer.ipAddressType = input.IpAddressType;
    return { IpAddressType: input.IpAddressType };
  }),

  ModifyCapacityReservation: action(
    ['LoadBalancerArn!', 'MinimumLoadBalancerCapacity!'],
    (cloud, input: Given<Elb.ModifyCapacityReservationInput>) => {
      findBalancer(cloud, input.LoadBalancerArn).reservedCapacity = input.MinimumLoadBalancerCapacity?.CapacityUnits;
      return { MinimumLoadBalancerCapacity: input.MinimumLoadBalancerCapacity };
    },
  ),

  DescribeCapacityReservation: action(
    ['LoadBalancerArn!'],
    (cloud, input: Given<Elb.DescribeCapacityReservationInput>) => {
      const CapacityUnits = findBalancer(cloud, input.LoadBalancerArn).reservedCapacity;
      return { MinimumLoadBalancerCapacity: CapacityUnits ? { CapacityUnits } : undefined };
    },
  ),

  DeleteLoadBalancer: action(
    ['LoadBalancerArn!'],
    (cloud, { LoadBalancerArn: arn }: Given<Elb.DeleteLoadBalancerInput>) => {
      checkArn('load balancer', arn);
      const balancer = lookup(cloud.state.loadBalancers, arn);
      if (!balancer) return {};
      if (balancer.attributes['deletion_protection.enabled'] === 'true') {
        refuse(
          'OperationNotPermitted',
          `Load balancer '${arn}' cannot be deleted because deletion protection is enabled`,
        );
      }
      if (balancer.endpointServiceId)
        refuse(
          'ResourceInUse',
          `Load balancer '${arn}' cannot be deleted because it is associated with another service`,
        );
      relinking(cloud, balancer, () => balancer.listeners.splice(0));
      removeNodes(cloud, balancer);
      delete cloud.state.loadBalancers[arn];
      return {};
    },
  ),
};
