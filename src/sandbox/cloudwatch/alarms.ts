import type * as CloudWatch from '@aws-sdk/client-cloudwatch';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { canonical, hasRepeats, isAmong, lookup, type Pair, store, type Tags, toPairs } from '../data.js';
import { checkRange, invalid, refuse, unsupported } from '../errors.js';
import { paginate } from '../paging.js';
import { mergeTags, type TagRules } from '../tag-rules.js';
import { COMPARISONS, stateOf, termsOf } from './evaluation.js';
import { metricOf } from './metrics.js';
import type { Alarm, CompositeAlarmSettings, MetricAlarmSettings } from './state.js';
import { STATISTICS } from './statistics.js';

const TAG_RULES: TagRules = {
  invalidCode: 'InvalidParameterValue',
  repeatedCode: 'InvalidParameterValue',
  tooManyCode: 'InvalidParameterValue',
};

const COMMON_PARAMETERS = [
  'AlarmName!',
  'AlarmDescription',
  'ActionsEnabled',
  'AlarmActions',
  'OKActions',
  'InsufficientDataActions',
  'ActionConfiguration',
  'Tags',
] as const;

const EXTENDED_STATISTIC = /^((p|tm|tc|ts|wm)(100|\d\d?(\.\d{1,10})?)|IQM|(PR|TC|TM|TS|WM)\([\d.%]*:[\d.%]*\))$/;

export const alarmArn = (cloud: Cloud, name: string): string => cloud.arn('cloudwatch', `alarm:${name}`);

export function alarmAt(cloud: Cloud, arn: string): Alarm | undefined {
  const prefix = alarmArn(cloud, '');
  return arn.startsWith(prefix) && cloud.sees(arn) ? lookup(cloud.state.alarms, arn.slice(prefix.length)) : undefined;
}

const findAlarm = (cloud: Cloud, arn: string): Alarm =>
  alarmAt(cloud, arn) ?? refuse('ResourceNotFoundException', `${arn} does not exist`, 404);

const childrenOf = (alarm: Alarm): string[] =>
  alarm.type === 'CompositeAlarm' ? termsOf(alarm.settings.AlarmRule).flat() : [];

function checkCommon(name: string, settings: MetricAlarmSettings | CompositeAlarmSettings): void {
  if (!/^\P{Cc}{1,255}$/u.test(name)) invalid('An alarm name has 1 to 255 characters, and no control character');
  checkRange('The length of AlarmDescription', settings.AlarmDescription?.length, 0, 1024);
  for (const actions of [settings.AlarmActions, settings.OKActions, settings.InsufficientDataActions]) {
    checkRange('The number of actions', actions?.length, 0, 5);
    for (const arn of actions ?? [])
      if (!/^arn:[^:]+:[^:]+:[^:]*:[^:]*:./.test(arn)) invalid(`Invalid arn syntax: ${arn}`);
  }
}

function checkSingleMetric(settings: MetricAlarmSettings): void {
  const { Statistic, ExtendedStatistic, Dimensions = [], EvaluationPeriods = 1 } = settings;
  need(settings.MetricName, 'MetricName');
  need(settings.Namespace, 'Namespace');
  if (!Statistic === !ExtendedStatistic) invalid('Exactly one of Statistic and ExtendedStatistic must be specified');
  if (Statistic ? !lookup(STATISTICS, Statistic) : !EXTENDED_STATISTIC.test(String(ExtendedStatistic)))
    invalid(`The statistic '${Statistic ?? ExtendedStatistic}' is not supported`);
  if (settings.EvaluateLowSampleCountPercentile && !ExtendedStatistic)
    invalid('EvaluateLowSampleCountPercentile is only for percentiles');
  checkRange('The number of dimensions', Dimensions.length, 0, 30);
  if (Dimensions.some(({ Name, Value }) => !Name || !Value) || hasRepeats(Dimensions.map(({ Name }) => Name)))
    invalid('Each dimension needs a name of its own and a value');
  const period = need(settings.Period, 'Period');
  if (!isAmong([10, 20, 30], period) && (period < 60 || period % 60 !== 0))
    invalid('Period must be 10, 20, 30 or a multiple of 60');
  if (period < 60 && settings.Namespace?.startsWith('AWS/'))
    invalid('Only a period of at least 60 s is supported for metrics in the "AWS/" namespaces');
  checkRange('Period times EvaluationPeriods', period * EvaluationPeriods, 1, period < 3600 ? 86_400 : 604_800);
}

function checkMetricAlarm(settings: MetricAlarmSettings): void {
  const { EvaluationPeriods = 1, ComparisonOperator, TreatMissingData = 'missing' } = settings;
  if (!lookup(COMPARISONS, ComparisonOperator)) unsupported(`the comparison ${ComparisonOperator}`);
  if (!isAmong(['breaching', 'notBreaching', 'ignore', 'missing'], TreatMissingData))
    invalid(`TreatMissingData '${TreatMissingData}' is not supported`);
  checkRange('DatapointsToAlarm', settings.DatapointsToAlarm, 1, EvaluationPeriods);
  if (!settings.Metrics) checkSingleMetric(settings);
  else if (settings.MetricName ?? settings.Namespace ?? settings.Period ?? settings.Statistic)
    invalid('Metrics cannot be combined with the parameters of a single metric');
}

/** A put overwrites any alarm of its name whole. Only a new alarm gets the tags of the request. */
function tagsAfterPut(cloud: Cloud, name: string, type: Alarm['type'], given: Pair[] | undefined): Tags {
  const tags = mergeTags(TAG_RULES, {}, given);
  const existing = lookup(cloud.state.alarms, name);
  if (existing && existing.type !== type) invalid(`An alarm of another type is named ${name}`);
  if (!existing) cloud.startLag(alarmArn(cloud, name));
  return existing?.tags ?? tags;
}

