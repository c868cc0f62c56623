interface SleepOptions {
  signal?: AbortSignal;
  /** With false, the timer never moves time by itself. */
  ref?: boolean;
}

export interface VirtualClock {
  /** Virtual epoch milliseconds. */
  now(): number;
  sleep(ms: number, options?: SleepOptions): Promise<void>;
  /** No timer fires until `work` is done. For what takes real time, such as loading a module. */
  pauseDuring<T>(work: Promise<T>): Promise<T>;
}

interface Timer {
  at: number;
  ref: boolean;
  fire(): void;
}

function abortError(signal: AbortSignal | undefined): Error {
  const error = new Error('The operation was aborted', { cause: signal?.reason });
  return Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' });
}

/** Jumps to the earliest timer whenever the event loop is idle. */
export class Clock implements VirtualClock {
  #timers: Timer[] = [];
  #awake = false;
  #pauses = 0;

  constructor(
    readonly now: () => number,
    private readonly moveTo: (time: number) => void,
  ) {}

  readonly sleep = (ms: number, { signal, ref = true }: SleepOptions = {}): Promise<void> =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(abortError(signal));
      const abort = () => {
        this.#timers = this.#timers.filter((other) => other !== timer);
        reject(abortError(signal));
      };
      const fire = () => {
        signal?.removeEventListener('abort', abort);
        resolve();
      };
      const timer: Timer = { at: this.now() + (ms > 0 ? Math.ceil(ms) : 0), ref, fire };
      signal?.addEventListener('abort', abort, { once: true });
      this.#timers.splice(this.#timers.findLastIndex((other) => other.at <= timer.at) + 1, 0, timer);
      this.wake();
    });

  pauseDuring<T>(work: Promise<T>): Promise<T> {
    this.#pauses++;
    return work.finally(() => {
      this.#pauses--;
      this.wake();
    });
  }

  wake(): void {
    if (this.#awake) return;
    this.#awake = true;
    setImmediate(() => this.#fireEarliest());
  }

  /** Fires one timer in each pass of the event loop, so that the code it wakes can set a timer ahead of the next. */
  #fireEarliest(): void {
    this.#awake = false;
    const [timer] = this.#timers;
    if (!timer || this.#pauses > 0 || (timer.at > this.now() && !this.#timers.some(({ ref }) => ref))) return;
    this.#timers.shift();
    this.moveTo(timer.at);
    timer.fire();
    this.wake();
  }
}
