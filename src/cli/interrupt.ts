import { TrueupError } from '../model/problem.js';
import { err } from './streams.js';

/** Aborts on the first Ctrl-C or SIGTERM. A second one ends the process at once, as it would have. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const signals = ['SIGINT', 'SIGTERM'] as const;
  function stop(): void {
    // The file lock's library hears this signal next, and would end the process if it found no other listener.
    queueMicrotask(() => {
      for (const name of signals) process.off(name, stop);
    });
    err.write('\nStopping: calls under way will finish, and the lock will be freed.\n');
    controller.abort(new TrueupError({ cause: 'Interrupted.' }));
  }
  for (const name of signals) process.on(name, stop);
  return controller.signal;
}
