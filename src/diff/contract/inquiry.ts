import type { Kind } from '../../model/address.js';
import type { Problem } from '../../model/problem.js';
import { describeQuestion } from '../../model/saved-snapshot.js';
import {
  type About,
  type Answer,
  excuseKey,
  type Question,
  questionKey,
  type Resource,
  type Snapshot,
  type Topic,
} from '../../model/snapshot.js';

/**
 * The diff's only view of AWS, and what it has to say back. A question that the snapshot cannot answer is noted and
 * the pass goes on with a blank, so that one round of reads answers them all. Problems found meanwhile mean nothing.
 */
export class Inquiry {
  readonly open = new Map<string, Question>();
  readonly problems = new Map<string, Problem>();
  readonly warnings = new Set<string>();

  constructor(readonly snapshot: Snapshot) {}

  ask<T extends Topic>(topic: T, about: About<T>): Answer<T> | undefined {
    const key = questionKey({ topic, about });
    const answer = this.snapshot.answers[key] as Answer<T> | undefined;
    if (answer === undefined) this.open.set(key, { topic, about });
    return answer;
  }

  /** For a read that only serves a check. Where it is denied or a saved snapshot lacks it, a warning says so. */
  check<T extends Topic>(topic: T, about: About<T>): Answer<T> | undefined {
    const question = { topic, about, isOptional: true } as const;
    const key = questionKey(question);
    const answer = this.snapshot.answers[key] as Answer<T> | undefined;
    if (answer !== undefined) return answer;
    const excuse = this.snapshot.answers[excuseKey(question)];
    if (excuse) this.warnings.add(`Could not check ${describeQuestion(question)}: ${excuse}.`);
    else if (!this.open.has(key)) this.open.set(key, question);
    return undefined;
  }

  owned<K extends Kind>(kind: K): Resource<K>[] | undefined {
    return this.resources(this.ask('owned', kind));
  }

  find<K extends Kind, T extends 'id' | 'name' | 'tags' | 'full'>(
    topic: T,
    about: About<T> & { kind: K },
  ): Resource<K>[] {
    return this.resources<K>(this.ask(topic, about) as string[] | undefined) ?? [];
  }

  refuse(problem: Problem): void {
    this.problems.set(`${problem.address} ${problem.at} ${problem.cause}`, problem);
  }

  get isBlocked(): boolean {
    return this.open.size > 0 || this.problems.size > 0;
  }

  forget(): void {
    for (const said of [this.open, this.problems, this.warnings]) said.clear();
  }

  resources<K extends Kind>(ids: string[] | undefined): Resource<K>[] | undefined {
    return ids?.flatMap((id) => (this.snapshot.resources[id] as Resource<K> | undefined) ?? []);
  }
}
