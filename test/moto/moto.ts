/**
 * The built command against moto, over HTTP.
 *
 * Where moto differs from AWS, the behaviour is tested in the sandbox instead. moto:
 * - ignores the client token of RunInstances;
 * - deletes a security group that an instance uses;
 * - keeps one port for each instance in a target group, whose targets are healthy at once and never drain;
 * - shows a group named in an interface specification on the interface only;
 * - may leave the load balancer off a target group in a weighted forward, and writes `app/` in a network one's ARN;
 * - misses a new default certificate in DescribeListenerCertificates;
 * - fails on a numbered protocol with no ports;
 * - lists a launch template with only the tags that it was created with;
 * - reports a pool's members at the template's default version, and leaves their interfaces behind;
 * - ignores the hooks in CreateAutoScalingGroup, and forgets a mix on an update;
 * - leaves a pool's protected members behind when the pool is deleted by force;
 * - omits the description of a rule whose peer is a group;
 * - refuses to deregister a target that is not registered;
 * - lets two creates of one launch template name succeed at once;
 * - goes on showing an instance's old profile after ReplaceIamInstanceProfileAssociation;
 * - says of every volume that it outlives its instance, and launches a pool's members without their security groups;
 * - ignores DryRun on subnets and NAT gateways;
 * - has no instance refresh, no throttling and no lag.
 */
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { trueup } from '../support/command.js';

export const endpoint = process.env.MOTO_URL;
if (!endpoint) throw new Error('Run these with "npm run test:moto".');

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

export const config = {
  region: 'us-east-1',
  endpoint,
  credentials: { accessKeyId: 'testing', secretAccessKey: 'testing' },
};
const patience = ['--timeout', '10'];

/** Points the command at moto or at a proxy before it. moto carries no traffic, so nothing has to settle. */
export const envFor = (url = endpoint) => ({ AWS_ENDPOINT_URL: url, TRUEUP_SETTLE: '0' });

export const ec2 = new EC2(config);
export const elbv2 = new ElasticLoadBalancingV2(config);
export const elb = new ElasticLoadBalancing(config);
export const autoscaling = new AutoScaling(config);
export const iam = new IAM(config);
export const s3 = new S3(config);

/** A suite that starts from an empty account. */
export function motoSuite(title) {
  const test = suite(`moto: ${title}`);
  test.before(() => fetch(`${endpoint}/moto-api/reset`, { method: 'POST' }));
  return test;
}

/** Runs a command on a stack, and expects this exit code. */
export async function run(command, stack, flags = [], code = 0) {
  const args = [command, '-', '--base-dir', 'examples', ...flags];
  const result = await trueup(args, { input: stack.text, env: envFor() });
  assert.is(result.code, code, `trueup ${args.join(' ')}\n${result.stdout}${result.stderr}`);
  return result;
}

/** Applies, and expects the next plan to be empty. */
export async function converge(stack, ...flags) {
  const result = await run('apply', stack, ['--yes', ...patience, ...flags]);
  await run('plan', stack, ['--detailed-exitcode']);
  return result;
}

export const destroy = (stack) => run('destroy', stack, ['--yes', ...patience, '--allow', 'data-loss']);

/** The stack's resources by address. */
export async function statusOf(stack, ...flags) {
  const { resources } = JSON.parse((await run('status', stack, ['--format', 'json', ...flags])).stdout);
  return Object.fromEntries(resources.map((resource) => [resource.address, resource]));
}

/** The ids of all that a stack could leave behind. moto keeps the default group of a VPC that is gone. */
export async function inventory() {
  const instances = (await ec2.describeInstances({})).Reservations.flatMap(({ Instances }) => Instances);
  const lists = [
    [(await ec2.describeVpcs({})).Vpcs, 'VpcId'],
    [(await ec2.describeSubnets({})).Subnets, 'SubnetId'],
    [(await ec2.describeInternetGateways({})).InternetGateways, 'InternetGatewayId'],
    [(await ec2.describeRouteTables({})).RouteTables, 'RouteTableId'],
    [
      (await ec2.describeSecurityGroups({})).SecurityGroups.filter(({ GroupName }) => GroupName !== 'default'),
      'GroupId',
    ],
    [instances.filter(({ State }) => State.Name !== 'terminated'), 'InstanceId'],
    [(await ec2.describeVolumes({})).Volumes, 'VolumeId'],
    [(await ec2.describeAddresses({})).Addresses, 'AllocationId'],
    [(await ec2.describeNatGateways({})).NatGateways.filter(({ State }) => State !== 'deleted'), 'NatGatewayId'],
    [(await ec2.describeLaunchTemplates({})).LaunchTemplates, 'LaunchTemplateName'],
    [(await elbv2.describeLoadBalancers({})).LoadBalancers, 'LoadBalancerArn'],
    [(await elbv2.describeTargetGroups({})).TargetGroups, 'TargetGroupArn'],
    [(await elb.describeLoadBalancers({})).LoadBalancerDescriptions, 'LoadBalancerName'],
    [(await autoscaling.describeAutoScalingGroups({})).AutoScalingGroups, 'AutoScalingGroupName'],
  ];
  return lists.flatMap(([items = [], key]) => items.map((item) => item[key])).sort();
}
