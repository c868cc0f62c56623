import DataLoader from 'dataloader';
import type { Clock } from '../aws/clock.js';

const GATHER_MS = 20;

/** Gives a function of one key. The keys that it is called with at the same moment share one call of `load`. */
export function batching<T>(clock: Clock, load: (keys: readonly string[]) => Promise<T[]>) {
  const batchScheduleFn = (dispatch: () => void) => void clock.sleep(GATHER_MS).then(dispatch);
  const loader = new DataLoader(load, { cache: false, batchScheduleFn });
  return (key: string): Promise<T> => loader.load(key);
}
