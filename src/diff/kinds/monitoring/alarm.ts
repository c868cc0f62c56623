import type { PutMetricAlarmInput } from '@aws-sdk/client-cloudwatch';
import { orNothing, sortedEntries, sortedSet, valueOfKey, without } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import type { FieldName, Fields } from '../../../model/kinds/index.js';
import {
  type AlarmExtras,
  alarmName,
  COMPARISON_NAMES,
  COMPARISONS,
  MOST_ACTIONS,
  alarm as model,
} from '../../../model/kinds/monitoring/alarm.js';
import { DIMENSION_NAMES } from '../../../model/kinds/monitoring/metrics.js';
import { PLAIN_STATISTICS } from '../../../model/kinds/monitoring/statistics.js';
import { poolId } from '../../../model/kinds/pools/auto-scaling-group.js';
import { policyInArn } from '../../../model/kinds/pools/policies.js';
import { writeSettings } from '../../../model/setting.js';
import type { Resource } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import { alsoIgnoring } from '../../contract/declaring.js';
import type { Drafter } from '../../contract/drafter.js';
import { continuedIn } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { ownTags } from '../../contract/ownership.js';
import { worthWatching } from '../pools/canary/canary.js';
import { promotionsOf } from '../pools/canary/promotion.js';
import { watchesOldSide } from '../pools/canary/sides.js';
import { policiesCalledBy, policyInPlaceholder, poolsScaledBy } from '../pools/policies.js';
import { kindsFollowedBy, resolveSource, valueOfDimension } from './watched.js';

type AlarmFields = Fields<'Alarm'>;

const plainStatisticOf = ({ statistic }: AlarmFields) => valueOfKey(PLAIN_STATISTICS, statistic);

/** A put replaces the whole alarm, so what others have set on it is sent again, as far as it still fits. */
function carryExtras(live: Resource<'Alarm'> | undefined, wanted: AlarmFields): { kept: AlarmExtras; drops: string[] } {
  if (!live) return { kept: {}, drops: [] };
  const kept = { ...live.facts.extras };
  const drops: string[] = [];
  function dropIf(isUnfit: boolean, name: keyof AlarmExtras, noun: string): void {
    if (!isUnfit || kept[name] === undefined) return;
    drops.push(noun);
    kept[name] = undefined;
  }
  const { metric, namespace, periods } = live.fields;
  // The console spells out "3 out of 3", which is to stay all of them.
  if (kept.DatapointsToAlarm === periods) kept.DatapointsToAlarm = wanted.periods;
  const { DatapointsToAlarm: needed = 0, Unit } = kept;
  dropIf(needed > wanted.periods, 'DatapointsToAlarm', `firing at ${needed} out of ${periods} periods`);
  dropIf(metric !== wanted.metric || namespace !== wanted.namespace, 'Unit', `the unit ${Unit}`);
  dropIf(
    Boolean(plainStatisticOf(wanted)),
    'EvaluateLowSampleCountPercentile',
    'its rule for periods with few samples',
  );
  return { kept, drops };
}

function put(AlarmName: string, wanted: AlarmFields, steps: Drafter<'Alarm'>) {
  const live = continuedIn(steps.node);
  const { kept, drops } = carryExtras(live, wanted);
  const comparison = COMPARISON_NAMES.find((name) => wanted[name] !== undefined);
  const Statistic = plainStatisticOf(wanted);
  const dimensions = sortedEntries(wanted.dimensions);
  const input: PutMetricAlarmInput = {
    ...kept,
    ...writeSettings(model.fields, wanted),
    AlarmName,
    Namespace: wanted.namespace,
    Dimensions: orNothing(dimensions.map(([Name, value]) => ({ Name, Value: valueOfDimension(Name, value, steps) }))),
    Statistic,
    ExtendedStatistic: Statistic ? undefined : wanted.statistic,
    ComparisonOperator: comparison && COMPARISONS[comparison],
    Threshold: comparison && wanted[comparison],
    AlarmActions: orNothing(wanted.notify),
    // AWS ignores these for an alarm that exists. They tell the executor whose it has to be.
    Tags: toAwsTags(steps.tags),
  };
  const watched = Object.values(live?.facts.watched ?? {});
  const isMoving = watched.some((id) => !dimensions.some(([, value]) => value === id));
  const released = without(live?.fields.notify ?? [], wanted.notify).flatMap((arn) => policyInArn(arn)?.pool ?? []);
  return { input, relations: { drops, unwatches: [...(isMoving ? watched : []), ...released.map(poolId)] } };
}

