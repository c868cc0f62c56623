/** Finds everything in one VPC, whoever owns it, for `import`. */

import type { Aws } from '../aws/aws.js';
import { AwsError, ignoring } from '../aws/errors.js';
import { equalTo, type Filter, listBy } from '../aws/filters.js';
import { listNetworkInterfaces } from '../aws/listings.js';
import { isKind, type Kind } from '../model/address.js';
import { sortBy } from '../model/collections.js';
import { type Id, isIdOf } from '../model/id.js';
import type { Inventory } from '../model/inventory.js';
import type { CommonFields } from '../model/kind.js';
import { pathOfBalancer } from '../model/kinds/balancing/listener-rules.js';
import { isSameName } from '../model/kinds/identity/names.js';
import { MODELS } from '../model/kinds/index.js';
import { WATCHABLE } from '../model/kinds/network/flow-log.js';
import { poolName } from '../model/kinds/pools/auto-scaling-group.js';
import { isResourceOf, profileUsedBy, type Resource } from '../model/snapshot.js';
import { readHolders } from './holders/index.js';
import { readListenerAttributes } from './kinds/balancing/checks.js';
import { readListenerRules } from './kinds/balancing/listener-rules.js';
import { certificatesWhere } from './kinds/certificates/certificate.js';
import { recordsPointingAt } from './kinds/dns/pointing.js';
import { READERS } from './kinds/index.js';
import { readDisks } from './kinds/machines/disks.js';
import { alarmsOn } from './kinds/monitoring/alarm.js';
import { readSubnetAcls } from './kinds/network/network-acl.js';
import { withWarmMembers } from './kinds/pools/auto-scaling-group.js';
import { readHooks } from './kinds/pools/pools.js';
import { type Found, ownerOfFound, type Reading, startReading } from './reader.js';
import { readInFull } from './resources.js';

/** Reads within a reading are made once, so a finder may freely call on others. */
type Finder<K extends Kind> = (kind: K, vpc: Id, reading: Reading) => Promise<Resource<K>[]>;

const idsOf = (resources: Resource[]) => resources.map(({ id }) => id);

async function list<K extends Kind>(kind: K, reading: Reading, filters: Filter[] = []): Promise<Resource<K>[]> {
  const found = await READERS[kind].list(reading, filters);
  return found.filter(({ isGoing }) => !isGoing).map((one) => ({ ...one, kind }));
}

async function complete<K extends Kind>(kind: K, listed: Found<K>[], reading: Reading): Promise<Resource<K>[]> {
  const found = listed.length > 0 ? await readInFull(kind, listed, reading, () => true) : [];
  return sortBy(found, ({ id }) => id).map((one) => ({ ...one, kind, owner: ownerOfFound(kind, one) }));
}

/** A kind that AWS cannot filter is listed whole, so the reply is sifted too. */
async function listInVpc<K extends Kind>(kind: K, vpc: Id, reading: Reading, filter = 'vpc-id') {
  const isInVpc = ({ id, fields }: { id: Id; fields: CommonFields }) => (fields.vpc ?? id) === vpc;
  return (await list(kind, reading, [equalTo(filter, [vpc])])).filter(isInVpc);
}

const inVpc = async <K extends Kind>(kind: K, vpc: Id, reading: Reading, filter?: string) =>
  complete(kind, await listInVpc(kind, vpc, reading, filter), reading);

/** Sorts the VPC's machines and interfaces into resources of their own, and parts of a pool or an AWS service. */
async function sortMachines(vpc: Id, reading: Reading) {
  const [machines, interfaces] = await Promise.all([
    listInVpc('Instance', vpc, reading),
    listNetworkInterfaces(reading.aws, [equalTo('vpc-id', [vpc])]),
  ]);
  const members = new Set(idsOf(machines.filter(({ facts }) => facts.pool)));
  const standalone = new Set<Id>();
  const transient = new Set<string>(members);
  for (const found of interfaces) {
    const { RequesterManaged, InterfaceType = 'interface', Attachment, PrivateIpAddresses = [] } = found;
    const isOnMember = Attachment?.InstanceId && members.has(Attachment.InstanceId);
    const isLent = RequesterManaged || InterfaceType !== 'interface' || isOnMember;
    if (!isLent && !Attachment?.DeleteOnTermination) standalone.add(found.NetworkInterfaceId);
    for (const { Primary, PrivateIpAddress } of PrivateIpAddresses)
      if (PrivateIpAddress && (isLent || (!Primary && Attachment?.DeleteOnTermination)))
        transient.add(PrivateIpAddress);
  }
  return { instances: machines.filter(({ id }) => !members.has(id)), standalone, transient };
}

