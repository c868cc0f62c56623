import type { Kind } from './address.js';
import type { Extra, ExtraTopic } from './extras.js';
import { asId, type Id } from './id.js';
import { canonicalJson } from './json.js';
import type { Attributes } from './kinds/balancing/attributes.js';
import type { SecretSource } from './kinds/balancing/client-secrets.js';
import type { FunctionPermission } from './kinds/balancing/functions.js';
import type { TargetHealth } from './kinds/balancing/targets.js';
import type { IssuedCertificate } from './kinds/certificates/certificate.js';
import type { RecordSet } from './kinds/dns/record-sets.js';
import type { HostedZone } from './kinds/dns/zones.js';
import type { InstanceProfile } from './kinds/identity/role.js';
import type { Facts, Fields } from './kinds/index.js';
import type { LiveDisk, Modification } from './kinds/machines/disks.js';
import type { Protections } from './kinds/machines/instance.js';
import type { ImageLookup, Machine, MachineSource } from './kinds/machines/machine.js';
import type { AddressUser } from './kinds/machines/network-interface.js';
import type { CapacityReservation, Image, InstanceType } from './kinds/machines/offerings.js';
import type { SpotRequest } from './kinds/machines/spot.js';
import type { UserData } from './kinds/machines/user-data.js';
import type { AclAssociation } from './kinds/network/network-acl.js';
import type { EndpointOffer } from './kinds/network/vpc-endpoint.js';
import type { Refresh } from './kinds/pools/auto-scaling-group.js';
import type { Hook } from './kinds/pools/hooks.js';
import type { LaunchSettings, VersionedSource } from './kinds/pools/template-extras.js';
import type { PrefixList } from './kinds/security/rules.js';
import type { Balancer, Network, NetworkRegistry } from './network.js';
import type { Owner } from './ownership.js';
import type { Tags } from './tags.js';

export interface Resource<K extends Kind = Kind> {
  kind: K;
  id: Id;
  awsName?: string | undefined;
  owner?: Owner | undefined;
  tags: Tags;
  /** Complete for what the stack owns or adopts. For anything else, only what a list call gives. */
  fields: Fields<K>;
  facts: Facts<K>;
  /** The ids that it keeps from being deleted. */
  holds: Id[];
  createdAt?: string | undefined;
  /** AWS is already deleting it. */
  isGoing?: true | undefined;
}

/** Something, the stack's or not, that keeps a resource from being deleted. */
export interface Holder {
  /** The holder, then each thing that it is part of: an interface, its instance, that one's Auto Scaling group. */
  ids: Id[];
  description: string;
  /** A network interface that AWS is about to remove by itself. */
  isGoing?: true | undefined;
  /** What GuardDuty put there, which can go with the subnet or the VPC. Only its endpoint has `subnets`. */
  guardDuty?: { id: Id; vpc: Id; subnets?: Id[] } | undefined;
}

/** The pseudo-id of a VPC's internet access. Public addresses hold it, and attaching a gateway provides it. */
export const internetOf = (vpc: Id): Id => asId(`${vpc}/internet`);

export const vpcOfInternet = (id: Id): string | undefined => /^(.+)\/internet$/.exec(id)?.[1];

/** A stack's note of the optional services that it uses. */
export interface ServiceNote {
  id: Id;
  stack: string;
  services: string[];
}

/**
 * What the diff can ask about AWS, and what it is told. Answers that are lists of ids point into `resources`.
 * Asking on demand is how a plan avoids reads that only some changes need.
 */
