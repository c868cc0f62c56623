import { listAlarms, readAlarmTags } from '../../aws/alarms.js';
import type { ActionOf } from '../../model/actions.js';
import { StepError } from '../job.js';
import { deletedOn, type Policies, SAFE, UNTAGGING } from '../policy.js';
import { ownerDiffers } from './owner-tags.js';

export const CLOUDWATCH: Policies<ActionOf<'cloudwatch'>> = {
  'cloudwatch:TagResource': SAFE,
  'cloudwatch:UntagResource': UNTAGGING,
  'cloudwatch:PutMetricAlarm': {
    resend: 'same reply',
    // A put overwrites whatever has its name, and the plan may be minutes or days old.
    async before(aws, { AlarmName, Tags }) {
      const [found] = await listAlarms(aws, [AlarmName]);
      const tags = found && (await readAlarmTags(aws, found.AlarmArn));
      if (!tags || !ownerDiffers(tags, Tags)) return;
      const fix = 'Choose another awsName, or take it over with lifecycle.adopt.';
      throw new StepError(
        `Since the plan, someone else has an alarm named "${AlarmName}". It is left as it is. ${fix}`,
      );
    },
    outputs: async (_, { AlarmName }, aws) => ({ id: await aws.arn('cloudwatch', `alarm:${AlarmName}`) }),
  },
  'cloudwatch:DeleteAlarms': deletedOn('ResourceNotFound'),
};
