/** Every read that trueup makes. After a change here, `npm run generate` adds the call to `aws/services`. */
import {
  acm,
  autoscaling,
  cloudwatch,
  ec2,
  elb,
  elbv2,
  type Grant,
  iam,
  lambda,
  route53,
  s3,
  ssm,
  wafv2,
} from './grant.js';

/** Every plan lists every kind, since what was removed from the manifests has to be found too. */
export const READS: Grant[] = [
  ec2(['always'], 'read', [
    'DescribeVpcs',
    'DescribeInternetGateways',
    'DescribeRouteTables',
    'DescribeSubnets',
    'DescribeSecurityGroups',
    'DescribeSecurityGroupRules',
    'DescribeInstances',
    'DescribeNetworkInterfaces',
    'DescribeLaunchTemplates',
    'DescribeAddresses',
    'DescribeVolumes',
    'DescribeNatGateways',
    'DescribeTags',
  ]),
  // Who gains and loses access depends on what others have in the same network.
  ec2(['always'], 'read', ['DescribeNetworkAcls', 'GetManagedPrefixListEntries']),
  elbv2(['always'], 'read', [
    'DescribeLoadBalancerAttributes',
    'DescribeListeners',
    'DescribeListenerCertificates',
    'DescribeRules',
    'DescribeTargetGroupAttributes',
    'DescribeTargetHealth',
  ]),
  elb(['always'], 'read', ['DescribeLoadBalancerAttributes', 'DescribeLoadBalancerPolicies', 'DescribeInstanceHealth']),
  ec2(['Vpc'], 'read', ['DescribeDhcpOptions']),
  ec2(['Vpc', 'Subnet', 'VpcEndpoint', 'named VpcEndpoint'], 'read', ['DescribeVpcEndpoints']),
  ec2(['VpcEndpoint'], 'read', ['DescribeVpcEndpointServices']),
  ec2(['VPC ranges', 'EgressOnlyGateway', 'named EgressOnlyGateway'], 'read', ['DescribeEgressOnlyInternetGateways']),
  ec2(['Subnet', 'Volume'], 'read', ['DescribeAvailabilityZones']),
  ec2(['SecurityGroup', 'SecurityGroupRules', 'opened targets', 'RouteTable', 'RouteSet', 'VpcEndpoint'], 'read', [
    'DescribeManagedPrefixLists',
  ]),
  ec2(['PrefixList'], 'read', [
    'DescribeManagedPrefixLists',
    'GetManagedPrefixListEntries',
    'GetManagedPrefixListAssociations',
  ]),
  ec2(['Vpc', 'Subnet', 'NetworkInterface', 'Instance', 'FlowLog'], 'read', ['DescribeFlowLogs']),
  ec2(['ElasticIp', 'NatGateway'], 'read', ['DescribeAddressesAttribute']),
  ec2(['Instance', 'LaunchTemplate', 'AutoScalingGroup'], 'read', [
    'DescribeImages',
    'DescribeInstanceTypes',
    'DescribeInstanceTypeOfferings',
    'DescribeKeyPairs',
    'DescribeSnapshots',
  ]),
  ec2(['Volume'], 'read', ['DescribeSnapshots']),
  ec2(['Instance', 'Volume'], 'read', ['DescribeVolumesModifications']),
  ec2(['Instance'], 'read', ['DescribeIamInstanceProfileAssociations', 'DescribeInstanceCreditSpecifications']),
  ec2(['spot instance'], 'read', ['DescribeSpotInstanceRequests']),
  ec2(['placed machine'], 'read', ['DescribePlacementGroups', 'DescribeCapacityReservations']),
  // These three show user data.
  ec2(['adopted Instance', 'changed Instance'], 'read', ['DescribeInstanceAttribute']),
  ec2(['LaunchTemplate', 'AutoScalingGroup', 'copied machine', 'opened targets', 'Role'], 'read', [
    'DescribeLaunchTemplateVersions',
  ]),
  autoscaling(['copied machine', 'opened targets', 'adopted AutoScalingGroup', 'Role'], 'read', [
    'DescribeLaunchConfigurations',
  ]),
  elbv2(['always'], 'read', ['DescribeLoadBalancers', 'DescribeTargetGroups', 'DescribeTags']),
  // These tell what a load balancer or a listener would lose by being replaced.
  elbv2(['LoadBalancer'], 'read', ['DescribeListenerAttributes', 'DescribeCapacityReservation']),
  ec2(['LoadBalancer'], 'read', ['DescribeVpcEndpointServiceConfigurations']),
  wafv2(['LoadBalancer'], 'read', ['GetWebACLForResource']),
  elb(['always'], 'read', ['DescribeLoadBalancers', 'DescribeTags']),
  autoscaling(['always'], 'read', ['DescribeAutoScalingGroups']),
  autoscaling(['AutoScalingGroup', 'TargetGroup', 'ClassicLoadBalancer'], 'read', [
    'DescribeLoadBalancerTargetGroups',
    'DescribeLoadBalancers',
    'DescribeTrafficSources',
  ]),
  autoscaling(['AutoScalingGroup'], 'read', [
    'DescribePolicies',
    'DescribeScheduledActions',
    'DescribeLifecycleHooks',
    'DescribeInstanceRefreshes',
    'DescribeScalingActivities',
    'DescribeNotificationConfigurations',
  ]),
  autoscaling(['AutoScalingGroup with warmPool'], 'read', ['DescribeWarmPool']),
  // IAM judges a name that is free as if it had no path, so these cannot be confined to the stack's.
  iam(['Role'], 'global read', [
    'ListRoles',
    'GetRole',
    'ListAttachedRolePolicies',
    'ListRolePolicies',
    'GetRolePolicy',
    'GetPolicy',
    'GetInstanceProfile',
    'ListInstanceProfilesForRole',
  ]),
  route53(['DnsRecord'], 'global read', [
    'ListHostedZones',
    'ListHostedZonesByVPC',
    'ListResourceRecordSets',
    'GetChange',
  ]),
  route53(['Certificate'], 'global read', ['ListHostedZones', 'ListResourceRecordSets']),
  acm(['Certificate', 'certificate lookup'], 'read', ['ListCertificates', 'DescribeCertificate']),
  acm(['Certificate'], 'read', ['ListTagsForCertificate']),
  s3(['always'], 'named', ['HeadObject', 'ListObjectsV2', 'GetBucketEncryption']),
  ssm(['always'], 'named', ['GetParameters']),
  // A plan needs only the version of a client secret, which this gives without the value.
  ssm(['secret parameter'], 'read', ['DescribeParameters']),
  lambda(['function target'], 'named', ['GetPolicy']),
  cloudwatch(['Alarm', 'gate alarms'], 'read', ['DescribeAlarms']),
  cloudwatch(['Alarm'], 'read', ['ListTagsForResource']),
  cloudwatch(['canary'], 'read', ['GetMetricData']),
];

/** Reads that trueup never sends, but whose permission AWS asks for during another call. */
export const IMPLIED_READS: Grant[] = [
  // Creating a load balancer makes these with the caller's rights.
  ec2(['LoadBalancer', 'ClassicLoadBalancer'], 'read', ['DescribeAccountAttributes', 'GetSecurityGroupsForVpc']),
  wafv2(['LoadBalancer'], 'read', ['GetWebACL']),
];
