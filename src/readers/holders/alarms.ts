import { alarmName } from '../../model/kinds/monitoring/alarm.js';
import type { Search } from './search.js';
import { idsOf } from './search.js';

/** AWS deletes no alarm that is in the rule of a composite one. */
export const compositeAlarms: Search = async (ids, { aws }) => {
  const reads = idsOf('Alarm', ids).map(async (id) => {
    const input = { ParentsOfAlarmName: alarmName(id) };
    const found = await aws.list('cloudwatch:DescribeAlarms', input, (page) => page.CompositeAlarms, ['AlarmArn']);
    return found.map(({ AlarmArn }) => ({
      ids: [AlarmArn],
      description: `the composite alarm ${alarmName(AlarmArn)}`,
      holds: [id],
    }));
  });
  return (await Promise.all(reads)).flat();
};
