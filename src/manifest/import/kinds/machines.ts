import { type Disk, normalPerformance, type Storage } from '../../../model/kinds/machines/disks.js';
import { type Machine, profileName } from '../../../model/kinds/machines/machine.js';
import type { Resource } from '../../../model/snapshot.js';
import { unless } from '../../write.js';
import { groupsOrDefault, type SpecWriter, type Writing } from '../writer.js';

function storageOf({ size, type, iops, throughput, kmsKey }: Storage) {
  const usual = normalPerformance({ type });
  return { size, type, iops: unless(iops, usual.iops), throughput: unless(throughput, usual.throughput), kmsKey };
}

function diskOf(disk: Disk) {
  const { device, encrypted, snapshot, deleteOnTermination } = disk;
  return { device, ...storageOf(disk), encrypted, snapshot, deleteOnTermination };
}

export function machineOf(machine: Machine, { userDataFile }: Writing) {
  const { image, type, keyName, instanceProfile, publicIp, monitoring, spot, imds, disks } = machine;
  return {
    image: image || undefined,
    type: type || undefined,
    keyName,
    instanceProfile: profileName(instanceProfile),
    publicIp,
    monitoring: monitoring || undefined,
    spot: spot && (spot === 'market' || { maxPrice: spot }),
    imds: unless(imds, { tokens: 'required', tags: false }),
    userData: userDataFile && { file: userDataFile },
    disks: unless(disks.map(diskOf), []),
  };
}

/** The check is off by default on what a route of the stack leads through. */
function sourceDestCheckOf({ id, fields }: Resource<'Instance' | 'NetworkInterface'>, { imported, find }: Writing) {
  const routes = imported('RouteTable').flatMap((table) => table.fields.routes);
  const isRouted = routes.some(
    ({ via, viaInterface = '' }) => (find('NetworkInterface', viaInterface)?.id ?? via) === id,
  );
  return unless(fields.sourceDestCheck, !isRouted);
}

function networkOf(machine: Resource<'Instance'>, writing: Writing) {
  const { fields, facts } = machine;
  const { refer, find, mention } = writing;
  // A manifest numbers interfaces by their place in its list.
  const ports = fields.networkInterfaces.filter(({ index }, place) => index === place);
  if (ports.length < fields.networkInterfaces.length)
    mention('A manifest cannot describe interfaces after a gap in their numbers.');
  const networkInterfaces = ports.map(({ id = '', index, subnet = '', securityGroups = [] }) => {
    if (!facts.interfaces.find((one) => one.id === id)?.isInline) return refer(id);
    const ownGroups = index > 0 ? unless(securityGroups, fields.securityGroups) : undefined;
    return { subnet: refer(subnet), securityGroups: ownGroups?.map(refer) };
  });
  if (typeof networkInterfaces[0] === 'string') return { networkInterfaces };

  const showsOwnAddress = fields.state === 'running' && !fields.elasticIp && ports.length <= 1;
  const usualAddress = find('Subnet', fields.subnet)?.fields.publicIps;
  return {
    ...(ports.length > 1 ? { networkInterfaces } : { subnet: refer(fields.subnet) }),
    securityGroups: groupsOrDefault(fields.securityGroups, writing),
    publicIp: showsOwnAddress ? unless(facts.publicIp !== undefined, usualAddress) : undefined,
    elasticIp: fields.elasticIp && refer(fields.elasticIp),
    sourceDestCheck: sourceDestCheckOf(machine, writing),
  };
}

export const instance: SpecWriter<'Instance'> = (machine, writing) => {
  const { id, fields, facts } = machine;
  const disks = (writing.inventory.disks.get(id) ?? [])
    .filter((disk) => disk.state === 'attached' && !writing.find('Volume', disk.id))
    .map((disk) => ({
      ...disk,
      device: facts.volumes[facts.rootDevice] === disk.id ? 'root' : disk.device,
      encrypted: disk.encrypted || undefined,
      // The image's, which another image will not have.
      snapshot: undefined,
    }));
  const imds = { ...fields.imds, hopLimit: unless(fields.imds.hopLimit, 1) };
  const { image, type, ...settings } = machineOf({ ...fields, publicIp: undefined, disks, imds }, writing);
  const { publicIp, ...network } = { publicIp: undefined, ...networkOf(machine, writing) };
  return { image, type, ...network, ...settings, publicIp, state: fields.state };
};

export const networkInterface: SpecWriter<'NetworkInterface'> = (port, writing) => {
  const { subnet, privateIp, secondaryIps, securityGroups, elasticIp, description } = port.fields;
  return {
    subnet: writing.refer(subnet),
    privateIp,
    secondaryIps,
    securityGroups: groupsOrDefault(securityGroups, writing),
    elasticIp: elasticIp && writing.refer(elasticIp),
    description,
    sourceDestCheck: sourceDestCheckOf(port, writing),
  };
};

export const volume: SpecWriter<'Volume'> = ({ fields }, { refer }) => ({
  zone: fields.zone,
  ...storageOf(fields),
  encrypted: fields.encrypted ?? false,
  snapshot: fields.snapshot,
  attachTo: fields.attachTo && { instance: refer(fields.attachTo.instance), device: fields.attachTo.device },
});
