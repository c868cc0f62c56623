import { lookup, sum, type Table } from '../data.js';
import type { Sample } from './state.js';

type Statistic = (samples: Sample[]) => number;

const countOf: Statistic = (samples) => sum(samples.map(({ count }) => count));
const totalOf: Statistic = (samples) => sum(samples.map(({ value, count }) => value * count));

export const STATISTICS: Table<Statistic> = {
  Average: (samples) => totalOf(samples) / countOf(samples),
  Sum: totalOf,
  Minimum: (samples) => Math.min(...samples.map(({ value }) => value)),
  Maximum: (samples) => Math.max(...samples.map(({ value }) => value)),
  SampleCount: countOf,
};

function percentileOf(samples: Sample[], percent: number): number {
  const ascending = samples.toSorted((left, right) => left.value - right.value);
  const rank = (countOf(samples) * percent) / 100;
  const reached = ascending.filter((_, index) => index === 0 || countOf(ascending.slice(0, index)) < rank);
  return Math.max(...reached.map(({ value }) => value));
}

/** A plain statistic, or a percentile such as `p99.9`. Undefined for any other name. */
export function statisticNamed(name: string | undefined): Statistic | undefined {
  const [, percent] = /^p(100|\d\d?(\.\d{1,10})?)$/.exec(name ?? '') ?? [];
  return percent ? (samples) => percentileOf(samples, Number(percent)) : lookup(STATISTICS, name);
}
