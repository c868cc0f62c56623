import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { type Actions, action, type Given } from '../action.js';
import {
  arnPage,
  atMost20,
  checkGroups,
  checkName,
  dnsName,
  findSubnets,
  HOSTED_ZONE_ID,
  MARKER_PAGING,
  readScheme,
  removeNodes,
  setGroups,
  subnetIdsOf,
} from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { lookup, sameSet } from '../data.js';
import { follow } from '../ec2/resources.js';
import { invalid, misconfigured, refuse, unsupported } from '../errors.js';
import type { Page } from '../paging.js';
import { readElbTags } from '../tag-rules.js';
import { SECONDS } from '../timings.js';
import { initialAttributes } from './attributes.js';
import { checkNotTargeted } from './lone-targets.js';
import { balancerNamed, checkArn, findBalancer, findBalancerByName } from './resources.js';
import { changeRouting } from './routing.js';
import type { LoadBalancer } from './state.js';
import { applyMappings, checkAddressType, checkMappings, readMappings, renderZones } from './subnets.js';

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
  const tags = readElbTags(input);
  const existing = balancerNamed(cloud, name);
  if (existing) {
    const subnetIds = mappings.map(({ subnet }) => subnet.id);
    const isAlike =
      existing.type === type &&
      existing.scheme === settings.scheme &&
      sameSet(subnetIdsOf(existing), subnetIds) &&
      (SecurityGroups.length === 0 || sameSet(existing.groupIds, SecurityGroups));
    if (isAlike) return existing;
    refuse(
      'DuplicateLoadBalancerName',
      `A load balancer with the same name '${name}' exists, but with different settings`,
    );
  }
  const vpcId = checkMappings(cloud, settings, mappings);
  const groupIds = checkGroups(cloud, vpcId, SecurityGroups);
  if (type === 'application' && groupIds.length === 0) groupIds.push(follow(cloud, 'vpcs', vpcId).defaultGroupId);
  const countOfType = () => Object.values(cloud.state.loadBalancers).filter((other) => other.type === type).length;
  cloud.checkRegionalQuota(countOfType, 50, 'TooManyLoadBalancers');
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
  cloud.startLag(balancer.arn);
  cloud.schedule('loadBalancerActive', balancer.arn, SECONDS.loadBalancerProvisioning);
  return balancer;
}

export function activateBalancer(cloud: Cloud, arn: string): void {
  const balancer = lookup(cloud.state.loadBalancers, arn);
  if (balancer) balancer.state = 'active';
}

