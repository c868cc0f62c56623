import type { Step } from '../model/plan.js';
import type { Progress } from '../model/progress.js';
import { type Colors, inert } from './terminal.js';

const MOST_LIVE_LINES = 8;

const nameOf = ({ address, summary }: Step) => inert(`${address}: ${summary}`);

/** Turns events into lines that stay, and keeps the view of what is under way. */
export class ProgressText {
  /** Each step under way, with what it waits for. */
  readonly #running = new Map<Step, string | undefined>();
  #ended = 0;

  constructor(
    private readonly colors: Colors,
    /** A log has no live view, so it gets a line whenever the reason for a wait changes, and each minute of a countdown. */
    private readonly isLog: boolean,
  ) {}

  total = 0;

  /** Gives the line to print for an event, if there is one. */
  take(event: Progress): string | undefined {
    const { green, yellow, red, dim } = this.colors;
    if (event.type === 'notice') return inert(event.detail);
    const { step } = event;
    if (event.type === 'started') return void this.#running.set(step, undefined);
    if (event.type === 'waiting') {
      const { secondsLeft = 0 } = event;
      const [before, detail] = [this.#running.get(step), inert(event.detail)];
      const isNews = detail !== before && (before === undefined || secondsLeft % 60 === 0);
      this.#running.set(step, detail);
      return this.isLog && isNews ? `${this.#counter()} waiting  ${nameOf(step)}: ${detail}` : undefined;
    }
    this.#running.delete(step);
    if (!step.undoes) this.#ended++;
    if (event.type === 'failed') return `${this.#counter()} ${red('failed')}   ${nameOf(step)}: ${inert(event.detail)}`;
    return `${this.#counter()} ${step.undoes ? yellow('undo') : green('done')}     ${nameOf(step)}${event.seconds >= 1 ? dim(` (${Math.round(event.seconds)} s)`) : ''}`;
  }

  live(): string {
    const lines = Array.from(
      this.#running,
      ([step, detail]) => `  … ${nameOf(step)}${detail ? this.colors.dim(`: ${detail}`) : ''}`,
    );
    const more = lines.length - MOST_LIVE_LINES;
    return [...lines.slice(0, MOST_LIVE_LINES), ...(more > 0 ? [`  … and ${more} more`] : [])].join('\n');
  }

  #counter(): string {
    return this.colors.dim(`[${String(this.#ended).padStart(String(this.total).length)}/${this.total}]`);
  }
}
