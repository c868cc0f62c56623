/** The machine fields, which instances and launch templates share: resolved, as AWS takes them, and as people read them. */

import { countOf, orNothing, sortBy, sortedEntries } from '../../../model/collections.js';
import type { Declared } from '../../../model/desired.js';
import { digest, valueAt, withValues } from '../../../model/json.js';
import { type Disk, normalPerformance, STORAGE_FIELDS, type Storage } from '../../../model/kinds/machines/disks.js';
import {
  type ImageLookup,
  MACHINE_FIELDS,
  type Machine,
  type MachineSource,
  type MachineSpec,
  PLAIN_MACHINE,
  UNSTATED,
} from '../../../model/kinds/machines/machine.js';
import { persistence, spotFieldsOf } from '../../../model/kinds/machines/spot.js';
import type { UserData } from '../../../model/kinds/machines/user-data.js';
import type { TemplateFields } from '../../../model/kinds/pools/template-fields.js';
import { type Notes, notesOf } from '../../../model/ownership.js';
import { CHECK_REGION } from '../../../model/problem.js';
import { misfitOf, settingsOf, writeSettings } from '../../../model/setting.js';
import type { Resource } from '../../../model/snapshot.js';
import { alsoIgnoring } from '../../contract/declaring.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Referent } from '../../contract/references.js';
import type { Scope } from '../../contract/scope.js';
import { profileInput, resolveIdentity } from '../identity/users.js';
import { keepSecret, userDataInput } from './user-data.js';

type MachineScope = Scope<'Instance' | 'LaunchTemplate'>;

const SETTINGS = settingsOf(MACHINE_FIELDS);

/** A lookup keeps the image that it once found, so that a new release replaces nothing unasked. */
function resolveLookup(lookup: ImageLookup, scope: MachineScope) {
  const imageLookup = digest(lookup, 8);
  const newest = scope.ask('imageLookup', lookup);
  // What is being adopted is taken to have come from this lookup.
  const isFromLookup = ({ fields, owner }: Resource<'Instance' | 'LaunchTemplate'>) =>
    !owner || fields.imageLookup === imageLookup;
  const pinned = scope.node.candidates.find((one) => !one.isGoing && isFromLookup(one))?.fields.image;
  const image = (scope.graph.options.upgradeImages ? newest : pinned) ?? newest ?? pinned;
  if (!image) scope.refuse('/spec/image', 'This lookup finds no image.', CHECK_REGION);
  if (newest && newest !== image) scope.warn(`A newer image, ${newest}, is out. --upgrade-images takes it.`);
  return { image: image ?? UNSTATED, imageLookup };
}

export function sourceMachine(source: MachineSource, at: string, scope: Scope): Machine | undefined {
  const found = scope.ask('machineSource', source);
  if (found === null)
    scope.refuse(at, `There is no ${source.from} "${source.name}".`, 'Check the name, and the region.');
  return found ?? undefined;
}

/** What a template will launch: the stack's own as it will be, and any other in its default version. */
export function machineOf({ id, node, fields }: Referent<'LaunchTemplate'>, scope: Scope): TemplateFields | undefined {
  if (node || !id) return fields && withoutOmittedSettings(fields, node?.declared?.spec ?? {});
  return sourceMachine({ from: 'launchTemplate', name: id }, '/spec/launchTemplate', scope);
}

/** Clears each setting that may be left as found and that `other` omits. A successor gets those as extras. */
export function withoutOmittedSettings<M extends Machine>(machine: M, other: object): M {
  const omitted = SETTINGS.filter(([name, { leftAsFound }]) => leftAsFound && valueAt(other, name) === undefined);
  return withValues(
    machine,
    omitted.map(([name]) => [name, undefined]),
  );
}

/** A setting of the base that the manifest's own fields rule out is not taken over. */
function withSettings(spec: MachineSpec, base: Machine): Machine {
  const laidOver = { ...base, ...spec };
  const values = SETTINGS.map(([name, setting]): [string, unknown] => {
    const inherited = misfitOf(setting, laidOver) ? undefined : valueAt(base, name);
    return [name, valueAt(spec, name) ?? inherited];
  });
  return withValues(base, values);
}

