import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import { rowsOf, toPairs } from '../data.js';
import { badCombination, badValue, refuse } from '../errors.js';
import { compileFilters } from '../filters.js';
import { SECONDS } from '../timings.js';
import { checkSteady } from './instance-lifecycle.js';
import { LISTING, list, pageOf } from './listing.js';
import { all, createOnce, find, follow, insert, tokenMismatch } from './resources.js';
import type { Volume } from './state.js';
import { checkZone } from './subnets.js';
import { tagsOnCreate } from './tags.js';
import {
  attachmentPoint,
  checkDeviceName,
  completeSettings,
  finishDetaching,
  readVolumeRequest,
  takesIops,
  VOLUME_FIELDS,
} from './volume-lifecycle.js';

const DAY = 24 * 3600 * 1000;

const statusOf = (volume: Volume): Ec2.VolumeState => (volume.attachment ? 'in-use' : volume.state);

function renderAttachment({ id, attachment }: Volume): Ec2.VolumeAttachment {
  return {
    VolumeId: id,
    InstanceId: attachment?.instanceId,
    Device: attachment?.device,
    State: attachment?.state ?? 'detached',
    DeleteOnTermination: attachment?.deleteOnTermination,
    AttachTime: attachment && new Date(attachment.attachedAt),
  };
}

function render(volume: Volume): Ec2.Volume {
  return {
    VolumeId: volume.id,
    AvailabilityZone: volume.zone,
    State: statusOf(volume),
    Size: volume.size,
    VolumeType: volume.type,
    Iops: volume.iops,
    Throughput: volume.throughput,
    Encrypted: volume.encrypted,
    KmsKeyId: volume.kmsKey,
    SnapshotId: volume.snapshotId ?? '',
    MultiAttachEnabled: volume.multiAttach ?? false,
    CreateTime: new Date(volume.createdAt),
    Attachments: volume.attachment ? [renderAttachment(volume)] : [],
    Tags: toPairs(volume.tags),
  };
}

function latestModification(volume: Volume): (Ec2.VolumeModification & { VolumeId: string })[] {
  return volume.modifications.slice(-1).map(({ from, to, state, startedAt }) => ({
    VolumeId: volume.id,
    ModificationState: state,
    StartTime: new Date(startedAt),
    OriginalSize: from.size,
    OriginalVolumeType: from.type,
    OriginalIops: from.iops,
    OriginalThroughput: from.throughput,
    TargetSize: to.size,
    TargetVolumeType: to.type,
    TargetIops: to.iops,
    TargetThroughput: to.throughput,
  }));
}

function checkAvailable(volume: Volume): void {
  if (volume.attachment)
    refuse('VolumeInUse', `Volume ${volume.id} is currently attached to ${volume.attachment.instanceId}`);
  if (volume.state !== 'available') refuse('IncorrectState', `${volume.id} is '${volume.state}', not 'available'.`);
}

