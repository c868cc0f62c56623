import { listFlowLogs } from '../../../aws/listings.js';
import { flowLog as model, normalDestination } from '../../../model/kinds/network/flow-log.js';
import { readSettings } from '../../../model/setting.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';

export const flowLog: Reader<'FlowLog'> = {
  filters: { id: 'flow-log-id' },

  list: async ({ aws }, filters) =>
    (await listFlowLogs(aws, filters)).map((found) => {
      const to = normalDestination(found.LogDestination || found.LogGroupName || '');
      return {
        id: found.FlowLogId,
        tags: fromAwsTags(found.Tags),
        fields: { of: found.ResourceId, to, ...readSettings(model.fields, found, { to }) },
        facts: { delivery: found.DeliverLogsErrorMessage || found.DeliverLogsStatus?.toLowerCase() },
        holds: [found.ResourceId],
        createdAt: found.CreationTime?.toISOString(),
      };
    }),
};
