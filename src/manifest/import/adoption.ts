/** Turns what a VPC holds into manifests that adopt it, and keeps count of what they leave as found. */

import { addressOf, compareAddresses, type Kind } from '../../model/address.js';
import { countOf, filterKeys, groupBy, isDefined, sortedEntries } from '../../model/collections.js';
import { type Extra, fieldDescribing } from '../../model/extras.js';
import { looksLikeId } from '../../model/id.js';
import type { Inventory, Omission } from '../../model/inventory.js';
import { stringsIn, valueAt, withValues } from '../../model/json.js';
import {
  fieldTable,
  hasOwnTags,
  inTableOrder,
  MODELS,
  settingsOfKind,
  taggingServiceOf,
} from '../../model/kinds/index.js';
import { prefixListSpec } from '../../model/kinds/network/prefix-list.js';
import { turndownIn } from '../../model/kinds/pools/turndown.js';
import { controllerOf, describeManagement } from '../../model/managers.js';
import { describeOwner, notesOf } from '../../model/ownership.js';
import { matchesTags } from '../../model/reference.js';
import { awsDefaultOf } from '../../model/setting.js';
import { isResourceOf, type Resource } from '../../model/snapshot.js';
import { ELB_TAG_TEXT, isReservedKey, MOST_USER_TAGS, type Tags } from '../../model/tags.js';
import { unless, type Written, type WrittenSpec, writeManifests } from '../write.js';
import { classicLoadBalancer, loadBalancer, targetGroup } from './kinds/balancing.js';
import { certificate, reasonToLeaveCertificate } from './kinds/certificates.js';
import { dnsRecord } from './kinds/dns.js';
import { reasonToLeaveRole, role } from './kinds/identity.js';
import { isUnownedRules, listenerRules, rulesToAdopt } from './kinds/listeners.js';
import { instance, networkInterface, volume } from './kinds/machines.js';
import { alarm } from './kinds/monitoring.js';
import {
  flowLog,
  natGateway,
  networkAcl,
  reasonToSkipNetworkPart,
  routeTable,
  subnet,
  vpcEndpoint,
} from './kinds/network.js';
import { autoScalingGroup } from './kinds/pools.js';
import { isGuardDutyGroup, securityGroup } from './kinds/security.js';
import { launchTemplate } from './kinds/templates.js';
import { chooseNames } from './names.js';
import type { SpecWriter, Writing } from './writer.js';
import { UNUSED } from './writer.js';

const LONGEST_SHARED_TAG = 127;

const noFields = () => ({});

/** A `RouteSet` and a `SecurityGroupRules` are records in tags, and so never found. */
const WRITERS: { [K in Kind]: [file: string, write: SpecWriter<K>] } = {
  Vpc: ['network', noFields],
  InternetGateway: ['network', noFields],
  EgressOnlyGateway: ['network', noFields],
  NetworkAcl: ['network', networkAcl],
  VpcEndpoint: ['network', vpcEndpoint],
  FlowLog: ['network', flowLog],
  RouteTable: ['network', routeTable],
  RouteSet: ['network', noFields],
  Subnet: ['network', subnet],
  PrefixList: ['network', prefixListSpec],
  SecurityGroup: ['security-groups', securityGroup],
  SecurityGroupRules: ['security-groups', noFields],
  ElasticIp: ['network', noFields],
  NatGateway: ['network', natGateway],
  NetworkInterface: ['machines', networkInterface],
  Role: ['roles', role],
  LaunchTemplate: ['pools', launchTemplate],
  Instance: ['machines', instance],
  Volume: ['machines', volume],
  Certificate: ['load-balancers', certificate],
  TargetGroup: ['load-balancers', targetGroup],
  LoadBalancer: ['load-balancers', loadBalancer],
  ClassicLoadBalancer: ['load-balancers', classicLoadBalancer],
  ListenerRules: ['load-balancers', listenerRules],
  AutoScalingGroup: ['pools', autoScalingGroup],
  Alarm: ['alarms', alarm],
  DnsRecord: ['dns', dnsRecord],
};

interface Destination {
  stack: string;
  account: string;
  region: string;
}

/** The manifests as they stand. Both maps are by file name. */
export interface Draft {
  manifests: Map<string, string>;
  userData: Map<string, Buffer>;
  resources: { address: string; id: string }[];
  leftAsFound: Omission[];
  warnings: string[];
}

interface Entry {
  resource: Resource;
  name: string;
  address: string;
  /** Why each of these fields is left as found. */
  left: Map<string, string>;
}

function userTagsOf({ tags }: Resource): Tags {
  const turndownKeys = turndownIn(tags)?.keys ?? [];
  const own = filterKeys(tags, (key) => !isReservedKey(key) && !turndownKeys.includes(key));
  return Object.fromEntries(sortedEntries(own));
}

/** Each setting as it is. One at AWS's default goes unsaid, unless a manifest that omits it would mean something else. */
function settingsToWrite({ kind, fields }: Resource): WrittenSpec {
  const written = settingsOfKind(kind).map(([name, setting]): [string, unknown] => {
    const value = valueAt(fields, name);
    const mayGoUnsaid = setting.isOptional && setting.default === undefined;
    return [name, mayGoUnsaid ? unless(value, awsDefaultOf(setting, fields)) : value];
  });
  return withValues({}, written);
}

