/** The normal form of the policies of `scaling.metric`, `steps` and `predictive`, and AWS's spelling of it. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import {
  filterKeys,
  keyOfValue,
  orNothing,
  sortBy,
  sortedEntries,
  unlessEmpty,
  valueOfKey,
  without,
} from '../../collections.js';
import { PLAIN_STATISTICS } from '../monitoring/statistics.js';
import {
  ADJUSTMENT_NAMES,
  ADJUSTMENTS,
  BUILT_IN_METRICS,
  type MathTerm,
  type MetricSource,
  type PredictiveSpec,
  type SteppingSpec,
  type TrackingSpec,
} from './scaling.js';
import { settingLines } from './template-extras.js';

interface Common {
  name: string;
  /** For a policy on requests: the label of their target group. */
  requestsTo?: string | undefined;
  /** What a live policy says that no manifest can. */
  other?: string[] | undefined;
}

type Tracking = { type: 'metric' } & TrackingSpec;
type Predictive = { type: 'predictive' } & PredictiveSpec;

/** `isFalling`: its alarm fires below a threshold. AWS does not know `alarm`, the name in the stack. */
type Stepping = { type: 'steps'; alarm?: string | undefined; isFalling: boolean } & Omit<SteppingSpec, 'alarm'>;

export type Policy = Common & (Tracking | Stepping | Predictive | { type: 'other' });

type Request = Omit<Scaling.PutScalingPolicyType, 'AutoScalingGroupName' | 'PolicyName'>;

export const policyPart = ({ name }: { name: string }): string => `policy ${name}`;

/** Undefined for any other ARN. */
export function policyInArn(arn: string): { pool: string; name: string } | undefined {
  const [, pool, name] = /^arn:[^:]+:autoscaling:.*:autoScalingGroupName\/([^:]+):policyName\/(.+)$/.exec(arn) ?? [];
  return pool && name ? { pool, name } : undefined;
}

export const TRACKED = {
  cpu: 'ASGAverageCPUUtilization',
  networkIn: 'ASGAverageNetworkIn',
  networkOut: 'ASGAverageNetworkOut',
  requests: 'ALBRequestCountPerTarget',
} as const;

/** A forecast takes a pair of metrics: one for each member, which is the tracked one, and one for the whole load. */
const FORECAST = {
  cpu: { pair: 'ASGCPUUtilization', load: 'ASGTotalCPUUtilization' },
  networkIn: { pair: 'ASGNetworkIn', load: 'ASGTotalNetworkIn' },
  networkOut: { pair: 'ASGNetworkOut', load: 'ASGTotalNetworkOut' },
  requests: { pair: 'ALBRequestCount', load: 'ALBTargetGroupRequestCount' },
} as const;

export const trackedBy = ({ namespace, metric }: MetricSource) => (namespace ? undefined : valueOfKey(TRACKED, metric));

function writeMetric({ namespace, metric, dimensions, ofPool }: MetricSource, pool: string): Scaling.Metric {
  const all = sortedEntries({ ...dimensions, ...(ofPool && { AutoScalingGroupName: pool }) });
  return {
    Namespace: namespace,
    MetricName: metric,
    Dimensions: orNothing(all.map(([Name, Value]) => ({ Name, Value }))),
  };
}

function readSource(
  found: Partial<Scaling.Metric>,
  Stat: unknown,
  unit: string | undefined,
  pool: string,
): MetricSource {
  const all = Object.fromEntries((found.Dimensions ?? []).map(({ Name = '', Value = '' }) => [Name, Value]));
  const ofPool = all.AutoScalingGroupName === pool || undefined;
  const dimensions = filterKeys(all, (name) => !(ofPool && name === 'AutoScalingGroupName'));
  const statistic = keyOfValue(PLAIN_STATISTICS, Stat);
  return {
    namespace: found.Namespace,
    metric: found.MetricName,
    dimensions: unlessEmpty(dimensions),
    ofPool,
    statistic: statistic === 'average' ? undefined : statistic,
    unit: unit || undefined,
  };
}

