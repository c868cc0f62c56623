/** How to tell whether a resource that a request names exists. */
import { describeCertificate, NO_SUCH_CERTIFICATE } from '../aws/acm.js';
import { listAlarms } from '../aws/alarms.js';
import type { Aws } from '../aws/aws.js';
import { AwsError, ignoring } from '../aws/errors.js';
import { equalTo } from '../aws/filters.js';
import * as listings from '../aws/listings.js';
import type { Action } from '../model/actions.js';
import type { Kind } from '../model/address.js';
import { alarmName } from '../model/kinds/monitoring/alarm.js';

/** One text in a request, which may be an id or a name. */
interface Mention {
  call: Action;
  field: string;
  value: string;
}

interface Lookup {
  recognises(mention: Mention): boolean;
  /** The code that AWS gives for a missing resource when IAM lets the call through. */
  notFound: string;
  list(aws: Aws, id: string): Promise<unknown[] | undefined>;
}

const byPrefix = (prefix: string, notFound: string, list: Lookup['list']): Lookup => ({
  recognises: ({ call, field, value }) =>
    call.startsWith('ec2:') && /(Ids?|Resources)$/.test(field) && value.replace(/-[0-9a-f]+$/, '') === prefix,
  notFound,
  list,
});

const byFilter = (prefix: string, notFound: string, filter: string, list: listings.FilteredList<unknown>) =>
  byPrefix(prefix, notFound, (aws, id) => list(aws, [equalTo(filter, [id])]));

const byArn = (type: string, notFound: string): Lookup => ({
  recognises: ({ call, field, value }) =>
    call.startsWith('elbv2:') && /Arns?$/.test(field) && value.includes(`:${type}/`),
  notFound,
  list: async (aws, arn) => (await aws.call('elbv2:DescribeTags', { ResourceArns: [arn] })).TagDescriptions,
});

/** The name in a create call is not meant to exist yet. */
const byIamName = (type: string, get: (aws: Aws, name: string) => Promise<unknown>): Lookup => ({
  recognises: ({ call, field }) => call.startsWith('iam:') && field === `${type}Name` && call !== `iam:Create${type}`,
  notFound: 'NoSuchEntity',
  list: async (aws, name) => [await get(aws, name)].filter(Boolean),
});

const NO_ASSOCIATION = 'InvalidAssociationID.NotFound';
const ROUTE_TABLE = byFilter('rtb', 'InvalidRouteTableID.NotFound', 'route-table-id', listings.listRouteTables);
const SECURITY_GROUP = byFilter('sg', 'InvalidGroup.NotFound', 'group-id', listings.listSecurityGroups);

