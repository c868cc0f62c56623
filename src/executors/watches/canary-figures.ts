/** What CloudWatch says of the requests that a canary has had, minute by minute, and what that means for it. */
import type { MetricDataQuery } from '@aws-sdk/client-cloudwatch';
import type { Aws } from '../../aws/aws.js';
import { isDefined, sortedEntries, sumBy } from '../../model/collections.js';
import type { Waits } from '../../model/waits.js';

type Canary = Waits['canaryPassed'];

export const MINUTE_MS = 60_000;

export interface Minute {
  requests: number;
  errors: number;
  /** Seconds by statistic, in the slowest of the target groups. */
  latency: Record<string, number>;
}

const ANSWERS = ['2XX', '3XX', '4XX', '5XX'].map((code) => `HTTPCode_Target_${code}_Count`);

/** These count the requests that got no answer, and AWS has them only for the whole load balancer. */
const BALANCER_ERRORS = 'HTTPCode_ELB_5XX_Count';

const idOf = (group: number, name: string) => `g${group}_${name}`;

const limitsOf = ({ maxLatency = {} }: Canary) =>
  sortedEntries<number | undefined>(maxLatency).flatMap(([statistic, limit]) => (limit ? [{ statistic, limit }] : []));

function queriesFor(canary: Canary): MetricDataQuery[] {
  return canary.groups.flatMap(({ label, balancer }, index) => {
    const whole = [{ Name: 'LoadBalancer', Value: balancer }];
    const own = [...whole, { Name: 'TargetGroup', Value: label }];
    const query = (name: string, MetricName = name, Stat = 'Sum', Dimensions = own) => ({
      Id: idOf(index, name),
      MetricStat: { Metric: { Namespace: 'AWS/ApplicationELB', MetricName, Dimensions }, Period: 60, Stat },
    });
    return [
      ...['RequestCount', ...ANSWERS].map((name) => query(name)),
      query(BALANCER_ERRORS, BALANCER_ERRORS, 'Sum', whole),
      ...limitsOf(canary).map(({ statistic }) =>
        query(statistic, 'TargetResponseTime', statistic.replace('average', 'Average')),
      ),
    ];
  });
}

/** The minutes between two whole ones that had requests. CloudWatch has no point where there is nothing to count. */
export async function readMinutes(canary: Canary, start: number, end: number, aws: Aws): Promise<Minute[]> {
  const input = { MetricDataQueries: queriesFor(canary), StartTime: new Date(start), EndTime: new Date(end) };
  const results = await aws.list('cloudwatch:GetMetricData', input, (page) => page.MetricDataResults);
  const points = new Map(
    results.flatMap(({ Id, Timestamps = [], Values = [] }) =>
      Timestamps.map((time, index) => [`${Id} ${Number(time)}`, Values[index]]),
    ),
  );
  const minutes = Array.from({ length: (end - start) / MINUTE_MS }, (_, index): Minute => {
    const groups = canary.groups.map(
      (_, group) => (name: string) => points.get(`${idOf(group, name)} ${start + index * MINUTE_MS}`) ?? 0,
    );
    const unanswered = groups.map((at) =>
      Math.min(at(BALANCER_ERRORS), Math.max(0, at('RequestCount') - sumBy(ANSWERS, at))),
    );
    const latency = limitsOf(canary).map(({ statistic }) => [
      statistic,
      Math.max(...groups.map((at) => at(statistic))),
    ]);
    return {
      requests: sumBy(groups, (at) => at('RequestCount')),
      errors: sumBy([...groups.map((at) => at('HTTPCode_Target_5XX_Count')), ...unanswered], Number),
      latency: Object.fromEntries(latency),
    };
  });
  return minutes.filter(({ requests }) => requests > 0);
}

export const requestsIn = (minutes: Minute[]): number => Math.round(sumBy(minutes, ({ requests }) => requests));

const errorsIn = (minutes: Minute[]) => Math.round(sumBy(minutes, ({ errors }) => errors));

const rounded = (value: number) => Number(value.toPrecision(3));

const slowest = (minutes: Minute[], statistic: string) =>
  rounded(Math.max(...minutes.map(({ latency }) => latency[statistic] ?? 0)));

export function describeMinutes(minutes: Minute[], canary: Canary): string {
  const requests = requestsIn(minutes);
  if (requests === 0) return 'no requests counted yet';
  const latency = limitsOf(canary).map(({ statistic }) => `${statistic} ${slowest(minutes, statistic)} s`);
  return [`${requests} requests`, `${rounded((100 * errorsIn(minutes)) / requests)}% errors`, ...latency].join(', ');
}

/** Why the canary fails, if it does. A fault that shows in half of the minutes counts, though the others make up for it. */
export function faultIn(minutes: Minute[], canary: Canary): string | undefined {
  const { bake, maxErrorPercent, minRequests } = canary;
  const [requests, errors] = [requestsIn(minutes), errorsIn(minutes)];
  const allowedOf = (count: number) => (count * maxErrorPercent) / 100;
  const errorLimit = `maxErrorPercent is ${maxErrorPercent}`;
  if (errors > allowedOf(Math.max(requests, minRequests)))
    return `${errors} of ${requests} requests failed (${rounded((100 * errors) / requests)}%), and ${errorLimit}.`;
  if (requests < minRequests) return undefined;

  const count = Math.max(minutes.length, Math.ceil(bake / 60));
  const half = Math.max(Math.min(2, count), Math.floor(count / 2));
  function persistent(isOver: (minute: Minute) => boolean, describe: (over: Minute[]) => string, limit: string) {
    const over = minutes.filter(isOver);
    return over.length >= half
      ? `in ${over.length} of ${minutes.length} minutes ${describe(over)}, and ${limit}.`
      : undefined;
  }
  const faults = [
    persistent(
      (minute) => minute.errors > allowedOf(minute.requests),
      (over) => `${errorsIn(over)} of ${requestsIn(over)} requests failed`,
      errorLimit,
    ),
    ...limitsOf(canary).map(({ statistic, limit }) =>
      persistent(
        ({ latency }) => (latency[statistic] ?? 0) > limit,
        (over) => `the ${statistic} latency was too high, at worst ${slowest(over, statistic)} s`,
        `maxLatency.${statistic} is ${limit}`,
      ),
    ),
  ];
  return faults.find(isDefined);
}
