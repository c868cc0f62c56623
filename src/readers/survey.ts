import { freeze } from 'immer';
import type { Aws } from '../aws/aws.js';
import { AwsError } from '../aws/errors.js';
import type { Kind } from '../model/address.js';
import { groupBy, sortBy } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import type { Id } from '../model/id.js';
import { canonical } from '../model/json.js';
import { kindsToList } from '../model/services.js';
import {
  type About,
  type Answer,
  answerIn,
  excuseKey,
  type Question,
  questionKey,
  SNAPSHOT_FORMAT_VERSION,
  type Snapshot,
  type Topic,
} from '../model/snapshot.js';
import { EXTRA_READERS } from './extras/index.js';
import { readHolders } from './holders/index.js';
import * as balancers from './kinds/balancing/checks.js';
import { readSecretVersion } from './kinds/balancing/client-secrets.js';
import { readForwarding, readHealthCheck } from './kinds/balancing/forwarding.js';
import { readTagsOnListener } from './kinds/balancing/listeners.js';
import { readFunctionPermissions, readGroupsInFront } from './kinds/balancing/lone-targets.js';
import { readCertificatesFor } from './kinds/certificates/certificate.js';
import { readHostedZones, readRecordSets, readZonesOfVpc } from './kinds/dns/zones.js';
import { readInstanceProfile, readManagedPolicy } from './kinds/identity/role.js';
import { READERS } from './kinds/index.js';
import { readDisks, readModifications } from './kinds/machines/disks.js';
import { readImageLookups, readImages, readRootDevices } from './kinds/machines/images.js';
import { readProfileAssociations, readProtections, readUserData } from './kinds/machines/instance-details.js';
import { readAddressUsers, readGroupsAtAddresses } from './kinds/machines/interfaces.js';
import { readLaunchSettings, readMachineSource } from './kinds/machines/machine-sources.js';
import { readInstanceFamily, readKeyPairs, readSnapshotSizes } from './kinds/machines/offerings.js';
import { readCapacityReservation, readPlacementGroups, readSpotRequests } from './kinds/machines/placement.js';
import { readAlarmState } from './kinds/monitoring/alarm.js';
import { readAttachedGateways, readPrefixLists, readReverseDns, readZones } from './kinds/network/checks.js';
import { readEgressOnlyGateway } from './kinds/network/egress-only-gateway.js';
import { readCustomAcls } from './kinds/network/extras.js';
import { readSubnetAcls } from './kinds/network/network-acl.js';
import { readSubnetRanges } from './kinds/network/subnet.js';
import { readEndpointOffers, readEndpointsTo, readServiceList } from './kinds/network/vpc-endpoint.js';
import { readHooks, readNotifications, readRefresh } from './kinds/pools/pools.js';
import * as network from './network.js';
import { readFolder, readObject } from './objects.js';
import { type Reading, startReading } from './reader.js';
import { ResourceFinder } from './resources.js';
import { readServiceNotes } from './services.js';
import { answerSettings } from './settings.js';

/** Answers a batch of questions on one topic, in their order. */
type Answerer<T extends Topic> = (batch: About<T>[], reading: Reading, finder: ResourceFinder) => Promise<Answer<T>[]>;

/** Answers the questions about each kind in one search. */
const perKind =
  <Q extends { kind: Kind }>(find: (finder: ResourceFinder, kind: Kind, questions: Q[]) => Promise<Id[][]>) =>
  async (batch: Q[], _: Reading, finder: ResourceFinder) => {
    const searches = Array.from(
      groupBy(batch, ({ kind }) => kind),
      async ([kind, questions]) => {
        const found = await find(finder, kind, questions);
        return questions.map((question, index) => [question, found[index]] as const);
      },
    );
    const answers = new Map((await Promise.all(searches)).flat());
    return batch.map((question) => answers.get(question) ?? []);
  };

/** For what AWS cannot tell in batches. */
const each =
  <Q, A>(read: (about: Q, reading: Reading) => Promise<A>) =>
  (batch: Q[], reading: Reading) =>
    Promise.all(batch.map((about) => read(about, reading)));