function writeCustomMetric({ math, ...source }: TrackingSpec, pool: string): Scaling.CustomizedMetricSpecification {
  const statisticOf = ({ statistic = 'average' }: MetricSource) => PLAIN_STATISTICS[statistic];
  if (!math) return { ...writeMetric(source, pool), Statistic: statisticOf(source), Unit: source.unit };
  const Metrics = math.map((term, index) => ({
    Id: term.id,
    Label: term.label,
    Expression: term.expression,
    MetricStat: term.expression
      ? undefined
      : { Metric: writeMetric(term, pool), Stat: statisticOf(term), Unit: term.unit },
    ReturnData: index === math.length - 1,
  }));
  return { Metrics };
}

function readMath(queries: Scaling.TargetTrackingMetricDataQuery[], pool: string): MathTerm[] {
  const resultLast = sortBy(queries, ({ ReturnData = true, Id }) => `${Number(ReturnData)} ${Id}`);
  return resultLast.map(({ Id = '', Label, Expression, MetricStat: stat }) => ({
    id: Id,
    expression: Expression || undefined,
    ...(stat?.Metric && readSource(stat.Metric, stat.Stat, stat.Unit, pool)),
    label: Label || undefined,
  }));
}

function writeTracking(policy: Tracking & Common, pool: string): Request {
  const PredefinedMetricType = trackedBy(policy);
  return {
    PolicyType: 'TargetTrackingScaling',
    EstimatedInstanceWarmup: policy.warmup,
    TargetTrackingConfiguration: {
      TargetValue: policy.target,
      DisableScaleIn: !policy.scaleIn,
      PredefinedMetricSpecification: PredefinedMetricType && { PredefinedMetricType, ResourceLabel: policy.requestsTo },
      CustomizedMetricSpecification: PredefinedMetricType ? undefined : writeCustomMetric(policy, pool),
    },
  };
}

function readTracking(name: string, found: Request, pool: string): Policy | undefined {
  const {
    TargetValue: target,
    DisableScaleIn,
    ...tracked
  }: Partial<Scaling.TargetTrackingConfiguration> = found.TargetTrackingConfiguration ?? {};
  const { PredefinedMetricSpecification: builtIn, CustomizedMetricSpecification: custom = {} } = tracked;
  const metric = keyOfValue(TRACKED, builtIn?.PredefinedMetricType);
  if (target === undefined || (builtIn && !metric)) return undefined;
  const common = {
    type: 'metric',
    name,
    target,
    warmup: found.EstimatedInstanceWarmup,
    scaleIn: !DisableScaleIn,
  } as const;
  if (metric) return { ...common, metric, requestsTo: metric === 'requests' ? builtIn?.ResourceLabel : undefined };
  if (custom.Metrics?.length) return { ...common, math: readMath(custom.Metrics, pool) };
  return { ...common, ...readSource(custom, custom.Statistic, custom.Unit, pool) };
}

/** AWS's bounds are offsets from the threshold, so those of an alarm that fires below it are negative. */
function writeSteps(policy: Stepping): Request {
  const adjustment = ADJUSTMENT_NAMES.find((name) => policy[name]) ?? 'add';
  const steps = policy[adjustment] ?? [];
  const StepAdjustments = steps.map(({ past, amount: ScalingAdjustment }, index) => {
    const next = steps[index + 1]?.past;
    return policy.isFalling
      ? { ScalingAdjustment, MetricIntervalUpperBound: 0 - past, MetricIntervalLowerBound: next && -next }
      : { ScalingAdjustment, MetricIntervalLowerBound: past, MetricIntervalUpperBound: next };
  });
  return {
    PolicyType: 'StepScaling',
    AdjustmentType: ADJUSTMENTS[adjustment],
    StepAdjustments,
    MinAdjustmentMagnitude: policy.atLeast,
    EstimatedInstanceWarmup: policy.warmup,
  };
}