/** The manifest's fields, over those of a template or a source. */
export function resolveMachine(spec: MachineSpec, base: Machine | undefined, scope: MachineScope): Machine {
  const { imageLookup: _, ...under } = base ?? PLAIN_MACHINE;
  const { image = under.image, instanceStores = under.instanceStores } = spec;
  const disks = spec.disks?.map((disk) => ({ ...disk, ...normalPerformance(disk) }));
  return {
    ...withSettings(spec, under),
    ...(typeof image === 'string' ? { image } : resolveLookup(image, scope)),
    securityGroups: spec.securityGroups ? scope.ids(spec.securityGroups) : under.securityGroups,
    ...resolveIdentity(spec, under, scope),
    publicIp: spec.publicIp ?? under.publicIp,
    ...(spec.spot !== undefined && spotFieldsOf(spec.spot)),
    // A field that may be left as found has no key while it is omitted, or the found value would count as wanted.
    ...(instanceStores && { instanceStores }),
    userData: spec.userData ? keepSecret(spec.userData, scope) : under.userData,
    disks: disks ? sortBy(disks, ({ device }) => device) : under.disks,
  };
}

export const ignoringSpot = <K extends 'Instance' | 'LaunchTemplate'>(declared: Declared<K>) =>
  alsoIgnoring(declared, 'spot', ['persistentSpot']);

/** AWS takes a key only beside the order to encrypt. */
export const encryptionOf = ({ encrypted, kmsKey }: Storage) => encrypted ?? (kmsKey ? true : undefined);

function diskInput({ image, disks }: Machine, steps: Drafter) {
  const root = disks.some(({ device }) => device === 'root') ? steps.ask('rootDevice', image) : undefined;
  if (root === null) steps.refuse('/spec/image', `There is no image ${image}.`, CHECK_REGION);
  return disks.map(({ size, ...disk }) => ({
    DeviceName: disk.device === 'root' ? (root ?? undefined) : disk.device,
    Ebs: {
      VolumeSize: size,
      ...writeSettings(STORAGE_FIELDS, disk),
      Encrypted: encryptionOf(disk),
      DeleteOnTermination: disk.deleteOnTermination,
    },
  }));
}

/** All but the network, which a launch and a template say differently. */
export function machineInput(machine: Machine, steps: Drafter) {
  const { image, spot, userData } = machine;
  const request = machine.persistentSpot ? persistence(machine) : { SpotInstanceType: 'one-time' as const };
  const SpotOptions = { ...request, MaxPrice: spot === 'market' ? undefined : spot };
  return {
    ...writeSettings(MACHINE_FIELDS, machine),
    ImageId: image || undefined,
    IamInstanceProfile: profileInput(machine),
    InstanceMarketOptions: spot ? { MarketType: 'spot' as const, SpotOptions } : undefined,
    UserData: userDataInput(userData, steps),
    BlockDeviceMappings: orNothing(diskInput(machine, steps)),
  };
}

export function describeDisk(disk: Disk): string {
  const { device, size, type, iops, throughput, encrypted, kmsKey, snapshot, deleteOnTermination, tags = {} } = disk;
  const traits = [
    size && `${size} GiB`,
    type,
    iops && `${iops} IOPS`,
    throughput && `${throughput} MiB/s`,
    encrypted !== undefined && (encrypted ? 'encrypted' : 'not encrypted'),
    kmsKey && `key ${kmsKey}`,
    snapshot && `from ${snapshot}`,
    deleteOnTermination === false && 'kept on termination',
    ...sortedEntries(tags).map((tag) => `tag ${tag.join('=')}`),
  ];
  return `${device}: ${traits.filter(Boolean).join(', ')}`;
}

const describeUserData = ({ size, digest, s3 }: UserData) =>
  `${countOf({ length: size }, 'byte')}, digest ${digest}${s3 ? `, stored in ${s3}` : ''}`;

export const showMachine = ({ userData, disks, monitoring, imds, persistentSpot }: Machine) => ({
  imageLookup: undefined,
  persistentSpot: undefined,
  'spot.persistent': persistentSpot || undefined,
  monitoring: monitoring || undefined,
  imds: { ...imds, tags: imds.tags || undefined },
  userData: userData && describeUserData(userData),
  disks: disks.map(describeDisk),
});

export const otherImageLookup = ({ tags }: Resource, wanted: Notes): string | undefined =>
  notesOf(tags).image === wanted.image ? undefined : 'the manifest names the same image in another way';