/** Each with its network ACL, unless that is the default one. */
const subnets: Finder<'Subnet'> = async (kind, vpc, reading) => {
  const found = await inVpc(kind, vpc, reading);
  const acls = await readSubnetAcls(idsOf(found), reading).catch(ignoring('UnauthorizedOperation'));
  return found.map((subnet, index) => {
    const { acl, isDefault } = acls?.[index] ?? {};
    return acl && !isDefault
      ? { ...subnet, fields: { ...subnet.fields, networkAcl: acl }, holds: [...subnet.holds, acl] }
      : subnet;
  });
};

const instances: Finder<'Instance'> = async (kind, vpc, reading) =>
  complete(kind, (await sortMachines(vpc, reading)).instances, reading);

const interfaces: Finder<'NetworkInterface'> = async (kind, vpc, reading) => {
  const [all, { standalone }] = await Promise.all([inVpc(kind, vpc, reading), sortMachines(vpc, reading)]);
  return all.filter(({ id }) => standalone.has(id));
};

/** Those that are attached to an instance, and would outlive it. */
const volumes: Finder<'Volume'> = async (kind, vpc, reading) => {
  const { instances } = await sortMachines(vpc, reading);
  const roots = new Set(instances.map(({ facts }) => facts.rootDevice && facts.volumes[facts.rootDevice]));
  const attached = await listBy('attachment.instance-id', idsOf(instances), (filters) => list(kind, reading, filters));
  const lasting = attached.filter(({ id, facts }) => !roots.has(id) && !facts.attachment?.isDeletedWithInstance);
  return complete(kind, lasting, reading);
};

const holdsAny = (held: Resource[]) => (resource: Resource) => held.some(({ id }) => resource.holds.includes(id));

const pools: Finder<'AutoScalingGroup'> = async (kind, vpc, reading) => {
  const [all, subnets] = await Promise.all([list(kind, reading), listInVpc('Subnet', vpc, reading)]);
  const found = await Promise.all(all.filter(holdsAny(subnets)).map((pool) => withWarmMembers(pool, reading)));
  return complete(kind, found, reading);
};

/** Those that a pool launches, or that name one of the VPC's security groups. */
const templates: Finder<'LaunchTemplate'> = async (kind, vpc, reading) => {
  const [listed, users, groups] = await Promise.all([
    list(kind, reading),
    pools('AutoScalingGroup', vpc, reading),
    listInVpc('SecurityGroup', vpc, reading),
  ]);
  const withoutLocks = listed.filter(({ awsName }) => !awsName?.startsWith('trueup-lock-'));
  const all = await complete(kind, withoutLocks, reading);
  return all.filter((template) => holdsAny(groups)(template) || users.some(holdsAny([template])));
};

/** A function's group is in no VPC, and goes with its load balancer. */
const targetGroups: Finder<'TargetGroup'> = async (kind, vpc, reading) => {
  const [all, balancers] = await Promise.all([list(kind, reading), listInVpc('LoadBalancer', vpc, reading)]);
  const isThere = ({ fields, facts }: Resource<'TargetGroup'>) =>
    fields.vpc === vpc || balancers.some(({ id }) => facts.balancers.includes(id));
  return complete(kind, all.filter(isThere), reading);
};

const guests: Finder<'ListenerRules'> = async (kind, vpc, reading) => {
  const paths = idsOf(await listInVpc('LoadBalancer', vpc, reading)).map(pathOfBalancer);
  const found = await readListenerRules(reading, (path) => paths.includes(path));
  return complete(
    kind,
    found.map((one) => ({ ...one, kind })),
    reading,
  );
};

