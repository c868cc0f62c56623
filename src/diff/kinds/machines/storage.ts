/** The steps on one EBS volume, be it a `Volume` or an instance's disk. */
import { differs } from '../../../model/json.js';
import { normalPerformance, type Storage, slotOf } from '../../../model/kinds/machines/disks.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import type { Tags } from '../../../model/tags.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { tagSpecifications } from '../../contract/tags.js';
import { performanceInput } from './input.js';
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

/** What trueup made with no key in the manifest has the account's key, and so will its successor. */
export function unlistedEncryption({ kmsKey }: Storage, wanted: Storage, name: string, { node }: Scope): string[] {
  const isUnlisted = node.declared?.spec.lifecycle.adopt && !wanted.kmsKey && wanted.encrypted !== false;
  return kmsKey && isUnlisted ? [`the key of ${name}, ${kmsKey}, unless that is the account's default`] : [];
}

export class VolumeSteps {
  /** Each step follows the one before. */
  last: Draft | undefined;

  constructor(
    private readonly id: string,
    private readonly steps: Drafter,
    /** Tells it from the other disks of an instance: " the disk /dev/sdf". */
    private readonly noun = '',
  ) {}

  /** What a problem calls it, and where in the manifest that points. */
  get #subject() {
    return this.noun ? { noun: this.noun.replace(' the', 'The'), at: '/spec/disks' } : { noun: 'It', at: '/spec/size' };
  }

  create(zone: string, wanted: Storage, tags: Tags): void {
    checkVolume(wanted, this.#subject, this.steps);
    const input = {
      AvailabilityZone: zone,
      Size: wanted.size,
      ...performanceInput(wanted),
      Encrypted: wanted.encrypted ?? (wanted.kmsKey ? true : undefined),
      KmsKeyId: wanted.kmsKey,
      SnapshotId: wanted.snapshot,
      TagSpecifications: tagSpecifications(tags, 'volume'),
    };
    this.last = this.steps.call(`create${this.noun}`, 'ec2:CreateVolume', input, {
      produces: this.id,
      after: [this.last],
    });
    this.await('available', { readies: [this.id], keep: 'required' });
  }

  await(state: 'available' | 'attached' | 'deleted', relations?: Relations): void {
    const summary = `wait until${this.noun || ' it'} is ${state}`;
    this.last = this.steps.wait(
      summary,
      'volumeState',
      { volume: this.id, state },
      { ...relations, after: [this.last] },
    );
  }

  /** In one call, since AWS allows only four modifications a day. */
  modify(existing: Storage, wanted: Storage): void {
    const to = normalPerformance(wanted);
    // A volume shows a modification only some time after it has begun.
    const underWay = isPlaceholder(this.id) ? undefined : this.steps.ask('modification', this.id);
    const from = normalPerformance(underWay ? observeStorage(underWay, to) : existing);
    if (!differs(from, to)) return;
    if ((to.size ?? 0) < (from.size ?? 0)) {
      this.steps.refuse(
        this.#subject.at,
        `AWS cannot shrink${this.noun || ' it'} from ${from.size} to ${to.size} GiB.`,
        `Keep at least ${from.size}.`,
      );
    }
    checkPerformance(to, this.#subject, this.steps);
    if (underWay) this.#awaitModification('completed');
    const input = { VolumeId: this.id, Size: to.size === from.size ? undefined : to.size, ...performanceInput(to) };
    this.last = this.steps.call(`modify${this.noun}`, 'ec2:ModifyVolume', input, { after: [this.last] });
    this.#awaitModification('usable', { keep: 'required' });
  }

  attach(instance: string, Device: string, relations?: Relations): void {
    if (!isPlaceholder(this.id) && this.steps.ask('modification', this.id)?.state === 'modifying')
      this.#awaitModification('usable');
    const summary = this.noun ? `attach${this.noun}` : `attach to ${this.steps.label(instance)} as ${Device}`;
    this.last = this.steps.call(
      summary,
      'ec2:AttachVolume',
      { VolumeId: this.id, InstanceId: instance, Device },
      {
        ...relations,
        after: [this.last],
        occupies: [deviceSlot(instance, Device)],
      },
    );
    this.await('attached', { ...relations, keep: 'required' });
  }

  /** Never forced. With `isUnderWay` it only waits. */
  detach(instance: string, device: string, isUnderWay: boolean, relations?: Relations): void {
    const summary = this.noun ? `detach${this.noun}` : `detach from ${this.steps.label(instance)}`;
    if (!isUnderWay) {
      const input = { VolumeId: this.id, InstanceId: instance };
      this.last = this.steps.call(summary, 'ec2:DetachVolume', input, {
        ...relations,
        after: [this.last],
        releases: [instance],
      });
    }
    this.await('available', {
      keep: isUnderWay ? undefined : 'required',
      releases: [instance],
      frees: [deviceSlot(instance, device)],
    });
  }

  delete(): void {
    const hazards = { 'data-loss': `deletes ${this.id}` };
    this.last = this.steps.call(
      `delete${this.noun}`,
      'ec2:DeleteVolume',
      { VolumeId: this.id },
      { after: [this.last], hazards },
    );
  }

  #awaitModification(until: 'usable' | 'completed', relations?: Relations): void {
    const summary =
      until === 'usable' ? `wait until${this.noun || ' it'} is modified` : 'wait for the previous modification to end';
    this.last = this.steps.wait(
      summary,
      'volumeModified',
      { volume: this.id, until },
      { ...relations, after: [this.last] },
    );
  }
}

const deviceSlot = (instance: string, device: string) => `${instance} at ${slotOf(device)}`;
