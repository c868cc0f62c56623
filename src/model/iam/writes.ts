/**
 * Every write that trueup makes. These rows define the type `Action`, so a call with no grant does not compile. After a
 * change here, `npm run generate` adds the call to `aws/services`.
 */
import { acm, autoscaling, cloudwatch, ec2, elb, elbv2, iam, lambda, route53, s3, wafv2 } from './grant.js';

const INGRESS = [
  'AuthorizeSecurityGroupIngress',
  'UpdateSecurityGroupRuleDescriptionsIngress',
  'RevokeSecurityGroupIngress',
] as const;
const RULES = [
  ...INGRESS,
  'AuthorizeSecurityGroupEgress',
  'UpdateSecurityGroupRuleDescriptionsEgress',
  'RevokeSecurityGroupEgress',
] as const;
const ROUTES = ['CreateRoute', 'ReplaceRoute', 'DeleteRoute'] as const;
const IPV6_ADDRESSES = ['AssignIpv6Addresses', 'UnassignIpv6Addresses'] as const;
const ENDPOINT_PARTS = ['vpc', 'subnet', 'route-table', 'security-group'];
const LAUNCHED_WITH = [
  'image',
  'snapshot',
  'subnet',
  'security-group',
  'network-interface',
  'volume',
  'key-pair',
  'launch-template',
  'spot-instances-request',
];

export const POOL_ATTACHMENTS = [
  'AttachLoadBalancerTargetGroups',
  'DetachLoadBalancerTargetGroups',
  'AttachLoadBalancers',
  'DetachLoadBalancers',
  'DetachTrafficSources',
] as const;

const NETWORK = [
  ec2(['always'], 'owned', ['CreateTags', 'DeleteTags']),
  ec2(['Vpc'], 'new', ['CreateVpc']),
  ec2(['Vpc'], 'owned', ['ModifyVpcAttribute', 'DeleteVpc']),
  ec2(['VPC ranges'], 'owned', ['AssociateVpcCidrBlock', 'DisassociateVpcCidrBlock']),
  ec2(['EgressOnlyGateway'], 'new', ['CreateEgressOnlyInternetGateway'], ['vpc']),
  ec2(['EgressOnlyGateway'], 'owned', ['DeleteEgressOnlyInternetGateway']),
  ec2(['NetworkAcl'], 'new', ['CreateNetworkAcl'], ['vpc']),
  ec2(['NetworkAcl'], 'owned', [
    'CreateNetworkAclEntry',
    'ReplaceNetworkAclEntry',
    'DeleteNetworkAclEntry',
    'DeleteNetworkAcl',
  ]),
  ec2(['named NetworkAcl'], 'owned', ['ReplaceNetworkAclAssociation'], ['network-acl']),
  ec2(['VpcEndpoint'], 'new', ['CreateVpcEndpoint'], ENDPOINT_PARTS),
  ec2(['VpcEndpoint'], 'owned', ['ModifyVpcEndpoint'], ENDPOINT_PARTS),
  ec2(['VpcEndpoint'], 'owned', ['DeleteVpcEndpoints']),
  ec2(['FlowLog'], 'new', ['CreateFlowLogs'], ['vpc', 'subnet', 'network-interface']),
  ec2(['FlowLog'], 'owned', ['DeleteFlowLogs']),
  ec2(['InternetGateway'], 'new', ['CreateInternetGateway']),
  ec2(['InternetGateway'], 'owned', ['AttachInternetGateway', 'DetachInternetGateway'], ['vpc']),
  ec2(['InternetGateway'], 'owned', ['DeleteInternetGateway']),
  ec2(['RouteTable'], 'new', ['CreateRouteTable'], ['vpc']),
  ec2(['RouteTable'], 'owned', [...ROUTES, 'DeleteRouteTable']),
  ec2(['RouteSet'], 'any', ROUTES, ['route-table']),
  ec2(['Subnet'], 'new', ['CreateSubnet'], ['vpc']),
  ec2(['Subnet'], 'owned', ['ModifySubnetAttribute', 'DeleteSubnet']),
  ec2(['subnet range'], 'owned', ['AssociateSubnetCidrBlock', 'DisassociateSubnetCidrBlock']),
  ec2(
    ['Subnet'],
    'owned',
    ['AssociateRouteTable', 'ReplaceRouteTableAssociation', 'DisassociateRouteTable'],
    ['route-table'],
  ),
  ec2(['Vpc', 'Subnet'], 'GuardDuty', ['DeleteVpcEndpoints']),
  ec2(['Vpc'], 'GuardDuty', ['DeleteSecurityGroup']),
  // IAM checks this call on the endpoint, and on the subnet that the endpoint leaves.
  ec2(['Subnet'], 'GuardDuty', ['ModifyVpcEndpoint']),
  ec2(['Subnet'], 'owned', ['ModifyVpcEndpoint']),
  ec2(['NatGateway'], 'new', ['CreateNatGateway'], ['subnet', 'elastic-ip']),
  ec2(['NatGateway'], 'owned', ['DeleteNatGateway']),
  ec2(['ElasticIp', 'NatGateway'], 'new', ['AllocateAddress']),
  ec2(['ElasticIp', 'NatGateway'], 'owned', ['ReleaseAddress']),
  ec2(['PrefixList'], 'new', ['CreateManagedPrefixList']),
  ec2(['PrefixList'], 'owned', ['ModifyManagedPrefixList', 'DeleteManagedPrefixList']),
  ec2(['SecurityGroup'], 'new', ['CreateSecurityGroup'], ['vpc']),
  ec2(['SecurityGroup'], 'owned', ['DeleteSecurityGroup']),
  ec2(['SecurityGroup'], 'owned', RULES, ['security-group-rule']),
  ec2(['SecurityGroupRules'], 'any', RULES, ['security-group', 'security-group-rule']),
  ec2(['opened targets'], 'any', INGRESS, ['security-group', 'security-group-rule']),
];