export const volumeActions = {
  CreateVolume: action(
    ['AvailabilityZone!', 'Size', ...VOLUME_FIELDS, 'MultiAttachEnabled', 'ClientToken', 'TagSpecifications'],
    (cloud, input) => {
      const volume = createOnce(cloud, 'volumes', input, () => {
        if (input.MultiAttachEnabled && !input.VolumeType?.startsWith('io'))
          badCombination('Multi-Attach is supported only for io1 and io2 volumes.');
        const created = insert(cloud, 'volumes', {
          ...readVolumeRequest(cloud, { ...input, VolumeSize: input.Size }),
          zone: checkZone(cloud, input.AvailabilityZone),
          multiAttach: input.MultiAttachEnabled || undefined,
          state: 'creating',
          tags: tagsOnCreate('volumes', input),
        });
        cloud.schedule('volumeSettles', created.id, SECONDS.volumeChange);
        return created;
      });
      return volume.state === 'deleting' ? tokenMismatch() : render(volume);
    },
  ),

  DescribeVolumes: action([...LISTING, 'VolumeIds'], (cloud, input) => {
    // AWS cuts a larger page down to 500 instead of refusing it.
    const request = { ...input, MaxResults: input.MaxResults && Math.min(input.MaxResults, 500) };
    const page = list(cloud, 'volumes', request, {
      ids: input.VolumeIds,
      filters: {
        'availability-zone': (volume) => volume.zone,
        'volume-type': (volume) => volume.type,
        'snapshot-id': (volume) => volume.snapshotId,
        'attachment.instance-id': (volume) => volume.attachment?.instanceId,
        'attachment.device': (volume) => volume.attachment?.device,
        'attachment.status': (volume) => volume.attachment?.state,
        'attachment.delete-on-termination': (volume) => volume.attachment?.deleteOnTermination,
        status: statusOf,
      },
    });
    return { Volumes: page.items.map(render), NextToken: page.token };
  }),

  ModifyVolume: action(['VolumeId!', 'Size', 'VolumeType', 'Iops', 'Throughput'], (cloud, input) => {
    const volume = find(cloud, 'volumes', input.VolumeId);
    if (volume.state !== 'available') refuse('IncorrectState', `${volume.id} is '${volume.state}'.`);
    const previous = volume.modifications.at(-1)?.state ?? 'completed';
    if (previous !== 'completed') {
      refuse(
        'IncorrectModificationState',
        `Volume ${volume.id} cannot be modified in modification state ${previous.toUpperCase()}`,
      );
    }
    if (volume.modifications.filter(({ startedAt }) => startedAt > cloud.now - DAY).length >= 4) {
      refuse('VolumeModificationRateExceeded', "You've reached the maximum modification rate per volume limit.");
    }
    const { size, type, iops, throughput } = volume;
    const { Size = size, VolumeType = type } = input;
    if (Size < size) badValue('New size cannot be smaller than existing size');
    const to = completeSettings({
      size: Size,
      type: VolumeType,
      iops: input.Iops ?? (takesIops(VolumeType) && takesIops(type) ? iops : undefined),
      throughput: input.Throughput ?? (VolumeType === type ? throughput : undefined),
    });
    volume.modifications.push({
      from: { size, type, iops, throughput },
      to,
      state: 'modifying',
      startedAt: cloud.now,
    });
    cloud.schedule('volumeModificationAdvances', volume.id, SECONDS.volumeModifying);
    return { VolumeModification: latestModification(volume)[0] };
  }),

  DescribeVolumesModifications: action([...LISTING, 'VolumeIds'], (cloud, input) => {
    const named = input.VolumeIds?.map((id) => find(cloud, 'volumes', id)) ?? [];
    const untouched = named.find((volume) => volume.modifications.length === 0);
    if (untouched)
      refuse('InvalidVolumeModification.NotFound', `Modification for volume '${untouched.id}' does not exist.`);
    const passes = compileFilters<Ec2.VolumeModification>(input.Filters, {
      'volume-id': (modification) => modification.VolumeId,
      'modification-state': (modification) => modification.ModificationState,
    });
    const modifications = (named.length > 0 ? named : all(cloud, 'volumes')).flatMap(latestModification).filter(passes);
    const page = pageOf(cloud, modifications, ({ VolumeId }) => VolumeId, input, { most: 500 });
    return { VolumesModifications: page.items, NextToken: page.token };
  }),

  AttachVolume: action(['VolumeId!', 'InstanceId!', 'Device!'], (cloud, { VolumeId, InstanceId, Device }) => {
    const volume = find(cloud, 'volumes', VolumeId);
    const instance = find(cloud, 'instances', InstanceId);
    checkAvailable(volume);
    checkSteady(instance, 'IncorrectState');
    checkDeviceName(Device);
    if (volume.modifications.at(-1)?.state === 'modifying') refuse('IncorrectState', `${VolumeId} is being modified.`);
    if (volume.zone !== instance.zone) {
      refuse(
        'InvalidVolume.ZoneMismatch',
        `The volume '${VolumeId}' is not in the same availability zone as instance '${InstanceId}'`,
      );
    }
    const taken = rowsOf(cloud.state.volumes, instance.volumeIds).map(
      ({ attachment }) => attachment && attachmentPoint(attachment.device),
    );
    if (taken.includes(attachmentPoint(Device))) {
      badValue(`Invalid value '${Device}' for unixDevice. Attachment point ${Device} is already in use`);
    }
    volume.attachment = {
      instanceId: InstanceId,
      device: Device,
      state: 'attaching',
      deleteOnTermination: false,
      attachedAt: cloud.now,
    };
    instance.volumeIds.push(VolumeId);
    cloud.schedule('volumeAttachmentSettles', VolumeId, SECONDS.volumeChange);
    return renderAttachment(volume);
  }),

  DetachVolume: action(['VolumeId!', 'InstanceId', 'Device', 'Force'], (cloud, input) => {
    const volume = find(cloud, 'volumes', input.VolumeId);
    const attachment =
      volume.attachment ?? refuse('IncorrectState', `Volume '${volume.id}' is in the '${volume.state}' state.`);
    const { InstanceId = attachment.instanceId, Device = attachment.device } = input;
    if (InstanceId !== attachment.instanceId || Device !== attachment.device) {
      refuse(
        'InvalidAttachment.NotFound',
        `The volume ${volume.id} is not attached to instance ${InstanceId} at ${Device}`,
      );
    }
    const instance = follow(cloud, 'instances', InstanceId);
    if (Device === follow(cloud, 'images', instance.imageId).rootDevice && instance.state !== 'stopped') {
      refuse('IncorrectState', `Unable to detach root volume '${volume.id}' from instance '${InstanceId}'`);
    }
    attachment.state = 'detaching';
    const reply = renderAttachment(volume);
    if (input.Force) finishDetaching(cloud, volume);
    else cloud.schedule('volumeAttachmentSettles', volume.id, SECONDS.volumeChange);
    return reply;
  }),

  DeleteVolume: action(['VolumeId!'], (cloud, input) => {
    const volume = find(cloud, 'volumes', input.VolumeId);
    checkAvailable(volume);
    volume.state = 'deleting';
    cloud.schedule('volumeSettles', volume.id, SECONDS.volumeChange);
  }),
} satisfies Actions<Ec2.EC2>;
