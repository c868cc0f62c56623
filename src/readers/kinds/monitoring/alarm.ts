import { listAlarms, readAlarmTags } from '../../../aws/alarms.js';
import type { Aws } from '../../../aws/aws.js';
import type { Listed } from '../../../aws/listings.js';
import { having } from '../../../aws/replies.js';
import { filterKeys, isDefined, keyOfValue, sortedSet } from '../../../model/collections.js';
import type { Fields } from '../../../model/kinds/index.js';
import {
  type AlarmExtras,
  COMPARISONS,
  EXTRA_PARAMETERS,
  alarm as model,
} from '../../../model/kinds/monitoring/alarm.js';
import { DIMENSION_NAMES, idInDimension, WATCHED_KINDS } from '../../../model/kinds/monitoring/metrics.js';
import { PLAIN_STATISTICS } from '../../../model/kinds/monitoring/statistics.js';
import { poolId } from '../../../model/kinds/pools/auto-scaling-group.js';
import { policyInArn } from '../../../model/kinds/pools/policies.js';
import { readSettings } from '../../../model/setting.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Found, Reader, Reading } from '../../reader.js';

function toFields(found: Listed<typeof listAlarms>): Fields<'Alarm'> {
  const comparison = keyOfValue(COMPARISONS, found.ComparisonOperator);
  const dimensions = (found.Dimensions ?? []).map((one) => having(one, 'Name', 'Value'));
  return {
    ...readSettings(model.fields, found),
    ...(comparison && { [comparison]: found.Threshold }),
    namespace: found.Namespace,
    dimensions: Object.fromEntries(dimensions.map(({ Name, Value }) => [Name, Value])),
    statistic: keyOfValue(PLAIN_STATISTICS, found.Statistic) ?? found.ExtendedStatistic,
    notify: sortedSet(found.AlarmActions ?? []),
  };
}

/** Without those that say what AWS assumes anyway. */
function toExtras(found: Listed<typeof listAlarms>): AlarmExtras {
  const given = EXTRA_PARAMETERS.map((name) => [name, found[name]] as const).map(([name, value]) => [
    name,
    Array.isArray(value) ? sortedSet(value) : value,
  ]);
  const isUsual = (value: unknown) => !isDefined(value) || value === true || String(value) === '';
  return filterKeys(Object.fromEntries(given), (_, value) => !isUsual(value));
}

/** Every alarm but those that Auto Scaling keeps for its policies, of which an account may have thousands. */
async function listWithoutTags(aws: Aws): Promise<Found<'Alarm'>[]> {
  const [all, balancing] = await Promise.all([listAlarms(aws), aws.arn('elasticloadbalancing', '')]);
  return all
    .filter(({ AlarmName }) => !AlarmName.startsWith('TargetTracking-'))
    .map((found) => {
      const fields = toFields(found);
      const watched = WATCHED_KINDS.flatMap((kind) => {
        const value = fields.dimensions[DIMENSION_NAMES[kind]];
        return value ? [[kind, idInDimension(kind, value, balancing)]] : [];
      });
      const facts = { state: found.StateValue, watched: Object.fromEntries(watched), extras: toExtras(found) };
      return { id: found.AlarmArn, awsName: found.AlarmName, tags: {}, fields, facts, holds: [] };
    });
}

/** No listing has tags, so each alarm takes a call. */
async function withTags(aws: Aws, alarms: Found<'Alarm'>[]): Promise<Found<'Alarm'>[]> {
  const reads = alarms.map(async (one) => {
    const tags = await readAlarmTags(aws, one.id);
    return tags ? [{ ...one, tags }] : [];
  });
  return (await Promise.all(reads)).flat();
}

export const alarm: Reader<'Alarm'> = {
  list: async ({ aws }) => withTags(aws, await listWithoutTags(aws)),
  async among({ aws }, isSought) {
    const all = await listWithoutTags(aws);
    return withTags(
      aws,
      all.filter(({ id, awsName = id }) => isSought(id) || isSought(awsName)),
    );
  },
};

export async function readAlarmState(name: string, { aws }: Reading): Promise<string | null> {
  const [found] = await listAlarms(aws, [name]);
  return found ? (found.StateValue ?? 'INSUFFICIENT_DATA') : null;
}

/** The alarms that watch any of these resources, or that scale one. */
export async function alarmsOn(resources: Resource[], { aws }: Reading): Promise<Found<'Alarm'>[]> {
  const ids = new Set(resources.map(({ id }) => id));
  const all = await listWithoutTags(aws);
  const scaledBy = ({ notify }: Fields<'Alarm'>) => notify.flatMap((arn) => policyInArn(arn)?.pool ?? []).map(poolId);
  const watching = all.filter(({ fields, facts }) =>
    [...Object.values(facts.watched), ...scaledBy(fields)].some((id) => ids.has(id)),
  );
  return withTags(aws, watching);
}
