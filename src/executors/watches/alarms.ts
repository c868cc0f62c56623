import { listAlarms } from '../../aws/alarms.js';
import { type Job, StepError } from '../job.js';

/** Fails the wait if one of these alarms fires. */
export async function failIfFiring(names: string[] | undefined, { aws }: Job): Promise<void> {
  const firing = names?.length
    ? (await listAlarms(aws, names)).find(({ StateValue }) => StateValue === 'ALARM')
    : undefined;
  if (firing) throw new StepError(`The alarm ${firing.AlarmName} fires: ${firing.StateReason ?? 'no reason given.'}`);
}
