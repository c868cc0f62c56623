import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { type Actions, action, type Given, need } from '../action.js';
import { atMost20, checkName, MARKER_PAGING, markerPage } from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { canonical, lookup, rowsOf, store } from '../data.js';
import { peek } from '../ec2/resources.js';
import { checkRange, invalid, refuse } from '../errors.js';
import { readElbTags } from '../tag-rules.js';
import { initialAttributes } from './attributes.js';
import { HEALTH_CHECK_FIELDS, readHealthCheck, renderHealthCheck } from './health-checks.js';
import {
  checkArn,
  findBalancer,
  findTargetGroup,
  findTargetGroupByName,
  isHttp,
  PROTOCOLS,
  targetGroupNamed,
} from './resources.js';
import { groupArnsOf, releaseKey } from './routing.js';
import type { TargetGroup } from './state.js';

const NOT_FOR_FUNCTIONS = [
  'Protocol',
  'ProtocolVersion',
  'Port',
  'VpcId',
  'HealthCheckProtocol',
  'HealthCheckPort',
] as const;

function render(group: TargetGroup): Elb.TargetGroup {
  return {
    TargetGroupArn: group.arn,
    TargetGroupName: group.name,
    VpcId: group.vpcId,
    Protocol: group.protocol,
    ProtocolVersion: group.protocolVersion,
    Port: group.port,
    TargetType: group.targetType,
    IpAddressType: group.ipAddressType,
    TargetControlPort: group.controlPort,
    LoadBalancerArns: group.loadBalancerArn ? [group.loadBalancerArn] : [],
    ...renderHealthCheck(group.healthCheck),
    ...(group.targetType === 'lambda' && Object.fromEntries(NOT_FOR_FUNCTIONS.map((name) => [name, undefined]))),
  };
}

function readFunctionSettings(input: Elb.CreateTargetGroupInput) {
  for (const name of NOT_FOR_FUNCTIONS)
    if (input[name] !== undefined) invalid(`${name} cannot be specified for target groups with target type 'lambda'`);
  const group = { protocol: 'HTTP', protocolVersion: 'HTTP1', targetType: 'lambda', ipAddressType: 'ipv4' } as const;
  return { ...group, port: 0, vpcId: '', healthCheck: readHealthCheck(group, input) };
}

function readSettings(cloud: Cloud, input: Elb.CreateTargetGroupInput) {
  const { TargetType: targetType = 'instance', IpAddressType: ipAddressType = 'ipv4' } = input;
  if (targetType === 'lambda') return readFunctionSettings(input);
  if (!['instance', 'ip', 'alb'].includes(targetType)) invalid(`The target type '${targetType}' is not valid`);
  const protocol = need(input.Protocol, 'Protocol');
  const port = need(input.Port, 'Port');
  const vpcId = need(input.VpcId, 'VpcId');
  if (!Object.values(PROTOCOLS).flat().includes(protocol)) invalid(`The protocol '${protocol}' is not valid`);
  if (targetType === 'alb' && protocol !== 'TCP') invalid("A target group of the type 'alb' must use TCP");
  if (targetType === 'alb' && ipAddressType !== 'ipv4') invalid("A target group of the type 'alb' must use IPv4");
  checkRange('Port', port, 1, 65535);
  if (!peek(cloud, 'vpcs', vpcId)) invalid(`The VPC ID '${vpcId}' is not found`);
  const protocolVersion = input.ProtocolVersion ?? (isHttp(protocol) ? 'HTTP1' : undefined);
  if (protocolVersion && !(isHttp(protocol) && ['HTTP1', 'HTTP2', 'GRPC'].includes(protocolVersion))) {
    invalid(`The protocol version '${protocolVersion}' is not valid for ${protocol} target groups`);
  }
  const healthCheck = readHealthCheck({ protocol, protocolVersion, targetType }, input);
  const controlPort = input.TargetControlPort;
  if (controlPort && !isHttp(protocol)) invalid(`A ${protocol} target group has no target control port`);
  return { protocol, protocolVersion, port, vpcId, targetType, ipAddressType, controlPort, healthCheck };
}

