import { listVolumes } from '../../../aws/listings.js';
import { normalPerformance } from '../../../model/kinds/machines/disks.js';
import { volume as model } from '../../../model/kinds/machines/volume.js';
import { readSettings } from '../../../model/setting.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';
import { attachmentOf } from './disks.js';

export const volume: Reader<'Volume'> = {
  filters: { id: 'volume-id' },

  list: async ({ aws }, filters) =>
    (await listVolumes(aws, filters))
      .filter(({ State }) => State !== 'deleted')
      .map((found) => {
        const attachment = attachmentOf(found);
        const attachTo = attachment && { instance: attachment.instance, device: attachment.device };
        const settings = readSettings(model.fields, found);
        const { iops, throughput } = normalPerformance(settings);
        return {
          id: found.VolumeId,
          tags: fromAwsTags(found.Tags),
          fields: { ...settings, zone: found.AvailabilityZone, iops, throughput, attachTo },
          facts: { phase: found.State, attachment },
          // A volume does not hold its instance: terminating that sets the volume free.
          holds: [],
          createdAt: found.CreateTime?.toISOString(),
          isGoing: found.State === 'deleting' || undefined,
        };
      }),
};
