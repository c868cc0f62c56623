/** How an alarm comes by its state. */
import type { StateValue } from '@aws-sdk/client-cloudwatch';
import { lookup, type Table } from '../data.js';
import { unsupported } from '../errors.js';
import type { SandboxState } from '../state.js';
import { MINUTE } from '../timings.js';
import { metricOf, newestOf } from './metrics.js';
import type { Alarm, MetricAlarm, MetricAlarmSettings } from './state.js';
import { STATISTICS, statisticNamed } from './statistics.js';

export const COMPARISONS: Table<(value: number, threshold: number) => boolean> = {
  GreaterThanThreshold: (value, threshold) => value > threshold,
  GreaterThanOrEqualToThreshold: (value, threshold) => value >= threshold,
  LessThanThreshold: (value, threshold) => value < threshold,
  LessThanOrEqualToThreshold: (value, threshold) => value <= threshold,
};

const minutesIn = ({ Period = 60 }: MetricAlarmSettings) => Math.ceil(Period / 60);

/** For each period, the latest first: whether it breaches the threshold, or undefined if it has no data. */
function breachesOf({ settings, recent }: MetricAlarm): (boolean | undefined)[] {
  const { EvaluationPeriods = 1, Threshold = 0, ComparisonOperator, Statistic, ExtendedStatistic } = settings;
  // The average stands in for a trimmed mean and its like.
  const statistic = statisticNamed(Statistic ?? ExtendedStatistic) ?? STATISTICS.Average;
  const [minutes, latestFirst] = [minutesIn(settings), recent.toReversed()];
  return Array.from({ length: EvaluationPeriods }, (_, period) => {
    const samples = latestFirst.slice(period * minutes, (period + 1) * minutes).flat();
    const value = samples.length > 0 ? statistic?.(samples) : undefined;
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
  const last = Math.floor(until / MINUTE);
  const passed = last - Math.floor(state.now / MINUTE);
  if (passed <= 0) return;
  for (const alarm of Object.values(state.alarms).filter((one) => one.type === 'MetricAlarm')) {
    const metric = metricOf(alarm.settings);
    // An alarm on metric math is kept and never evaluated.
    if (!metric) continue;
    const window = minutesIn(alarm.settings) * (alarm.settings.EvaluationPeriods ?? 1);
    const newestAt = newestOf(state, metric);
    const fresh = Array.from({ length: Math.min(passed, window) }, (_, age) =>
      newestAt((last - age) * MINUTE),
    ).reverse();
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
