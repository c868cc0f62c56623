/** Extras: what a resource has that no manifest describes. They are read only to replace it or to import it. */
import type { Kind } from './address.js';
import { valueAt } from './json.js';
import { settingsOfKind } from './kinds/index.js';
import type { Hazard } from './plan.js';
import { requestPathsOf } from './setting.js';

export interface Extra {
  /** Such as "the flow log fl-1". */
  noun: string;
  /** What gives it to a successor: a part of the input of the call that creates one. */
  input?: object | undefined;
  /** The fields that a successor must have the same for `input` to hold, unless its manifest omits them. */
  ifSame?: string[] | undefined;
  /** What losing it means. */
  hazard?: Hazard | undefined;
  /** It is no extra where the manifest gives this field, such as `imds.hopLimit`. */
  field?: string | undefined;
  /** It is no extra where the stack has the resource with this id. */
  resource?: string | undefined;
}

/** The field that can describe an extra: the one that it names, or a setting that fills the same place in a create call. */
export function fieldDescribing(kind: Kind, { field, input }: Extra): string | undefined {
  const setting = settingsOfKind(kind).find(
    ([, setting]) => setting.leftAsFound && requestPathsOf(setting).some((path) => valueAt(input, path) !== undefined),
  );
  return field ?? setting?.[0];
}

/** Each takes a permission of its own, so that a denied one hides no other. With what a plan then cannot check. */
export const EXTRA_TOPICS = {
  settings: 'the settings that a successor would lose',
  cpuSettings: 'the CPU options and credits that a successor would lose',
  shutdownBehaviour: 'the shutdown behaviour that a successor would lose',
  registrations: 'the load balancers outside the stack that a successor would not be in',
  flowLogs: 'the flow logs that a successor would lose',
  networkAcls: 'the network ACLs that a successor would lose',
  vpcOptions: 'the DNS and DHCP options that a successor would lose',
};

export type ExtraTopic = keyof typeof EXTRA_TOPICS;

const TOPICS_BY_KIND: Record<Kind, ExtraTopic[]> = {
  Vpc: ['settings', 'flowLogs', 'networkAcls', 'vpcOptions'],
  Subnet: ['settings', 'flowLogs', 'networkAcls'],
  RouteTable: ['settings'],
  SecurityGroup: ['settings'],
  NatGateway: ['settings'],
  ElasticIp: ['settings'],
  NetworkInterface: ['settings', 'flowLogs'],
  Volume: ['settings'],
  Instance: ['settings', 'cpuSettings', 'shutdownBehaviour', 'registrations', 'flowLogs'],
  InternetGateway: [],
  EgressOnlyGateway: [],
  NetworkAcl: [],
  FlowLog: [],
  RouteSet: [],
  PrefixList: [],
  SecurityGroupRules: [],
  ListenerRules: [],
  // The extras of these come with their descriptions, and their own `leftBehind` tells them.
  VpcEndpoint: [],
  Role: [],
  LaunchTemplate: [],
  Certificate: [],
  TargetGroup: [],
  LoadBalancer: [],
  ClassicLoadBalancer: [],
  AutoScalingGroup: [],
  Alarm: [],
  DnsRecord: [],
};

/** Each is asked about a resource's id. */
export const extraTopicsOf = (kind: Kind): ExtraTopic[] => TOPICS_BY_KIND[kind];
