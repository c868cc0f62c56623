import type * as Ec2 from '@aws-sdk/client-ec2';
import type { Table, Tags } from '../data.js';

export interface Resource {
  id: string;
  tags: Tags;
}

export interface FlowLog extends Resource {
  resourceId: string;
  settings: Ec2.FlowLog;
}

export interface BlockAssociation {
  id: string;
  cidr: string;
  state: 'associating' | 'associated' | 'disassociating' | 'disassociated';
}

export interface Vpc extends Resource {
  /** The blocks that a call has added or removed. The other fields have a block only while it is in force. */
  associations?: BlockAssociation[];
  cidr: string;
  secondaryCidrs?: string[];
  /** Absent for the region's own set. */
  dhcpOptionsId?: string;
  /** Absent until the default network ACL is edited. */
  defaultAclEntries?: Ec2.NetworkAclEntry[];
  ipv6Cidr?: string;
  tenancy: Ec2.Tenancy;
  dnsSupport: boolean;
  dnsHostnames: boolean;
  mainRouteTableId: string;
  defaultGroupId: string;
  internetGatewayId?: string;
}

export interface Subnet extends Resource {
  associations?: BlockAssociation[];
  /** Absent for the VPC's default network ACL. */
  aclId?: string;
  attributes?: Pick<Ec2.Subnet, 'AssignIpv6AddressOnCreation' | 'EnableDns64' | 'PrivateDnsNameOptionsOnLaunch'>;
  vpcId: string;
  cidr: string;
  ipv6Cidr?: string;
  zone: string;
  publicIpOnLaunch: boolean;
  routeTable?: { id: string; associationId: string };
  /** The interface that holds each private address. */
  leases: Table<string>;
}

export interface NetworkAcl extends Resource {
  vpcId: string;
  entries: Ec2.NetworkAclEntry[];
}

export interface EgressOnlyGateway extends Resource {
  vpcId: string;
}

export interface DhcpOptions extends Resource {
  values: Table<string[]>;
}

/** By CIDR. */
export type PrefixListEntries = Table<{ description?: string }>;

export interface PrefixList extends Resource {
  name: string;
  family: 'IPv4' | 'IPv6';
  maxEntries: number;
  state: Ec2.PrefixListState;
  stateMessage?: string;
  /** Version 1 comes first. */
  versions: PrefixListEntries[];
  /** The modification that is in progress. */
  pending?: { entries?: PrefixListEntries; maxEntries?: number };
}

export interface Route {
  destination: string;
  /** A gateway, interface or peering id, or `local`. A route to an instance goes to its interface. */
  target: string;
}

export interface RouteTable extends Resource {
  vpcId: string;
  routes: Route[];
  mainAssociationId?: string;
  propagatingGateways?: string[];
}

export interface SecurityGroup extends Resource {
  vpcId: string;
  name: string;
  description: string;
  ruleIds: string[];
}

export interface Permission {
  protocol: string;
  fromPort: number;
  toPort: number;
  /** A CIDR, a group id or a prefix list id. */
  peer: string;
  description?: string;
}

export interface SecurityGroupRule extends Resource, Permission {
  groupId: string;
  egress: boolean;
}

export interface NetworkInterface extends Resource {
  connectionTracking?: Ec2.ConnectionTrackingConfiguration;
  vpcId: string;
  subnetId: string;
  zone: string;
  privateIp: string;
  secondaryIps: string[];
  ipv6Addresses?: string[];
  /** The first of those can never be taken away. */
  hasPrimaryIpv6?: true;
  groupIds: string[];
  description: string;
  sourceDestCheck: boolean;
  type: Ec2.NetworkInterfaceType;
  /** The AWS service that made the interface, and alone may change it. */
  requester?: string;
  /** The interface's owner is deleted, but AWS has not released the interface yet. */
  lingering?: true;
  wantsPublicIp: boolean;
  publicIp?: string;
  allocationId?: string;
  attachment?: {
    id: string;
    instanceId: string;
    deviceIndex: number;
    /** Absent for the first network card. */
    card?: number;
    deleteOnTermination: boolean;
    attachedAt: number;
  };
}

export interface Address extends Resource {
  publicIp: string;
  pool?: string;
  reverseDns?: string;
  association?: { id: string; interfaceId: string };
}

export interface NatGateway extends Resource {
  vpcId: string;
  subnetId: string;
  state: Ec2.NatGatewayState;
  createdAt: number;
  allocationId?: string;
  interfaceId?: string;
  failure?: { code: string; message: string };
}