const ANSWERERS: { [T in Topic]: Answerer<T> } = {
  owned: (kinds, _, finder) => Promise.all(kinds.map((kind) => finder.owned(kind))),
  ownedAt: perKind((finder, kind, questions) => finder.ownedAt(kind, questions)),
  services: each(readServiceNotes),
  id: perKind((finder, kind, questions) => finder.byId(kind, questions)),
  name: perKind((finder, kind, questions) => finder.byName(kind, questions)),
  tags: perKind((finder, kind, questions) => finder.byTags(kind, questions)),
  full: perKind((finder, kind, questions) => finder.inFull(kind, questions)),
  setting: answerSettings,
  network: each(network.readNetwork),
  aclEntries: each(network.readAclEntries),
  groupRules: network.readGroupRules,
  prefixListRanges: each(network.readPrefixListRanges),
  forwarding: each(readForwarding),
  healthCheck: each(readHealthCheck),
  holders: readHolders,
  health: (batch, reading) => Promise.all(batch.map(({ kind, id }) => READERS[kind].health?.(reading, id) ?? [])),
  imageLookup: readImageLookups,
  groupsAtAddress: readGroupsAtAddresses,
  subnetRanges: each(readSubnetRanges),
  rootDevice: readRootDevices,
  ...EXTRA_READERS,
  addressUser: readAddressUsers,
  attachedGateway: readAttachedGateways,
  zones: each(readZones),
  prefixList: readPrefixLists,
  reverseDns: each(readReverseDns),
  customAcls: readCustomAcls,
  subnetAcl: readSubnetAcls,
  egressOnlyGateway: each(readEgressOnlyGateway),
  endpointOffers: each(readEndpointOffers),
  serviceList: each(readServiceList),
  endpointsTo: each(readEndpointsTo),
  image: readImages,
  instanceFamily: each(readInstanceFamily),
  keyPair: readKeyPairs,
  placementGroup: readPlacementGroups,
  capacityReservation: each(readCapacityReservation),
  spotRequest: readSpotRequests,
  snapshotSize: readSnapshotSizes,
  protections: each(readProtections),
  managedPolicy: each(readManagedPolicy),
  instanceProfile: each(readInstanceProfile),
  machineSource: each(readMachineSource),
  launchSettings: each(readLaunchSettings),
  userData: each(readUserData),
  profileAssociation: readProfileAssociations,
  disks: readDisks,
  modification: readModifications,
  pools: (ids, _, finder) => finder.holding('AutoScalingGroup', ids),
  hooks: each(readHooks),
  notifications: each(readNotifications),
  alarmState: each(readAlarmState),
  refresh: each(readRefresh),
  subnetRoom: balancers.readSubnetRoom,
  hasInternetGateway: async (vpcs, reading) => (await readAttachedGateways(vpcs, reading)).map(Boolean),
  webAcl: each(balancers.readWebAcl),
  reservedCapacity: each(balancers.readReservedCapacity),
  endpointServices: balancers.readEndpointServices,
  groupsInFront: readGroupsInFront,
  functionPermissions: each(readFunctionPermissions),
  secretVersion: each(readSecretVersion),
  listenerAttributes: each(balancers.readListenerAttributes),
  rulePriorities: each(balancers.readRulePriorities),
  listenerTags: balancers.readListenerTags,
  certificatesFor: each(readCertificatesFor),
  hostedZones: each(readHostedZones),
  zonesOfVpc: each(readZonesOfVpc),
  recordSets: each(readRecordSets),
  tagsOnListener: each(readTagsOnListener),
  folder: each(readFolder),
  object: each(readObject),
};

/** Why a plan goes without a read that only serves a check. An emulator answers a call that it lacks with a server error. */
function excuseFor({ call, isDenied, isUncertain }: AwsError): string | undefined {
  if (isDenied) return `these credentials may not call ${call}`;
  return isUncertain ? `${call} keeps failing` : undefined;
}

/** Builds up a snapshot, one round of questions at a time. Within a round, every read runs side by side. */
export class Survey {
  readonly #reading: Reading;
  readonly #finder: ResourceFinder;
  readonly #answers = new Map<string, unknown>();
  readonly #time: string;

  constructor(
    aws: Aws,
    private readonly desired: Desired,
  ) {
    this.#reading = startReading(aws, desired);
    this.#finder = new ResourceFinder(this.#reading, new Set(desired.resources.map(({ address }) => address)));
    this.#time = new Date(aws.clock.now()).toISOString();
  }

  /** User data that was copied from AWS, by placeholder. It stays out of the snapshot. */
  get secrets(): ReadonlyMap<string, string> {
    return this.#reading.secrets;
  }

  /** A snapshot that answers nothing yet. */
  blank(): Snapshot {
    const where = { stack: this.desired.stack.name, account: '', region: this.#reading.aws.region };
    return { formatVersion: SNAPSHOT_FORMAT_VERSION, ...where, time: this.#time, resources: {}, answers: {} };
  }

  /** Lists all that the stack owns. */
  async askOwned(): Promise<Snapshot> {
    const { desired } = this;
    const owned = (kinds: Kind[]) => kinds.map((about): Question => ({ topic: 'owned', about }));
    const first = await this.ask([{ topic: 'services', about: desired.stack.name }, ...owned(kindsToList(desired))]);
    return this.ask(owned(kindsToList(desired, answerIn(first, 'services', desired.stack.name))));
  }

  async ask(questions: readonly Question[]): Promise<Snapshot> {
    const { aws } = this.#reading;
    const open = sortBy(questions, questionKey).filter((question) => !this.#answers.has(questionKey(question)));
    const rounds = Array.from(
      groupBy(open, ({ topic }) => topic),
      ([topic, batch]) => this.#answer(topic, batch),
    );
    const [{ account }] = await Promise.all([aws.identity(), ...rounds]);
    const snapshot: Snapshot = {
      ...this.blank(),
      account,
      resources: Object.fromEntries(sortBy(this.#finder.resources, ([id]) => id)),
      answers: Object.fromEntries(sortBy(this.#answers, ([key]) => key)),
    };
    return freeze(snapshot, true);
  }

  async #answer<T extends Topic>(topic: T, batch: Question<T>[]): Promise<void> {
    try {
      const subjects = batch.map(({ about }) => about);
      const answers = await ANSWERERS[topic](subjects, this.#reading, this.#finder);
      for (const [index, question] of batch.entries())
        this.#answers.set(questionKey(question), canonical(answers[index]));
    } catch (error) {
      const excuse = error instanceof AwsError && batch.every(({ isOptional }) => isOptional) && excuseFor(error);
      if (!excuse) throw error;
      for (const question of batch) this.#answers.set(excuseKey(question), excuse);
    }
  }
}