export interface Topics extends Record<ExtraTopic, { about: Id; answer: Extra[] }> {
  /** What the stack owns, and what other stacks keep at its addresses. */
  owned: { about: Kind; answer: Id[] };
  /** The same for one address. `names` are patterns of what is likely to be there, for a kind whose tags are dear. */
  ownedAt: { about: { kind: Kind; address: string; names: string[] }; answer: Id[] };
  /** About the stack's name. */
  services: { about: string; answer: ServiceNote[] };
  id: { about: { kind: Kind; id: Id }; answer: Id[] };
  name: { about: { kind: Kind; name: string }; answer: Id[] };
  tags: { about: { kind: Kind; tags: Tags }; answer: Id[] };
  /** By id or AWS name, read in full. */
  full: { about: { kind: Kind; key: string }; answer: Id[] };
  /** The value of a setting that takes a read of its own. */
  setting: { about: { kind: Kind; id: Id; name: string }; answer: NonNullable<unknown> | null };
  /** These two are about a VPC. */
  network: { about: Id; answer: Network };
  aclEntries: { about: Id; answer: (Network['acls'][Id] & { id: Id; isDefault: boolean; subnets: Id[] })[] };
  /** Of a security group that is not the stack's. */
  groupRules: { about: Id; answer: (Network['groups'][Id] & { name: string }) | null };
  prefixListRanges: { about: Id; answer: string[] | null };
  /** Of a load balancer. */
  forwarding: { about: Id; answer: { name?: string; balancer: Balancer; registries: Network['registries'] } | null };
  /** Of a target group or a Classic load balancer, also where no request goes there. */
  healthCheck: { about: Id; answer: { vpc: Id; balancers: Id[]; registry: NetworkRegistry } | null };
  holders: { about: Id; answer: Holder[] };
  health: { about: { kind: Kind; id: Id }; answer: TargetHealth[] };
  /** The id that an image lookup finds today. */
  imageLookup: { about: ImageLookup; answer: string | null };
  /** The security groups of the interface that has a private address. */
  groupsAtAddress: { about: { vpc: Id; ip: string }; answer: Id[] };
  /** The IPv4 ranges of a VPC's subnets. */
  subnetRanges: { about: Id; answer: string[] };
  /** Of an image. */
  rootDevice: { about: string; answer: string | null };
  image: { about: string; answer: Image | null };
  /** The types of a family such as `t3`, by name. */
  instanceFamily: { about: string; answer: Record<string, InstanceType> };
  /** Whether there is one of this name. */
  keyPair: { about: string; answer: boolean };
  /** About its name. The answer is its strategy. */
  placementGroup: { about: string; answer: string | null };
  /** Null once it has ended. */
  capacityReservation: { about: string; answer: CapacityReservation | null };
  spotRequest: { about: Id; answer: SpotRequest | null };
  /** In GiB. */
  snapshotSize: { about: string; answer: number | null };
  addressUser: { about: { subnet: Id; ip: string }; answer: AddressUser | null };
  /** The internet gateway of a VPC. */
  attachedGateway: { about: Id; answer: Id | null };
  /** Those of the region that the account can use. */
  zones: { about: string; answer: string[] };
  prefixList: { about: string; answer: PrefixList | null };
  /** Of an Elastic IP. */
  reverseDns: { about: Id; answer: string | null };
  /** The network ACLs that someone made in a VPC. */
  customAcls: { about: Id; answer: Id[] };
  /** Of a subnet. */
  subnetAcl: { about: Id; answer: AclAssociation | null };
  /** Of a VPC. */
  egressOnlyGateway: { about: Id; answer: Id | null };
  /** These two are about the full name of a service that endpoints lead to. */
  endpointOffers: { about: string; answer: EndpointOffer[] };
  serviceList: { about: string; answer: Id | null };
  endpointsTo: { about: { vpc: Id; service: string }; answer: { id: Id; routeTables: Id[]; hasPrivateDns: boolean }[] };
  /** About an ARN, or the name of one of AWS's own. The answer is its ARN. */
  managedPolicy: { about: string; answer: string | null };
  /** About its name. */
  instanceProfile: { about: string; answer: InstanceProfile | null };
  machineSource: { about: MachineSource; answer: Machine | null };
  launchSettings: { about: VersionedSource; answer: LaunchSettings | null };
  /** These four are about an instance. */
  protections: { about: Id; answer: Protections };
  userData: { about: Id; answer: UserData | null };
  profileAssociation: { about: Id; answer: string | null };
  disks: { about: Id; answer: LiveDisk[] };
  /** The modification of a volume that is under way. */
  modification: { about: Id; answer: Modification | null };
  /** The Auto Scaling groups that are attached to a target group or a Classic load balancer. */
  pools: { about: Id; answer: Id[] };
  /** These three are about an Auto Scaling group's name. */
  hooks: { about: string; answer: Hook[] };
  /** The topics that it notifies. */
  notifications: { about: string; answer: string[] };
  /** Of an alarm by its name in CloudWatch. Null if there is none. */
  alarmState: { about: string; answer: string | null };
  refresh: { about: string; answer: Refresh | null };
  /** What a load balancer needs of a subnet, and of a VPC. */
  subnetRoom: { about: Id; answer: { freeAddresses?: number | undefined; hasIpv6: boolean } | null };
  hasInternetGateway: { about: Id; answer: boolean };
  /** These three are about a load balancer. */
  webAcl: { about: Id; answer: string | null };
  reservedCapacity: { about: Id; answer: number };
  endpointServices: { about: Id; answer: string[] };
  /** The target groups in which an application load balancer is a target, each with the port. */
  groupsInFront: { about: Id; answer: { group: Id; port: number }[] };
  /** About the ARN of a function. */
  functionPermissions: { about: string; answer: FunctionPermission[] };
  /** What tells this client secret from an earlier one, and is not the secret. Null if there is none. */
  secretVersion: { about: SecretSource; answer: string | null };
  /** These three are about a listener, and the last may be about one of its rules. */
  listenerAttributes: { about: Id; answer: Attributes };
  rulePriorities: { about: Id; answer: number[] };
  listenerTags: { about: Id; answer: Tags };
  /** About a name in DNS. */
  certificatesFor: { about: string; answer: IssuedCertificate[] };
  hostedZones: { about: 'all'; answer: HostedZone[] };
  /** The private hosted zones that answer in a VPC. */
  zonesOfVpc: { about: Id; answer: Id[] };
  /** All that a hosted zone holds. */
  recordSets: { about: Id; answer: RecordSet[] };
  /** The tags of a listener and of each of its rules, by ARN. One that has just gone is missing. Null stands for no tags. */
  tagsOnListener: { about: Id; answer: Record<Id, Tags> | null };
  /** These two are about an S3 URL. */
  folder: { about: string; answer: string[] | null };
  object: { about: string; answer: { etag: string; stack?: string | undefined; digest?: string | undefined } | null };
}