export interface VpcEndpoint extends Resource {
  vpcId: string;
  service: string;
  type: Ec2.VpcEndpointType;
  state: 'pending' | 'available' | 'deleting';
  /** Absent for full access. */
  policy?: string;
  ipAddressType?: Ec2.IpAddressType;
  hasPrivateDns?: boolean;
  isInboundOnly?: boolean;
  groupIds: string[];
  interfaceIds: string[];
}

export interface VolumeSettings {
  size: number;
  type: Ec2.VolumeType;
  iops?: number;
  throughput?: number;
}

export interface Volume extends Resource, VolumeSettings {
  zone: string;
  state: 'creating' | 'available' | 'deleting';
  encrypted: boolean;
  kmsKey?: string;
  snapshotId?: string;
  multiAttach?: true;
  createdAt: number;
  attachment?: {
    instanceId: string;
    device: string;
    state: Ec2.VolumeAttachmentState;
    deleteOnTermination: boolean;
    attachedAt: number;
  };
  /** Oldest first. */
  modifications: { from: VolumeSettings; to: VolumeSettings; state: Ec2.VolumeModificationState; startedAt: number }[];
}

export interface Snapshot extends Resource {
  owner: string;
  size: number;
  encrypted: boolean;
  createdAt: number;
}

export interface Image extends Resource {
  name: string;
  owner: string;
  ownerAlias?: string;
  architecture: Ec2.ArchitectureValues;
  bootMode?: Ec2.BootModeValues;
  lacksEna?: boolean;
  rootDevice: string;
  snapshotId: string;
  createdAt: number;
}

/** What a launch asked for that the sandbox only reports back. */
export const LAUNCH_OPTIONS = [
  'Placement',
  'CreditSpecification',
  'CpuOptions',
  'HibernationOptions',
  'EnclaveOptions',
  'PrivateDnsNameOptions',
  'MaintenanceOptions',
  'CapacityReservationSpecification',
  'LicenseSpecifications',
] as const;

export type LaunchOptions = Pick<Ec2.RunInstancesRequest, (typeof LAUNCH_OPTIONS)[number]>;

export interface Instance extends Resource {
  options?: LaunchOptions;
  state: Ec2.InstanceStateName;
  reservationId: string;
  clientToken?: string;
  launchedAt: number;
  imageId: string;
  type: Ec2._InstanceType;
  vpcId: string;
  subnetId: string;
  zone: string;
  /** The primary interface comes first. */
  interfaceIds: string[];
  volumeIds: string[];
  keyName?: string;
  /** Base64. */
  userData?: string;
  profile?: { arn: string; id?: string; associationId: string };
  monitoring: boolean;
  metadataOptions: Ec2.InstanceMetadataOptionsRequest;
  ebsOptimized: boolean;
  terminationProtection: boolean;
  stopProtection?: true;
  shutdownBehavior: string;
  spotRequestId?: string;
  /** By device, such as `ephemeral0`. No call shows them. */
  instanceStores?: Table<string>;
}

/** A persistent one. */
export interface SpotRequest extends Resource {
  /** The latest that it launched. */
  instanceId: string;
  specification: Omit<Ec2.RunInstancesRequest, 'MinCount' | 'MaxCount'>;
  isCancelled?: true;
  /** EC2 has stopped its instance, and alone can start it again. */
  isInterrupted?: true;
}

export interface CapacityReservation extends Resource {
  type: string;
  zone: string;
  count: number;
}

export interface LaunchTemplateVersion {
  description?: string;
  createdAt: number;
  data: Ec2.RequestLaunchTemplateData;
  /** A deleted version keeps its place, since its number is never given again. */
  isDeleted?: true;
}

export interface LaunchTemplate extends Resource {
  name: string;
  createdAt: number;
  defaultVersion: number;
  /** Version 1 comes first. */
  versions: LaunchTemplateVersion[];
}

export interface Ec2Rows {
  vpcs: Vpc;
  subnets: Subnet;
  networkAcls: NetworkAcl;
  dhcpOptions: DhcpOptions;
  prefixLists: PrefixList;
  internetGateways: Resource;
  egressOnlyGateways: EgressOnlyGateway;
  flowLogs: FlowLog;
  routeTables: RouteTable;
  securityGroups: SecurityGroup;
  securityGroupRules: SecurityGroupRule;
  networkInterfaces: NetworkInterface;
  addresses: Address;
  natGateways: NatGateway;
  vpcEndpoints: VpcEndpoint;
  volumes: Volume;
  snapshots: Snapshot;
  images: Image;
  instances: Instance;
  spotRequests: SpotRequest;
  capacityReservations: CapacityReservation;
  launchTemplates: LaunchTemplate;
}

export type Ec2State = { [Kind in keyof Ec2Rows]: Table<Ec2Rows[Kind]> };
