import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import { type Actions, action, type Given } from '../action.js';
import {
  addNode,
  atMost20,
  checkGroups,
  checkName,
  checkPlacement,
  checkRoom,
  dnsName,
  findSubnets,
  HOSTED_ZONE_ID,
  MARKER_PAGING,
  markerPage,
  readScheme,
  removeNodes,
  setGroups,
  subnetIdsOf,
} from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { canonical, lookup, sameSet, store, toPairs, unique, without } from '../data.js';
import { follow } from '../ec2/resources.js';
import { invalid, misconfigured, refuse } from '../errors.js';
import { ELB_TAG_RULES, mergeTags, readElbTags } from '../tag-rules.js';
import { renderInstances } from './instances.js';
import { setListeners, withListeners } from './listeners.js';
import { renderPolicyNames } from './policies.js';
import { findClassic, lagKey } from './resources.js';
import { initialAttributes, renderHealthCheck } from './settings.js';
import type { ClassicLoadBalancer } from './state.js';

/** Under lag, a zone still counts as taken for a while after its subnet is detached. */
const vacancyKey = (balancer: ClassicLoadBalancer, zone: string) => `vacancy ${balancer.name} ${zone}`;

function render(cloud: Cloud, balancer: ClassicLoadBalancer): Elb.LoadBalancerDescription {
  return {
    LoadBalancerName: balancer.name,
    DNSName: balancer.dnsName,
    CanonicalHostedZoneNameID: HOSTED_ZONE_ID,
    Scheme: balancer.scheme,
    VPCId: balancer.vpcId,
    CreatedTime: new Date(balancer.createdAt),
    Subnets: subnetIdsOf(balancer),
    AvailabilityZones: balancer.nodes.map(({ zone }) => zone),
    SecurityGroups: balancer.groupIds,
    SourceSecurityGroup: {
      OwnerAlias: cloud.state.account,
      GroupName: lookup(cloud.state.securityGroups, balancer.groupIds[0])?.name,
    },
    HealthCheck: renderHealthCheck(balancer),
    Instances: renderInstances(balancer),
    Policies: renderPolicyNames(balancer),
    BackendServerDescriptions: Object.entries(balancer.backendPolicies).map(([port, PolicyNames]) => ({
      InstancePort: Number(port),
      PolicyNames,
    })),
    ListenerDescriptions: balancer.listeners.map((listener) => ({
      Listener: {
        LoadBalancerPort: listener.port,
        Protocol: listener.protocol,
        InstancePort: listener.instancePort,
        InstanceProtocol: listener.instanceProtocol,
        SSLCertificateId: listener.certificate,
      },
      PolicyNames: listener.policyNames,
    })),
  };
}

function create(cloud: Cloud, input: Given<Elb.CreateAccessPointInput>): ClassicLoadBalancer {
  const { LoadBalancerName: name, Subnets = [], SecurityGroups = [] } = input;
  checkName(name);
  const tags = readElbTags(input);
  const scheme = readScheme(input.Scheme);
  const listeners = withListeners(cloud, [], input.Listeners);
  const existing = lookup(cloud.state.classicLoadBalancers, name);
  if (existing) {
    const isAlike =
      existing.scheme === scheme &&
      sameSet(subnetIdsOf(existing), Subnets) &&
      canonical(existing.listeners) === canonical(listeners);
    return isAlike
      ? existing
      : refuse(
          'DuplicateLoadBalancerName',
          `Load balancer named '${name}' already exists and it is configured with different parameters`,
        );
  }
  const subnets = findSubnets(cloud, unique(Subnets));
  const vpcId = checkPlacement(cloud, subnets, scheme);
  for (const subnet of subnets) checkRoom(subnet);
  const groupIds =
    SecurityGroups.length > 0
      ? checkGroups(cloud, vpcId, SecurityGroups)
      : [follow(cloud, 'vpcs', vpcId).defaultGroupId];
  cloud.checkRegionalQuota(() => Object.keys(cloud.state.classicLoadBalancers).length, 20, 'TooManyLoadBalancers');
  const balancer = store<ClassicLoadBalancer>(cloud.state.classicLoadBalancers, name, {
    name,
    tags,
    scheme,
    dnsName: dnsName(cloud, name, scheme),
    vpcId,
    createdAt: cloud.now,
    nodes: [],
    groupIds,
    listeners: [],
    healthCheck: {
      target: `TCP:${listeners[0]?.instancePort}`,
      interval: 30,
      timeout: 5,
      healthyThreshold: 10,
      unhealthyThreshold: 2,
    },
    attributes: initialAttributes(),
    policies: {},
    backendPolicies: {},
    instances: {},
  });
  setListeners(balancer, listeners);
  for (const subnet of subnets) addNode(cloud, balancer, name, subnet);
  cloud.startLag(lagKey(name));
  return balancer;
}