export type Topic = keyof Topics;
export type About<T extends Topic> = Topics[T]['about'];
export type Answer<T extends Topic> = Topics[T]['answer'];

export interface Question<T extends Topic = Topic> {
  topic: T;
  about: About<T>;
  /** It only serves a check, so a plan can do without the answer. */
  isOptional?: true | undefined;
}

export const questionKey = ({ topic, about }: Question): string =>
  `${topic} ${typeof about === 'string' ? about : canonicalJson(about)}`;

/** Where a snapshot says why an optional question has no answer. */
export const excuseKey = (question: Question): string => `unanswered ${questionKey(question)}`;

export const SNAPSHOT_FORMAT_VERSION = 1;

/** What was read from AWS, as plain JSON. A question with no entry in `answers` was never asked. */
export interface Snapshot {
  formatVersion: typeof SNAPSHOT_FORMAT_VERSION;
  stack: string;
  account: string;
  region: string;
  time: string;
  resources: Record<string, Resource>;
  answers: Record<string, unknown>;
}

export const answerIn = <T extends Topic>(snapshot: Snapshot, topic: T, about: About<T>): Answer<T> | undefined =>
  snapshot.answers[questionKey({ topic, about })] as Answer<T> | undefined;

export const isResourceOf = <K extends Kind>(resource: Resource, kind: K): resource is Resource & Resource<K> =>
  resource.kind === kind;

/** Undefined for what is no machine, or has no instance profile. */
export const profileUsedBy = (one: Resource): string | undefined =>
  isResourceOf(one, 'Instance') || isResourceOf(one, 'LaunchTemplate') ? one.fields.instanceProfile : undefined;

/** As a picture of the network has them. Undefined for what is no security group. */
export function rulesOfGroup(one: Resource): Network['groups'][Id] | undefined {
  if (!isResourceOf(one, 'SecurityGroup')) return undefined;
  const { vpc, ingress, egress } = one.fields;
  return vpc && { vpc, ingress, egress };
}