function select(cloud: Cloud, input: Elb.DescribeLoadBalancersInput): Page<LoadBalancer> {
  const { LoadBalancerArns = [], Names = [] } = input;
  if (LoadBalancerArns.length > 0 && Names.length > 0)
    invalid('Load balancer names and ARNs cannot be specified at the same time');
  if (LoadBalancerArns.length > 0) return { items: atMost20(LoadBalancerArns).map((arn) => findBalancer(cloud, arn)) };
  if (Names.length > 0) return { items: atMost20(Names).map((name) => findBalancerByName(cloud, name)) };
  return arnPage(cloud, Object.values(cloud.state.loadBalancers), input);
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
    (cloud, input) => ({ LoadBalancers: [render(cloud, create(cloud, input))] }),
  ),

  DescribeLoadBalancers: action([...MARKER_PAGING, 'LoadBalancerArns', 'Names'], (cloud, input) => {
    const page = select(cloud, input);
    return { LoadBalancers: page.items.map((balancer) => render(cloud, balancer)), NextMarker: page.token };
  }),

  SetSubnets: action(
    ['LoadBalancerArn!', 'Subnets', 'SubnetMappings', 'IpAddressType', 'EnablePrefixForIpv6SourceNat'],
    (cloud, input) => {
      const balancer = findBalancer(cloud, input.LoadBalancerArn);
      const mappings = readMappings(cloud, input);
      const ipAddressType = input.IpAddressType ?? balancer.ipAddressType;
      // The reference gives source NAT a default of off, so a call that omits it is taken to turn it off.
      const sourceNat = input.EnablePrefixForIpv6SourceNat;
      checkMappings(cloud, { ...balancer, ipAddressType, sourceNat }, mappings);
      applyMappings(cloud, balancer, mappings);
      Object.assign(balancer, { ipAddressType, sourceNat });
      return { AvailabilityZones: renderZones(cloud, balancer), IpAddressType: ipAddressType };
    },
  ),

  SetSecurityGroups: action(
    ['LoadBalancerArn!', 'SecurityGroups!', 'EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic'],
    (cloud, input) => {
      const balancer = findBalancer(cloud, input.LoadBalancerArn);
      if (balancer.groupIds.length === 0) {
        misconfigured('You cannot set security groups on a network load balancer that was created without any');
      }
      if (input.SecurityGroups.length === 0) invalid('At least one security group must be specified');
      const enforces = input.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic;
      if (enforces && balancer.type !== 'network') invalid('Only network load balancers have PrivateLink traffic');
      setGroups(cloud, balancer, input.SecurityGroups);
      // The reference gives enforcement a default of on, so a call that omits it is taken to reset it.
      balancer.enforcesOnPrivateLink = enforces;
      return { SecurityGroupIds: balancer.groupIds };
    },
  ),

  SetIpAddressType: action(['LoadBalancerArn!', 'IpAddressType!'], (cloud, input) => {
    const balancer = findBalancer(cloud, input.LoadBalancerArn);
    checkAddressType({ ...balancer, ipAddressType: input.IpAddressType }, findSubnets(cloud, subnetIdsOf(balancer)));
    const groups = Object.values(cloud.state.targetGroups).filter(
      ({ loadBalancerArn }) => loadBalancerArn === balancer.arn,
    );
    if (input.IpAddressType === 'ipv4' && groups.some(({ ipAddressType }) => ipAddressType === 'ipv6'))
      refuse('InvalidConfigurationRequest', 'A load balancer with IPv6 target groups must be dual-stack');
    balancer.ipAddressType = input.IpAddressType;
    return { IpAddressType: input.IpAddressType };
  }),

  ModifyCapacityReservation: action(['LoadBalancerArn!', 'MinimumLoadBalancerCapacity!'], (cloud, input) => {
    findBalancer(cloud, input.LoadBalancerArn).reservedCapacity = input.MinimumLoadBalancerCapacity?.CapacityUnits;
    return { MinimumLoadBalancerCapacity: input.MinimumLoadBalancerCapacity };
  }),

  DescribeCapacityReservation: action(['LoadBalancerArn!'], (cloud, input) => {
    const CapacityUnits = findBalancer(cloud, input.LoadBalancerArn).reservedCapacity;
    return { MinimumLoadBalancerCapacity: CapacityUnits ? { CapacityUnits } : undefined };
  }),

  DeleteLoadBalancer: action(['LoadBalancerArn!'], (cloud, { LoadBalancerArn: arn }) => {
    checkArn('load balancer', arn);
    const balancer = lookup(cloud.state.loadBalancers, arn);
    if (!balancer) return;
    if (balancer.attributes['deletion_protection.enabled'] === 'true') {
      refuse(
        'OperationNotPermitted',
        `Load balancer '${arn}' cannot be deleted because deletion protection is enabled`,
      );
    }
    if (balancer.endpointServiceId)
      refuse('ResourceInUse', `Load balancer '${arn}' cannot be deleted because it is associated with another service`);
    checkNotTargeted(cloud, arn);
    changeRouting(cloud, balancer, () => balancer.listeners.splice(0));
    removeNodes(cloud, balancer);
    delete cloud.state.loadBalancers[arn];
  }),
} satisfies Actions<Elb.ElasticLoadBalancingV2>;