function describeAction(action: string): string {
  const live = policyInArn(action);
  if (live) return `the policy ${live.name} of ${live.pool}`;
  const planned = policyInPlaceholder(action);
  return planned ? `the new policy ${planned.name} of ${planned.pool}` : action;
}

export const alarm: KindDiff<'Alarm'> = {
  ownership: ownTags({
    set: (tags, steps) =>
      steps.call('set tags', 'cloudwatch:TagResource', { ResourceARN: steps.id, Tags: toAwsTags(tags) }),
    remove: (TagKeys, steps) =>
      steps.call('remove tags', 'cloudwatch:UntagResource', { ResourceARN: steps.id, TagKeys }),
  }),

  // The four comparisons are one threshold to AWS.
  expand: (declared) =>
    COMPARISON_NAMES.reduce(
      (widened, name) => alsoIgnoring(widened, name, COMPARISON_NAMES),
      alsoIgnoring(declared, 'of', ['namespace', 'dimensions']),
    ),

  resolve(spec, scope) {
    const { statistic, above, below, atLeast, atMost } = spec;
    const notify = sortedSet([...spec.notify, ...policiesCalledBy(scope)]);
    if (notify.length > MOST_ACTIONS) {
      const cause = `With the step policies that it calls, it has ${notify.length} actions, and AWS allows ${MOST_ACTIONS}.`;
      scope.refuse('/spec/notify', cause, 'Declare a second alarm for some of them.');
    }
    return { ...resolveSource(spec, scope), statistic, above, below, atLeast, atMost, notify };
  },

  observe({ fields, facts }, _, scope) {
    const followed = kindsFollowedBy(scope).flatMap((kind) => {
      const id = facts.watched[kind];
      return id ? [[DIMENSION_NAMES[kind], id]] : [];
    });
    return { ...fields, dimensions: { ...fields.dimensions, ...Object.fromEntries(followed) } };
  },

  forces: (live, _, scope) => [
    ...(live.fields.namespace ? [] : ['type']),
    ...(watchesOldSide(live, scope) ? ['dimensions'] : []),
  ],

  leftBehind: ({ fields }) => (fields.namespace ? [] : ['its expression over several metrics or alarms']),

  create(wanted, steps) {
    const { input, relations } = put(steps.awsName, wanted, steps);
    steps.create('cloudwatch:PutMetricAlarm', input, { ...relations, uses: [worthWatching(steps.id)] });
    return {};
  },

  update(existing, wanted, steps) {
    if (!differs(existing, wanted)) return;
    const { input, relations } = put(alarmName(steps.id), wanted, steps);
    const fields = Object.keys({ ...existing, ...wanted }) as FieldName<'Alarm'>[];
    // It watches and scales the old side of a canary for as long as that may get all the traffic back.
    const concerned = [...Object.values(wanted.dimensions), ...poolsScaledBy(steps).map(({ id }) => id)];
    const isMoving = differs([existing.dimensions, existing.notify], [wanted.dimensions, wanted.notify]);
    const uses = isMoving ? promotionsOf(concerned, steps) : [];
    steps.changing(fields, () => steps.call('change', 'cloudwatch:PutMetricAlarm', input, { ...relations, uses }));
  },

  delete({ id, facts }, steps) {
    const { node, graph } = steps;
    // A successor comes first, unless it needs the name.
    const uses = node.declared && !graph.holdsWantedName(id) ? [node.id] : [];
    const unwatches = Object.values(facts.watched);
    steps.delete('cloudwatch:DeleteAlarms', { AlarmNames: [alarmName(id)] }, { uses, unwatches });
  },

  show: ({ notify }) => ({ notify: notify.map(describeAction) }),
};
