import { createLogUpdate } from 'log-update';
import type { Progress } from '../model/progress.js';
import { ProgressText } from '../report/progress-text.js';
import { err } from './streams.js';

/** A terminal gets a live view under the lines that stay. A log gets only the lines that stay. */
export function showProgress() {
  const live =
    process.stderr.isTTY && process.env.TERM !== 'dumb'
      ? createLogUpdate(process.stderr, { showCursor: true })
      : undefined;
  const text = new ProgressText(err.colors, !live);
  return {
    expect(steps: number): void {
      text.total = steps;
      if (steps > 0) err.write('\n');
    },
    onProgress(event: Progress): void {
      const line = text.take(event);
      live?.clear();
      if (line) err.write(`${line}\n`);
      const view = live && text.live();
      if (view) live(view);
    },
  };
}
