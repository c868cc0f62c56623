/** A directed graph whose edges say what must come first. */
export class Dag<T> {
  readonly #before = new Map<T, Set<T>>();

  constructor(items: Iterable<T>, edges: Iterable<readonly [T, T]>) {
    for (const item of items) this.#before.set(item, new Set());
    for (const [first, then] of edges) this.add(first, then);
  }

  add(first: T, then: T): void {
    if (this.#before.has(first)) this.#before.get(then)?.add(first);
  }

  insert(item: T, before: Iterable<T>): void {
    this.#before.set(item, new Set(before));
  }

  before(item: T): T[] {
    return [...(this.#before.get(item) ?? [])];
  }

  /** The items themselves, and all that must come before them. */
  withAncestors(items: Iterable<T>): Set<T> {
    const reached = new Set(items);
    for (const item of reached) for (const first of this.#before.get(item) ?? []) reached.add(first);
    return reached;
  }

  /** The length of the longest chain that leads to each item. Items in or behind a cycle are missing. */
  depths(): Map<T, number> {
    const waiting = new Map(Array.from(this.#before, ([item, before]) => [item, before.size]));
    const followers = new Map(Array.from(this.#before.keys(), (item): [T, T[]] => [item, []]));
    for (const [then, before] of this.#before) for (const first of before) followers.get(first)?.push(then);

    const depths = new Map([...waiting].filter(([, count]) => count === 0));
    for (const [first, depth] of depths) {
      for (const then of followers.get(first) ?? []) {
        const count = (waiting.get(then) ?? 0) - 1;
        waiting.set(then, count);
        if (count === 0) depths.set(then, depth + 1);
      }
    }
    return depths;
  }

  /** One cycle, each item before the next; empty if there is none. */
  cycle(): T[] {
    const ordered = this.depths();
    const stuck = (items: Iterable<T>) => [...items].find((item) => !ordered.has(item));
    const path: T[] = [];
    for (let item = stuck(this.#before.keys()); item !== undefined; item = stuck(this.before(item))) {
      if (path.includes(item)) return path.slice(0, path.indexOf(item) + 1);
      path.unshift(item);
    }
    return [];
  }

  /** For items in a valid order, the positions of those that each must follow, less what other edges imply. */
  reduced(order: T[]): number[][] {
    const positions = new Map(order.map((item, position) => [item, position]));
    const ancestors: bigint[] = [];
    return order.map((item) => {
      const direct = this.before(item).flatMap((first) => positions.get(first) ?? []);
      const implied = direct.reduce((all, position) => all | (ancestors[position] ?? 0n), 0n);
      const needed = direct.filter((position) => ((implied >> BigInt(position)) & 1n) === 0n);
      ancestors.push(needed.reduce((all, position) => all | (1n << BigInt(position)), implied));
      return needed.sort((left, right) => left - right);
    });
  }
}
