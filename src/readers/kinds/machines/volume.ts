import { listVolumes } from '../../../aws/listings.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';
import { attachmentOf, toStorage } from './disks.js';

export const volume: Reader<'Volume'> = {
  filters: { id: 'volume-id' },

  list: async ({ aws }, filters) =>
    (await listVolumes(aws, filters))
      .filter(({ State }) => State !== 'deleted')
      .map((found) => {
        const given = attachmentOf(found);
        const attachTo = given && { instance: given.InstanceId ?? '', device: given.Device ?? '' };
        const attachment = attachTo && {
          ...attachTo,
          state: given.State ?? '',
          isDeletedWithInstance: given.DeleteOnTermination ?? false,
        };
        return {
          id: found.VolumeId ?? '',
          tags: fromAwsTags(found.Tags),
          fields: { zone: found.AvailabilityZone ?? '', ...toStorage(found), attachTo },
          facts: { phase: found.State ?? '', attachment },
          // Not its instance: terminating that sets the volume free.
          holds: [],
          createdAt: found.CreateTime?.toISOString(),
          isGoing: found.State === 'deleting' || undefined,
        };
      }),
};
