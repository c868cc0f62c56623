/** A snapshot that outlives its run, and answers a later plan's questions with no AWS. */
import { KIND_NAMES, type Kind } from './address.js';
import { type Desired, REGION_PATTERN, resourceName } from './desired.js';
import { EXTRA_TOPICS } from './extras.js';
import { describeSource } from './kinds/balancing/client-secrets.js';
import { describeTags } from './reference.js';
import { kindsIn } from './services.js';
import {
  type About,
  type Answer,
  type Question,
  questionKey,
  SNAPSHOT_FORMAT_VERSION,
  type Snapshot,
  type Topic,
} from './snapshot.js';
import { type Format, ifPresent, withFields } from './stored.js';
import { list, mapOf, oneOf, text } from './values.js';

export const SAVED_SNAPSHOT: Format = {
  noun: 'snapshot',
  version: SNAPSHOT_FORMAT_VERSION,
  fix: 'Take another with "trueup snapshot", from these manifests.',
};

export interface SavedSnapshot extends Snapshot {
  /** The stack's former name, if its resources were read too. */
  renamedFrom?: string | undefined;
  /** Every AWS name in use, so that a resource declared later can be named. */
  names: Partial<Record<Kind, string[]>>;
}

export const savedSnapshotSchema = withFields({
  stack: resourceName,
  renamedFrom: ifPresent(text()),
  account: text({ pattern: '^\\d{12}$' }),
  region: text({ pattern: REGION_PATTERN }),
  time: text(),
  names: mapOf(list(text())),
  answers: withFields({}),
  resources: mapOf(
    withFields({
      kind: oneOf(...KIND_NAMES),
      id: text(),
      owner: ifPresent(withFields({ stack: text(), address: text() })),
      tags: mapOf(text()),
      fields: withFields({}),
      facts: withFields({}),
      holds: list(text()),
    }),
  ),
});

type Inference<T extends Topic> = (about: About<T>, saved: SavedSnapshot, desired: Desired) => Answer<T> | undefined;

const INFERENCES: { [T in Topic]?: Inference<T> } = {
  // A snapshot lacks this answer only if its release did not know the kind, and so cannot have made such a resource.
  owned: (kind, _, { resources }) => (resources.flatMap(kindsIn).includes(kind) ? undefined : []),
  // The release that took the snapshot kept no note.
  services: () => [],
  id: ({ kind, id }, { resources }) => (resources[id]?.kind === kind ? [id] : undefined),
  full: ({ kind, key }, { resources, stack }) =>
    resources[key]?.kind === kind && resources[key].owner?.stack === stack ? [resources[key].id] : undefined,
  name: ({ kind, name }, { names }) => (names[kind]?.includes(name) === false ? [] : undefined),
  // A snapshot lacks this answer only if its release did not know of guests.
  tagsOnListener: () => null,
  // The release that took the snapshot did not look, and AWS refuses to delete what such a group holds.
  groupsInFront: () => [],
  // No refresh was running: during one, some member differs from its template, which makes a snapshot ask this.
  refresh: () => null,
};

/** The answer to a question that was never asked, where the rest of the snapshot settles it. */
export const infer = <T extends Topic>({ topic, about }: Question<T>, saved: SavedSnapshot, desired: Desired) =>
  INFERENCES[topic]?.(about, saved, desired);

