import { Sandbox, SECONDS } from '../../src/sandbox/index.js';
import { isExcused } from './excuses.js';
import { entrancesByName, oracleFor } from './names.js';
import { workingEntrances } from './traffic.js';

const LOOK_AHEAD_SECONDS = 600;

const servedShare = (sandbox, entrance) => oracleFor(entrance).servedShare(sandbox, entrance);
const addressesBehind = (state, entrance) => oracleFor(entrance).addressesBehind(state, entrance);
const lossAt = (state, entrance, knownBy) => oracleFor(entrance).lossAt(state, entrance, knownBy);

/** Follows the entrances that work now, through every change of the sandbox from here on. */
export class TrafficWatch {
  /** For each entrance that has lost a request, the first cause. */
  readonly cut = new Map();
  readonly stop;
  /** For each entrance, the addresses that it depends on at the start. */
  readonly #entrances = new Map();
  /** Those that are still losing requests to what was done before, which count once they have recovered. */
  readonly #recovering = new Set();
  /** A target that is healthy at the start is taken to have been so for long. */
  readonly #knownBy;
  #moment = 'before any write';

  constructor(private readonly sandbox) {
    const { state } = sandbox;
    this.#knownBy = state.now + SECONDS.networkTargetJoins * 1000;
    for (const entrance of [...workingEntrances(sandbox), ...entrancesByName(sandbox)].filter(
      (one) => servedShare(sandbox, one) === 1,
    )) {
      this.#entrances.set(entrance, addressesBehind(state, entrance));
      if (lossAt(state, entrance, this.#knownBy)) this.#recovering.add(entrance);
    }
    this.stop = sandbox.hooks.watch((changed) => this.#look(changed));
  }

  /** Looks right after a write, since the next may come in the same instant and mend what this one broke. */
  after(call) {
    this.#moment = `after ${call}`;
    return this.sandbox.state;
  }

  /** Auto Scaling goes on after an apply has returned. This follows it in a copy, so that the sandbox's time stays. */
  lookAhead() {
    if (this.#entrances.size === 0 || Object.keys(this.sandbox.state.autoScalingGroups).length === 0) return;
    const later = Sandbox.fromJSON(this.sandbox.toJSON());
    later.hooks.watch((state) => this.#look(state));
    later.advance(LOOK_AHEAD_SECONDS);
  }

  /**
   * An entrance is `judged` if it still works, and so was wanted all along, and no `downtime` of these plans names it.
   * Of those, none may have `lost` a request.
   */
  verdict(plans) {
    const judged = [...this.#entrances]
      .filter(([entrance]) => !this.#recovering.has(entrance) && servedShare(this.sandbox, entrance) === 1)
      .flatMap(([entrance, addresses]) =>
        isExcused(entrance, new Set([...addresses, ...addressesBehind(this.sandbox.state, entrance)]), plans)
          ? []
          : [entrance],
      );
    const lost = judged.filter((entrance) => this.cut.has(entrance));
    return { judged, lost: lost.map((entrance) => ({ entrance, cause: this.cut.get(entrance) })) };
  }

  #look(state) {
    for (const entrance of this.#entrances.keys()) {
      if (this.cut.has(entrance)) continue;
      const loss = lossAt(state, entrance, this.#knownBy);
      if (!loss) this.#recovering.delete(entrance);
      else if (!this.#recovering.has(entrance)) this.cut.set(entrance, `${this.#moment}, ${loss}`);
    }
  }
}