const render = (cloud: Cloud, alarm: Alarm): CloudWatch.MetricAlarm & CloudWatch.CompositeAlarm => ({
  AlarmName: alarm.name,
  AlarmArn: alarmArn(cloud, alarm.name),
  StateValue: stateOf(cloud.state, alarm),
  ActionsEnabled: true,
  AlarmActions: [],
  OKActions: [],
  InsufficientDataActions: [],
  ...(alarm.type === 'MetricAlarm' && { Dimensions: [] }),
  ...alarm.settings,
});

function select(cloud: Cloud, input: CloudWatch.DescribeAlarmsInput): Alarm[] {
  const { AlarmNames, AlarmNamePrefix = '', AlarmTypes, ParentsOfAlarmName: child } = input;
  const all = Object.values(cloud.state.alarms).filter(({ name }) => cloud.sees(alarmArn(cloud, name)));
  if (AlarmNames && AlarmNamePrefix) invalid('AlarmNames and AlarmNamePrefix are mutually exclusive');
  if (child && (AlarmNames || AlarmNamePrefix || AlarmTypes)) invalid('ParentsOfAlarmName takes no other filter');
  checkRange('The number of AlarmNames', AlarmNames?.length, 0, 100);
  if (child) return all.filter((alarm) => childrenOf(alarm).includes(child));
  return all
    .filter(({ type }) => isAmong(AlarmTypes ?? ['MetricAlarm'], type))
    .filter(({ name }) => AlarmNames?.includes(name) ?? name.startsWith(AlarmNamePrefix));
}

export const cloudWatchActions = {
  PutMetricAlarm: action(
    [
      ...COMMON_PARAMETERS,
      'Namespace',
      'MetricName',
      'Dimensions',
      'Statistic',
      'ExtendedStatistic',
      'Unit',
      'Period',
      'Metrics',
      'EvaluationPeriods!',
      'DatapointsToAlarm',
      'Threshold!',
      'ComparisonOperator!',
      'TreatMissingData',
      'EvaluateLowSampleCountPercentile',
      'EvaluationWindow',
      'WarmUpConfiguration',
    ],
    (cloud, { AlarmName: name, Tags, ...settings }) => {
      checkCommon(name, settings);
      checkMetricAlarm(settings);
      const tags = tagsAfterPut(cloud, name, 'MetricAlarm', Tags);
      const found = lookup(cloud.state.alarms, name);
      const existing = found?.type === 'MetricAlarm' ? found : undefined;
      const isSameMetric = existing && canonical(metricOf(existing.settings)) === canonical(metricOf(settings));
      const history = { state: existing?.state ?? 'INSUFFICIENT_DATA', recent: isSameMetric ? existing.recent : [] };
      store(cloud.state.alarms, name, { type: 'MetricAlarm', name, tags, settings, ...history });
    },
  ),

  PutCompositeAlarm: action([...COMMON_PARAMETERS, 'AlarmRule!'], (cloud, { AlarmName: name, Tags, ...settings }) => {
    checkCommon(name, settings);
    for (const child of termsOf(settings.AlarmRule).flat()) {
      const { type } = lookup(cloud.state.alarms, child) ?? invalid(`The alarm ${child} in the rule does not exist`);
      if (type === 'CompositeAlarm') unsupported('a composite alarm in the rule of another');
    }
    const tags = tagsAfterPut(cloud, name, 'CompositeAlarm', Tags);
    store(cloud.state.alarms, name, { type: 'CompositeAlarm', name, tags, settings });
  }),

  DescribeAlarms: action(
    ['AlarmNames', 'AlarmNamePrefix', 'AlarmTypes', 'ParentsOfAlarmName', 'MaxRecords', 'NextToken'],
    (cloud, input): CloudWatch.DescribeAlarmsOutput => {
      checkRange('MaxRecords', input.MaxRecords, 1, 100);
      const request = { token: input.NextToken, size: input.MaxRecords ?? 50 };
      const page = paginate(cloud, select(cloud, input), ({ name }) => name, request);
      const describe = (alarm: Alarm) =>
        input.ParentsOfAlarmName
          ? { AlarmName: alarm.name, AlarmArn: alarmArn(cloud, alarm.name) }
          : render(cloud, alarm);
      const ofType = (wanted: Alarm['type']) => page.items.filter(({ type }) => type === wanted).map(describe);
      return { MetricAlarms: ofType('MetricAlarm'), CompositeAlarms: ofType('CompositeAlarm'), NextToken: page.token };
    },
  ),

  // A name that no alarm has is skipped.
  DeleteAlarms: action(['AlarmNames!'], ({ state }, { AlarmNames: names }) => {
    checkRange('The number of AlarmNames', names.length, 1, 100);
    const held = Object.values(state.alarms)
      .flatMap(childrenOf)
      .find((child) => names.includes(child));
    if (held) invalid(`Cannot delete ${held} as there are composite alarm(s) depending on it.`);
    for (const name of names) delete state.alarms[name];
  }),

  ListTagsForResource: action(['ResourceARN!'], (cloud, { ResourceARN }) => ({
    Tags: toPairs(findAlarm(cloud, ResourceARN).tags),
  })),

  TagResource: action(['ResourceARN!', 'Tags!'], (cloud, input) => {
    const alarm = findAlarm(cloud, input.ResourceARN);
    alarm.tags = mergeTags(TAG_RULES, alarm.tags, input.Tags);
  }),

  UntagResource: action(['ResourceARN!', 'TagKeys!'], (cloud, input) => {
    const { tags } = findAlarm(cloud, input.ResourceARN);
    for (const key of input.TagKeys) delete tags[key];
  }),
} satisfies Actions<CloudWatch.CloudWatch>;
