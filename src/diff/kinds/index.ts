import type { Kinds } from '../contract/kind.js';
import { classicLoadBalancer } from './balancing/classic-load-balancer.js';
import { listenerRules } from './balancing/listener-rules.js';
import { loadBalancer } from './balancing/load-balancer.js';
import { targetGroup } from './balancing/target-group.js';
import { certificate } from './certificates/certificate.js';
import { dnsRecord } from './dns/dns-record.js';
import { role } from './identity/role.js';
import { instance } from './machines/instance.js';
import { networkInterface } from './machines/network-interface.js';
import { volume } from './machines/volume.js';
import { alarm } from './monitoring/alarm.js';
import { egressOnlyGateway } from './network/egress-only-gateway.js';
import { elasticIp } from './network/elastic-ip.js';
import { vpcEndpoint } from './network/endpoints/vpc-endpoint.js';
import { flowLog } from './network/flow-log.js';
import { internetGateway } from './network/internet-gateway.js';
import { natGateway } from './network/nat-gateway.js';
import { networkAcl } from './network/network-acl.js';
import { prefixList } from './network/prefix-list.js';
import { routeSet } from './network/route-set.js';
import { routeTable } from './network/route-table.js';
import { subnet } from './network/subnet.js';
import { vpc } from './network/vpc.js';
import { autoScalingGroup } from './pools/auto-scaling-group.js';
import { launchTemplate } from './pools/launch-template.js';
import { securityGroup } from './security/security-group.js';
import { securityGroupRules } from './security/security-group-rules.js';

export const KINDS: Kinds = {
  Vpc: vpc,
  InternetGateway: internetGateway,
  EgressOnlyGateway: egressOnlyGateway,
  RouteTable: routeTable,
  RouteSet: routeSet,
  NetworkAcl: networkAcl,
  Subnet: subnet,
  PrefixList: prefixList,
  SecurityGroup: securityGroup,
  SecurityGroupRules: securityGroupRules,
  ElasticIp: elasticIp,
  NatGateway: natGateway,
  VpcEndpoint: vpcEndpoint,
  NetworkInterface: networkInterface,
  FlowLog: flowLog,
  Role: role,
  LaunchTemplate: launchTemplate,
  Instance: instance,
  Volume: volume,
  Certificate: certificate,
  TargetGroup: targetGroup,
  LoadBalancer: loadBalancer,
  ClassicLoadBalancer: classicLoadBalancer,
  ListenerRules: listenerRules,
  AutoScalingGroup: autoScalingGroup,
  Alarm: alarm,
  DnsRecord: dnsRecord,
};