function reasonToSkip(resource: Resource, stack: string): string | undefined {
  const { owner, kind, awsName } = resource;
  if (owner && owner.stack !== stack) return `It is ${describeOwner(owner)}.`;
  if (owner) return undefined;
  if (kind === 'SecurityGroup' && awsName === 'default')
    return "It is the VPC's default group, which goes with the VPC.";
  if (isResourceOf(resource, 'SecurityGroup') && isGuardDutyGroup(resource))
    return "It is GuardDuty's group, which goes with the VPC.";
  if (isResourceOf(resource, 'RouteTable') && resource.facts.isMain)
    return "It is the VPC's main table, which goes with the VPC.";
  if (isResourceOf(resource, 'AutoScalingGroup') && resource.facts.launchConfiguration) {
    return `It uses the launch configuration ${resource.facts.launchConfiguration}, and a manifest needs a launch template.`;
  }
  if (Object.keys(userTagsOf(resource)).length > MOST_USER_TAGS) return "Its tags leave no room for trueup's.";
  return reasonToSkipNetworkPart(resource);
}

/** What to tell someone who imports a resource that another tool manages. */
function describeManager(tags: Tags): string | undefined {
  const key = controllerOf(tags);
  const management = describeManagement(tags) ?? (key && `A Kubernetes controller manages it (${key}=${tags[key]})`);
  if (!management) return undefined;
  return 'aws:cloudformation:stack-name' in tags
    ? `${management}. Remove it there first, with DeletionPolicy: Retain.`
    : `${management}, and the two would undo each other's changes.`;
}

/** An optional service costs the stack permissions, so a resource of one does not come along with what is skipped. */
function reasonToLeave(resource: Resource, found: Resource[], imported: Resource[]): string | undefined {
  const { kind, id, owner, facts, holds } = resource;
  if (owner || !MODELS[kind].optionalService) return undefined;
  if (isResourceOf(resource, 'Role')) return reasonToLeaveRole(resource, imported);
  if (isResourceOf(resource, 'Certificate')) return reasonToLeaveCertificate(resource, imported);
  if (!hasOwnTags(kind)) return imported.some((target) => holds.includes(target.id)) ? undefined : UNUSED;
  const named = stringsIn(facts);
  const belongsTo = (some: Resource[]) => some.some((other) => other.holds.includes(id) || named.includes(other.id));
  return belongsTo(found) && !belongsTo(imported) ? UNUSED : undefined;
}

/** An ARN says no more than the name in it. */
const adoptionKey = ({ kind, id, awsName = id }: Resource) =>
  taggingServiceOf(kind) === 'ec2' || !hasOwnTags(kind) || looksLikeId(awsName) ? id : awsName;

/** Those that every resource has, and that any later one could take. */
function sharedTags(resources: Resource[]): Tags {
  const [first = {}, ...others] = resources.filter(({ kind }) => hasOwnTags(kind)).map(userTagsOf);
  const isPlain = (text: string) => text.length <= LONGEST_SHARED_TAG && ELB_TAG_TEXT.test(text);
  const isShared = (key: string) => others.length > 0 && others.every((tags) => tags[key] === first[key]);
  return filterKeys(first, (key) => key !== 'Name' && isPlain(key + first[key]) && isShared(key));
}

export class Adoption {
  /** By id. */
  readonly #entries = new Map<string, Entry>();
  readonly #skipped: Omission[] = [];
  readonly #byId: Map<string, Resource>;

  constructor(
    private readonly inventory: Inventory,
    /** By id, what a resource has beyond AWS's defaults and the fields that are always compared. */
    private readonly extras: ReadonlyMap<string, Extra[]>,
    private readonly destination: Destination,
    tags: Tags,
  ) {
    this.#byId = new Map(inventory.resources.map((resource) => [resource.id, resource]));
    const eligible = inventory.resources.filter((resource) => {
      if (isUnownedRules(resource)) return false;
      // Leaving out what the stack already owns would delete it.
      const isPicked = !hasOwnTags(resource.kind) || matchesTags(resource.tags, tags);
      if (!isPicked && resource.owner?.stack !== destination.stack) return false;
      const reason = reasonToSkip(resource, destination.stack);
      if (reason) this.#skip(resource, reason);
      return !reason;
    });
    const chosen = eligible.filter((resource) => {
      const reason = reasonToLeave(resource, inventory.resources, eligible);
      if (reason) this.#skip(resource, reason);
      return !reason;
    });
    chosen.push(...rulesToAdopt(inventory.resources, chosen));
    const entries = Array.from(chooseNames(chosen, destination.stack), ([resource, name]): Entry => {
      return { resource, name, address: addressOf(resource.kind, name), left: new Map() };
    });
    for (const entry of entries.sort((left, right) => compareAddresses(left.address, right.address))) {
      this.#entries.set(entry.resource.id, entry);
    }
  }

