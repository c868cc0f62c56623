/** A pool's policies and scheduled actions, as far as a manifest can say them. They keep their names in AWS. */

import { orNothing, sortBy } from '../../../model/collections.js';
import { metricLabel } from '../../../model/kinds/balancing/targets.js';
import type { Policy } from '../../../model/kinds/pools/policies.js';
import { othersOf, type ScalingPolicy } from '../../../model/kinds/pools/pool-extras.js';
import { ADJUSTMENT_NAMES, POLICY_NAME_PATTERN, type Step } from '../../../model/kinds/pools/scaling.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Writing } from '../writer.js';

type Pool = Resource<'AutoScalingGroup'>;

/** The one imported alarm that calls a step policy, if it fires on the side on which the steps are. */
function alarmOf({ arn = '', form }: ScalingPolicy, { imported }: Writing): Resource<'Alarm'> | undefined {
  const [alarm, second] = imported('Alarm').filter(({ fields }) => fields.notify.includes(arn));
  const isFalling = (alarm?.fields.below ?? alarm?.fields.atMost) !== undefined;
  return form?.type === 'steps' && form.isFalling === isFalling && !second ? alarm : undefined;
}

/** The policies that the pool's manifest gives. It has room for one forecast, and counts requests in one target group. */
export function describedPolicies({ fields, facts }: Pool, writing: Writing): ScalingPolicy[] {
  const [first] = sortBy(fields.targetGroups, writing.refer);
  const fitting = othersOf(facts.extras?.policies).filter((policy) => {
    const { name, form } = policy;
    if (!form || form.type === 'other' || form.other || !new RegExp(POLICY_NAME_PATTERN).test(name)) return false;
    if (form.requestsTo) return first !== undefined && form.requestsTo.endsWith(`/${metricLabel(first)}`);
    return form.type !== 'steps' || alarmOf(policy, writing) !== undefined;
  });
  const forecasts = fitting.filter(({ form }) => form?.type === 'predictive');
  const forecast = forecasts.find(({ form }) => form?.type === 'predictive' && !form.forecastOnly) ?? forecasts[0];
  return fitting.filter((policy) => policy === forecast || !forecasts.includes(policy));
}

const writeSteps = (steps: Step[] | undefined) =>
  steps?.length === 1 && steps[0]?.past === 0 ? steps[0].amount : steps;

function writePolicy(policy: ScalingPolicy, form: Policy, writing: Writing): object {
  const { type: _type, requestsTo: _label, other: _other, ...spec } = form;
  if (form.type !== 'steps') return spec;
  const { name, atLeast, warmup } = form;
  const steps = ADJUSTMENT_NAMES.map((way) => [way, writeSteps(form[way])]);
  return {
    alarm: writing.refer(alarmOf(policy, writing)?.id ?? ''),
    name,
    ...Object.fromEntries(steps),
    atLeast,
    warmup,
  };
}

export function scalingOf(pool: Pool, writing: Writing) {
  const { cpu, requestsPerTarget } = pool.fields.scaling;
  const ofType = (type: Policy['type']) =>
    describedPolicies(pool, writing).flatMap((one) =>
      one.form?.type === type ? [writePolicy(one, one.form, writing)] : [],
    );
  const [predictive] = ofType('predictive');
  return { cpu, requestsPerTarget, metric: orNothing(ofType('metric')), steps: orNothing(ofType('steps')), predictive };
}

export const schedulesOf = ({ facts }: Pool) =>
  othersOf(facts.extras?.schedules).map(({ isPostponed, ...action }) => ({
    ...action,
    start: isPostponed || !action.cron ? action.start : undefined,
  }));
