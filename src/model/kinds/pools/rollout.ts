/** How a pool's members come to match its template: one by one, or as a second pool that gets traffic in steps. */
import { type Decoded, decoded, defaulted, InvalidValue, optional, type Schema } from '../../schema.js';
import { flag, integer, list, object, oneOf, oneOrMany, seconds, text } from '../../values.js';

/** As many as AWS watches in an instance refresh. */
const MOST_ALARMS = 10;

export const CHECKPOINT_SECONDS = 300;

const percent: Schema<number> = { type: 'number', minimum: 0, maximum: 100 };

const ascending = (most: number, maxItems: number) =>
  decoded(list(integer(1, most), { minItems: 1, maxItems }), (given) => {
    if (given.every((share, index) => share > (given[index - 1] ?? 0))) return given;
    throw new InvalidValue(
      'Each step has to be larger than the one before.',
      'Give them in order, such as [5, 25, 50].',
    );
  });

const slowest = (which: string) => optional<number>({ type: 'number', minimum: 0.001 }, `Seconds, for ${which}.`);

const maxLatency = object(
  {
    average: slowest('the average request'),
    p50: slowest('the faster half'),
    p90: slowest('nine in ten'),
    p95: slowest('95 in 100'),
    p99: slowest('99 in 100'),
  },
  { minProperties: 1 },
);

const canary = object({
  steps: defaulted(ascending(99, 10), [5, 25, 50], 'Percentages of the traffic. After the last, it gets all.'),
  bake: defaulted(seconds(60, 86_400), 300, 'Seconds at each step.'),
  maxErrorPercent: defaulted(percent, 1, 'Of its requests, those that get a 5xx or no answer.'),
  maxLatency: optional(maxLatency, 'How long its answers may take.'),
  minRequests: defaulted(integer(1), 100, 'The fewest requests at a step that are enough to judge by.'),
});

export type CanarySettings = Decoded<typeof canary>;

export const rollout = object({
  minHealthyPercent: defaulted(integer(0, 100), 100, 'Of its size, throughout.'),
  maxHealthyPercent: defaulted(integer(100, 200), 110, 'Room for launching before terminating.'),
  warmup: optional(
    seconds(0),
    "Seconds before a new member counts; by default the group's `warmup`, or the grace of its health check.",
  ),
  checkpoints: optional(
    ascending(100, 100),
    'Percentages of the members after which it pauses. It always goes on to 100.',
  ),
  checkpointDelay: optional(seconds(0, 172_800), `Seconds at each checkpoint; by default ${CHECKPOINT_SECONDS}.`),
  alsoReplace: optional(
    oneOrMany(oneOf('protected', 'standby')),
    'Members that are protected from scale-in or in standby. Otherwise AWS waits an hour for them, and gives up.',
  ),
  wait: defaulted(flag, true, 'Whether apply waits for the end.'),
  canary: optional(canary, 'Starts a second pool, and moves traffic to it in steps.'),
  alarms: optional(
    oneOrMany(text({ minLength: 1, maxLength: 1600 }), { maxItems: MOST_ALARMS }),
    "Alarms that take a deploy back: the stack's own by name, or others by their name or ARN in CloudWatch.",
  ),
});

export type RolloutSettings = Decoded<typeof rollout>;

type WithRollout = { rollout: RolloutSettings | false } | undefined;

export const rolloutIn = (spec: WithRollout): Partial<RolloutSettings> => spec?.rollout || {};

export const canaryIn = (spec: WithRollout): CanarySettings | undefined => rolloutIn(spec).canary;

export const alarmsIn = (spec: WithRollout): string[] => rolloutIn(spec).alarms ?? [];