/** For a kind that is in no VPC, and belongs to one through what was `found` there. */
interface Follower<K extends Kind> {
  follow(kind: K, found: Resource[], reading: Reading): Promise<Resource<K>[]>;
}

async function ifHeld<K extends Kind>(kind: K, found: Resource[], reading: Reading): Promise<Resource<K>[]> {
  const held = new Set(found.flatMap(({ holds }) => holds).filter((id) => isIdOf(kind, id)));
  if (held.size === 0) return [];
  const listed = (await list(kind, reading)).filter(({ id }) => held.has(id));
  return complete(kind, listed, reading);
}

/** For a kind in the VPC that a role may not be allowed to list. */
async function ofFoundVpc<K extends Kind>(kind: K, found: Resource[], reading: Reading): Promise<Resource<K>[]> {
  const vpc = found.find((one) => one.kind === 'Vpc');
  return vpc ? inVpc(kind, vpc.id, reading) : [];
}

async function flowLogs(kind: 'FlowLog', found: Resource[], reading: Reading): Promise<Resource<'FlowLog'>[]> {
  const watchable = idsOf(found.filter((one) => one.kind in WATCHABLE));
  return complete(kind, await listBy('resource-id', watchable, (filters) => list(kind, reading, filters)), reading);
}

const alarms: Follower<'Alarm'>['follow'] = async (kind, found, reading) =>
  complete(kind, await alarmsOn(found, reading), reading);

/** Those that have the name of a machine's instance profile, each with all that uses it. */
async function rolesOfMachines(kind: 'Role', found: Resource[], reading: Reading): Promise<Resource<'Role'>[]> {
  const profiles = found.flatMap((one) => profileUsedBy(one) ?? []);
  if (profiles.length === 0) return [];
  const named = (await list(kind, reading)).filter(({ id }) => profiles.some((profile) => isSameName(profile, id)));
  const roles = await complete(kind, await listBy('arn', idsOf(named), (some) => list(kind, reading, some)), reading);
  const users = await readHolders(idsOf(roles), reading);
  return roles.map((role, index) => ({ ...role, facts: { ...role.facts, users: users[index] } }));
}

/** Those on a listener. Adopting one takes a look at its zone, so a denial there has to show here. */
async function certificatesOfListeners(kind: 'Certificate', found: Resource[], reading: Reading) {
  const held = new Set<string>(found.flatMap(({ holds }) => holds).filter((id) => isIdOf(kind, id)));
  const listed = held.size > 0 ? await certificatesWhere((arn) => held.has(arn), reading) : [];
  if (listed.length > 0) await list('DnsRecord', reading);
  return complete(kind, listed, reading);
}

const FINDERS: { [K in Kind]: Finder<K> | Follower<K> | 'never' } = {
  Vpc: inVpc,
  Subnet: subnets,
  SecurityGroup: inVpc,
  Instance: instances,
  NetworkInterface: interfaces,
  AutoScalingGroup: pools,
  InternetGateway: (kind, vpc, reading) => inVpc(kind, vpc, reading, 'attachment.vpc-id'),
  RouteTable: inVpc,
  NatGateway: inVpc,
  TargetGroup: targetGroups,
  LoadBalancer: inVpc,
  ClassicLoadBalancer: inVpc,
  ListenerRules: guests,
  LaunchTemplate: templates,
  Volume: volumes,
  ElasticIp: { follow: ifHeld },
  PrefixList: { follow: ifHeld },
  EgressOnlyGateway: { follow: ofFoundVpc },
  NetworkAcl: { follow: ofFoundVpc },
  VpcEndpoint: { follow: ofFoundVpc },
  FlowLog: { follow: flowLogs },
  Alarm: { follow: alarms },
  Role: { follow: rolesOfMachines },
  Certificate: { follow: certificatesOfListeners },
  DnsRecord: {
    follow: async (kind, found, reading) =>
      complete(
        kind,
        await recordsPointingAt([...found, ...(await ifHeld('ElasticIp', found, reading))], reading),
        reading,
      ),
  },
  RouteSet: 'never',
  SecurityGroupRules: 'never',
};

