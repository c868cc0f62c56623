import { TrueupError } from '../model/problem.js';
import { err } from './streams.js';

/** Aborts on the first Ctrl-C, SIGTERM or SIGHUP. After that, Ctrl-C or SIGTERM ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const deliberate = ['SIGINT', 'SIGTERM'] as const;
  function stop(): void {
    if (controller.signal.aborted) return;
    // The file lock's library hears this signal next, and would end the process if it found no other listener.
    queueMicrotask(() => {
      for (const name of deliberate) process.off(name, stop);
    });
    err.write('\nStopping: calls under way will finish, and the lock will be freed.\n');
    controller.abort(new TrueupError({ cause: 'Interrupted.' }));
  }
  // A terminal that closes can send SIGHUP twice, so that listener stays.
  for (const name of [...deliberate, 'SIGHUP']) process.on(name, stop);
  return controller.signal;
}
