/**
 * IAM judges a call before the service sees it, and a condition on a tag cannot match a resource that is gone or too new
 * to be known. So under a policy such as `iam-policy` prints, AWS says "denied" where it would say "not found".
 */
import type { Aws, SendOptions } from '../aws/aws.js';
import { AwsError, ignoring } from '../aws/errors.js';
import { equalTo, type Filter } from '../aws/filters.js';
import * as listings from '../aws/listings.js';
import type { Input, Output } from '../aws/services.js';
import type { Action } from '../model/actions.js';

/** How long IAM may go on refusing a resource for its tags, once reads show the resource. */
export const TAG_LAG_SECONDS = 60;

interface Lookup {
  /** The code that AWS gives for a missing one when IAM lets the call through. */
  notFound: string;
  list(aws: Aws, id: string): Promise<unknown[] | undefined>;
}

const byFilter = (filter: string, list: (aws: Aws, filters: Filter[]) => Promise<unknown[]>, notFound: string) => ({
  notFound,
  list: (aws: Aws, id: string) => list(aws, [equalTo(filter, [id])]),
});

/** By the prefix of an id. */
const EC2_LOOKUPS: Record<string, Lookup> = {
  vpc: byFilter('vpc-id', listings.listVpcs, 'InvalidVpcID.NotFound'),
  igw: byFilter('internet-gateway-id', listings.listInternetGateways, 'InvalidInternetGatewayID.NotFound'),
  rtb: byFilter('route-table-id', listings.listRouteTables, 'InvalidRouteTableID.NotFound'),
  rtbassoc: byFilter(
    'association.route-table-association-id',
    listings.listRouteTables,
    'InvalidAssociationID.NotFound',
  ),
  subnet: byFilter('subnet-id', listings.listSubnets, 'InvalidSubnetID.NotFound'),
  sg: byFilter('group-id', listings.listSecurityGroups, 'InvalidGroup.NotFound'),
  i: byFilter('instance-id', listings.listInstances, 'InvalidInstanceID.NotFound'),
  vol: byFilter('volume-id', listings.listVolumes, 'InvalidVolume.NotFound'),
  eni: byFilter('network-interface-id', listings.listNetworkInterfaces, 'InvalidNetworkInterfaceID.NotFound'),
  'eni-attach': byFilter('attachment.attachment-id', listings.listNetworkInterfaces, 'InvalidAttachmentID.NotFound'),
  eipalloc: byFilter('allocation-id', listings.listAddresses, 'InvalidAllocationID.NotFound'),
  eipassoc: byFilter('association-id', listings.listAddresses, 'InvalidAssociationID.NotFound'),
  nat: byFilter('nat-gateway-id', listings.listNatGateways, 'NatGatewayNotFound'),
  vpce: byFilter('vpc-endpoint-id', listings.listVpcEndpoints, 'InvalidVpcEndpointId.NotFound'),
  // These two have no filter for their id.
  lt: {
    notFound: 'InvalidLaunchTemplateId.NotFound',
    list: (aws, id) =>
      aws.list('ec2:DescribeLaunchTemplates', { LaunchTemplateIds: [id] }, (page) => page.LaunchTemplates),
  },
  'iip-assoc': {
    notFound: 'InvalidAssociationID.NotFound',
    list: (aws, id) =>
      aws.list('ec2:DescribeIamInstanceProfileAssociations', { AssociationIds: [id] }, (page) =>
        page.IamInstanceProfileAssociations?.filter(({ State }) => State !== 'disassociated'),
      ),
  },
};

const listTags = async (aws: Aws, arn: string) =>
  (await aws.call('elbv2:DescribeTags', { ResourceArns: [arn] })).TagDescriptions;

const TARGET_GROUP: Lookup = { notFound: 'TargetGroupNotFound', list: listTags };
const BALANCER: Lookup = { notFound: 'LoadBalancerNotFound', list: listTags };

const CLASSIC_BALANCER: Lookup = {
  notFound: 'LoadBalancerNotFound',
  list: async (aws, name) => (await aws.call('elb:DescribeTags', { LoadBalancerNames: [name] })).TagDescriptions,
};

const POOL: Lookup = {
  notFound: 'ValidationError',
  list: (aws, name) =>
    aws.list(
      'autoscaling:DescribeAutoScalingGroups',
      { AutoScalingGroupNames: [name] },
      (page) => page.AutoScalingGroups,
    ),
};

function lookupFor(call: Action, field: string, value: string): Lookup | undefined {
  const [service] = call.split(':');
  if (service === 'ec2' && /(Ids?|Resources)$/.test(field)) return EC2_LOOKUPS[value.replace(/-[0-9a-f]+$/, '')];
  if (service === 'elbv2' && /Arns?$/.test(field) && value.includes(':targetgroup/')) return TARGET_GROUP;
  if (service === 'elbv2' && /Arns?$/.test(field) && value.includes(':loadbalancer/')) return BALANCER;
  // The name in a create is of something that is not meant to exist.
  if (/:Create(LoadBalancer|AutoScalingGroup)$/.test(call)) return undefined;
  if (service === 'elb' && field.startsWith('LoadBalancerName')) return CLASSIC_BALANCER;
  return field === 'AutoScalingGroupName' ? POOL : undefined;
}

async function findMissing(aws: Aws, call: Action, input: object): Promise<AwsError | undefined> {
  const named = Object.entries(input).flatMap(([field, values]) => [values].flat().map((id) => ({ field, id })));
  for (const { field, id } of named) {
    const lookup = typeof id === 'string' && lookupFor(call, field, id);
    if (!lookup) continue;
    const found = await lookup.list(aws, id).catch(ignoring(lookup.notFound));
    if (!found?.length) return new AwsError(call, { Code: lookup.notFound, message: `${id} was not found` });
  }
  return undefined;
}

/** Sends one write. If it is denied and names something that does not exist, it fails as "not found" instead. */
export async function write<A extends Action>(
  aws: Aws,
  call: A,
  input: Input<A>,
  options?: SendOptions,
): Promise<Output<A>> {
  try {
    return await aws.call(call, input, options);
  } catch (error) {
    if (!(error instanceof AwsError && error.isDenied)) throw error;
    // If the look fails too, the denial is all that is known.
    throw (await findMissing(aws, call, input).catch(() => undefined)) ?? error;
  }
}