/** For each kind, the lookup of its own id, and then those of its attachments and the like. */
const LOOKUPS: Record<Kind, Lookup[]> = {
  Vpc: [byFilter('vpc', 'InvalidVpcID.NotFound', 'vpc-id', listings.listVpcs)],
  VpcEndpoint: [byFilter('vpce', 'InvalidVpcEndpointId.NotFound', 'vpc-endpoint-id', listings.listVpcEndpoints)],
  EgressOnlyGateway: [
    byPrefix('eigw', 'InvalidGatewayID.NotFound', async (aws, id) =>
      (await listings.listEgressOnlyGateways(aws, [])).filter((one) => one.EgressOnlyInternetGatewayId === id),
    ),
  ],
  NetworkAcl: [
    byFilter('acl', 'InvalidNetworkAclID.NotFound', 'network-acl-id', listings.listNetworkAcls),
    byFilter('aclassoc', NO_ASSOCIATION, 'association.association-id', listings.listNetworkAcls),
  ],
  FlowLog: [byFilter('fl', 'InvalidFlowLogId.NotFound', 'flow-log-id', listings.listFlowLogs)],
  InternetGateway: [
    byFilter('igw', 'InvalidInternetGatewayID.NotFound', 'internet-gateway-id', listings.listInternetGateways),
  ],
  RouteTable: [ROUTE_TABLE],
  RouteSet: [ROUTE_TABLE],
  Subnet: [
    byFilter('subnet', 'InvalidSubnetID.NotFound', 'subnet-id', listings.listSubnets),
    byFilter('rtbassoc', NO_ASSOCIATION, 'association.route-table-association-id', listings.listRouteTables),
  ],
  PrefixList: [byFilter('pl', 'InvalidPrefixListID.NotFound', 'prefix-list-id', listings.listPrefixLists)],
  SecurityGroup: [SECURITY_GROUP],
  SecurityGroupRules: [SECURITY_GROUP],
  ElasticIp: [
    byFilter('eipalloc', 'InvalidAllocationID.NotFound', 'allocation-id', listings.listAddresses),
    byFilter('eipassoc', NO_ASSOCIATION, 'association-id', listings.listAddresses),
  ],
  NatGateway: [byFilter('nat', 'NatGatewayNotFound', 'nat-gateway-id', listings.listNatGateways)],
  NetworkInterface: [
    byFilter('eni', 'InvalidNetworkInterfaceID.NotFound', 'network-interface-id', listings.listNetworkInterfaces),
    byFilter('eni-attach', 'InvalidAttachmentID.NotFound', 'attachment.attachment-id', listings.listNetworkInterfaces),
  ],
  Role: [byIamName('Role', listings.getRole), byIamName('InstanceProfile', listings.getInstanceProfile)],
  // EC2 has no filter for the id of a launch template, or of an instance profile's association.
  LaunchTemplate: [
    byPrefix('lt', 'InvalidLaunchTemplateId.NotFound', (aws, id) =>
      aws.list('ec2:DescribeLaunchTemplates', { LaunchTemplateIds: [id] }, (page) => page.LaunchTemplates),
    ),
  ],
  Instance: [
    byFilter('i', 'InvalidInstanceID.NotFound', 'instance-id', listings.listInstances),
    byPrefix('iip-assoc', NO_ASSOCIATION, (aws, id) =>
      aws.list('ec2:DescribeIamInstanceProfileAssociations', { AssociationIds: [id] }, (page) =>
        page.IamInstanceProfileAssociations?.filter(({ State }) => State !== 'disassociated'),
      ),
    ),
  ],
  Volume: [byFilter('vol', 'InvalidVolume.NotFound', 'volume-id', listings.listVolumes)],
  Certificate: [
    {
      recognises: ({ call, field }) => call.startsWith('acm:') && field === 'CertificateArn',
      notFound: NO_SUCH_CERTIFICATE,
      list: async (aws, arn) => [await describeCertificate(aws, arn)].filter(Boolean),
    },
  ],
  TargetGroup: [byArn('targetgroup', 'TargetGroupNotFound')],
  LoadBalancer: [byArn('loadbalancer', 'LoadBalancerNotFound')],
  // No condition on a tag applies, so a denial is always one.
  DnsRecord: [],
  ListenerRules: [byArn('listener-rule', 'RuleNotFound'), byArn('listener', 'ListenerNotFound')],
  // These two go by name, and the name in their create call is not meant to exist yet.
  ClassicLoadBalancer: [
    {
      recognises: ({ call, field }) =>
        call.startsWith('elb:') && field.startsWith('LoadBalancerName') && call !== 'elb:CreateLoadBalancer',
      notFound: 'LoadBalancerNotFound',
      list: async (aws, name) => (await aws.call('elb:DescribeTags', { LoadBalancerNames: [name] })).TagDescriptions,
    },
  ],
  AutoScalingGroup: [
    {
      recognises: ({ call, field }) =>
        field === 'AutoScalingGroupName' && call !== 'autoscaling:CreateAutoScalingGroup',
      notFound: 'ValidationError',
      list: (aws, name) => listings.listPoolsNamed(aws, [name]),
    },
  ],
  Alarm: [
    {
      recognises: ({ call, field }) => call.startsWith('cloudwatch:') && /^(AlarmNames|ResourceARN)$/.test(field),
      notFound: 'ResourceNotFound',
      list: (aws, nameOrArn) => listAlarms(aws, [alarmName(nameOrArn)]),
    },
  ],
};

/** What the lookup of a kind's own id finds. Undefined if AWS lists no such resource. */
export async function lookUp(aws: Aws, kind: Kind, id: string): Promise<unknown> {
  const [lookup] = LOOKUPS[kind];
  if (!lookup) throw new Error(`A ${kind} has no lookup.`);
  return (await lookup.list(aws, id).catch(ignoring(lookup.notFound)))?.[0];
}

/** AWS's "not found" for the first resource that the request names and that does not exist. */
export async function findMissing(aws: Aws, call: Action, input: object): Promise<AwsError | undefined> {
  const lookups = Object.values(LOOKUPS).flat();
  const mentions = Object.entries(input).flatMap(([field, values]) =>
    [values].flat().map((value) => ({ call, field, value })),
  );
  for (const mention of mentions.filter(({ value }) => typeof value === 'string')) {
    const lookup = lookups.find(({ recognises }) => recognises(mention));
    if (!lookup) continue;
    const found = await lookup.list(aws, mention.value).catch(ignoring(lookup.notFound));
    if (!found?.length) return new AwsError(call, { Code: lookup.notFound, message: `${mention.value} was not found` });
  }
  return undefined;
}
