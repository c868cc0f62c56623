/** A pool's `scaling`: what a manifest says of its policies. `policies.ts` has their normal form. */
import { repeats } from '../../collections.js';
import type { Refuse } from '../../problem.js';
import { parseReference, type Reference } from '../../reference.js';
import {
  type Decoded,
  type DecodedProperties,
  decoded,
  defaulted,
  InvalidValue,
  optional,
  required,
  type Schema,
} from '../../schema.js';
import { anyOf, flag, integer, list, mapOf, matching, object, oneOf, oneOrMany, seconds, text } from '../../values.js';

/** The policies of `cpu` and `requestsPerTarget`. */
export const POLICY_NAMES = { cpu: 'trueup-cpu', requestsPerTarget: 'trueup-requests' } as const;

export const BUILT_IN_METRICS = ['cpu', 'networkIn', 'networkOut', 'requests'] as const;

export const POLICY_NAME_PATTERN = '^[^:<>#\\x00-\\x1f]{1,255}$';

const policyName = matching(POLICY_NAME_PATTERN, 'one line of text without : < > and #');
const target = required<number>({ type: 'number', minimum: 0.000001 }, 'The value to keep.');
const warmup = optional(seconds(0), "Seconds before a new member counts; by default the group's `warmup`.");
const shortText = text({ minLength: 1, maxLength: 255 });

const SOURCE_FIELDS = {
  namespace: optional(shortText, "The metric's namespace in CloudWatch."),
  metric: optional(shortText, "The metric's name."),
  dimensions: optional(mapOf(text({ minLength: 1, maxLength: 1024 })), "The metric's dimensions."),
  ofPool: optional(flag, 'Adds the dimension `AutoScalingGroupName`, which follows a replacement.'),
  statistic: optional(oneOf('average', 'sum', 'minimum', 'maximum', 'count'), 'By default `average`.'),
  unit: optional(shortText, 'For a metric that is published in several units.'),
};

export type MetricSource = DecodedProperties<typeof SOURCE_FIELDS>;

const term = object({
  id: required(
    matching('^[a-z][A-Za-z0-9_]{0,63}$', 'letters, digits and _, starting with a small letter'),
    'What expressions call it.',
  ),
  expression: optional(text({ minLength: 1, maxLength: 2047 }), 'Metric math over other terms, in place of a metric.'),
  ...SOURCE_FIELDS,
  label: optional(text({ minLength: 1, maxLength: 2047 }), 'For people.'),
});

export type MathTerm = Decoded<typeof term>;

