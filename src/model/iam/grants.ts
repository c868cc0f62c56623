import type { Grant } from './grant.js';
import { IMPLIED_READS, READS } from './reads.js';
import { WRITES } from './writes.js';

export const GUARDDUTY_TAG = 'GuardDutyManaged';

/** Every call that trueup sends and IAM judges. The SDK's exports in `aws/services` are generated from this. */
export const SENT: Grant[] = [...READS, ...WRITES];

export const GRANTS: Grant[] = [...SENT, ...IMPLIED_READS];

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