const MACHINES = [
  ec2(['Instance'], 'new', ['RunInstances'], LAUNCHED_WITH),
  ec2(['Instance'], 'owned', [
    'StopInstances',
    'StartInstances',
    'TerminateInstances',
    'ModifyInstanceMetadataOptions',
    'MonitorInstances',
    'UnmonitorInstances',
    'AssociateIamInstanceProfile',
    'ReplaceIamInstanceProfileAssociation',
    'DisassociateIamInstanceProfile',
  ]),
  ec2(['Instance'], 'owned', ['ModifyInstanceAttribute'], ['security-group', 'volume']),
  ec2(
    ['placed machine'],
    'any',
    ['RunInstances', 'ModifyInstancePlacement', 'ModifyInstanceCapacityReservationAttributes'],
    ['placement-group', 'capacity-reservation'],
  ),
  ec2(['spot instance'], 'owned', ['CancelSpotInstanceRequests']),
  ec2(['adopted spot'], 'any', ['CancelSpotInstanceRequests'], ['spot-instances-request']),
  ec2(['Instance'], 'owned', ['AttachNetworkInterface', 'DetachNetworkInterface'], ['network-interface']),
  ec2(['Instance', 'NetworkInterface'], 'owned', ['ModifyNetworkInterfaceAttribute'], ['security-group', 'instance']),
  ec2(['addressed machine', 'ElasticIp'], 'owned', ['AssociateAddress', 'DisassociateAddress'], ['elastic-ip']),
  // The disks and interfaces that an adopted instance was launched with have no owner tag.
  ec2(
    ['adopted Instance'],
    'any',
    ['ModifyVolume', 'ModifyNetworkInterfaceAttribute', 'AssociateAddress', 'DisassociateAddress'],
    ['volume', 'network-interface'],
  ),
  ec2(['IPv6 addresses'], 'owned', IPV6_ADDRESSES),
  ec2(['adopted IPv6 addresses'], 'any', IPV6_ADDRESSES, ['network-interface']),
  ec2(['NetworkInterface'], 'new', ['CreateNetworkInterface'], ['subnet', 'security-group']),
  ec2(['NetworkInterface'], 'owned', ['DetachNetworkInterface'], ['instance']),
  ec2(['NetworkInterface'], 'owned', [
    'AssignPrivateIpAddresses',
    'UnassignPrivateIpAddresses',
    'DeleteNetworkInterface',
  ]),
  // An instance's disks are added, changed and removed in place.
  ec2(['Volume', 'Instance'], 'new', ['CreateVolume'], ['snapshot']),
  ec2(['Volume'], 'owned', ['AttachVolume', 'DetachVolume'], ['instance']),
  ec2(['Volume', 'Instance'], 'owned', ['AttachVolume', 'DetachVolume', 'ModifyVolume', 'DeleteVolume']),
  ec2(['LaunchTemplate', 'optional service'], 'new', ['CreateLaunchTemplate']),
  ec2(['LaunchTemplate'], 'owned', ['CreateLaunchTemplateVersion']),
  ec2(['canary'], 'owned', ['DeleteLaunchTemplateVersions']),
  ec2(['LaunchTemplate', 'optional service'], 'owned', ['DeleteLaunchTemplate']),
  autoscaling(['AutoScalingGroup'], 'new', ['CreateAutoScalingGroup']),
  autoscaling(['AutoScalingGroup'], 'owned', [
    'CreateOrUpdateTags',
    'DeleteTags',
    'UpdateAutoScalingGroup',
    ...POOL_ATTACHMENTS,
    'PutLifecycleHook',
    'DeleteLifecycleHook',
    'PutScalingPolicy',
    'DeletePolicy',
    'PutScheduledUpdateGroupAction',
    'DeleteScheduledAction',
    'StartInstanceRefresh',
    'CancelInstanceRefresh',
    'DeleteAutoScalingGroup',
  ]),
  autoscaling(['AutoScalingGroup with warmPool'], 'owned', ['PutWarmPool', 'DeleteWarmPool']),
  autoscaling(['AutoScalingGroup with metrics'], 'owned', ['EnableMetricsCollection', 'DisableMetricsCollection']),
  autoscaling(['AutoScalingGroup with suspend'], 'owned', ['SuspendProcesses', 'ResumeProcesses']),
  // Auto Scaling tries a launch with the caller's rights before it takes a template.
  ec2(['AutoScalingGroup'], 'any', ['RunInstances'], LAUNCHED_WITH),
];

