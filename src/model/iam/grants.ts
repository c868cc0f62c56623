/** Every call that trueup makes, with when it is needed and how IAM can confine it. A test keeps this complete. */
import type { Need } from './needs.js';

/** IAM checks a call once for each resource that it involves. */
export interface Grant {
  /** Any one of these calls for it. */
  needs: Need[];
  /**
   * `new`: the request carries the owner tag. `owned`: the resource does. `GuardDuty`: the resource has GuardDuty's tag.
   * `any`: only what `besides` lists.
   */
  on: 'read' | 'new' | 'owned' | 'GuardDuty' | 'any';
  calls: string[];
  /** The types of resource that it also involves, which may be anyone's. */
  besides: string[];
}

export const GUARDDUTY_TAG = 'GuardDutyManaged';

const words = (text: string) => text.split(/\s+/).filter(Boolean);

const grantsIn =
  (service: string) =>
  (needs: Need[], on: Grant['on'], actions: string, besides = ''): Grant => ({
    needs,
    on,
    calls: words(actions).map((action) => `${service}:${action}`),
    besides: words(besides),
  });

const [ec2, elbv2, elb, autoscaling] = [grantsIn('ec2'), grantsIn('elbv2'), grantsIn('elb'), grantsIn('autoscaling')];

const BALANCERS = ['LoadBalancer', 'ClassicLoadBalancer'];
const INGRESS = 'AuthorizeSecurityGroupIngress UpdateSecurityGroupRuleDescriptionsIngress RevokeSecurityGroupIngress';
const RULES = `${INGRESS} ${INGRESS.replaceAll('Ingress', 'Egress')}`;
const ROUTES = 'CreateRoute ReplaceRoute DeleteRoute';
const LAUNCHED_WITH = 'image snapshot subnet security-group network-interface volume key-pair launch-template';

export const POOL_ATTACHMENTS =
  'AttachLoadBalancerTargetGroups DetachLoadBalancerTargetGroups AttachLoadBalancers DetachLoadBalancers DetachTrafficSources';

/** Every plan lists every kind, since what was removed from the manifests has to be found too. */
const READS = [
  ec2(
    ['always'],
    'read',
    `DescribeVpcs DescribeInternetGateways DescribeRouteTables DescribeSubnets DescribeSecurityGroups
     DescribeSecurityGroupRules DescribeInstances DescribeNetworkInterfaces DescribeLaunchTemplates DescribeAddresses
     DescribeVolumes DescribeNatGateways DescribeTags`,
  ),
  ec2(['Vpc'], 'read', 'DescribeVpcAttribute DescribeDhcpOptions'),
  ec2(['Vpc', 'Subnet'], 'read', 'DescribeNetworkAcls'),
  ec2(['Subnet', 'Volume'], 'read', 'DescribeAvailabilityZones'),
  ec2(['SecurityGroup', 'SecurityGroupRules', 'opened targets'], 'read', 'DescribeManagedPrefixLists'),
  ec2(['Vpc', 'Subnet', 'NetworkInterface', 'Instance'], 'read', 'DescribeFlowLogs'),
  ec2(['ElasticIp', 'NatGateway'], 'read', 'DescribeAddressesAttribute'),
  ec2(
    ['Instance', 'LaunchTemplate', 'AutoScalingGroup'],
    'read',
    'DescribeImages DescribeInstanceTypes DescribeInstanceTypeOfferings DescribeKeyPairs DescribeSnapshots',
  ),
  ec2(['Volume'], 'read', 'DescribeSnapshots'),
  ec2(['Instance', 'Volume'], 'read', 'DescribeVolumesModifications'),
  ec2(['Instance'], 'read', 'DescribeIamInstanceProfileAssociations DescribeInstanceCreditSpecifications'),
  elbv2(['Instance'], 'read', 'DescribeTargetHealth'),
  elb(['Instance'], 'read', 'DescribeInstanceHealth'),
  // These three show user data.
  ec2(['adopted Instance', 'changed Instance'], 'read', 'DescribeInstanceAttribute'),
  ec2(
    ['LaunchTemplate', 'AutoScalingGroup', 'copied machine', 'opened targets'],
    'read',
    'DescribeLaunchTemplateVersions',
  ),
  autoscaling(['copied machine', 'opened targets', 'adopted AutoScalingGroup'], 'read', 'DescribeLaunchConfigurations'),
  elbv2(['always'], 'read', 'DescribeLoadBalancers DescribeTargetGroups DescribeTags'),
  elbv2(
    ['LoadBalancer', 'TargetGroup', 'AutoScalingGroup'],
    'read',
    `DescribeLoadBalancerAttributes DescribeListeners DescribeListenerCertificates DescribeRules
     DescribeTargetGroupAttributes DescribeTargetHealth`,
  ),
  // These tell what a load balancer or a listener would lose by being replaced.
  elbv2(['LoadBalancer'], 'read', 'DescribeListenerAttributes DescribeCapacityReservation'),
  ec2(['LoadBalancer'], 'read', 'DescribeVpcEndpointServiceConfigurations'),
  grantsIn('wafv2')(['LoadBalancer'], 'read', 'GetWebACLForResource GetWebACL'),
  elb(['always'], 'read', 'DescribeLoadBalancers DescribeTags'),
  elb(
    ['ClassicLoadBalancer', 'AutoScalingGroup'],
    'read',
    'DescribeLoadBalancerAttributes DescribeLoadBalancerPolicies DescribeInstanceHealth',
  ),
  autoscaling(['always'], 'read', 'DescribeAutoScalingGroups'),
  autoscaling(
    ['AutoScalingGroup', 'TargetGroup', 'ClassicLoadBalancer'],
    'read',
    'DescribeLoadBalancerTargetGroups DescribeLoadBalancers DescribeTrafficSources',
  ),
  autoscaling(
    ['AutoScalingGroup'],
    'read',
    `DescribePolicies DescribeScheduledActions DescribeLifecycleHooks DescribeInstanceRefreshes DescribeScalingActivities
     DescribeNotificationConfigurations`,
  ),
];

