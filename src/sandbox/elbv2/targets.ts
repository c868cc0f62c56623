import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { type Actions, acceptOnly, action, need } from '../action.js';
import { containsAddress, isAddress, isIpv6 } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import { inVpc, peek } from '../ec2/resources.js';
import { checkRange, invalid, refuse } from '../errors.js';
import { dropDrained, healthOf, registerIn, unchecked } from '../health.js';
import { runHealthChecks } from '../health-rounds.js';
import { isFunctionArn } from '../lambda.js';
import { checkLoneTarget, hasLoneTarget } from './lone-targets.js';
import { findTargetGroup } from './resources.js';
import type { Target, TargetGroup } from './state.js';

type Address = Pick<Target, 'id' | 'port'>;

const PRIVATE_RANGES = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16'];

export const targetKey = ({ id, port }: Address): string => `${id}:${port}`;

const TARGET_FORMS: Record<TargetGroup['targetType'], (id: string) => boolean> = {
  instance: (id) => /^i-[0-9a-f]+$/.test(id),
  ip: isAddress,
  lambda: isFunctionArn,
  alb: (id) => id.includes(':loadbalancer/app/'),
};

function readAddress(group: TargetGroup, description: Elb.TargetDescription): Address {
  acceptOnly(description, ['Id', 'Port', 'AvailabilityZone'], 'Targets');
  const id = need(description.Id, 'Id');
  checkRange('Port', description.Port, 1, 65535);
  if (!TARGET_FORMS[group.targetType](id)) invalid(`'${id}' is not a valid target of type ${group.targetType}`);
  if (group.targetType === 'lambda' && description.Port !== undefined) invalid('A Lambda function has no port');
  return { id, port: description.Port ?? group.port };
}

function zoneOf(cloud: Cloud, group: TargetGroup, id: string, requested: string | undefined): string {
  if (hasLoneTarget(group)) {
    const isRefused = requested && (requested !== 'all' || group.targetType === 'alb');
    return isRefused ? invalid(`An Availability Zone cannot be specified for ${group.targetType} targets`) : 'all';
  }
  if (group.targetType === 'instance') {
    if (requested) invalid('An Availability Zone cannot be specified for instance targets');
    const instance = peek(cloud, 'instances', id);
    if (instance?.state !== 'running')
      refuse('InvalidTarget', `The following targets are not in a running state and cannot be registered: '${id}'`);
    if (instance.vpcId !== group.vpcId)
      refuse('InvalidTarget', `The following targets are not in the target group VPC '${group.vpcId}': '${id}'`);
    if (
      group.ipAddressType === 'ipv6' &&
      !peek(cloud, 'networkInterfaces', String(instance.interfaceIds[0]))?.hasPrimaryIpv6
    )
      refuse('InvalidTarget', `The following targets do not have a primary IPv6 address: '${id}'`);
    return instance.zone;
  }
  if (isIpv6(id) !== (group.ipAddressType === 'ipv6'))
    invalid(`The IP address '${id}' is not a valid ${group.ipAddressType} address`);
  const subnet = inVpc(cloud, 'subnets', group.vpcId).find(
    ({ cidr, ipv6Cidr = cidr }) => containsAddress(cidr, id) || containsAddress(ipv6Cidr, id),
  );
  if (subnet && requested === 'all')
    invalid(`The IP address '${id}' is within a subnet of the VPC, so its Availability Zone cannot be 'all'`);
  if (subnet) return subnet.zone;
  if (!PRIVATE_RANGES.some((range) => containsAddress(range, id)))
    invalid(`The IP address '${id}' is not within a private range`);
  return requested === 'all'
    ? 'all'
    : invalid(`The Availability Zone 'all' is required for IP address '${id}', which is outside the VPC's subnets`);
}

export function register(group: TargetGroup, target: Omit<Target, 'health'>): void {
  registerIn(group.targets, targetKey(target), {
    ...target,
    ...(group.ipAddressType === 'ipv6' && { isIpv6: true }),
    health: unchecked(),
  });
}

export function deregister(cloud: Cloud, group: TargetGroup, address: Address): void {
  const target = group.targets[targetKey(address)];
  if (!target || target.drainedAt !== undefined) return;
  const seconds = group.loadBalancerArn ? Number(group.attributes['deregistration_delay.timeout_seconds'] ?? 0) : 0;
  target.drainedAt = cloud.now + seconds * 1000;
  if (seconds > 0) cloud.schedule('targetsDrained', group.arn, seconds);
  else dropDrained(cloud.now, group.targets);
}

function render(cloud: Cloud, group: TargetGroup, address: Address): Elb.TargetHealthDescription {
  const target = group.targets[targetKey(address)];
  const { state, reason } = target
    ? healthOf(target, cloud.now)
    : { state: 'unused' as const, reason: 'Target.NotRegistered' as const };
  return {
    Target: {
      Id: address.id,
      Port: address.port || undefined,
      AvailabilityZone: group.targetType === 'ip' ? target?.zone : undefined,
    },
    HealthCheckPort: address.port ? String(Number(group.healthCheck.port) || address.port) : undefined,
    TargetHealth: {
      State: state,
      Reason: reason,
      Description: lookup(DESCRIPTIONS, reason),
    },
  };
}

const DESCRIPTIONS = {
  'Elb.RegistrationInProgress': 'Target registration is in progress',
  'Elb.InitialHealthChecking': 'Initial health checks in progress',
  'Target.NotRegistered': 'Target is not registered to the target group',
  'Target.NotInUse':
    'Target group is not used by any load balancer or the target is in an Availability Zone that is not enabled',
  'Target.InvalidState': 'Target is in the stopped state',
  'Target.HealthCheckDisabled': 'Health checks are disabled',
  'Target.Timeout': 'Request timed out',
  'Target.FailedHealthChecks': 'Health checks failed',
  'Target.DeregistrationInProgress': 'Target deregistration is in progress',
};

export const targetActions = {
  RegisterTargets: action(['TargetGroupArn!', 'Targets!'], (cloud, input) => {
    const group = findTargetGroup(cloud, input.TargetGroupArn);
    if (input.Targets.length === 0) invalid('At least one target must be specified');
    const targets = input.Targets.map((description) => {
      const address = readAddress(group, description);
      return { ...address, zone: zoneOf(cloud, group, address.id, description.AvailabilityZone) };
    });
    const most = hasLoneTarget(group) ? 1 : 1000;
    if (new Set([...Object.keys(group.targets), ...targets.map(targetKey)]).size > most)
      refuse('TooManyTargets', `A target group can have at most ${most} targets`);
    if (hasLoneTarget(group)) for (const target of targets) checkLoneTarget(cloud, group, target);
    for (const target of targets) register(group, target);
  }),

  DeregisterTargets: action(['TargetGroupArn!', 'Targets!'], (cloud, input) => {
    const group = findTargetGroup(cloud, input.TargetGroupArn);
    if (input.Targets.length === 0) invalid('At least one target must be specified');
    for (const address of input.Targets.map((description) => readAddress(group, description)))
      deregister(cloud, group, address);
  }),

  DescribeTargetHealth: action(['TargetGroupArn!', 'Targets'], (cloud, input) => {
    const group = findTargetGroup(cloud, input.TargetGroupArn);
    runHealthChecks(cloud);
    const addresses = input.Targets?.length
      ? input.Targets.map((description) => readAddress(group, description))
      : Object.values(group.targets);
    return { TargetHealthDescriptions: addresses.map((address) => render(cloud, group, address)) };
  }),
} satisfies Actions<Elb.ElasticLoadBalancingV2>;
