import type { Kind } from '../address.js';
import type { KindModel } from '../kind.js';
import type { Schema } from '../schema.js';
import { classicLoadBalancer } from './balancing/classic-load-balancer.js';
import { loadBalancer } from './balancing/load-balancer.js';
import { targetGroup } from './balancing/target-group.js';
import { instance } from './machines/instance.js';
import { networkInterface } from './machines/network-interface.js';
import { volume } from './machines/volume.js';
import { elasticIp } from './network/elastic-ip.js';
import { internetGateway } from './network/internet-gateway.js';
import { natGateway } from './network/nat-gateway.js';
import { routeSet } from './network/route-set.js';
import { routeTable } from './network/route-table.js';
import { subnet } from './network/subnet.js';
import { vpc } from './network/vpc.js';
import { autoScalingGroup } from './pools/auto-scaling-group.js';
import { launchTemplate } from './pools/launch-template.js';
import { securityGroup } from './security/security-group.js';
import { securityGroupRules } from './security/security-group-rules.js';

const models = {
  Vpc: vpc,
  InternetGateway: internetGateway,
  RouteTable: routeTable,
  RouteSet: routeSet,
  Subnet: subnet,
  SecurityGroup: securityGroup,
  SecurityGroupRules: securityGroupRules,
  ElasticIp: elasticIp,
  NatGateway: natGateway,
  NetworkInterface: networkInterface,
  LaunchTemplate: launchTemplate,
  Instance: instance,
  Volume: volume,
  TargetGroup: targetGroup,
  LoadBalancer: loadBalancer,
  ClassicLoadBalancer: classicLoadBalancer,
  AutoScalingGroup: autoScalingGroup,
} satisfies Record<Kind, unknown>;

type Types = { [K in Kind]: NonNullable<(typeof models)[K]['types']> };

export type Spec<K extends Kind> = Types[K]['spec'];
export type Fields<K extends Kind> = Types[K]['fields'];
export type Facts<K extends Kind> = Types[K]['facts'];

export const MODELS = models as { [K in Kind]: KindModel<Spec<K>, Fields<K>, Facts<K>> };

/** A kind's fields, with how each one changes. */
export const fieldTable = (kind: Kind): Record<string, Schema> => MODELS[kind].spec.properties ?? {};
