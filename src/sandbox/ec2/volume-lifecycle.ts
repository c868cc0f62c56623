import type * as Ec2 from '@aws-sdk/client-ec2';
import type { Cloud } from '../cloud.js';
import { digest, isAmong, isBetween, lookup, type Table, without } from '../data.js';
import { badCombination, badValue, refuse } from '../errors.js';
import { SECONDS } from '../timings.js';
import { find, follow } from './resources.js';
import type { Volume, VolumeSettings } from './state.js';

type Range = [least: number, most: number];

const LIMITS: Table<{ size: Range; iops?: Range; iopsPerGib?: number }> = {
  gp2: { size: [1, 16384] },
  gp3: { size: [1, 65536], iops: [3000, 80000], iopsPerGib: 500 },
  io1: { size: [4, 16384], iops: [100, 64000], iopsPerGib: 50 },
  io2: { size: [4, 65536], iops: [100, 256000], iopsPerGib: 1000 },
  st1: { size: [125, 16384] },
  sc1: { size: [125, 16384] },
  standard: { size: [1, 1024] },
};

export const takesIops = (type: string): boolean => lookup(LIMITS, type)?.iops !== undefined;

/** Checks the settings against the volume type, and fills in its defaults. */
export function completeSettings({ size, type, iops, throughput }: VolumeSettings): VolumeSettings {
  const limits = lookup(LIMITS, type) ?? badValue(`Invalid volume type '${type}'`);
  if (!isBetween(size, ...limits.size)) badValue(`A size of ${size} GiB is invalid for ${type} volumes.`);
  if (iops !== undefined && !limits.iops) {
    badCombination(`The parameter iops is not supported for ${type} volumes.`);
  }
  if (throughput !== undefined && type !== 'gp3') {
    badCombination(`The throughput parameter is not supported for ${type} volumes.`);
  }
  if (!limits.iops) return { size, type, iops: type === 'gp2' ? Math.min(16000, Math.max(100, size * 3)) : undefined };
  const [least, most] = limits.iops;
  const provisioned =
    iops ?? (type === 'gp3' ? least : badCombination(`The parameter iops must be specified for ${type} volumes.`));
  if (!isBetween(provisioned, least, Math.min(most, Math.max(least, size * (limits.iopsPerGib ?? 0))))) {
    badValue(`${provisioned} IOPS is invalid for a ${type} volume of ${size} GiB.`);
  }
  if (throughput !== undefined && !isBetween(throughput, 125, Math.min(2000, provisioned / 4))) {
    badValue(`A throughput of ${throughput} is invalid with ${provisioned} IOPS.`);
  }
  return { size, type, iops: provisioned, throughput: type === 'gp3' ? (throughput ?? 125) : undefined };
}

/** A key id or alias reads back as the key's ARN. */
function keyArn(cloud: Cloud, key = 'alias/aws/ebs'): string {
  const alias = /(?:^|:)(alias\/.+)/.exec(key)?.[1];
  if (!alias) return key.startsWith('arn:') ? key : cloud.arn('kms', `key/${key}`);
  return cloud.arn('kms', `key/${digest(alias).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5')}`);
}

type VolumeFields = Omit<Volume, 'id' | 'tags' | 'zone' | 'state'>;

/** What CreateVolume and a launch's disk have in common. */
export const VOLUME_FIELDS = ['VolumeType', 'Iops', 'Throughput', 'Encrypted', 'KmsKeyId', 'SnapshotId'] as const;

/** Checks a request for a new volume, and changes nothing. */
export function readVolumeRequest(cloud: Cloud, request: Ec2.EbsBlockDevice): VolumeFields {
  const snapshot = request.SnapshotId ? find(cloud, 'snapshots', request.SnapshotId) : undefined;
  const size =
    request.VolumeSize ??
    snapshot?.size ??
    refuse('MissingParameter', 'The request must contain the parameter size or snapshotId');
  if (snapshot && size < snapshot.size) {
    badValue(`Volume of size ${size}GB is smaller than snapshot '${snapshot.id}', expect size >= ${snapshot.size}GB`);
  }
  const encrypted = Boolean(request.Encrypted || snapshot?.encrypted);
  if (request.KmsKeyId && !encrypted) {
    refuse('InvalidParameterDependency', 'The parameter KmsKeyId requires the parameter Encrypted to be set.');
  }
  return {
    ...completeSettings({
      size,
      type: request.VolumeType ?? 'gp2',
      iops: request.Iops,
      throughput: request.Throughput,
    }),
    encrypted,
    kmsKey: encrypted ? keyArn(cloud, request.KmsKeyId) : undefined,
    snapshotId: snapshot?.id,
    createdAt: cloud.now,
    modifications: [],
  };
}

/** `/dev/sdf` and `/dev/xvdf` are one attachment point. */
export const attachmentPoint = (device: string): string =>
  device.replace(/^(\/dev\/)?(sd|xvd)/, '').replace(/^a1$/, 'a');

export function checkDeviceName(device: string): void {
  if (!/^(\/dev\/)?(sd|xvd)[a-z]{1,2}\d*$/.test(device)) {
    badValue(`Value (${device}) for parameter device is invalid.`);
  }
}

export function finishDetaching(cloud: Cloud, volume: Volume): void {
  const instance = follow(cloud, 'instances', volume.attachment?.instanceId);
  instance.volumeIds = without(instance.volumeIds, volume.id);
  delete volume.attachment;
}

export function settleVolume(cloud: Cloud, id: string): void {
  const volume = cloud.state.volumes[id];
  const canBeMade = !isAmong(cloud.state.hooks.disabledKeys, volume?.kmsKey);
  if (volume?.state === 'creating' && canBeMade) volume.state = 'available';
  else if (volume?.state !== 'available') delete cloud.state.volumes[id];
}

export function settleVolumeAttachment(cloud: Cloud, id: string): void {
  const volume = cloud.state.volumes[id];
  if (!volume?.attachment || volume.attachment.state === 'attached') return;
  const { attachment } = volume;
  const held =
    cloud.state.hooks.mountedVolumes.includes(id) && cloud.state.instances[attachment.instanceId]?.state !== 'stopped';
  if (attachment.state === 'attaching') attachment.state = 'attached';
  else if (held) attachment.state = 'busy';
  else finishDetaching(cloud, volume);
}

export function advanceVolumeModification(cloud: Cloud, id: string): void {
  const volume = cloud.state.volumes[id];
  const modification = volume?.modifications.at(-1);
  if (!volume || !modification) return;
  if (modification.state === 'optimizing') {
    modification.state = 'completed';
    return;
  }
  modification.state = 'optimizing';
  Object.assign(volume, { iops: undefined, throughput: undefined }, modification.to);
  cloud.schedule('volumeModificationAdvances', id, SECONDS.volumeOptimizing);
}