function readSteps(name: string, { StepAdjustments = [], ...found }: Request): Policy | undefined {
  const adjustment = keyOfValue(ADJUSTMENTS, found.AdjustmentType);
  const isFalling = StepAdjustments.some((step) => step.MetricIntervalLowerBound === undefined);
  const steps = StepAdjustments.map(
    ({ MetricIntervalLowerBound: lower, MetricIntervalUpperBound: upper, ...step }) => ({
      past: isFalling ? 0 - (upper ?? Infinity) : (lower ?? 0),
      amount: step.ScalingAdjustment ?? 0,
    }),
  );
  // A manifest's steps are all on the side of the threshold on which the alarm fires.
  if (!adjustment || steps.some(({ past }) => past < 0)) return undefined;
  const { MinAdjustmentMagnitude: atLeast, EstimatedInstanceWarmup: warmup } = found;
  return { type: 'steps', name, [adjustment]: sortBy(steps, ({ past }) => past), atLeast, warmup, isFalling };
}

function writePredictive({ metric, target, forecastOnly, lead, maxBuffer, requestsTo }: Predictive & Common): Request {
  const pair = { PredefinedMetricType: FORECAST[metric].pair, ResourceLabel: requestsTo };
  return {
    PolicyType: 'PredictiveScaling',
    PredictiveScalingConfiguration: {
      MetricSpecifications: [{ TargetValue: target, PredefinedMetricPairSpecification: pair }],
      Mode: forecastOnly ? 'ForecastOnly' : 'ForecastAndScale',
      SchedulingBufferTime: lead,
      MaxCapacityBreachBehavior: maxBuffer === undefined ? 'HonorMaxCapacity' : 'IncreaseMaxCapacity',
      MaxCapacityBuffer: maxBuffer,
    },
  };
}

function readPredictive(name: string, { PredictiveScalingConfiguration: found }: Request): Policy | undefined {
  const [{ TargetValue: target, ...metrics } = { TargetValue: undefined }] = found?.MetricSpecifications ?? [];
  const { PredefinedMetricPairSpecification: pair, PredefinedLoadMetricSpecification: load } = metrics;
  const each = metrics.PredefinedScalingMetricSpecification;
  const metric = BUILT_IN_METRICS.find(
    (one) => FORECAST[one].pair === pair?.PredefinedMetricType || FORECAST[one].load === load?.PredefinedMetricType,
  );
  if (!found || !metric || target === undefined || (!pair && each?.PredefinedMetricType !== TRACKED[metric]))
    return undefined;
  return {
    type: 'predictive',
    name,
    metric,
    target,
    forecastOnly: found.Mode !== 'ForecastAndScale',
    lead: found.SchedulingBufferTime ?? 300,
    maxBuffer: found.MaxCapacityBreachBehavior === 'IncreaseMaxCapacity' ? found.MaxCapacityBuffer : undefined,
    requestsTo: metric === 'requests' ? (pair ?? each)?.ResourceLabel : undefined,
  };
}

export function writePolicy(policy: Policy, pool: string): Request {
  if (policy.type === 'metric') return writeTracking(policy, pool);
  if (policy.type === 'steps') return writeSteps(policy);
  return policy.type === 'predictive' ? writePredictive(policy) : {};
}

/** What is no setting, what AWS fills in by itself, and the two halves of a forecast's pair. */
const UNREMARKABLE =
  /^(AutoScalingGroupName|Policy(Name|ARN)|Alarms|Enabled|MinAdjustmentStep)\b|(Period=60|AggregationType=Average|=)$|\.Predefined(Load|Scaling)Metric/;

export function readPolicy(name: string, found: Request, pool: string): Policy {
  const readers = { TargetTrackingScaling: readTracking, StepScaling: readSteps, PredictiveScaling: readPredictive };
  const read = valueOfKey(readers, found.PolicyType);
  const policy: Policy = read?.(name, found, pool) ?? { type: 'other', name };
  const lines = settingLines(found).filter((line) => !UNREMARKABLE.test(line));
  return { ...policy, other: orNothing(without(lines, settingLines(writePolicy(policy, pool)))) };
}
