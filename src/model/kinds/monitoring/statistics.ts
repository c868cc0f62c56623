/** CloudWatch's word for each plain statistic. The others, such as percentiles, have a parameter of their own. */
export const PLAIN_STATISTICS = {
  average: 'Average',
  sum: 'Sum',
  minimum: 'Minimum',
  maximum: 'Maximum',
  count: 'SampleCount',
} as const;
