/** Finds priorities that put a listener's rules in order. */
import type { ListenerRule } from '../../../../model/kinds/balancing/listeners.js';
import type { LiveRule } from './live.js';
import { type Origins, unkept } from './origins.js';

const SPACING = 10;
const LAST_PRIORITY = 50_000;

interface RuleLayout {
  /** Every wanted rule in order, with the live one that it keeps, and the priority that it has or is created at. */
  wanted: { rule: ListenerRule; live?: LiveRule | undefined; priority: number }[];
  removed: LiveRule[];
  /** If the priorities above do not give the wanted order: new ones for the wanted rules, then for the removed. */
  reordered?: number[];
}

function freePriorities(count: number, taken: ReadonlySet<number>, above: number, below: number): number[] {
  const stride = Math.max(1, Math.min(SPACING, Math.floor((below - above) / (count + 1))));
  const found: number[] = [];
  for (let priority = above + stride; priority < below && found.length < count; priority += stride) {
    if (!taken.has(priority)) found.push(priority);
  }
  return found;
}

export function layOutRules(existing: LiveRule[], rules: ListenerRule[], origins: Origins): RuleLayout {
  const removed = unkept(existing, origins);
  const taken = new Set(existing.map(({ priority }) => priority));
  const claim = (above: number, below: number) => {
    const [priority] = freePriorities(1, taken, above, below);
    if (priority) taken.add(priority);
    return priority;
  };

  let previous = 0;
  const wanted = rules.map((rule, index) => {
    const live = origins.get(rule);
    const next = rules.slice(index + 1).flatMap((later) => origins.get(later)?.priority ?? [])[0];
    // Into its place if there is room, else behind every other rule, where it takes no traffic from them.
    const priority =
      live?.priority ??
      claim(previous, next ?? LAST_PRIORITY + 1) ??
      claim(Math.max(0, ...taken), LAST_PRIORITY + 1) ??
      claim(0, LAST_PRIORITY) ??
      0;
    previous = priority;
    return { rule, live, priority };
  });
  const isInOrder = wanted.every(({ priority }, index) => priority > (wanted[index - 1]?.priority ?? 0));
  if (isInOrder) return { wanted, removed };
  // The removed rules move too, or a broad one could come to stand before a narrow one that stays.
  return { wanted, removed, reordered: freePriorities(wanted.length + removed.length, taken, 0, LAST_PRIORITY + 1) };
}
