/** Sets of whole numbers, as runs. Addresses and ports are both kept this way, so that none is ever enumerated. */

/** From `start` up to `end`, which is not in it. */
export type Span<N> = readonly [start: N, end: N];

/** Sorted, with a gap between any two. */
export type Spans<N> = readonly Span<N>[];

type Whole = number | bigint;

const compare = (left: Whole, right: Whole) => Number(left > right) - Number(left < right);

const earlier = <N extends Whole>(left: N, right: N) => (compare(left, right) < 0 ? left : right);
const later = <N extends Whole>(left: N, right: N) => (compare(left, right) > 0 ? left : right);

export function unite<N extends Whole>(...sets: Spans<N>[]): Spans<N> {
  const [all, united]: [Span<N>[], Span<N>[]] = [[], []];
  for (const set of sets) for (const span of set) all.push(span);
  for (const [start, end] of all.sort(([left], [right]) => compare(left, right))) {
    const last = united.at(-1);
    if (!last || last[1] < start) united.push([start, end]);
    else if (last[1] < end) united[united.length - 1] = [last[0], end];
  }
  return united;
}

export function intersect<N extends Whole>(left: Spans<N>, right: Spans<N>): Spans<N> {
  const shared: Span<N>[] = [];
  for (const [start, end] of left)
    for (const [from, to] of right) if (from < end && start < to) shared.push([later(from, start), earlier(to, end)]);
  return shared;
}

export function subtract<N extends Whole>(whole: Spans<N>, part: Spans<N>): Spans<N> {
  const remains: Span<N>[] = [];
  for (const [start, end] of whole) {
    let next = start;
    for (const [from, to] of part) {
      if (from >= end || start >= to) continue;
      if (next < from) remains.push([next, from]);
      next = to;
    }
    if (next < end) remains.push([next, end]);
  }
  return remains;
}

export const covers = <N extends Whole>(whole: Spans<N>, [start, end]: Span<N>): boolean =>
  whole.some(([from, to]) => from <= start && end <= to);

/** The pieces between the cuts, which must be sorted and distinct. */
export function split<N extends Whole>([start, end]: Span<N>, cuts: readonly N[]): Span<N>[] {
  const starts = [start, ...cuts.filter((cut) => start < cut && cut < end)];
  return starts.map((from, index) => [from, starts[index + 1] ?? end]);
}

/** Where the spans begin and end. */
export const cutsOf = <N extends Whole>(spans: readonly Span<N>[]): N[] => [...new Set(spans.flat())].sort(compare);

/** The same, of those that cut `whole`. */
export function cutsWithin<N extends Whole>([start, end]: Span<N>, spans: readonly Span<N>[]): N[] {
  const cuts = new Set<N>();
  for (const span of spans) for (const cut of span) if (start < cut && cut < end) cuts.add(cut);
  return [...cuts].sort(compare);
}
