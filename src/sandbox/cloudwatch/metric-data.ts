import type * as CloudWatch from '@aws-sdk/client-cloudwatch';
import { type Actions, acceptOnly, action, need } from '../action.js';
import { hasRepeats } from '../data.js';
import { checkRange, invalid, unsupported } from '../errors.js';
import { paginate } from '../paging.js';
import type { SandboxState } from '../state.js';
import { MINUTE, SECONDS } from '../timings.js';
import { metricOf, publishedOf } from './metrics.js';
import { statisticNamed } from './statistics.js';

const MOST_POINTS = 100_800;

interface Point {
  id: string;
  at: number;
  value: number;
}

const timesFrom = (start: number, end: number, step: number): number[] =>
  Array.from({ length: Math.ceil((end - start) / step) }, (_, index) => start + index * step);

/** Oldest first. Periods are counted from `start`, and one without samples has no point. */
function pointsOf(state: SandboxState, query: CloudWatch.MetricDataQuery, start: number, end: number): Point[] {
  acceptOnly(query, ['Id', 'MetricStat', 'Label', 'ReturnData'], 'a query for metric data');
  acceptOnly(query.MetricStat, ['Metric', 'Period', 'Stat'], 'MetricStat');
  const id = need(query.Id, 'Id');
  if (!/^[a-z]\w{0,254}$/.test(id)) invalid(`The id '${id}' must start with a lowercase letter, and match \\w+`);
  const { Metric, Period, Stat } = need(query.MetricStat, 'MetricStat');
  const period = 1000 * need(Period, 'Period');
  if (period <= 0 || period % MINUTE !== 0) invalid('Period must be a multiple of 60');
  const statistic = statisticNamed(need(Stat, 'Stat')) ?? unsupported(`the statistic ${Stat}`);
  const metric = metricOf(need(Metric, 'Metric')) ?? invalid('A metric needs a namespace and a name');

  const samplesIn = publishedOf(state, metric);
  const last = Math.min(end, state.now);
  return timesFrom(start, last, period).flatMap((at) => {
    const samples = timesFrom(at, Math.min(at + period, last), MINUTE).flatMap(samplesIn);
    return samples.length > 0 ? { id, at, value: statistic(samples) } : [];
  });
}

export const metricDataActions = {
  GetMetricData: action(
    ['MetricDataQueries!', 'StartTime!', 'EndTime!', 'ScanBy', 'MaxDatapoints', 'NextToken'],
    (cloud, input): CloudWatch.GetMetricDataOutput => {
      const { MetricDataQueries: queries, StartTime, EndTime } = input;
      checkRange('The number of MetricDataQueries', queries.length, 1, 500);
      if (hasRepeats(queries.map(({ Id }) => Id))) invalid('The ids of the queries must be unique');
      if (StartTime >= EndTime) invalid('The parameter StartTime must be less than the parameter EndTime');
      if (StartTime.getTime() < cloud.now - 1000 * SECONDS.metricsKept) unsupported('metric data older than 15 days');
      const start = Math.floor(StartTime.getTime() / MINUTE) * MINUTE;
      const returned = queries.filter(({ ReturnData = true }) => ReturnData);
      const points = returned.flatMap((query) => pointsOf(cloud.state, query, start, EndTime.getTime()));

      const rankOf = ({ id, at }: Point) => `${9e14 + (input.ScanBy === 'TimestampAscending' ? at : -at)} ${id}`;
      const request = { token: input.NextToken, size: input.MaxDatapoints ?? MOST_POINTS, ordered: true };
      const page = paginate(cloud, points, rankOf, request);
      const results = returned.map(({ Id, Label, MetricStat }): CloudWatch.MetricDataResult => {
        const own = page.items.filter(({ id }) => id === Id);
        return {
          Id,
          Label: Label ?? MetricStat?.Metric?.MetricName,
          Timestamps: own.map(({ at }) => new Date(at)),
          Values: own.map(({ value }) => value),
          StatusCode: page.token ? 'PartialData' : 'Complete',
        };
      });
      return { MetricDataResults: results, Messages: [], NextToken: page.token };
    },
  ),
} satisfies Actions<CloudWatch.CloudWatch>;
