import { KIND_NAMES, type Kind } from '../address.js';
import type { KindModel } from '../kind.js';
import type { Schema } from '../schema.js';
import { type Setting, settingsOf } from '../setting.js';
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
import { flowLog } from './network/flow-log.js';
import { internetGateway } from './network/internet-gateway.js';
import { natGateway } from './network/nat-gateway.js';
import { networkAcl } from './network/network-acl.js';
import { prefixList } from './network/prefix-list.js';
import { routeSet } from './network/route-set.js';
import { routeTable } from './network/route-table.js';
import { subnet } from './network/subnet.js';
import { vpc } from './network/vpc.js';
import { vpcEndpoint } from './network/vpc-endpoint.js';
import { autoScalingGroup } from './pools/auto-scaling-group.js';
import { launchTemplate } from './pools/launch-template.js';
import { securityGroup } from './security/security-group.js';
import { securityGroupRules } from './security/security-group-rules.js';

const models = {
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
} satisfies Record<Kind, unknown>;

type Types = { [K in Kind]: NonNullable<(typeof models)[K]['types']> };

export type Spec<K extends Kind> = Types[K]['spec'];
export type Fields<K extends Kind> = Types[K]['fields'];
export type Facts<K extends Kind> = Types[K]['facts'];
export type FieldName<K extends Kind> = keyof Fields<K> & string;

/** The fields as a kind's own code resolves them: settings may be left to their rows. */
export type Resolved<K extends Kind> = Types[K]['resolved'];

export const MODELS: { [K in Kind]: KindModel<Spec<K>, Fields<K>, Facts<K>, Types[K]['settings']> } = models;

/** A kind's fields, with how each one changes. */
export const fieldTable = (kind: Kind): Record<string, Schema> => MODELS[kind].spec.properties ?? {};

export const settingsOfKind = (kind: Kind): [name: string, setting: Setting][] => settingsOf(fieldTable(kind));

/** The calls that settings name as their own writes. */
export const settingCalls = (): string[] =>
  KIND_NAMES.flatMap(settingsOfKind).flatMap(([, { aws }]) => aws.write?.call ?? []);

/** The service whose calls tag the kind. Undefined if it has no tags. */
export function taggingServiceOf(kind: Kind) {
  const { ownedBy } = MODELS[kind];
  return typeof ownedBy === 'string' ? undefined : ownedBy.tags;
}

export const hasOwnTags = (kind: Kind): boolean => taggingServiceOf(kind) !== undefined;

/** For people: the VPC, then the fields as the kind's table lists them, then any others. */
export function inTableOrder(kind: Kind, fields: object): Record<string, unknown> {
  const listed = ['vpc', ...Object.keys(fieldTable(kind))].filter((name) => name in fields);
  return { ...Object.fromEntries(listed.map((name) => [name, undefined])), ...fields };
}
