import type { MetricAlarm, PutMetricAlarmInput } from '@aws-sdk/client-cloudwatch';
import { keyOfValue } from '../../collections.js';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import type { Refuse } from '../../problem.js';
import { referenceAmong } from '../../reference.js';
import { type DecodedProperties, decoded, defaulted, optional, required, type Schema } from '../../schema.js';
import { settingsIn } from '../../setting.js';
import { anyOf, integer, mapOf, matching, oneOf, oneOrMany, seconds, text } from '../../values.js';
import {
  BALANCER_NAMESPACES,
  dimensionNamesOf,
  isPerBalancer,
  PER_GROUP_METRICS,
  USUAL_METRICS,
  WATCHED_KINDS,
  type WatchedKind,
} from './metrics.js';
import { PLAIN_STATISTICS } from './statistics.js';

export const COMPARISONS = {
  above: 'GreaterThanThreshold',
  below: 'LessThanThreshold',
  atLeast: 'GreaterThanOrEqualToThreshold',
  atMost: 'LessThanOrEqualToThreshold',
} as const;

type Comparison = keyof typeof COMPARISONS;

export const COMPARISON_NAMES = Object.keys(COMPARISONS) as Comparison[];

const MISSING_DATA = { ok: 'notBreaching', alarm: 'breaching', ignore: 'ignore', insufficient: 'missing' } as const;

type MissingData = keyof typeof MISSING_DATA;

export interface AlarmFields extends Partial<Record<Comparison, number | undefined>> {
  /** Undefined for a live alarm that is not on a single metric. */
  namespace: string | undefined;
  /** In the diff, those that come from `of` hold ids, so that they follow a replacement. */
  dimensions: Record<string, string>;
  statistic: string | undefined;
  /** Sorted, and with the step policies that it calls. */
  notify: string[];
}

/** What a put would reset, and no manifest says. */
export const EXTRA_PARAMETERS = [
  'ActionsEnabled',
  'OKActions',
  'InsufficientDataActions',
  'ActionConfiguration',
  'DatapointsToAlarm',
  'Unit',
  'EvaluateLowSampleCountPercentile',
  'EvaluationWindow',
  'WarmUpConfiguration',
] as const;

export type AlarmExtras = Pick<PutMetricAlarmInput, (typeof EXTRA_PARAMETERS)[number]>;

export interface AlarmFacts {
  /** AWS's word: OK, ALARM or INSUFFICIENT_DATA. */
  state: string | undefined;
  /** The resources that its dimensions name. */
  watched: Partial<Record<WatchedKind, Id>>;
  extras: AlarmExtras;
}

export const alarmName = (arn: string): string => arn.replace(/^arn:(?:[^:]*:){4}alarm:/, '');

const watched = referenceAmong(
  WATCHED_KINDS,
  'TargetGroup/app',
  'An alarm',
  ' For anything else, give namespace and dimensions.',
);

const statistic = decoded(
  anyOf(
    oneOf(...Object.keys(PLAIN_STATISTICS)),
    matching(
      '^((p|P|tm|tc|ts|wm)(100|\\d\\d?(\\.\\d{1,10})?)|IQM|(PR|TC|TM|TS|WM)\\([\\d.%]*:[\\d.%]*\\))$',
      `${Object.keys(PLAIN_STATISTICS).join(', ')}, or a percentile such as p99`,
    ),
  ),
  (given) => given.replace(/^P(?=\d)/, 'p'),
);

export const MOST_ACTIONS = 5;

const threshold: Schema<number> = { type: 'number' };

const setting = settingsIn<MetricAlarm, PutMetricAlarmInput>();

const FIELDS = {
  of: optional(watched, 'What it watches. This gives the namespace and the dimensions, which follow a replacement.'),
  namespace: optional(text({ minLength: 1, maxLength: 255 }), "The metric's namespace; by default that of `of`."),
  dimensions: defaulted(mapOf(text({ minLength: 1, maxLength: 1024 })), {}, 'Dimensions, beside those of `of`.'),
  metric: setting(required(text({ minLength: 1, maxLength: 255 }), "The metric's name."), { at: 'MetricName' }),
  statistic: defaulted(statistic, 'average', 'What is compared in each period.'),
  above: optional(threshold, 'It fires above this. Give this or one of the next three.'),
  below: optional(threshold, 'It fires below this.'),
  atLeast: optional(threshold, 'It fires at this and above.'),
  atMost: optional(threshold, 'It fires at this and below.'),
  period: setting(defaulted(seconds(10, 604_800), 60, 'Seconds in a period.'), { at: 'Period' }),
  periods: setting(defaulted(integer(1, 8640), 3, 'How many periods in a row it takes.'), { at: 'EvaluationPeriods' }),
  missing: setting(
    defaulted(
      oneOf(...(Object.keys(MISSING_DATA) as MissingData[])),
      'ok',
      'What a period with no data counts as. `ignore` keeps the state, and `insufficient` is a state of its own.',
    ),
    {
      at: 'TreatMissingData',
      awsDefault: 'insufficient',
      spelling: {
        read: (found: string) => keyOfValue(MISSING_DATA, found) ?? 'insufficient',
        write: (word) => MISSING_DATA[word],
      },
    },
  ),
  notify: defaulted(
    oneOrMany(matching('^arn:[^:]+:[^:]+:[^:]*:[^:]*:.+$', 'an ARN'), { maxItems: MOST_ACTIONS }),
    [],
    'What is told when it fires, such as SNS topics.',
  ),
  description: setting(
    optional(text({ minLength: 1, maxLength: 1024 }), 'Text for whoever is told.', { leftAsFound: true }),
    { at: 'AlarmDescription' },
  ),
};