function create(cloud: Cloud, input: Given<Elb.CreateTargetGroupInput>): TargetGroup {
  const name = input.Name;
  checkName(name);
  const settings = readSettings(cloud, input);
  const tags = readElbTags(input);
  const existing = targetGroupNamed(cloud, name);
  if (existing && canonical({ ...existing, ...settings }) === canonical(existing)) return existing;
  if (existing)
    refuse(
      'DuplicateTargetGroupName',
      `A target group with the same name '${name}' exists, but with different settings`,
    );
  cloud.checkRegionalQuota(() => Object.keys(cloud.state.targetGroups).length, 3000, 'TooManyTargetGroups');
  const arn = cloud.arn('elasticloadbalancing', `targetgroup/${name}/${cloud.newHex(16)}`);
  store(cloud.state.targetGroupArns, name, arn);
  const group: TargetGroup = { ...settings, arn, name, tags, attributes: {}, targets: {} };
  group.attributes = initialAttributes(group);
  cloud.startLag(arn);
  return store(cloud.state.targetGroups, arn, group);
}

export const targetGroupActions = {
  CreateTargetGroup: action(
    [
      'Name!',
      'Protocol',
      'ProtocolVersion',
      'Port',
      'VpcId',
      'TargetType',
      'IpAddressType',
      'TargetControlPort',
      'Tags',
      ...HEALTH_CHECK_FIELDS,
    ],
    (cloud, input) => ({ TargetGroups: [render(create(cloud, input))] }),
  ),

  DescribeTargetGroups: action(
    [...MARKER_PAGING, 'LoadBalancerArn', 'TargetGroupArns', 'Names'],
    (cloud, input): Elb.DescribeTargetGroupsOutput => {
      const { LoadBalancerArn, TargetGroupArns = [], Names = [] } = input;
      if ([LoadBalancerArn, TargetGroupArns[0], Names[0]].filter(Boolean).length > 1) {
        invalid('Only one of a load balancer ARN, target group names and target group ARNs can be specified');
      }
      const named = [
        ...atMost20(TargetGroupArns).map((arn) => findTargetGroup(cloud, arn)),
        ...atMost20(Names).map((name) => findTargetGroupByName(cloud, name)),
      ];
      if (named.length > 0) return { TargetGroups: named.map(render) };
      const { targetGroups } = cloud.state;
      const groups = LoadBalancerArn
        ? rowsOf(targetGroups, groupArnsOf(findBalancer(cloud, LoadBalancerArn)))
        : Object.values(targetGroups);
      const visible = groups.filter(({ arn }) => cloud.sees(arn));
      const page = markerPage(cloud, visible, ({ name }) => name, input);
      return { TargetGroups: page.items.map(render), NextMarker: page.token };
    },
  ),

  ModifyTargetGroup: action(['TargetGroupArn!', ...HEALTH_CHECK_FIELDS], (cloud, input) => {
    const group = findTargetGroup(cloud, input.TargetGroupArn);
    group.healthCheck = readHealthCheck(group, input, group.healthCheck);
    return { TargetGroups: [render(group)] };
  }),

  DeleteTargetGroup: action(['TargetGroupArn!'], (cloud, { TargetGroupArn: arn }) => {
    checkArn('target group', arn);
    const group = lookup(cloud.state.targetGroups, arn);
    if (!group) return;
    if (group.loadBalancerArn || !cloud.sees(releaseKey(group))) {
      refuse('ResourceInUse', `Target group '${arn}' is currently in use by a listener or a rule`);
    }
    delete cloud.state.targetGroupArns[group.name];
    delete cloud.state.targetGroups[arn];
  }),
} satisfies Actions<Elb.ElasticLoadBalancingV2>;