const BALANCING = [
  elbv2(['LoadBalancer', 'ClassicLoadBalancer', 'TargetGroup'], 'owned', ['AddTags', 'RemoveTags']),
  elbv2(['TargetGroup'], 'new', ['CreateTargetGroup']),
  elbv2(['TargetGroup'], 'owned', [
    'ModifyTargetGroup',
    'ModifyTargetGroupAttributes',
    'RegisterTargets',
    'DeregisterTargets',
    'DeleteTargetGroup',
  ]),
  elbv2(['LoadBalancer'], 'new', ['CreateLoadBalancer']),
  elbv2(['LoadBalancer'], 'owned', [
    'ModifyLoadBalancerAttributes',
    'SetSubnets',
    'SetSecurityGroups',
    'SetIpAddressType',
    'CreateListener',
    'DeleteLoadBalancer',
  ]),
  // Listeners carry no owner tags, and nor do the rules of a listener's owner.
  elbv2(
    ['LoadBalancer'],
    'any',
    [
      'CreateListener',
      'ModifyListener',
      'AddListenerCertificates',
      'RemoveListenerCertificates',
      'DeleteListener',
      'CreateRule',
      'ModifyListenerAttributes',
      'ModifyRule',
      'SetRulePriorities',
      'DeleteRule',
    ],
    ['listener', 'listener-rule'],
  ),
  elbv2(['ListenerRules'], 'owned', ['AddTags', 'RemoveTags', 'ModifyRule', 'SetRulePriorities', 'DeleteRule']),
  elbv2(['ListenerRules'], 'named', ['CreateRule', 'AddListenerCertificates', 'RemoveListenerCertificates']),
  wafv2(['web ACL'], 'named', ['AssociateWebACL', 'DisassociateWebACL']),
  lambda(['function target'], 'named', ['AddPermission', 'RemovePermission']),
  elb(['ClassicLoadBalancer'], 'new', ['CreateLoadBalancer']),
  elb(['ClassicLoadBalancer'], 'owned', [
    'AddTags',
    'RemoveTags',
    'ConfigureHealthCheck',
    'ModifyLoadBalancerAttributes',
    'ApplySecurityGroupsToLoadBalancer',
    'AttachLoadBalancerToSubnets',
    'DetachLoadBalancerFromSubnets',
    'RegisterInstancesWithLoadBalancer',
    'DeregisterInstancesFromLoadBalancer',
    'CreateLoadBalancerListeners',
    'SetLoadBalancerListenerSSLCertificate',
    'DeleteLoadBalancerListeners',
    'CreateLoadBalancerPolicy',
    'SetLoadBalancerPoliciesOfListener',
    'SetLoadBalancerPoliciesForBackendServer',
    'DeleteLoadBalancerPolicy',
    'DeleteLoadBalancer',
  ]),
];

const MONITORING = [
  cloudwatch(['Alarm'], 'unowned', ['PutMetricAlarm', 'TagResource']),
  cloudwatch(['Alarm'], 'owned', ['PutMetricAlarm', 'TagResource', 'UntagResource', 'DeleteAlarms']),
];

const CERTIFICATES = [
  acm(['Certificate'], 'named', ['RequestCertificate']),
  // The tags of a request take this permission too.
  acm(['Certificate'], 'unowned', ['AddTagsToCertificate']),
  acm(['Certificate'], 'owned', ['AddTagsToCertificate', 'RemoveTagsFromCertificate', 'DeleteCertificate']),
];

/** These can widen what a role may do, so a permissions boundary confines them. */
export const ROLE_GRANTS = ['CreateRole', 'AttachRolePolicy', 'PutRolePolicy', 'PutRolePermissionsBoundary'] as const;

const ROLES = iam(['Role'], 'named', [
  ...ROLE_GRANTS,
  'DeleteRolePermissionsBoundary',
  'UpdateAssumeRolePolicy',
  'TagRole',
  'UntagRole',
  'DetachRolePolicy',
  'DeleteRolePolicy',
  'DeleteRole',
  'CreateInstanceProfile',
  'AddRoleToInstanceProfile',
  'RemoveRoleFromInstanceProfile',
  'DeleteInstanceProfile',
]);

export const WRITES = [
  ...NETWORK,
  ...MACHINES,
  ...BALANCING,
  ...MONITORING,
  ...CERTIFICATES,
  ROLES,
  route53(['DnsRecord', 'Certificate'], 'named', ['ChangeResourceRecordSets']),
  s3(['always'], 'named', ['PutObject', 'DeleteObject']),
];