function findOnly(
  cloud: Cloud,
  { LoadBalancerNames: [name, ...others], Tags }: { LoadBalancerNames: string[]; Tags: unknown[] },
) {
  if (!name || others.length > 0 || Tags.length === 0)
    invalid('Exactly one load balancer and at least one tag must be specified');
  return findClassic(cloud, name);
}

export const loadBalancerActions = {
  CreateLoadBalancer: action(
    ['LoadBalancerName!', 'Listeners!', 'Subnets', 'SecurityGroups', 'Scheme', 'Tags'],
    (cloud, input) => ({ DNSName: create(cloud, input).dnsName }),
  ),

  DescribeLoadBalancers: action(
    [...MARKER_PAGING, 'LoadBalancerNames'],
    (cloud, input): Elb.DescribeAccessPointsOutput => {
      const names = atMost20(input.LoadBalancerNames ?? []);
      if (names.length > 0)
        return { LoadBalancerDescriptions: names.map((name) => render(cloud, findClassic(cloud, name))) };
      const visible = Object.values(cloud.state.classicLoadBalancers).filter(({ name }) => cloud.sees(lagKey(name)));
      const page = markerPage(cloud, visible, ({ name }) => name, input);
      return {
        LoadBalancerDescriptions: page.items.map((balancer) => render(cloud, balancer)),
        NextMarker: page.token,
      };
    },
  ),

  AttachLoadBalancerToSubnets: action(['LoadBalancerName!', 'Subnets!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    const added = findSubnets(cloud, without(unique(input.Subnets), ...subnetIdsOf(balancer)));
    checkPlacement(cloud, [...findSubnets(cloud, subnetIdsOf(balancer)), ...added], balancer.scheme, balancer.vpcId);
    for (const subnet of added) {
      if (!cloud.sees(vacancyKey(balancer, subnet.zone)))
        misconfigured('A load balancer cannot be attached to multiple subnets in the same AZ');
      checkRoom(subnet);
    }
    for (const subnet of added) addNode(cloud, balancer, balancer.name, subnet);
    return { Subnets: subnetIdsOf(balancer) };
  }),

  DetachLoadBalancerFromSubnets: action(['LoadBalancerName!', 'Subnets!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    const leaving = balancer.nodes.filter(({ subnetId }) => input.Subnets.includes(subnetId));
    if (leaving.length === balancer.nodes.length)
      misconfigured('A load balancer must be attached to at least one subnet');
    removeNodes(cloud, balancer, (node) => leaving.includes(node));
    for (const { zone } of leaving) cloud.startLag(vacancyKey(balancer, zone));
    return { Subnets: subnetIdsOf(balancer) };
  }),

  ApplySecurityGroupsToLoadBalancer: action(['LoadBalancerName!', 'SecurityGroups!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    if (input.SecurityGroups.length === 0) invalid('At least one security group must be specified');
    setGroups(cloud, balancer, input.SecurityGroups);
    return { SecurityGroups: balancer.groupIds };
  }),

  DeleteLoadBalancer: action(['LoadBalancerName!'], (cloud, { LoadBalancerName: name }) => {
    const balancer = lookup(cloud.state.classicLoadBalancers, name);
    if (balancer) removeNodes(cloud, balancer);
    delete cloud.state.classicLoadBalancers[name];
  }),

  AddTags: action(['LoadBalancerNames!', 'Tags!'], (cloud, input) => {
    const balancer = findOnly(cloud, input);
    balancer.tags = mergeTags(ELB_TAG_RULES, balancer.tags, input.Tags);
  }),

  RemoveTags: action(['LoadBalancerNames!', 'Tags!'], (cloud, input) => {
    const { tags } = findOnly(cloud, input);
    for (const { Key } of input.Tags) if (Key) delete tags[Key];
  }),

  DescribeTags: action(['LoadBalancerNames!'], (cloud, { LoadBalancerNames: names }) => {
    if (names.length === 0) invalid('At least one load balancer must be specified');
    return {
      TagDescriptions: atMost20(names).map((name) => ({
        LoadBalancerName: name,
        Tags: toPairs(findClassic(cloud, name).tags),
      })),
    };
  }),
} satisfies Actions<Elb.ElasticLoadBalancing>;
