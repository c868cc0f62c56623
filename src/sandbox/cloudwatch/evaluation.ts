/** How an alarm comes by its state. */
import type { StateValue } from '@aws-sdk/client-cloudwatch';
import { lookup, type Table } from '../data.js';
import { unsupported } from '../errors.js';
import type { SandboxState } from '../state.js';
import { currentValueOf } from './metrics.js';
import type { Alarm, Metric, MetricAlarm, MetricAlarmSettings } from './state.js';

const MINUTE = 60_000;

export const COMPARISONS: Table<(value: number, threshold: number) => boolean> = {
  GreaterThanThreshold: (value, threshold) => value > threshold,
  GreaterThanOrEqualToThreshold: (value, threshold) => value >= threshold,
  LessThanThreshold: (value, threshold) => value < threshold,
  LessThanOrEqualToThreshold: (value, threshold) => value <= threshold,
};

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const STATISTICS: Table<(values: number[]) => number> = {
  Average: (values) => sum(values) / values.length,
  Sum: sum,
  Minimum: (values) => Math.min(...values),
  Maximum: (values) => Math.max(...values),
  SampleCount: (values) => values.length,
};

/** Undefined for an alarm on metric math, which is kept and never evaluated. */
export function metricOf({ Namespace, MetricName, Dimensions = [] }: MetricAlarmSettings): Metric | undefined {
  const dimensions = Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value]));
  return Namespace && MetricName ? { namespace: Namespace, name: MetricName, dimensions } : undefined;
}

const minutesIn = ({ Period = 60 }: MetricAlarmSettings) => Math.ceil(Period / 60);

/** For each period, the latest first: whether it breaches the threshold, or undefined if it has no data. */
function breachesOf({ settings, recent }: MetricAlarm): (boolean | undefined)[] {
  const { EvaluationPeriods = 1, Threshold = 0, ComparisonOperator, Statistic } = settings;
  // A minute has one sample, which is also each of its percentiles.
  const statistic = lookup(STATISTICS, Statistic ?? 'Maximum');
  const [minutes, latestFirst] = [minutesIn(settings), recent.toReversed()];
  return Array.from({ length: EvaluationPeriods }, (_, period) => {
    const values = latestFirst.slice(period * minutes, (period + 1) * minutes).filter((value) => value !== null);
    const value = values.length > 0 ? statistic?.(values) : undefined;
    return value === undefined ? undefined : lookup(COMPARISONS, ComparisonOperator)?.(value, Threshold);
  });
}

function nextState(alarm: MetricAlarm): StateValue {
  const { EvaluationPeriods = 1, DatapointsToAlarm = EvaluationPeriods, TreatMissingData = 'missing' } = alarm.settings;
  const filler = lookup({ breaching: true, notBreaching: false }, TreatMissingData);
  const known = breachesOf(alarm).flatMap((isBreach) => isBreach ?? filler ?? []);
  if (known.length === 0) return TreatMissingData === 'ignore' ? alarm.state : 'INSUFFICIENT_DATA';
  return known.filter(Boolean).length >= Math.min(DatapointsToAlarm, known.length) ? 'ALARM' : 'OK';
}

/** Lets every alarm see the minutes that end between now and `until`, during which nothing changes. */
export function evaluateAlarms(state: SandboxState, until: number): void {
  const passed = Math.floor(until / MINUTE) - Math.floor(state.now / MINUTE);
  if (passed <= 0) return;
  for (const alarm of Object.values(state.alarms).filter((one) => one.type === 'MetricAlarm')) {
    const metric = metricOf(alarm.settings);
    if (!metric) continue;
    const window = minutesIn(alarm.settings) * (alarm.settings.EvaluationPeriods ?? 1);
    const fresh = Array(Math.min(passed, window)).fill(currentValueOf(state, metric) ?? null);
    alarm.recent = [...alarm.recent, ...fresh].slice(-window);
    alarm.state = nextState(alarm);
  }
}

/** The names in a rule such as `ALARM(a) AND ALARM("b") OR ALARM(c)`: it holds if all of any one list are firing. */
export const termsOf = (rule = ''): string[][] =>
  rule.split(' OR ').map((term) =>
    term.split(' AND ').map((factor) => {
      const [, name] = /^ALARM\("?(?:arn:.*:alarm:)?(.+?)"?\)$/.exec(factor.trim()) ?? [];
      return name ?? unsupported(`"${factor}" in the rule of a composite alarm`);
    }),
  );

export function stateOf(state: SandboxState, alarm: Alarm | undefined): StateValue | undefined {
  if (alarm?.type !== 'CompositeAlarm') return alarm?.state;
  const isFiring = (name: string) => stateOf(state, lookup(state.alarms, name)) === 'ALARM';
  return termsOf(alarm.settings.AlarmRule).some((names) => names.every(isFiring)) ? 'ALARM' : 'OK';
}
