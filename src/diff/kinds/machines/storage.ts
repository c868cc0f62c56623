/** The steps on one EBS volume, be it a `Volume` or an instance's disk. */
import type { Action, ActionInput } from '../../../model/actions.js';
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import { normalPerformance, STORAGE_FIELDS, type Storage, slotOf } from '../../../model/kinds/machines/disks.js';
import { volume as model } from '../../../model/kinds/machines/volume.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import { writeSettings } from '../../../model/setting.js';
import type { Tags } from '../../../model/tags.js';
import { type Draft, type Relations, relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { tagSpecifications } from '../../contract/tags.js';
import { deviceSlot } from './keys.js';
import { encryptionOf } from './machine.js';
import { checkPerformance, checkVolume } from './volume-limits.js';

/** Cuts what was found to what is wanted. An account can force encryption on, and reads a key's alias back as an ARN. */
export function observeStorage(found: Storage, wanted: Storage): Storage {
  const isSameKey = !wanted.kmsKey || wanted.kmsKey.includes('alias/') || found.kmsKey?.endsWith(wanted.kmsKey);
  return {
    ...(wanted.type ? normalPerformance(found) : {}),
    size: wanted.size && found.size,
    encrypted: wanted.encrypted ? found.encrypted : wanted.encrypted,
    kmsKey: isSameKey ? wanted.kmsKey : found.kmsKey,
    snapshot: wanted.snapshot && found.snapshot,
  };
}

/** Only an adopted volume can lose its key: one that trueup made without `kmsKey` has the account's, as its successor will. */
export function unlistedEncryption({ kmsKey }: Storage, wanted: Storage, name: string, { node }: Scope): string[] {
  const isUnlisted = node.declared?.spec.lifecycle.adopt && !wanted.kmsKey && wanted.encrypted !== false;
  return kmsKey && isUnlisted ? [`the key of ${name}, ${kmsKey}, unless that is the account's default`] : [];
}

export class VolumeSteps {
  /** Each step follows the one before. */
  last: Draft | undefined;
  /** "the disk /dev/sdf". Undefined for a `Volume`, whose steps need not name it. */
  readonly #disk: string | undefined;
  /** What a problem calls the volume, and where in the manifest that points. */
  readonly #subject: { noun: string; at: string };

  constructor(
    private readonly id: Id,
    private readonly steps: Drafter,
    /** Given for an instance's disk. */
    device?: string,
  ) {
    this.#disk = device && `the disk ${device}`;
    this.#subject = device ? { noun: `The disk ${device}`, at: '/spec/disks' } : { noun: 'It', at: '/spec/size' };
  }

  create(zone: string, wanted: Storage, tags: Tags): void {
    checkVolume(wanted, this.#subject, this.steps);
    const input = {
      ...writeSettings(model.fields, { ...wanted, zone, encrypted: encryptionOf(wanted) }),
      TagSpecifications: tagSpecifications(tags, 'volume'),
    };
    this.#call('create', 'ec2:CreateVolume', input, { produces: this.id });
    this.await('available', { readies: [this.id], keep: 'required' });
  }

  await(state: 'available' | 'attached' | 'deleted', relations?: Relations): void {
    const summary = `wait until ${this.#disk ?? 'it'} is ${state}`;
    this.follow(this.steps.wait(summary, 'volumeState', { volume: this.id, state }, relations));
  }

  /** Whether a modification that is under way gives the volume what is wanted. It shows only some time after it began. */
  isBecoming(wanted: Storage): boolean {
    const [underWay, goal] = [this.#modification(), normalPerformance(wanted)];
    return underWay !== undefined && !differs(normalPerformance(observeStorage(underWay, goal)), goal);
  }

  /** In one call, since AWS allows only four modifications a day. */
  modify(existing: Storage, wanted: Storage): void {
    const to = normalPerformance(wanted);
    const underWay = this.#modification();
    const from = normalPerformance(underWay ? observeStorage(underWay, to) : existing);
    if (!differs(from, to)) return;
    if ((to.size ?? 0) < (from.size ?? 0)) {
      const cause = `AWS cannot shrink ${this.#disk ?? 'it'} from ${from.size} to ${to.size} GiB.`;
      this.steps.refuse(this.#subject.at, cause, `Keep at least ${from.size}.`);
    }
    checkPerformance(to, this.#subject, this.steps);
    if (underWay) this.#awaitModification('completed');
    const changes = writeSettings(STORAGE_FIELDS, { ...to, size: to.size === from.size ? undefined : to.size });
    this.#call('modify', 'ec2:ModifyVolume', { VolumeId: this.id, ...changes });
    this.#awaitModification('usable', { keep: 'required' });
  }

  attach(instance: Id, Device: string, relations?: Relations): void {
    if (this.#modification()?.state === 'modifying') this.#awaitModification('usable');
    const input = { VolumeId: this.id, InstanceId: instance, Device };
    const occupies = [deviceSlot(instance, slotOf(Device))];
    const order = this.#disk ? 'attach' : `attach to ${this.steps.label(instance)} as ${Device}`;
    this.#call(order, 'ec2:AttachVolume', input, { ...relations, occupies });
    this.await('attached', { ...relations, keep: 'required' });
  }

  /** Never forced. With `isUnderWay` it only waits. */
  detach(instance: Id, device: string, isUnderWay: boolean, relations?: Relations): void {
    const order = this.#disk ? 'detach' : `detach from ${this.steps.label(instance)}`;
    const input = { VolumeId: this.id, InstanceId: instance };
    const releases = [instance];
    if (!isUnderWay) this.#call(order, 'ec2:DetachVolume', input, { ...relations, releases });
    const frees = [deviceSlot(instance, slotOf(device))];
    this.await('available', { keep: isUnderWay ? undefined : 'required', releases, frees });
  }

  delete(): void {
    this.#call('delete', 'ec2:DeleteVolume', { VolumeId: this.id }, { hazards: { 'data-loss': `deletes ${this.id}` } });
  }

  #modification() {
    return isPlaceholder(this.id) ? undefined : (this.steps.ask('modification', this.id) ?? undefined);
  }

  #awaitModification(until: 'usable' | 'completed', relations?: Relations): void {
    const summary =
      until === 'usable' ? `wait until ${this.#disk ?? 'it'} is modified` : 'wait for the previous modification to end';
    this.follow(this.steps.wait(summary, 'volumeModified', { volume: this.id, until }, relations));
  }

  #call<A extends Action>(order: string, call: A, input: ActionInput<A>, relations?: Relations): void {
    this.follow(this.steps.call(this.#disk ? `${order} ${this.#disk}` : order, call, input, relations));
  }

  /** Makes the draft the next of the volume's steps. */
  follow(draft: Draft): void {
    this.last = relate(draft, { after: [this.last] });
  }
}
