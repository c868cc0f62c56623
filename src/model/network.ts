/** A picture of some VPCs, whoever owns what is in them: all that decides who can reach what. It is plain JSON. */
import { asId, type Id } from './id.js';
import type { Direction, Traffic } from './kinds/security/rules.js';

export interface Network {
  vpcs: Record<Id, NetworkVpc>;
  subnets: Record<Id, NetworkSubnet>;
  /** Without the local routes, which follow from the VPC's ranges. */
  tables: Record<Id, NetworkRoute[]>;
  /** Each list is in order of number. */
  acls: Record<Id, Record<Direction, AclEntry[]>>;
  groups: Record<Id, NetworkGroup>;
  /** The ranges of each prefix list that a rule or a route names. One that could not be read is missing. */
  prefixLists: Record<Id, string[]>;
  /** Those that are available. */
  natGateways: Record<Id, Host>;
  /** By owner. */
  hosts: Record<Id, Host[]>;
  balancers: Record<Id, Balancer>;
  registries: Record<Id, NetworkRegistry>;
  /** By pool, the registries that it is attached to. */
  attachments: Record<Id, Id[]>;
  /** What people call each id: its address where a stack owns it. */
  names: Record<Id, string>;
}

export interface NetworkVpc {
  ranges: string[];
  internetGateway?: Id | undefined;
  /** These three are undefined in a VPC that a plan creates. */
  mainTable?: Id | undefined;
  defaultGroup?: Id | undefined;
  defaultAcl?: Id | undefined;
}

export interface NetworkSubnet {
  vpc: Id;
  zone: string;
  ranges: string[];
  /** Without these two it has the VPC's. */
  table?: Id | undefined;
  acl?: Id | undefined;
}

export interface NetworkRoute {
  /** A CIDR or a prefix list. */
  to: string;
  via: Id;
  isBlackhole?: true | undefined;
  isPropagated?: true | undefined;
}

export interface AclRule extends Traffic {
  cidr: string;
  isAllowed: boolean;
}

export interface AclEntry extends AclRule {
  number: number;
}

export type NetworkGroup = { vpc: Id } & Record<Direction, GroupRule[]>;

export interface GroupRule extends Traffic {
  /** A CIDR, a prefix list or a security group. */
  peer: string;
}

/** A network interface that is in use, or all those that a pool or a load balancer has in one subnet. */
export interface Host {
  /** What it is part of in the end: a pool, an instance or a load balancer. Else the interface itself. */
  owner: Id;
  /** Its other ids: the interface, and the instance whose first interface it is. */
  ids: Id[];
  subnet: Id;
  /** With none, nothing is filtered: a network load balancer may have none. */
  groups: Id[];
  /** With none, AWS picks one of the subnet's, and with `hasIpv6` one of each family. */
  addresses: string[];
  hasIpv6?: true | undefined;
  /** `true` where AWS has yet to pick it. */
  publicIp?: string | true | undefined;
  /** An endpoint opens no connection. */
  onlyAnswers?: true | undefined;
}

/** A load balancer's nodes are the hosts that it owns. */
export interface Balancer {
  isPublic: boolean;
  isCrossZone: boolean;
  /** An IPv6 address is public, so an internal load balancer is kept from the internet by an attribute. */
  barsIpv6Internet?: true | undefined;
  /** Empty for one that a change cannot concern, whose listeners were therefore not read. */
  listeners: BalancerListener[];
  /** Until its listeners are read: some of its targets are addresses or load balancers. */
  mayTargetBalancers?: true | undefined;
}

export interface BalancerListener {
  protocols: ('tcp' | 'udp')[];
  port: number;
  /** Where any of its rules sends requests, at a weight above 0. A Classic listener also gives the targets' port. */
  forwards: { registry: Id; port?: number | undefined }[];
  /** The TCP ports on which the nodes call the providers of its logins, which are taken to be on the internet. */
  loginPorts?: number[] | undefined;
}

/** A target group, or the list of a Classic load balancer. */
export interface NetworkRegistry {
  /** Each is an instance, an address, a function or a load balancer. None is draining, or a member of an attached pool. */
  targets: { id: string; port?: number | undefined }[];
  /** For the targets that have none of their own. */
  port?: number | undefined;
  /** Undefined where each target is checked on its own port. */
  checkPort?: number | undefined;
  /** Undefined where the load balancer decides. */
  isCrossZone?: boolean | undefined;
  preservesClientIp: boolean;
  /** Its instances are targets at their first IPv6 address. */
  isIpv6?: true | undefined;
}

export const emptyNetwork = (): Network => ({
  vpcs: {},
  subnets: {},
  tables: {},
  acls: {},
  groups: {},
  prefixLists: {},
  natGateways: {},
  hosts: {},
  balancers: {},
  registries: {},
  attachments: {},
  names: {},
});

/** Adds the others' entries to the first. Entries are shared, so an edit replaces one and never changes it. */
export function joinNetworks(network: Network, ...others: Network[]): Network {
  for (const [name, records] of others.flatMap(Object.entries)) Object.assign(Reflect.get(network, name), records);
  return network;
}

export const entriesOf = <T>(records: Record<Id, T>): [Id, T][] =>
  Object.entries(records).map(([id, value]) => [asId(id), value]);

/** Stands for the default security group of a VPC that a plan creates. */
export const defaultGroupOf = (vpc: Id | undefined): Id => asId(`${vpc}/default`);

export const peersOf = ({ ingress, egress }: NetworkGroup): string[] => [...ingress, ...egress].map(({ peer }) => peer);
