/** The alarms of `rollout.alarms`, which take a deploy back when they fire. */
import { addressOf } from '../../../model/address.js';
import type { Id } from '../../../model/id.js';
import { alarmName } from '../../../model/kinds/monitoring/alarm.js';
import { alarmsIn } from '../../../model/kinds/pools/rollout.js';
import { didYouMean } from '../../../model/problem.js';
import { continuedIn, isDeclared } from '../../contract/graph.js';
import type { Steps } from './pool.js';

const AT = '/spec/rollout/alarms';

export interface GateAlarm {
  /** Its name in CloudWatch. */
  name: string;
  /** For one of the stack's own, which has to exist before it is watched. */
  id?: Id;
}

function refuseUnknown(given: string, steps: Steps): void {
  const declared = steps.graph.declaredOf('Alarm').map(({ declared }) => declared.name);
  const fix = didYouMean(given, declared) ?? 'Declare it, or give its name in CloudWatch.';
  steps.refuse(AT, `There is no alarm "${given}", in this stack or in CloudWatch.`, fix);
}

function resolve(given: string, steps: Steps): GateAlarm & { state: string | null | undefined } {
  const own = steps.graph.at<'Alarm'>(addressOf('Alarm', given));
  if (own && isDeclared(own))
    return { name: own.newName?.name ?? alarmName(own.id), id: own.id, state: continuedIn(own)?.facts.state };
  const name = alarmName(given);
  const state = steps.ask('alarmState', name);
  if (state === null) refuseUnknown(given, steps);
  return { name, state };
}

/** An alarm that fires before a deploy `isStarting` would take even a sound one back, so the user has to choose. */
export function gateAlarms(steps: Steps, isStarting: boolean): GateAlarm[] {
  const { ignoreAlarm = [] } = steps.graph.options;
  return alarmsIn(steps.node.declared?.spec).flatMap((given) => {
    const { state, ...alarm } = resolve(given, steps);
    if (ignoreAlarm.includes(given) || ignoreAlarm.includes(alarm.name)) {
      steps.warn(`This deploy does not watch the alarm ${given}, because of --ignore-alarm.`);
      return [];
    }
    if (isStarting && state === 'ALARM') {
      const cause = `The alarm ${given} was firing before this deploy, and would take it back at once.`;
      steps.refuse(AT, cause, `If the deploy is the cure, go on with --ignore-alarm ${JSON.stringify(given)}.`);
    }
    return alarm;
  });
}
