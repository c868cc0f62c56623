import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { acceptOnly, action, type Given, need } from '../action.js';
import { containsAddress, isAddress } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import { all, peek } from '../ec2/resources.js';
import { checkRange, invalid, refuse } from '../errors.js';
import { healthOf, unchecked } from '../health.js';
import { runHealthChecks } from '../health-rounds.js';
import { findTargetGroup } from './resources.js';
import type { Target, TargetGroup } from './state.js';

type Address = Pick<Target, 'id' | 'port'>;

const PRIVATE_RANGES = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16'];

export const targetKey = ({ id, port }: Address): string => `${id}:${port}`;

function readAddress(group: TargetGroup, description: Elb.TargetDescription): Address {
  acceptOnly(description, ['Id', 'Port', 'AvailabilityZone'], 'Targets');
  const id = need(description.Id, 'Id');
  checkRange('Port', description.Port, 1, 65535);
  if (!(group.targetType === 'ip' ? isAddress(id) : /^i-[0-9a-f]+$/.test(id)))
    invalid(`'${id}' is not a valid target of type ${group.targetType}`);
  return { id, port: description.Port ?? group.port };
}

function zoneOf(cloud: Cloud, group: TargetGroup, id: string, requested: string | undefined): string {
  if (group.targetType === 'instance') {
    if (requested) invalid('An Availability Zone cannot be specified for instance targets');
    const instance = peek(cloud, 'instances', id);
    if (instance?.state !== 'running')
      refuse('InvalidTarget', `The following targets are not in a running state and cannot be registered: '${id}'`);
    if (instance.vpcId !== group.vpcId)
      refuse('InvalidTarget', `The following targets are not in the target group VPC '${group.vpcId}': '${id}'`);
    return instance.zone;
  }
  const subnet = all(cloud, 'subnets').find(({ vpcId, cidr }) => vpcId === group.vpcId && containsAddress(cidr, id));
  if (subnet && requested === 'all')
    invalid(`The IP address '${id}' is within a subnet of the VPC, so its Availability Zone cannot be 'all'`);
  if (subnet) return subnet.zone;
  if (!PRIVATE_RANGES.some((range) => containsAddress(range, id)))
    invalid(`The IP address '${id}' is not within a private range`);
  return requested === 'all'
    ? 'all'
    : invalid(`The Availability Zone 'all' is required for IP address '${id}', which is outside the VPC's subnets`);
}

/** Registering a draining target starts it afresh. */
export function register(group: TargetGroup, target: Omit<Target, 'health'>): void {
  const current = group.targets[targetKey(target)];
  if (!current || current.drainedAt !== undefined)
    group.targets[targetKey(target)] = { ...target, health: unchecked() };
}

export function deregister(cloud: Cloud, group: TargetGroup, address: Address): void {
  const target = group.targets[targetKey(address)];
  if (!target || target.drainedAt !== undefined) return;
  const seconds = group.loadBalancerArn ? Number(group.attributes['deregistration_delay.timeout_seconds']) : 0;
  target.drainedAt = cloud.now + seconds * 1000;
  if (seconds > 0) cloud.schedule('targetsDrained', group.arn, seconds);
  else dropDrainedTargets(cloud, group.arn);
}

export function dropDrainedTargets(cloud: Cloud, arn: string): void {
  const targets = lookup(cloud.state.targetGroups, arn)?.targets ?? {};
  for (const [key, { drainedAt = Infinity }] of Object.entries(targets))
    if (drainedAt <= cloud.now) delete targets[key];
}

function render(cloud: Cloud, group: TargetGroup, address: Address): Elb.TargetHealthDescription {
  const target = group.targets[targetKey(address)];
  const { state, reason } = target
    ? healthOf(target, cloud.now)
    : { state: 'unused' as const, reason: 'Target.NotRegistered' };
  return {
    Target: {
      Id: address.id,
      Port: address.port,
      AvailabilityZone: group.targetType === 'ip' ? target?.zone : undefined,
    },
    HealthCheckPort: String(Number(group.healthCheck.port) || address.port),
    TargetHealth: {
      State: state,
      Reason: reason as Elb.TargetHealthReasonEnum | undefined,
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
  'Target.Timeout': 'Request timed out',
  'Target.FailedHealthChecks': 'Health checks failed',
  'Target.DeregistrationInProgress': 'Target deregistration is in progress',
};

export const targetActions = {
  RegisterTargets: action(['TargetGroupArn!', 'Targets!'], (cloud, input: Given<Elb.RegisterTargetsInput>) => {
    const group = findTargetGroup(cloud, input.TargetGroupArn);
    if (input.Targets.length === 0) invalid('At least one target must be specified');
    const targets = input.Targets.map((description) => {
      const address = readAddress(group, description);
      return { ...address, zone: zoneOf(cloud, group, address.id, description.AvailabilityZone) };
    });
    if (new Set([...Object.keys(group.targets), ...targets.map(targetKey)]).size > 1000)
      refuse('TooManyTargets', 'A target group can have at most 1000 targets');
    for (const target of targets) register(group, target);
    return {};
  }),

  DeregisterTargets: action(['TargetGroupArn!', 'Targets!'], (cloud, input: Given<Elb.DeregisterTargetsInput>) => {
    const group = findTargetGroup(cloud, input.TargetGroupArn);
    if (input.Targets.length === 0) invalid('At least one target must be specified');
    for (const address of input.Targets.map((description) => readAddress(group, description)))
      deregister(cloud, group, address);
    return {};
  }),

  DescribeTargetHealth: action(['TargetGroupArn!', 'Targets'], (cloud, input: Given<Elb.DescribeTargetHealthInput>) => {
    const group = findTargetGroup(cloud, input.TargetGroupArn);
    runHealthChecks(cloud);
    const addresses = input.Targets?.length
      ? input.Targets.map((description) => readAddress(group, description))
      : Object.values(group.targets);
    return { TargetHealthDescriptions: addresses.map((address) => render(cloud, group, address)) };
  }),
};