const NETWORK = [
  ec2(['always'], 'owned', 'CreateTags DeleteTags'),
  ec2(['Vpc'], 'new', 'CreateVpc'),
  ec2(['Vpc'], 'owned', 'ModifyVpcAttribute DeleteVpc'),
  ec2(['InternetGateway'], 'new', 'CreateInternetGateway'),
  ec2(['InternetGateway'], 'owned', 'AttachInternetGateway DetachInternetGateway', 'vpc'),
  ec2(['InternetGateway'], 'owned', 'DeleteInternetGateway'),
  ec2(['RouteTable'], 'new', 'CreateRouteTable', 'vpc'),
  ec2(['RouteTable'], 'owned', `${ROUTES} DeleteRouteTable`),
  ec2(['RouteSet'], 'any', ROUTES, 'route-table'),
  ec2(['Subnet'], 'new', 'CreateSubnet', 'vpc'),
  ec2(['Subnet'], 'owned', 'ModifySubnetAttribute DeleteSubnet'),
  ec2(['Subnet'], 'owned', 'AssociateRouteTable ReplaceRouteTableAssociation DisassociateRouteTable', 'route-table'),
  ec2(['Vpc', 'Subnet'], 'read', 'DescribeVpcEndpoints'),
  ec2(['Vpc', 'Subnet'], 'GuardDuty', 'DeleteVpcEndpoints'),
  ec2(['Vpc'], 'GuardDuty', 'DeleteSecurityGroup'),
  // IAM checks this on the endpoint, and on the subnet that it leaves.
  ec2(['Subnet'], 'GuardDuty', 'ModifyVpcEndpoint'),
  ec2(['Subnet'], 'owned', 'ModifyVpcEndpoint'),
  ec2(['NatGateway'], 'new', 'CreateNatGateway', 'subnet elastic-ip'),
  ec2(['NatGateway'], 'owned', 'DeleteNatGateway'),
  ec2(['ElasticIp', 'NatGateway'], 'new', 'AllocateAddress'),
  ec2(['ElasticIp', 'NatGateway'], 'owned', 'ReleaseAddress'),
  ec2(['SecurityGroup'], 'new', 'CreateSecurityGroup', 'vpc'),
  ec2(['SecurityGroup'], 'owned', 'DeleteSecurityGroup'),
  ec2(['SecurityGroup'], 'owned', RULES, 'security-group-rule'),
  ec2(['SecurityGroupRules'], 'any', RULES, 'security-group security-group-rule'),
  ec2(['opened targets'], 'any', INGRESS, 'security-group security-group-rule'),
];

