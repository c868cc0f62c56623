import { KIND_NAMES, NAME_PATTERN, nameOf } from '../../model/address.js';
import { sortBy } from '../../model/collections.js';
import { slotOf } from '../../model/kinds/machines/disks.js';
import { isResourceOf, type Resource } from '../../model/snapshot.js';
import { Namer } from '../write.js';

/** For what has no name in AWS: where it is, or what it serves. */
function describe(resource: Resource, all: Resource[]): string {
  const wishOf = (other: Resource | undefined) => (other ? (givenName(other) ?? describe(other, all)) : '');
  if (isResourceOf(resource, 'Subnet')) return resource.fields.zone;
  if (isResourceOf(resource, 'Certificate')) return resource.facts.mainName.replace('*', 'any');
  if (isResourceOf(resource, 'Instance')) return `host-${resource.facts.privateIp ?? ''}`;
  if (isResourceOf(resource, 'NetworkInterface')) return `interface-${resource.fields.privateIp ?? ''}`;
  if (isResourceOf(resource, 'NatGateway')) return `nat-${wishOf(all.find(({ id }) => id === resource.fields.subnet))}`;
  if (isResourceOf(resource, 'ElasticIp')) return wishOf(all.find(({ holds }) => holds.includes(resource.id)));
  if (isResourceOf(resource, 'ListenerRules')) return wishOf(all.find(({ id }) => resource.holds.includes(id)));
  if (isResourceOf(resource, 'RouteTable')) {
    return resource.fields.routes.some(({ via }) => via.startsWith('igw-')) ? 'public' : 'private';
  }
  if (!isResourceOf(resource, 'Volume')) return 'main';
  const { instance, device = '' } = resource.fields.attachTo ?? {};
  return `${wishOf(all.find(({ id }) => id === instance))}-${slotOf(device)}`;
}

// The AWS name of an instance or an address is only its address.
const givenName = ({ kind, tags, awsName }: Resource): string | undefined =>
  tags.Name || (kind === 'Instance' || kind === 'ElasticIp' ? undefined : awsName);

/** What the stack already owns keeps its name. */
export function chooseNames(resources: Resource[], stack: string): Map<Resource, string> {
  const namer = new Namer();
  const names = new Map<Resource, string>();
  for (const resource of resources) {
    const name = resource.owner?.stack === stack && nameOf(resource.owner.address);
    if (name && new RegExp(NAME_PATTERN).test(name)) names.set(resource, namer.reserve(resource.kind, name));
  }
  for (const resource of sortBy(resources, ({ kind }) => KIND_NAMES.indexOf(kind))) {
    if (names.has(resource)) continue;
    const wish = givenName(resource) ?? describe(resource, resources);
    names.set(resource, namer.take(resource.kind, wish.startsWith(`${stack}-`) ? wish.slice(stack.length) : wish));
  }
  return names;
}