/** `import` lists what it skips in this order. */
const KINDS = Object.keys(FINDERS).filter(isKind);

/** A role that may not read an optional service still imports the rest, and is told. */
async function findAll(vpc: Id, reading: Reading): Promise<{ resources: Resource[]; warnings: string[] }> {
  const find = <K extends Kind>(kind: K, finder: (typeof FINDERS)[K]) =>
    typeof finder === 'function' ? finder(kind, vpc, reading) : [];
  const found: Resource[] = (await Promise.all(KINDS.map((kind) => find(kind, FINDERS[kind])))).flat();

  const warnings: string[] = [];
  async function follow<K extends Kind>(kind: K, finder: (typeof FINDERS)[K]): Promise<Resource<K>[]> {
    try {
      return typeof finder === 'object' ? await finder.follow(kind, found, reading) : [];
    } catch (error) {
      if (!(error instanceof AwsError && error.isDenied && MODELS[kind].optionalService)) throw error;
      warnings.push(`No ${kind} is imported: these credentials may not call ${error.call}.`);
      return [];
    }
  }
  const followers = await Promise.all(KINDS.map((kind) => follow(kind, FINDERS[kind])));
  return { resources: [...found, ...followers.flat()], warnings: warnings.sort() };
}

async function readUserData(machine: Resource, { aws }: Reading): Promise<string | undefined> {
  const { id } = machine;
  if (isResourceOf(machine, 'Instance'))
    return (await aws.call('ec2:DescribeInstanceAttribute', { InstanceId: id, Attribute: 'userData' })).UserData?.Value;
  if (!isResourceOf(machine, 'LaunchTemplate') || !machine.fields.userData) return undefined;
  const input = { LaunchTemplateId: id, Versions: [String(machine.facts.latestVersion)] };
  const [version] = await aws.list('ec2:DescribeLaunchTemplateVersions', input, (page) => page.LaunchTemplateVersions);
  return version?.LaunchTemplateData?.UserData;
}

/** By id, for the resources that `read` has something for. */
async function readEach<T>(resources: Resource[], read: (resource: Resource) => Promise<T | undefined> | undefined) {
  const found = await Promise.all(resources.map(async (resource) => ({ resource, value: await read(resource) })));
  return new Map(found.flatMap(({ resource, value }) => (value ? [[resource.id, value]] : [])));
}

/** Attributes that may not be read are omitted, and so left as found. */
async function readAttributesOfListeners(resources: Resource[], reading: Reading) {
  const balancers = resources.filter((one) => isResourceOf(one, 'LoadBalancer'));
  const reads = balancers
    .flatMap(({ facts }) => Object.values(facts.listeners))
    .map(
      async ({ arn }) =>
        [arn, (await readListenerAttributes(arn, reading).catch(ignoring('AccessDenied'))) ?? {}] as const,
    );
  return new Map(await Promise.all(reads));
}

/** Undefined if there is no such VPC. */
export async function readInventory(aws: Aws, vpcId: Id): Promise<Inventory | undefined> {
  const reading = startReading(aws);
  const [vpc] = await inVpc('Vpc', vpcId, reading);
  if (!vpc) return undefined;
  const { resources, warnings } = await findAll(vpcId, reading);
  const { instances, transient } = await sortMachines(vpcId, reading);
  const [disks, userData, targets, hooks] = await Promise.all([
    readDisks(idsOf(instances), reading),
    readEach(resources, (one) => readUserData(one, reading)),
    readEach(resources, ({ kind, id }) => READERS[kind].health?.(reading, id)),
    readEach(resources, ({ kind, id }) => (kind === 'AutoScalingGroup' ? readHooks(poolName(id), reading) : undefined)),
  ]);
  return {
    vpc,
    resources,
    disks: new Map(instances.map(({ id }, index) => [id, disks[index] ?? []])),
    userData: new Map(Array.from(userData, ([id, base64]) => [id, Buffer.from(base64, 'base64')])),
    targets,
    listenerAttributes: await readAttributesOfListeners(resources, reading),
    transient,
    hooks,
    warnings,
  };
}
