import { HAZARDS, type Hazard, type Plan } from './plan.js';
import { didYouMean, TrueupError } from './problem.js';

/** `downtime`, or `downtime:Instance/db` for one resource. */
export type Allowance = Hazard | `${Hazard}:${string}`;

const hazardIn = (entry: string) => entry.replace(/:.*/s, '');

const isAllowance = (entry: string): entry is Allowance => HAZARDS.some((hazard) => hazard === hazardIn(entry));

export function parseAllowances(given: readonly string[]): Allowance[] {
  return given
    .flatMap((list) => list.split(','))
    .map((entry) => entry.trim())
    .map((entry) => {
      if (isAllowance(entry)) return entry;
      const name = hazardIn(entry);
      const fix = didYouMean(name, HAZARDS) ?? `The hazards are ${HAZARDS.join(', ')}.`;
      throw new TrueupError({ cause: `There is no hazard "${name}" to allow.`, fix });
    });
}

/** Throws unless every hazard of the plan is allowed, and says which flag would allow it. */
export function requireAllowed({ changes }: Plan, allowed: readonly Allowance[]): void {
  const refused = changes.flatMap(({ address, hazards, reasons }) =>
    hazards
      .filter((hazard) => !allowed.includes(hazard) && !allowed.includes(`${hazard}:${address}`))
      .map((hazard) => ({ address, hazard, cause: `${hazard}: ${reasons[hazard]}.` })),
  );
  if (refused.length === 0) return;
  const flags = refused.map(({ address, hazard }) => `--allow ${refused.length > 4 ? hazard : `${hazard}:${address}`}`);
  throw new TrueupError([
    ...refused.map(({ address, cause }) => ({ address, cause })),
    { cause: 'Nothing was changed.', fix: `To accept this, add ${[...new Set(flags)].join(' ')}` },
  ]);
}
