/** Finds everything in one VPC, whoever owns it. */

import type { Aws } from '../aws/aws.js';
import { equalTo, type Filter, listBy } from '../aws/filters.js';
import { listNetworkInterfaces } from '../aws/listings.js';
import type { Kind } from '../model/address.js';
import { isDefined, sortBy } from '../model/collections.js';
import type { Inventory } from '../model/inventory.js';
import type { CommonFields } from '../model/kind.js';
import { isResourceOf, type Resource } from '../model/snapshot.js';
import { READERS } from './kinds/index.js';
import { readDisks } from './kinds/machines/disks.js';
import { readHooks } from './kinds/pools/pools.js';
import { type Found, ownerOfFound, type Reading, startReading } from './reader.js';
import { withOwnReads } from './settings.js';

async function list<K extends Kind>(kind: K, reading: Reading, filters: Filter[] = []): Promise<Resource<K>[]> {
  const found = await READERS[kind].list(reading, filters);
  return found.filter(({ isGoing }) => !isGoing).map((one) => ({ ...one, kind }));
}

async function complete<K extends Kind>(reading: Reading, listed: Resource<K>[]): Promise<Resource<K>[]> {
  const [first] = listed;
  if (!first) return [];
  const { kind } = first;
  const found: Found<K>[] = await withOwnReads(
    kind,
    (await READERS[kind].complete?.(reading, listed)) ?? listed,
    reading,
    () => true,
  );
  return sortBy(found, ({ id }) => id).map((one) => ({ ...one, kind, owner: ownerOfFound(kind, one) }));
}

async function readIn<K extends Kind>(vpc: string, kind: K, reading: Reading): Promise<Resource<K>[]> {
  const filter = equalTo(kind === 'InternetGateway' ? 'attachment.vpc-id' : 'vpc-id', [vpc]);
  const listed = await list(kind, reading, [filter]);
  return complete(
    reading,
    listed.filter(({ fields }) => (fields as CommonFields).vpc === vpc),
  );
}

/** Tells the interfaces that are resources of their own from those of an instance or an AWS service. */
async function sortInterfaces(aws: Aws, vpc: string, members: ReadonlySet<string>) {
  const standalone = new Set<string>();
  const transientIps: string[] = [];
  for (const found of await listNetworkInterfaces(aws, [equalTo('vpc-id', [vpc])])) {
    const { RequesterManaged, InterfaceType = 'interface', Attachment, PrivateIpAddresses = [] } = found;
    const isLent = RequesterManaged || InterfaceType !== 'interface' || members.has(Attachment?.InstanceId ?? '');
    if (!isLent && !Attachment?.DeleteOnTermination) standalone.add(found.NetworkInterfaceId ?? '');
    for (const { Primary, PrivateIpAddress = '' } of PrivateIpAddresses) {
      if (isLent || (!Primary && Attachment?.DeleteOnTermination)) transientIps.push(PrivateIpAddress);
    }
  }
  return { standalone, transientIps };
}

async function readUserData(aws: Aws, machine: Resource): Promise<[string, Buffer]> {
  const { id } = machine;
  let base64: string | undefined;
  if (!isResourceOf(machine, 'LaunchTemplate')) {
    const reply = await aws.call('ec2:DescribeInstanceAttribute', { InstanceId: id, Attribute: 'userData' });
    base64 = reply.UserData?.Value;
  } else if (machine.fields.userData) {
    const input = { LaunchTemplateId: id, Versions: [String(machine.facts.latestVersion)] };
    const [version] = await aws.list(
      'ec2:DescribeLaunchTemplateVersions',
      input,
      (page) => page.LaunchTemplateVersions,
    );
    base64 = version?.LaunchTemplateData?.UserData;
  }
  return [id, Buffer.from(base64 ?? '', 'base64')];
}

/** Undefined if there is no such VPC. What has no VPC of its own counts if something in the VPC uses it. */
export async function readInventory(aws: Aws, vpcId: string): Promise<Inventory | undefined> {
  const reading = startReading(aws);
  const [vpc] = await complete(reading, await list('Vpc', reading, [equalTo('vpc-id', [vpcId])]));
  if (!vpc) return undefined;

  const inVpc = <K extends Kind>(kind: K) => readIn(vpcId, kind, reading);
  const [subnets, groups, machines, interfaces, allPools, allTemplates, allAddresses, ...others] = await Promise.all([
    inVpc('Subnet'),
    inVpc('SecurityGroup'),
    inVpc('Instance'),
    inVpc('NetworkInterface'),
    list('AutoScalingGroup', reading),
    list('LaunchTemplate', reading),
    list('ElasticIp', reading),
    ...(
      ['InternetGateway', 'RouteTable', 'NatGateway', 'TargetGroup', 'LoadBalancer', 'ClassicLoadBalancer'] as const
    ).map(inVpc),
  ]);
  const places = new Set([...subnets, ...groups].map(({ id }) => id));
  const isPlaced = ({ holds }: Resource) => holds.some((id) => places.has(id));
  const instances = machines.filter(({ facts }) => !facts.pool);
  const instanceIds = instances.map(({ id }) => id);
  const members = new Set(machines.filter(({ facts }) => facts.pool).map(({ id }) => id));
  const registries = others.flat().filter(({ kind }) => READERS[kind].health);

  const [pools, templates, addresses, attached, disks, targets, { standalone, transientIps }] = await Promise.all([
    complete(reading, allPools.filter(isPlaced)),
    complete(
      reading,
      allTemplates.filter(({ awsName }) => !awsName?.startsWith('trueup-lock-')),
    ),
    complete(reading, allAddresses),
    listBy('attachment.instance-id', instanceIds, (filters) => list('Volume', reading, filters)),
    readDisks(instanceIds, reading),
    Promise.all(
      registries.map(async ({ kind, id }) => [id, (await READERS[kind].health?.(reading, id)) ?? []] as const),
    ),
    sortInterfaces(aws, vpcId, members),
  ]);
  const roots = new Set(instances.map(({ facts }) => facts.volumes[facts.rootDevice]).filter(isDefined));
  const volumes = attached.filter(({ id, facts }) => !roots.has(id) && !facts.attachment?.isDeletedWithInstance);
  const users: Resource[] = [
    ...instances,
    ...interfaces.filter(({ id }) => standalone.has(id)),
    ...pools,
    ...others.flat(),
  ];
  const held = new Set(users.flatMap(({ holds }) => holds));
  const ownTemplates = templates.filter((template) => held.has(template.id) || isPlaced(template));

  const [userData, hooks, ownVolumes] = await Promise.all([
    Promise.all([...instances, ...ownTemplates].map((machine) => readUserData(aws, machine))),
    Promise.all(pools.map(async ({ id, awsName = '' }) => [id, await readHooks(awsName, reading)] as const)),
    complete(reading, volumes),
  ]);
  const ownAddresses = addresses.filter(({ id }) => held.has(id));
  return {
    vpc,
    resources: [vpc, ...subnets, ...groups, ...users, ...ownTemplates, ...ownVolumes, ...ownAddresses],
    disks: new Map(instanceIds.map((id, index) => [id, disks[index] ?? []])),
    userData: new Map(userData.filter(([, content]) => content.length > 0)),
    targets: new Map(targets),
    transient: new Set([...members, ...transientIps]),
    hooks: new Map(hooks),
  };
}