  /**
   * Gives way where the manifest at this address is faulty or would change something: first on the fields at fault,
   * and if that has been tried, on the whole resource. False if there is no such manifest.
   */
  concede(address: string, faults: { field: string | undefined; reason: string }[]): boolean {
    const entry = [...this.#entries.values()].find((one) => one.address === address);
    if (!entry) return false;
    const { resource, left } = entry;
    const table = fieldTable(resource.kind);
    const isUntried = (field: string) => field !== 'lifecycle' && Object.hasOwn(table, field) && !left.has(field);
    const triedBefore = left.size;
    for (const { field, reason } of faults) if (field && isUntried(field)) left.set(field, reason);
    if (left.size > triedBefore) return true;
    this.#entries.delete(resource.id);
    this.#skip(resource, [...new Set([...left.values(), ...faults.map(({ reason }) => reason)])].join(' '));
    return true;
  }

  draft(): Draft {
    const entries = [...this.#entries.values()];
    const resources = entries.map(({ resource }) => resource);
    const byKind = groupBy(resources, ({ kind }) => kind);
    const tags = sharedTags(resources);
    const written = entries.map((entry) => this.#write(entry, byKind, tags));
    const { stack: name, account, region } = this.destination;
    const head: Written = {
      kind: 'Stack',
      name,
      spec: { region, account, vpc: this.#refer(this.inventory.vpc.id), tags },
    };
    const byFile = groupBy(written, ({ file }) => file);
    return {
      manifests: new Map([
        ['stack.yaml', writeManifests([head])],
        ...Array.from(byFile, ([file, all]) => [file, writeManifests(all.map(({ document }) => document))] as const),
      ]),
      userData: new Map(written.flatMap(({ userData }) => userData)),
      resources: entries.map(({ address, resource: { id } }) => ({ address, id })),
      leftAsFound: [...this.#skipped, ...written.flatMap(({ omissions }) => omissions)],
      warnings: written.flatMap(({ warning }) => warning ?? []),
    };
  }

  #skip(resource: Resource, reason: string): void {
    this.#skipped.push({ kind: resource.kind, id: adoptionKey(resource), reason });
  }

  #refer(id: string): string {
    return this.#entries.get(id)?.name ?? id;
  }

  #write({ resource, name, address, left: conceded }: Entry, byKind: Map<Kind, Resource[]>, stackTags: Tags) {
    const { inventory } = this;
    const { kind, id } = resource;
    const left = new Map(conceded);
    const extras = this.extras.get(id) ?? [];
    const mentions = extras
      .filter((extra) => !fieldDescribing(kind, extra) && !extra.resource)
      .map(({ noun }) => `A manifest cannot describe ${noun}.`);
    if (isResourceOf(resource, 'AutoScalingGroup') && resource.facts.members.length > 0) {
      mentions.push(`No manifest is needed for the ${countOf(resource.facts.members, 'instance')} that it launched.`);
    }
    const content = left.has('userData') ? undefined : inventory.userData.get(id);
    const userDataFile = `user-data/${kind === 'Instance' ? 'instance' : 'template'}-${name}`;
    const writing: Writing = {
      stack: this.destination.stack,
      inventory,
      imported: <K extends Kind>(wanted: K) => (byKind.get(wanted) ?? []) as Resource<K>[],
      refer: (other) => this.#refer(other),
      find: (wanted, other) => {
        const found = this.#byId.get(other);
        return found && isResourceOf(found, wanted) ? found : undefined;
      },
      isUnusual: (field) => extras.some((extra) => fieldDescribing(kind, extra) === field),
      userDataFile: content && userDataFile,
      leave: (field, reason) => void left.set(field, left.get(field) ?? reason),
      mention: (reason) => void mentions.push(reason),
    };
    const [file, write] = WRITERS[kind] as [string, SpecWriter<Kind>];
    const tags = filterKeys(userTagsOf(resource), (key) => !Object.hasOwn(stackTags, key));
    const fields = { ...settingsToWrite(resource), ...write(resource, writing), tags: unless(tags, {}) };

    const table = fieldTable(kind);
    const { protect, onRemove } = resource.owner ? notesOf(resource.tags) : {};
    const ignore = [...left.keys()].filter((field) => !table[field]?.leftAsFound);
    const spec = {
      // An ignored field that has to be there stays, with no effect.
      ...filterKeys(inTableOrder(kind, fields), (field) => !left.has(field) || !table[field]?.isOptional),
      lifecycle: { adopt: adoptionKey(resource), protect: protect && true, onRemove, ignore },
    };
    const manager = describeManager(resource.tags);
    const comments = [manager, ...Array.from(left, ([field, reason]) => `${field} is left as found. ${reason}`)];
    const where = { kind, id: adoptionKey(resource), address };
    return {
      file: `${file}.yaml`,
      document: { kind, name, spec, comments: comments.filter(isDefined) },
      userData: content ? [[userDataFile, content] as const] : [],
      omissions: [
        ...Array.from(left, ([field, reason]) => ({ ...where, field, reason })),
        ...mentions.map((reason) => ({ ...where, reason })),
      ],
      warning: manager && `${address}: ${manager}`,
    };
  }
}