type AlarmSpec = DecodedProperties<typeof FIELDS>;

/** CloudWatch takes any name and any dimensions. With wrong ones the alarm has no data, and stays silent for ever. */
function checkMetric({ of, namespace, dimensions, metric }: AlarmSpec, refuse: Refuse): void {
  if (!of && !namespace) refuse('/spec', 'It watches nothing.', 'Give of, or namespace and dimensions.');
  const fromOf = of ? dimensionNamesOf(of.refersTo) : [];
  for (const name of fromOf.filter((one) => one in dimensions))
    refuse(`/spec/dimensions/${name}`, `The dimension ${name} comes from of.`, 'Remove one of the two.');
  const names = [...fromOf, ...Object.keys(dimensions)];
  if (names.length > 30) refuse('/spec/dimensions', 'A metric has at most 30 dimensions.', 'Remove some.');
  if (namespace?.startsWith('AWS/') === false) return;

  const meant = USUAL_METRICS.find((name) => name !== metric && name.toLowerCase() === metric.toLowerCase());
  if (meant) refuse('/spec/metric', 'CloudWatch tells capitals from small letters.', `Did you mean "${meant}"?`);
  const isOfBalancer = namespace
    ? Object.values(BALANCER_NAMESPACES).includes(namespace)
    : fromOf.includes('LoadBalancer');
  if (!isOfBalancer) return;
  const silent = 'so this alarm would never have data.';
  if (PER_GROUP_METRICS.includes(metric) && !(names.includes('TargetGroup') && names.includes('LoadBalancer'))) {
    const cause = `${metric} is counted for each target group of a load balancer, ${silent}`;
    refuse('/spec/metric', cause, 'Give "of: TargetGroup/NAME", which has both dimensions.');
  } else if (isPerBalancer(metric) && names.includes('TargetGroup')) {
    refuse(
      '/spec/metric',
      `${metric} is counted for a whole load balancer, ${silent}`,
      'Give "of: LoadBalancer/NAME".',
    );
  }
}

function checkPeriods({ namespace, period, periods }: AlarmSpec, refuse: Refuse): void {
  const isCustom = namespace?.startsWith('AWS/') === false;
  if (period % 60 !== 0 && !(isCustom && [10, 20, 30].includes(period))) {
    const fix = 'Give a multiple of 60. A metric of your own may also have 10, 20 or 30.';
    refuse('/spec/period', `CloudWatch has no period of ${period} seconds for this metric.`, fix);
  }
  if (period * periods > (period < 3600 ? 86_400 : 604_800)) {
    const cause = 'An alarm looks back a day at most, or a week with periods of an hour and more.';
    refuse('/spec/periods', cause, 'Give fewer periods, or shorter ones.');
  }
}

export const alarm = defineKind<AlarmFields, AlarmFacts>()({
  summary: 'A CloudWatch alarm on one metric.',
  ownedBy: { tags: 'cloudwatch', type: 'alarm' },
  optionalService: 'alarms',
  awsName: {
    pattern: '^(?!TargetTracking-)[^\\x00-\\x1f\\x7f]+$',
    title: 'one line of text, not starting with "TargetTracking-"',
    longest: 255,
    uniqueIn: 'region',
  },
  fields: FIELDS,
  check(spec, refuse) {
    const [first, second] = COMPARISON_NAMES.filter((name) => spec[name] !== undefined);
    if (!first) refuse('/spec', 'It has no threshold.', 'Give above, below, atLeast or atMost.');
    if (second)
      refuse(`/spec/${second}`, `An alarm has one threshold, and this has ${first} too.`, 'Declare two alarms.');
    checkMetric(spec, refuse);
    checkPeriods(spec, refuse);
  },
  status: ({ metric }, { state, extras }) => ({
    state,
    metric,
    actions: extras.ActionsEnabled === false ? 'disabled' : undefined,
  }),
});