const WORDINGS: { [T in Topic]?: (about: About<T>) => string } = {
  ...Object.fromEntries(Object.entries(EXTRA_TOPICS).map(([topic, wording]) => [topic, () => wording])),
  addressUser: ({ ip }) => `whether ${ip} is free`,
  attachedGateway: (vpc) => `the internet gateway of ${vpc}`,
  zones: (region) => `the zones of ${region}`,
  prefixList: (id) => `the size of the prefix list ${id}`,
  reverseDns: () => 'whether Elastic IPs have reverse DNS records',
  customAcls: (vpc) => `the network ACLs of ${vpc}`,
  subnetAcl: (subnet) => `the network ACL of ${subnet}`,
  egressOnlyGateway: (vpc) => `the egress-only gateway of ${vpc}`,
  endpointOffers: (service) => `what ${service} offers`,
  serviceList: (service) => `the addresses of ${service}`,
  endpointsTo: ({ vpc, service }) => `which endpoints lead from ${vpc} to ${service}`,
  owned: (kind) => `which ${kind} resources the stack owns`,
  id: ({ kind, id }) => `the ${kind} ${id}`,
  full: ({ kind, key }) => `the ${kind} ${key} in full`,
  name: ({ kind, name }) => `the ${kind} named ${name}`,
  tags: ({ kind, tags }) => `the ${kind} lookup with the tags ${describeTags(tags)}`,
  setting: ({ id, name }) => `the ${name} of ${id}`,
  network: (vpc) => `who gains and loses access in ${vpc}`,
  aclEntries: (vpc) => `what the network ACLs of ${vpc} let pass`,
  groupRules: () => `who gains and loses access, which takes the rules of other people's security groups`,
  prefixListRanges: (id) => `what the prefix list ${id} holds`,
  forwarding: (id) => `the listeners and targets of ${id}`,
  healthCheck: (id) => `the health check of ${id}`,
  holders: (id) => `what uses ${id}`,
  health: ({ id }) => `the health of the targets of ${id}`,
  imageLookup: (lookup) => `the image lookup ${Object.values(lookup).join(' ')}`,
  image: (id) => `the image ${id}`,
  instanceFamily: (family) => `the ${family} instance types`,
  managedPolicy: (policy) => `the managed policy ${policy}`,
  instanceProfile: (name) => `whether an instance profile is named ${name}`,
  keyPair: (name) => `the key pair ${name}`,
  placementGroup: (name) => `the placement group ${name}`,
  capacityReservation: (id) => `the capacity reservation ${id}`,
  spotRequest: (id) => `whether the spot request ${id} is persistent`,
  snapshotSize: (id) => `the snapshot ${id}`,
  protections: () => 'whether instances are protected from being stopped or terminated',
  launchSettings: ({ name, version }) => `the settings of ${name}${version ? `, version ${version}` : ''}`,
  pools: (id) => `which Auto Scaling groups use ${id}`,
  hooks: (pool) => `the lifecycle hooks of ${pool}`,
  notifications: (pool) => `the notifications of ${pool}`,
  alarmState: (name) => `the state of the alarm ${name}`,
  subnetRanges: (vpc) => `the subnets of ${vpc}`,
  subnetRoom: (id) => `the free addresses and the IPv6 range of ${id}`,
  hasInternetGateway: (id) => `the internet gateway of ${id}`,
  webAcl: (arn) => `the web ACL of ${arn}`,
  reservedCapacity: (arn) => `the reserved capacity of ${arn}`,
  endpointServices: (arn) => `the endpoint services that use ${arn}`,
  groupsInFront: (arn) => `the target groups that ${arn} is in`,
  functionPermissions: (arn) => `the policy of ${arn}`,
  secretVersion: (source) => `whether the client secret in ${describeSource(source)} has changed`,
  listenerAttributes: (arn) => `the attributes of ${arn}`,
  rulePriorities: (arn) => `the rules of ${arn}`,
  listenerTags: () => 'the tags of listeners and their rules',
  certificatesFor: (domain) => `the certificates for ${domain}`,
  hostedZones: () => 'the hosted zones',
  zonesOfVpc: (vpc) => `the private hosted zones of ${vpc}`,
  recordSets: (zone) => `the records of the hosted zone ${zone}`,
  groupsAtAddress: ({ ip }) => `the security groups at ${ip}`,
};

export const describeQuestion = <T extends Topic>(question: Question<T>): string =>
  WORDINGS[question.topic]?.(question.about) ?? `the answer to ${questionKey(question)}`;
