import { valueAt } from '../../model/json.js';
import type { Description } from '../../model/waits.js';
import { StepError } from '../job.js';
import { lookUp } from '../lookups.js';
import type { Watches } from './watch.js';

const fits = (found: unknown, description: Description) =>
  Object.entries(description).every(([path, values]) => values.some((value) => value === valueAt(found, path)));

export const described: Watches['described'] = {
  seconds: 300,
  leastSeconds: ({ seconds = 0 }) => seconds,
  async pending({ kind, id, until, orGone, failed, reason }, { aws }) {
    const found = await lookUp(aws, kind, id);
    if (!found) return orGone ? undefined : `${id} is not listed yet`;
    if (fits(found, until)) return undefined;
    const values = Object.keys(until).map((path) => `${path} ${valueAt(found, path)}`);
    const explanation = reason && valueAt(found, reason);
    const now = `${id} has ${values.join(', ')}${explanation ? ` (${explanation})` : ''}`;
    if (failed && fits(found, failed)) throw new StepError(`${now}.`);
    return now;
  },
};
