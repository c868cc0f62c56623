import type { Step } from '../model/plan.js';
import type { Progress } from '../model/progress.js';
import { type Colors, inert } from './terminal.js';

const MOST_LIVE_LINES = 8;

const nameOf = ({ address, summary }: Step) => inert(`${address}: ${summary}`);

/** Turns events into lines that stay, and keeps the view of what is under way. */
export class ProgressText {
  readonly #running = new Map<Step, string>();
  #ended = 0;

  constructor(
    private readonly colors: Colors,
    /** A log has no live view, so it gets a line whenever the reason for a wait changes, and each minute of a countdown. */
    private readonly isLog: boolean,
  ) {}

  total = 0;

  take(event: Progress): string | undefined {
    const { green, red, dim } = this.colors;
    if (event.type === 'notice') return inert(event.detail);
    const { step } = event;
    if (event.type === 'started' || event.type === 'waiting') {
      const detail = event.type === 'waiting' ? inert(event.detail) : '';
      const before = this.#running.get(step) ?? '';
      const { secondsLeft = 0 } = event.type === 'waiting' ? event : {};
      const isNews = detail !== before && (before === '' || secondsLeft % 60 === 0);
      this.#running.set(step, detail);
      return this.isLog && isNews ? `${this.#counter()} waiting  ${nameOf(step)}: ${detail}` : undefined;
    }
    this.#running.delete(step);
    this.#ended++;
    if (event.type === 'failed') return `${this.#counter()} ${red('failed')}   ${nameOf(step)}: ${inert(event.detail)}`;
    return `${this.#counter()} ${green('done')}     ${nameOf(step)}${event.seconds >= 1 ? dim(` (${Math.round(event.seconds)} s)`) : ''}`;
  }

  live(): string {
    const lines = Array.from(
      this.#running,
      ([step, detail]) => `  … ${nameOf(step)}${detail && this.colors.dim(`: ${detail}`)}`,
    );
    const more = lines.length - MOST_LIVE_LINES;
    return [...lines.slice(0, MOST_LIVE_LINES), ...(more > 0 ? [`  … and ${more} more`] : [])].join('\n');
  }

  #counter(): string {
    return this.colors.dim(`[${String(this.#ended).padStart(String(this.total).length)}/${this.total}]`);
  }
}
