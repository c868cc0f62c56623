/** The metrics that an application load balancer publishes about its requests. */
import { lookup, sum, type Table, unique } from '../data.js';
import { type Answers, answersOf } from '../requests/answers.js';
import type { SandboxState } from '../state.js';
import type { Metric, Sample } from './state.js';

/** Requests come whole, and a minute without any has no point. */
function samplesOf(answers: Answers[], measure: (answer: Answers) => number | undefined): Sample[] {
  return unique(answers.map(measure)).flatMap((value) => {
    const alike = answers.filter((answer) => measure(answer) === value);
    const count = Math.round(sum(alike.map((answer) => answer.count)));
    return value !== undefined && count > 0 ? { value, count } : [];
  });
}

const counting =
  (...outcomes: Answers['outcome'][]) =>
  ({ outcome }: Answers) =>
    outcomes.includes(outcome) ? 1 : undefined;

const METRICS: Table<{ measure(answer: Answers): number | undefined; isByGroup: boolean }> = {
  RequestCount: { measure: counting('success', 'error', 'unanswered'), isByGroup: true },
  HTTPCode_Target_2XX_Count: { measure: counting('success'), isByGroup: true },
  HTTPCode_Target_5XX_Count: { measure: counting('error'), isByGroup: true },
  TargetResponseTime: { measure: ({ seconds }) => seconds, isByGroup: true },
  HTTPCode_ELB_5XX_Count: { measure: counting('unanswered', 'unrouted'), isByGroup: false },
};

/**
 * Gives a function for the samples of a span within one minute. Undefined unless this is a metric of requests, under
 * exactly the dimensions that AWS publishes it with.
 */
export function requestSamplesOf(
  state: SandboxState,
  { namespace, name, dimensions }: Metric,
): ((from: number, until: number) => Sample[]) | undefined {
  const metric = namespace === 'AWS/ApplicationELB' ? lookup(METRICS, name) : undefined;
  const { LoadBalancer, TargetGroup, ...others } = dimensions;
  if (!metric || !LoadBalancer?.startsWith('app/') || Object.keys(others).length > 0) return undefined;
  if (TargetGroup !== undefined && !metric.isByGroup) return undefined;
  const prefix = `arn:aws:elasticloadbalancing:${state.region}:${state.account}:`;
  const answersIn = answersOf(state, `${prefix}loadbalancer/${LoadBalancer}`);
  const isCounted = ({ group }: Answers) => TargetGroup === undefined || group === prefix + TargetGroup;
  return (from, until) => samplesOf(answersIn(from, until).filter(isCounted), metric.measure);
}
