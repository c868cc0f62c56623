import type { Fields } from '../../../model/kinds/index.js';
import { normalPerformance, PERFORMANCE, slotOf } from '../../../model/kinds/machines/disks.js';
import { notesOf } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import { alsoIgnoring } from '../../contract/declaring.js';
import { type Draft, relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { continuedIn, type Graph, type Node } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { Scope } from '../../contract/scope.js';
import { targetDrained } from '../balancing/keys.js';
import { requireZone } from '../network/requirements.js';
import { setDeleteOnTermination } from './disks.js';
import { stoppedForGood } from './keys.js';
import { takenFromRunning } from './power.js';
import { observeStorage, unlistedEncryption, VolumeSteps } from './storage.js';
import { successionOf } from './succession.js';

const USUAL_SLOTS = [...'fghijklmnop'];

/** Each volume's device, by its address. Given devices come first, then those that volumes already have, then free ones. */
function devices(graph: Graph): Map<string, string> {
  const wishes = graph
    .declaredOf('Volume')
    .flatMap((node) => (node.wanted?.attachTo ? [{ node, ...node.wanted.attachTo }] : []));
  type Wish = (typeof wishes)[number];
  const refuse = ({ node }: Wish, cause: string, fix: string) =>
    new Scope(graph, node).refuse('/spec/attachTo', cause, fix);
  const chosen = new Map<string, string>();
  const taken = new Set<string>();

  function assign({ node, instance }: Wish, device: string | undefined): boolean {
    if (!device || chosen.has(node.address)) return chosen.has(node.address);
    const machine = new Scope(graph, node).withId('Instance', instance);
    const strangers = Object.entries(machine?.live?.facts.volumes ?? {}).filter(([, volume]) => !graph.withId(volume));
    const inUse = [...strangers.map(([name]) => name), ...(machine?.fields?.disks ?? []).map((disk) => disk.device)];
    const slot = `${instance} ${slotOf(device)}`;
    if (taken.has(slot) || inUse.some((name) => slotOf(name) === slotOf(device))) return false;
    taken.add(slot);
    chosen.set(node.address, device);
    return true;
  }

  for (const wish of wishes.filter(({ device }) => device)) {
    if (!assign(wish, wish.device))
      refuse(wish, `The instance already has a disk at ${wish.device}.`, 'Choose another device, or leave it out.');
  }
  const open = wishes.filter(({ device }) => !device);
  const isInPlace = (wish: Wish) => wish.node.current?.fields.attachTo?.instance === wish.instance;
  for (const wish of [...open.filter(isInPlace), ...open]) {
    const former = continuedIn(wish.node);
    assign(wish, former && (former.fields.attachTo?.device ?? notesOf(former.tags).device));
  }
  for (const wish of open.filter((one) => !USUAL_SLOTS.some((slot) => assign(one, `/dev/sd${slot}`))))
    refuse(wish, 'The instance has no free device from /dev/sdf to /dev/sdp.', 'Give a device.');
  return chosen;
}

const isAttachedByOthers = ({ declared }: Node<'Volume'>) => declared?.spec.lifecycle.ignore.includes('attachTo');

/** A volume that its instance was launched with, or that was set so by hand, would otherwise go with the instance. */
function outliveInstance({ facts: { attachment } }: Resource<'Volume'>, steps: Drafter, after?: Draft) {
  if (!attachment?.isDeletedWithInstance || steps.withId('Instance', attachment.instance)?.live?.isGoing) return after;
  const kept = setDeleteOnTermination(attachment.instance, attachment.device, false, steps);
  return relate(kept, {
    after: [after],
    releases: [attachment.instance],
    readies: [targetDrained(attachment.instance)],
  });
}

/** A volume is not taken from under an instance that is about to stop or go anyway. */
function detach(live: Resource<'Volume'>, volume: VolumeSteps, steps: Drafter<'Volume'>): void {
  if (!live.facts.attachment) return;
  const { instance, device, state } = live.facts.attachment;
  const old = steps.graph.isRetiring(instance) ? steps.withId('Instance', instance)?.live : undefined;
  if (!old || successionOf(old, steps.graph) === 'stop first') {
    // A deletion is data-loss, which says enough.
    const isKept = live === steps.node.current;
    const hazards = { downtime: isKept && !old && takenFromRunning('it', instance, steps) };
    const isUnderWay = state === 'detaching' || state === 'busy';
    if (isUnderWay) steps.needsNoStep('attachTo');
    volume.detach(instance, device, isUnderWay, { uses: [stoppedForGood(instance)], hazards });
    return;
  }
  // The end of the instance sets the volume free.
  steps.needsNoStep('attachTo');
  volume.last = outliveInstance(live, steps, volume.last);
  volume.await('available', { occupies: [instance] });
}

/** A device counts only where the manifest gives one, and then under either of its names. */
function observeAttachment(found: Fields<'Volume'>['attachTo'], device: string | undefined) {
  const isAsWanted = !device || (found?.device && slotOf(found.device) === slotOf(device));
  return found && { instance: found.instance, device: isAsWanted ? device : found.device };
}

export const volume: KindDiff<'Volume'> = {
  ownership: {
    ...ec2Tags,
    release(live, steps) {
      const kept = outliveInstance(live, steps);
      const untagged = ec2Tags.release(live, steps);
      return untagged && relate(untagged, { after: [kept] });
    },
  },

  expand(declared) {
    const omitted = (['iops', 'throughput'] as const).filter((field) => !declared.spec[field]);
    return alsoIgnoring(declared, 'type', omitted);
  },

  resolve({ attachTo, ...spec }, scope) {
    const machine = attachTo && scope.maybe(attachTo.instance);
    const place = machine?.node ? scope.withId('Subnet', machine.fields?.subnet)?.fields : machine?.live?.facts;
    // An instance that moves never drags its data's zone along, since that would be a new, empty volume.
    const zone = spec.zone ?? scope.node.candidates.find(({ isGoing }) => !isGoing)?.fields.zone ?? place?.zone;
    if (spec.zone) scope.requireInRegion(spec.zone, '/spec/zone');
    if (attachTo && machine && place && place.zone !== zone) {
      const cause = `It is in ${zone} and ${scope.label(machine.id)} in ${place.zone}, and a volume attaches only within its zone.`;
      scope.refuse(attachTo.instance.at, cause, `Keep the instance in ${zone}, or make a new volume from a snapshot.`);
    }
    const { iops, throughput } = normalPerformance(spec);
    return { zone, iops, throughput, attachTo: machine && { instance: machine.id, device: attachTo?.device } };
  },

  observe: ({ fields }, wanted) => ({
    ...fields,
    ...observeStorage(fields, wanted),
    attachTo: observeAttachment(fields.attachTo, wanted.attachTo?.device),
  }),

  leftBehind({ fields }, wanted, scope) {
    const { adopt } = scope.node.declared?.spec.lifecycle ?? {};
    const source = wanted.snapshot && !wanted.size ? scope.check('snapshotSize', wanted.snapshot) : undefined;
    return [
      ...unlistedEncryption(fields, wanted, 'the volume', scope),
      ...(source && (fields.size ?? 0) > source ? [`its size of ${fields.size} GiB`] : []),
      ...(adopt && fields.snapshot && !wanted.snapshot ? [`its start from ${fields.snapshot}`] : []),
    ];
  },

  notes: (_, { graph, node }) => ({
    device: isAttachedByOthers(node) ? undefined : graph.index(devices).get(node.address),
  }),

  create(wanted, steps) {
    if (!wanted.attachTo) requireZone(wanted.zone, steps);
    new VolumeSteps(steps.id, steps).create(wanted.zone, wanted, steps.tags);
    return { attachTo: undefined };
  },

  update(existing, wanted, steps) {
    const { live, id, graph, node } = steps;
    const volume = new VolumeSteps(id, steps);
    volume.last = live ? undefined : steps.drafts.at(-1);
    if (live?.facts.phase === 'creating') volume.await('available');
    const attached = live?.facts.attachment;
    if (attached?.state === 'attaching') volume.await('attached', { stage: 'join' });

    const instance = wanted.attachTo?.instance;
    const device = graph.index(devices).get(node.address);
    const isAsWanted = attached?.state.startsWith('attach') && attached.instance === instance;
    const isLeftAsFound = live && isAttachedByOthers(node);
    const isInPlace = isLeftAsFound || (isAsWanted && attached && device && slotOf(attached.device) === slotOf(device));
    if (isLeftAsFound) steps.needsNoStep('attachTo');
    if (live && isInPlace) volume.last = outliveInstance(live, steps, volume.last);
    else if (live) steps.changing('attachTo', () => detach(live, volume, steps));

    steps.changing(PERFORMANCE, () => volume.modify(existing, wanted));
    if (volume.isBecoming(wanted)) steps.needsNoStep(PERFORMANCE);
    // Where the type is left as found, the manifest may give a speed that this type does not take.
    steps.needsNoStep(PERFORMANCE.filter((field) => wanted[field] !== normalPerformance(wanted)[field]));

    if (instance && device && !isInPlace)
      steps.changing('attachTo', () => volume.attach(instance, device, { stage: 'join' }));
  },

  delete(live, steps) {
    const volume = new VolumeSteps(live.id, steps);
    if (live.isGoing) return;
    if (live.facts.phase === 'creating') volume.await('available');
    detach(live, volume, steps);
    volume.delete();
    volume.await('deleted', { keep: 'required' });
    // A successor can fail for its key or its snapshot, and the data must then still be in place.
    for (const draft of steps.drafts) relate(draft, { uses: [steps.node.id] });
  },
};
