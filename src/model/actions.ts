import type * as AutoScaling from '@aws-sdk/client-auto-scaling';
import type * as Ec2 from '@aws-sdk/client-ec2';
import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import type * as Elbv2 from '@aws-sdk/client-elastic-load-balancing-v2';
import type * as S3 from '@aws-sdk/client-s3';

/** Every write that a plan can hold. */
export const ACTIONS = {
  ec2: [
    'CreateTags',
    'DeleteTags',
    'CreateVpc',
    'ModifyVpcAttribute',
    'DeleteVpc',
    'ModifyVpcEndpoint',
    'DeleteVpcEndpoints',
    'CreateInternetGateway',
    'AttachInternetGateway',
    'DetachInternetGateway',
    'DeleteInternetGateway',
    'CreateRouteTable',
    'CreateRoute',
    'ReplaceRoute',
    'DeleteRoute',
    'DeleteRouteTable',
    'CreateSubnet',
    'ModifySubnetAttribute',
    'AssociateRouteTable',
    'ReplaceRouteTableAssociation',
    'DisassociateRouteTable',
    'DeleteSubnet',
    'CreateSecurityGroup',
    'AuthorizeSecurityGroupIngress',
    'AuthorizeSecurityGroupEgress',
    'UpdateSecurityGroupRuleDescriptionsIngress',
    'UpdateSecurityGroupRuleDescriptionsEgress',
    'RevokeSecurityGroupIngress',
    'RevokeSecurityGroupEgress',
    'DeleteSecurityGroup',
    'RunInstances',
    'ModifyInstanceAttribute',
    'StopInstances',
    'StartInstances',
    'TerminateInstances',
    'ModifyInstanceMetadataOptions',
    'MonitorInstances',
    'UnmonitorInstances',
    'AssociateIamInstanceProfile',
    'ReplaceIamInstanceProfileAssociation',
    'DisassociateIamInstanceProfile',
    'CreateVolume',
    'ModifyVolume',
    'AttachVolume',
    'DetachVolume',
    'DeleteVolume',
    'CreateNetworkInterface',
    'ModifyNetworkInterfaceAttribute',
    'AssignPrivateIpAddresses',
    'UnassignPrivateIpAddresses',
    'AttachNetworkInterface',
    'DetachNetworkInterface',
    'DeleteNetworkInterface',
    'AllocateAddress',
    'AssociateAddress',
    'DisassociateAddress',
    'ReleaseAddress',
    'CreateNatGateway',
    'DeleteNatGateway',
    'CreateLaunchTemplate',
    'CreateLaunchTemplateVersion',
    'DeleteLaunchTemplate',
  ],
  elbv2: [
    'AddTags',
    'RemoveTags',
    'CreateTargetGroup',
    'ModifyTargetGroup',
    'ModifyTargetGroupAttributes',
    'RegisterTargets',
    'DeregisterTargets',
    'DeleteTargetGroup',
    'CreateLoadBalancer',
    'ModifyLoadBalancerAttributes',
    'SetSubnets',
    'SetSecurityGroups',
    'SetIpAddressType',
    'DeleteLoadBalancer',
    'CreateListener',
    'ModifyListener',
    'ModifyListenerAttributes',
    'AddListenerCertificates',
    'RemoveListenerCertificates',
    'DeleteListener',
    'CreateRule',
    'ModifyRule',
    'SetRulePriorities',
    'DeleteRule',
  ],

  elb: [
    'AddTags',
    'RemoveTags',
    'CreateLoadBalancer',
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
  ],

  autoscaling: [
    'CreateOrUpdateTags',
    'DeleteTags',
    'CreateAutoScalingGroup',
    'UpdateAutoScalingGroup',
    'AttachLoadBalancerTargetGroups',
    'DetachLoadBalancerTargetGroups',
    'AttachLoadBalancers',
    'DetachLoadBalancers',
    'DetachTrafficSources',
    'PutLifecycleHook',
    'DeleteLifecycleHook',
    'PutScalingPolicy',
    'DeletePolicy',
    'PutScheduledUpdateGroupAction',
    'DeleteScheduledAction',
    'StartInstanceRefresh',
    'CancelInstanceRefresh',
    'DeleteAutoScalingGroup',
  ],

  s3: ['PutObject', 'DeleteObject'],
} as const;

interface Sdks {
  ec2: typeof Ec2;
  elbv2: typeof Elbv2;
  elb: typeof Elb;
  autoscaling: typeof AutoScaling;
  s3: typeof S3;
}

export type ActionOf<S extends keyof Sdks> = `${S}:${(typeof ACTIONS)[S][number]}`;

export type Action = { [S in keyof Sdks]: ActionOf<S> }[keyof Sdks];

type InputOf<Sdk, Name extends string> = Sdk[`${Name}Command` & keyof Sdk] extends new (
  ...args: infer Args
) => unknown
  ? NonNullable<Args[0]>
  : never;

/** The SDK's own input type. */
export type ActionInput<A extends Action> = A extends `${infer S extends keyof Sdks}:${infer Name}`
  ? InputOf<Sdks[S], Name>
  : never;