const tracking = object({
  name: defaulted(policyName, 'trueup-metric', "The policy's name in AWS."),
  target,
  ...SOURCE_FIELDS,
  metric: optional(shortText, `With no namespace, one of ${BUILT_IN_METRICS.map((name) => `\`${name}\``).join(', ')}.`),
  math: optional(
    list(term, { minItems: 1, maxItems: 20 }),
    'In place of a metric: terms, of which the last is tracked.',
  ),
  warmup,
  scaleIn: defaulted(flag, true, 'Whether it also removes members.'),
});

export type TrackingSpec = Decoded<typeof tracking>;

export interface Step {
  past: number;
  amount: number;
}

const steps = (amount: Schema<number>) =>
  decoded(
    anyOf(
      amount,
      list(
        object({
          past: required<number>(
            { type: 'number', minimum: 0 },
            "How far past the alarm's threshold this step begins.",
          ),
          amount: required(amount, 'What it then adds or resizes to.'),
        }),
        { minItems: 1, maxItems: 20 },
      ),
    ),
    (given): Step[] => {
      if (typeof given === 'number') return [{ past: 0, amount: given }];
      if (given.every(({ past }, index) => past > (given[index - 1]?.past ?? -1))) return given;
      throw new InvalidValue(
        'Each step has to begin further past the threshold than the one before.',
        'Give them in order.',
      );
    },
  );

export const ADJUSTMENTS = {
  add: 'ChangeInCapacity',
  addPercent: 'PercentChangeInCapacity',
  resizeTo: 'ExactCapacity',
} as const;

export const ADJUSTMENT_NAMES = Object.keys(ADJUSTMENTS) as (keyof typeof ADJUSTMENTS)[];

/** The policy becomes one of the alarm's actions, so the alarm has to be the stack's to write. */
const ownAlarm = decoded(text({ minLength: 1, title: "an Alarm's name" }), (given, { at }) => {
  const found: Reference<'Alarm'> = parseReference('Alarm', given, at);
  if ('name' in found) return found;
  throw new InvalidValue(
    "Only one of the stack's own alarms can be given an action.",
    'Declare or adopt it, and give its name.',
  );
});

const stepping = object({
  alarm: required(ownAlarm, "One of the stack's alarms. The policy becomes one of its actions."),
  name: optional(policyName, "The policy's name in AWS; by default `trueup-on-` and the alarm's."),
  add: optional(
    steps(integer(-100_000, 100_000)),
    'Members to add, or below 0 to remove. Give this or one of the next two.',
  ),
  addPercent: optional(steps(integer(-100, 10_000)), 'The same, in percent of the size.'),
  resizeTo: optional(steps(integer(0, 100_000)), 'The new size.'),
  atLeast: optional(integer(1), 'The smallest change that `addPercent` makes.'),
  warmup,
});

export type SteppingSpec = Decoded<typeof stepping>;

const predictive = object({
  name: defaulted(policyName, 'trueup-predictive', "The policy's name in AWS."),
  metric: defaulted(oneOf(...BUILT_IN_METRICS), 'cpu', 'What is forecast.'),
  target,
  forecastOnly: defaulted(flag, false, 'Forecasts, and launches nothing.'),
  lead: defaulted(seconds(0, 3599), 300, 'Seconds by which members launch ahead of the forecast.'),
  maxBuffer: optional(integer(0, 100), 'Lets AWS raise `size.max` to this many percent above the forecast.'),
});

export type PredictiveSpec = Decoded<typeof predictive>;

export const scaling = object({
  cpu: optional(integer(1, 100), 'The average CPU use to keep, in percent.'),
  requestsPerTarget: optional(integer(1), 'The requests a minute to keep, in the first of `targetGroups`.'),
  metric: optional(oneOrMany(tracking), 'Keeps any metric at a target.'),
  steps: optional(oneOrMany(stepping), 'Resizes when an alarm fires.'),
  predictive: optional(predictive, 'Launches members ahead of the load that AWS forecasts.'),
});

export type ScalingSpec = Decoded<typeof scaling>;

export const nameOfStepping = ({ name, alarm }: SteppingSpec): string => name ?? `trueup-on-${alarm.name}`;

export const countsRequests = ({ namespace, metric }: MetricSource): boolean => !namespace && metric === 'requests';

const describesMetric = (source: MetricSource) =>
  [source.namespace, source.dimensions, source.ofPool, source.statistic, source.unit].some(Boolean);

function checkTracking(one: TrackingSpec, at: string, refuse: Refuse): void {
  const isBuiltIn = BUILT_IN_METRICS.some((name) => name === one.metric) && !describesMetric(one);
  if (one.math ? one.metric || describesMetric(one) : !isBuiltIn && !(one.namespace && one.metric)) {
    const fix = `Give a metric with its namespace, or one of ${BUILT_IN_METRICS.join(', ')} alone, or math.`;
    refuse(at, `The policy ${one.name} has to track exactly one thing.`, fix);
  }
  for (const [{ id }] of repeats(one.math ?? [], (each) => each.id))
    refuse(at, `Two terms have the id ${id}.`, 'Rename one.');
  for (const each of one.math ?? []) {
    if (each.expression ? each.metric || describesMetric(each) : !(each.namespace && each.metric))
      refuse(at, `The term ${each.id} has to be one thing.`, 'Give it an expression, or a metric with its namespace.');
  }
}

function checkStepping(one: SteppingSpec, refuse: Refuse): void {
  const at = one.alarm.at.replace(/\/alarm$/, '');
  if (ADJUSTMENT_NAMES.filter((name) => one[name]).length !== 1)
    refuse(at, 'A step policy resizes in exactly one way.', 'Give add, addPercent or resizeTo.');
  if (one.atLeast && !one.addPercent) refuse(`${at}/atLeast`, 'This goes only with addPercent.', 'Remove it.');
}

export function checkScaling(given: ScalingSpec, hasTargetGroups: boolean, refuse: Refuse): void {
  const { cpu, requestsPerTarget, metric: tracked = [], steps: stepped = [], predictive: forecast } = given;
  for (const one of tracked) checkTracking(one, '/spec/scaling/metric', refuse);
  for (const one of stepped) checkStepping(one, refuse);
  const names = [
    ...Object.values(POLICY_NAMES),
    ...[...tracked, ...(forecast ? [forecast] : [])].map(({ name }) => name),
    ...stepped.map(nameOfStepping),
  ];
  for (const [name] of repeats(names, String))
    refuse('/spec/scaling', `The policy name ${name} is taken.`, 'Give each policy a name of its own.');
  const builtIn = [
    cpu && 'cpu',
    requestsPerTarget && 'requests',
    ...tracked.map((one) => !one.namespace && one.metric),
  ];
  for (const [metric] of repeats(builtIn.filter(Boolean), String))
    refuse('/spec/scaling/metric', `Two policies track ${metric}, and AWS allows one that does.`, 'Remove one.');
  const counting = {
    requestsPerTarget,
    metric: tracked.some(countsRequests),
    predictive: forecast && countsRequests(forecast),
  };
  for (const [field] of Object.entries(counting).filter(([, counts]) => counts && !hasTargetGroups))
    refuse(`/spec/scaling/${field}`, 'Requests are counted in a target group.', 'Add targetGroups.');
}