const MACHINES = [
  ec2(['Instance'], 'new', 'RunInstances', `${LAUNCHED_WITH} spot-instances-request`),
  ec2(
    ['Instance'],
    'owned',
    `StopInstances StartInstances TerminateInstances ModifyInstanceMetadataOptions MonitorInstances UnmonitorInstances
     AssociateIamInstanceProfile ReplaceIamInstanceProfileAssociation DisassociateIamInstanceProfile`,
  ),
  ec2(['Instance'], 'owned', 'ModifyInstanceAttribute', 'security-group volume'),
  ec2(['Instance'], 'owned', 'AttachNetworkInterface DetachNetworkInterface', 'network-interface'),
  ec2(['Instance', 'NetworkInterface'], 'owned', 'ModifyNetworkInterfaceAttribute', 'security-group instance'),
  ec2(['addressed machine', 'ElasticIp'], 'owned', 'AssociateAddress DisassociateAddress', 'elastic-ip'),
  // What was born with an adopted instance has no owner tag.
  ec2(
    ['adopted Instance'],
    'any',
    'ModifyVolume ModifyNetworkInterfaceAttribute AssociateAddress DisassociateAddress',
    'volume network-interface',
  ),
  ec2(['NetworkInterface'], 'new', 'CreateNetworkInterface', 'subnet security-group'),
  ec2(['NetworkInterface'], 'owned', 'DetachNetworkInterface', 'instance'),
  ec2(['NetworkInterface'], 'owned', 'AssignPrivateIpAddresses UnassignPrivateIpAddresses DeleteNetworkInterface'),
  // An instance's disks are added, changed and removed in place.
  ec2(['Volume', 'Instance'], 'new', 'CreateVolume', 'snapshot'),
  ec2(['Volume'], 'owned', 'AttachVolume DetachVolume', 'instance'),
  ec2(['Volume', 'Instance'], 'owned', 'AttachVolume DetachVolume ModifyVolume DeleteVolume'),
  ec2(['LaunchTemplate'], 'new', 'CreateLaunchTemplate'),
  ec2(['LaunchTemplate'], 'owned', 'CreateLaunchTemplateVersion DeleteLaunchTemplate'),
  autoscaling(['AutoScalingGroup'], 'new', 'CreateAutoScalingGroup'),
  autoscaling(
    ['AutoScalingGroup'],
    'owned',
    `CreateOrUpdateTags DeleteTags UpdateAutoScalingGroup ${POOL_ATTACHMENTS} PutLifecycleHook DeleteLifecycleHook
     PutScalingPolicy DeletePolicy PutScheduledUpdateGroupAction DeleteScheduledAction StartInstanceRefresh
     CancelInstanceRefresh DeleteAutoScalingGroup`,
  ),
  // Auto Scaling tries a launch with the caller's rights before it takes a template.
  ec2(['AutoScalingGroup'], 'any', 'RunInstances', `${LAUNCHED_WITH} spot-instances-request`),
];

const BALANCING = [
  elbv2([...BALANCERS, 'TargetGroup'], 'owned', 'AddTags RemoveTags'),
  elbv2(['TargetGroup'], 'new', 'CreateTargetGroup'),
  elbv2(
    ['TargetGroup'],
    'owned',
    'ModifyTargetGroup ModifyTargetGroupAttributes RegisterTargets DeregisterTargets DeleteTargetGroup',
  ),
  elbv2(['LoadBalancer'], 'new', 'CreateLoadBalancer'),
  elbv2(
    ['LoadBalancer'],
    'owned',
    'ModifyLoadBalancerAttributes SetSubnets SetSecurityGroups SetIpAddressType CreateListener DeleteLoadBalancer',
  ),
  // Listeners and their rules carry no tags.
  elbv2(
    ['LoadBalancer'],
    'any',
    `CreateListener ModifyListener AddListenerCertificates RemoveListenerCertificates DeleteListener CreateRule
     ModifyListenerAttributes ModifyRule SetRulePriorities DeleteRule`,
    'listener listener-rule',
  ),
  elb(['ClassicLoadBalancer'], 'new', 'CreateLoadBalancer'),
  elb(
    ['ClassicLoadBalancer'],
    'owned',
    `AddTags RemoveTags ConfigureHealthCheck ModifyLoadBalancerAttributes ApplySecurityGroupsToLoadBalancer
     AttachLoadBalancerToSubnets DetachLoadBalancerFromSubnets RegisterInstancesWithLoadBalancer
     DeregisterInstancesFromLoadBalancer CreateLoadBalancerListeners SetLoadBalancerListenerSSLCertificate
     DeleteLoadBalancerListeners CreateLoadBalancerPolicy SetLoadBalancerPoliciesOfListener
     SetLoadBalancerPoliciesForBackendServer DeleteLoadBalancerPolicy DeleteLoadBalancer`,
  ),
  // AWS makes these reads with the caller's rights when it creates a load balancer.
  ec2(BALANCERS, 'read', 'DescribeAccountAttributes GetSecurityGroupsForVpc'),
];

export const GRANTS: Grant[] = [...READS, ...NETWORK, ...MACHINES, ...BALANCING];

/** For each kind that can be adopted, the call that tags it and the end of its ARN. */
export const ADOPTIONS: Record<string, [call: string, type: string]> = {
  Vpc: ['ec2:CreateTags', 'vpc'],
  InternetGateway: ['ec2:CreateTags', 'internet-gateway'],
  NatGateway: ['ec2:CreateTags', 'natgateway'],
  RouteTable: ['ec2:CreateTags', 'route-table'],
  Subnet: ['ec2:CreateTags', 'subnet'],
  SecurityGroup: ['ec2:CreateTags', 'security-group'],
  ElasticIp: ['ec2:CreateTags', 'elastic-ip'],
  NetworkInterface: ['ec2:CreateTags', 'network-interface'],
  Volume: ['ec2:CreateTags', 'volume'],
  Instance: ['ec2:CreateTags', 'instance'],
  LaunchTemplate: ['ec2:CreateTags', 'launch-template'],
  TargetGroup: ['elbv2:AddTags', 'targetgroup'],
  LoadBalancer: ['elbv2:AddTags', 'loadbalancer'],
  ClassicLoadBalancer: ['elb:AddTags', 'loadbalancer'],
  AutoScalingGroup: ['autoscaling:CreateOrUpdateTags', 'autoScalingGroup:*:autoScalingGroupName'],
};
