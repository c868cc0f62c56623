import type { CreateVolumeRequest, Volume } from '@aws-sdk/client-ec2';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { decoded, defaulted, optional, required } from '../../schema.js';
import { settingsIn } from '../../setting.js';
import { anyOf, flag, object } from '../../values.js';
import { zone } from '../network/subnet.js';
import { checkStorage, deviceName, STORAGE_FIELDS } from './disks.js';

export interface VolumeFields {
  zone: string;
  attachTo?: { instance: Id; device?: string | undefined } | undefined;
}

export interface VolumeFacts {
  phase?: string | undefined;
  attachment?: { state: string; instance: Id; device: string; isDeletedWithInstance?: boolean | undefined } | undefined;
}

const attachment = decoded(
  anyOf(
    reference('Instance'),
    object({
      instance: required(reference('Instance'), 'The instance.'),
      device: optional(deviceName, 'By default a free one from /dev/sdf to /dev/sdp, which is then kept.'),
    }),
  ),
  (value) => ('refersTo' in value ? { instance: value, device: undefined } : value),
);

const setting = settingsIn<Volume, CreateVolumeRequest>();

export const volume = defineKind<VolumeFields, VolumeFacts>()({
  summary: 'A disk that outlives the machines that it is attached to.',
  ownedBy: { tags: 'ec2', type: 'volume' },
  holdsData: true,
  fields: {
    zone: setting(
      optional(zone, 'By default that of the instance that it is first attached to.', { change: 'replace' }),
      { at: 'AvailabilityZone' },
    ),
    ...STORAGE_FIELDS,
    encrypted: setting(defaulted(flag, true, "The account's settings can force it on.", { change: 'replace' }), {
      at: 'Encrypted',
    }),
    attachTo: optional(attachment, 'Its instance. It is never force-detached.'),
  },
  check(spec, refuse) {
    checkStorage(spec, false, '/spec', refuse);
    if (!spec.zone && !spec.attachTo) refuse('/spec', 'It has no zone.', 'Add zone, or attachTo.');
  },
  status: ({ zone, size, type, attachTo }, { phase }, id) => ({
    phase,
    zone,
    providerId: `aws://${zone}/${id}`,
    size,
    type,
    instance: attachTo?.instance,
    device: attachTo?.device,
  }),
});
