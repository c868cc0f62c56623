/** A pool's fields as a plan shows them. */
import type { Hook } from '../../../model/kinds/pools/hooks.js';
import type { Launch, Mix } from '../../../model/kinds/pools/mix.js';
import type { Policy } from '../../../model/kinds/pools/policies.js';
import { ADJUSTMENT_NAMES, type MathTerm } from '../../../model/kinds/pools/scaling.js';
import type { Schedule, Size } from '../../../model/kinds/pools/turndown.js';
import type { WarmPool } from '../../../model/kinds/pools/warm-pool.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import type { PoolFields } from './pool.js';
import { describeSchedule } from './schedules.js';

const joined = (...parts: unknown[]) => parts.filter(Boolean).join(', ');

const describeLaunch = ({ id, version }: Launch) =>
  id && `${id}, ${isPlaceholder(version) ? 'the new version' : `version ${version}`}`;

function describeSize({ min, max, count }: Size): number | string {
  if (min === max && (count ?? min) === min) return min;
  return count === undefined ? `${min} to ${max}` : `${min} to ${max}, now ${count}`;
}

const describeTurn = ({ cron = 'once', timeZone = 'UTC', min, max }: Schedule) =>
  `${cron} ${timeZone}, to ${min === max ? min : `${min}-${max}`}`;

const describeHook = ({ name, on, timeout, defaultResult, metadata, notify, notifyAs }: Hook) =>
  joined(
    `${name}: on ${on}, ${defaultResult} after ${timeout} s`,
    notify && `notifies ${notify} as ${notifyAs}`,
    metadata && `metadata ${metadata}`,
  );

export const describeWarmPool = ({ state, min, max, reuse }: WarmPool): string =>
  joined(state, min && `at least ${min}`, max !== undefined && `${max} with the members`, reuse && 'reuses members');

function showMix({ types, weights, templates, ...rest }: Mix) {
  const entries = types.map((type) => {
    const details = joined(
      weights?.[type] && `weight ${weights[type]}`,
      templates?.[type] && describeLaunch(templates[type]),
    );
    return details ? `${type} (${details})` : type;
  });
  return { types: entries.join(', '), ...rest };
}

function showPolicy({ name: _name, requestsTo: _label, ...policy }: Policy) {
  const byId = (terms: MathTerm[]) => Object.fromEntries(terms.map(({ id, ...term }) => [id, term]));
  if (policy.type === 'metric')
    return { ...policy, math: policy.math && { ...byId(policy.math), tracked: policy.math.at(-1)?.id } };
  if (policy.type !== 'steps') return policy;
  const side = policy.isFalling ? 'below' : 'above';
  const steps = ADJUSTMENT_NAMES.map((name) => [
    name,
    policy[name]?.map(({ past, amount }) => `${amount} from ${past} ${side} the threshold`),
  ]);
  return { ...policy, ...Object.fromEntries(steps), isFalling: undefined };
}

export function showPool(fields: PoolFields): Record<string, unknown> {
  const { launchTemplate, size, scaling, schedules, hooks, turndown, mix, warmPool, maintenance } = fields;
  const policies = (scaling.policies ?? []).map((policy) => [policy.name, showPolicy(policy)]);
  return {
    launchTemplate: describeLaunch(launchTemplate),
    size: describeSize(size),
    scaling: { ...scaling, requestsTo: undefined, policies: Object.fromEntries(policies) },
    schedules: schedules?.map(describeSchedule),
    mix: mix && showMix(mix),
    maintenance: maintenance || undefined,
    warmPool: warmPool ? describeWarmPool(warmPool) : undefined,
    hooks: hooks.map(describeHook),
    turndown: { down: turndown.down && describeTurn(turndown.down), up: turndown.up && describeTurn(turndown.up) },
  };
}
