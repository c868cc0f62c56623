import { filterKeys } from '../../../model/collections.js';
import { type Disk, normalPerformance, type Storage } from '../../../model/kinds/machines/disks.js';
import { isRootVolume } from '../../../model/kinds/machines/instance.js';
import { type Machine, PLAIN_MACHINE } from '../../../model/kinds/machines/machine.js';
import type { Resource } from '../../../model/snapshot.js';
import { isReservedKey } from '../../../model/tags.js';
import { unless } from '../../write.js';
import { groupsOrDefault, type SpecWriter, type Writing } from '../writer.js';
import { identityOf } from './identity.js';

function storageOf({ size, type, iops, throughput, kmsKey }: Storage) {
  const usual = normalPerformance({ type });
  return { size, type, iops: unless(iops, usual.iops), throughput: unless(throughput, usual.throughput), kmsKey };
}

function diskOf(disk: Disk) {
  const { device, encrypted, snapshot, deleteOnTermination, tags } = disk;
  return { device, ...storageOf(disk), encrypted, snapshot, deleteOnTermination, tags };
}

export function machineOf(machine: Machine, writing: Writing) {
  const { userDataFile } = writing;
  const { image, instanceProfile, publicIp, spot, persistentSpot, imds, disks } = machine;
  const request = { maxPrice: unless(spot, 'market'), persistent: persistentSpot || undefined };
  return {
    image: image || undefined,
    ...identityOf(instanceProfile, writing),
    publicIp,
    spot: spot && (unless(request, {}) ?? true),
    imds: unless(imds, PLAIN_MACHINE.imds),
    userData: userDataFile && { file: userDataFile },
    disks: unless(disks.map(diskOf), []),
  };
}

/** The check is off by default on what a route of the stack leads through. */
function sourceDestCheckOf({ id, fields }: Resource<'Instance' | 'NetworkInterface'>, { imported, find }: Writing) {
  const routes = imported('RouteTable').flatMap((table) => table.fields.routes);
  const isRouted = routes.some(
    ({ via, viaInterface }) => (viaInterface && find('NetworkInterface', viaInterface) ? viaInterface : via) === id,
  );
  return unless(fields.sourceDestCheck, !isRouted);
}

function networkOf(machine: Resource<'Instance'>, writing: Writing) {
  const { fields, facts } = machine;
  const { refer, find, mention } = writing;
  // A manifest numbers interfaces by their place in its list.
  const listed = fields.networkInterfaces.filter(({ index }, place) => index === place);
  if (listed.length < fields.networkInterfaces.length)
    mention('A manifest cannot describe interfaces after a gap in their numbers.');
  const networkInterfaces = listed.map(({ id, index, subnet = fields.subnet, securityGroups = [] }) => {
    if (id && !facts.interfaces.find((one) => one.id === id)?.isInline) return refer(id);
    const ownGroups = index > 0 ? unless(securityGroups, fields.securityGroups) : undefined;
    return { subnet: refer(subnet), securityGroups: ownGroups?.map(refer) };
  });
  if (typeof networkInterfaces[0] === 'string') return { networkInterfaces };

  const showsOwnAddress = fields.state === 'running' && !fields.elasticIp && listed.length <= 1;
  const usualAddress = find('Subnet', fields.subnet)?.fields.publicIps;
  return {
    ...(listed.length > 1 ? { networkInterfaces } : { subnet: refer(fields.subnet) }),
    securityGroups: groupsOrDefault(fields.securityGroups, writing),
    publicIp: showsOwnAddress ? unless(facts.publicIp !== undefined, usualAddress) : undefined,
    elasticIp: fields.elasticIp && refer(fields.elasticIp),
    sourceDestCheck: sourceDestCheckOf(machine, writing),
  };
}

export const instance: SpecWriter<'Instance'> = (machine, writing) => {
  const { id, fields, facts, tags } = machine;
  // A launch gives its disks a copy of the instance's tags.
  const isOwn = (key: string, value: string) => tags[key] !== value && !isReservedKey(key);
  const disks = (writing.inventory.disks.get(id) ?? [])
    .filter((disk) => disk.state === 'attached' && !writing.find('Volume', disk.id))
    .map((disk) => ({
      ...disk,
      device: isRootVolume(facts, disk.id) ? 'root' : disk.device,
      encrypted: disk.encrypted || undefined,
      // The snapshot is the image's, and another image will have another.
      snapshot: undefined,
      tags: unless(filterKeys(disk.tags ?? {}, isOwn), {}),
    }));
  const imds = { ...fields.imds, hopLimit: unless(fields.imds.hopLimit, 1) };
  const persistentSpot = writing.isUnusual('spot.persistent');
  return {
    ...machineOf({ ...fields, publicIp: undefined, disks, imds, persistentSpot }, writing),
    cpu: writing.isUnusual('cpu') ? fields.cpu : undefined,
    ...networkOf(machine, writing),
    state: fields.state,
  };
};

export const networkInterface: SpecWriter<'NetworkInterface'> = (found, writing) => {
  const { subnet, secondaryIps, securityGroups, elasticIp } = found.fields;
  return {
    subnet: writing.refer(subnet),
    secondaryIps,
    securityGroups: groupsOrDefault(securityGroups, writing),
    elasticIp: elasticIp && writing.refer(elasticIp),
    sourceDestCheck: sourceDestCheckOf(found, writing),
  };
};

export const volume: SpecWriter<'Volume'> = ({ fields }, { refer }) => ({
  ...storageOf(fields),
  encrypted: fields.encrypted ?? false,
  attachTo: fields.attachTo && { instance: refer(fields.attachTo.instance), device: fields.attachTo.device },
});
