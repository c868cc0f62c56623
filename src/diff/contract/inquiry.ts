import { compareAddresses, type Kind } from '../../model/address.js';
import { groupBy } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import type { Problem } from '../../model/problem.js';
import { describeQuestion } from '../../model/saved-snapshot.js';
import {
  type About,
  type Answer,
  answerIn,
  excuseKey,
  type Question,
  questionKey,
  type Resource,
  type Snapshot,
  type Topic,
} from '../../model/snapshot.js';
import type { Slot } from './keys.js';

/** With questions, the snapshot needs their answers and the diff must run again. */
export type Blocked = { questions: Question[] } | { problems: Problem[] };

/** A node's wish for something that only one can have. */
interface Claim {
  slot: Slot;
  purpose: string;
  address: string;
  refuse(rival: string): void;
}

/**
 * The diff's only view of AWS, and what it has to say back. A question that the snapshot cannot answer is noted and
 * the pass goes on with a blank, so that one round of reads answers them all. Problems found meanwhile mean nothing.
 */
export class Inquiry {
  #questions = new Map<string, Question>();
  #problems = new Map<string, Problem>();
  #claims: Claim[] = [];
  warnings = new Set<string>();
  /** User data by placeholder. */
  readonly secrets = new Map<string, string>();
  /** Every resource that the diff has looked at. */
  readonly met = new Set<Resource>();

  constructor(public snapshot: Snapshot) {}

  ask<T extends Topic>(topic: T, about: About<T>): Answer<T> | undefined {
    const answer = answerIn(this.snapshot, topic, about);
    if (answer === undefined) this.#questions.set(questionKey({ topic, about }), { topic, about });
    return answer;
  }

  /** For a read that only serves a check. Where it is denied or a saved snapshot lacks it, a warning says so. */
  check<T extends Topic>(topic: T, about: About<T>): Answer<T> | undefined {
    const answer = answerIn(this.snapshot, topic, about);
    if (answer !== undefined) return answer;
    const question = { topic, about, isOptional: true } as const;
    const excuse = this.snapshot.answers[excuseKey(question)];
    if (excuse) this.warnings.add(`Could not check ${describeQuestion(question)}: ${excuse}.`);
    else if (!this.#questions.has(questionKey(question))) this.#questions.set(questionKey(question), question);
    return undefined;
  }

  owned<K extends Kind>(kind: K): Resource<K>[] | undefined {
    const ids = this.ask('owned', kind);
    return ids && this.resources(ids);
  }

  find<K extends Kind, T extends 'id' | 'name' | 'tags' | 'full'>(
    topic: T,
    about: About<T> & { kind: K },
  ): Resource<K>[] {
    return this.resources(this.ask(topic, about));
  }

  resources<K extends Kind>(ids: readonly Id[] = []): Resource<K>[] {
    const found = ids.flatMap((id) => this.snapshot.resources[id] ?? []);
    for (const resource of found) this.met.add(resource);
    return found as Resource<K>[];
  }

  refuse(problem: Problem): void {
    this.#problems.set(`${problem.address} ${problem.at} ${problem.cause}`, problem);
  }

  claim(claim: Claim): void {
    this.#claims.push(claim);
  }

  /** Ends a pass: of the nodes that claimed the same slot in it, the first by address has it. */
  refuseRivalClaims(): void {
    const claims = this.#claims.splice(0).sort((left, right) => compareAddresses(left.address, right.address));
    for (const [first, ...others] of groupBy(claims, ({ slot }) => slot).values())
      for (const { purpose, refuse } of others) if (purpose !== first.purpose) refuse(first.address);
  }

  get hasQuestions(): boolean {
    return this.#questions.size > 0;
  }

  get isBlocked(): boolean {
    return this.hasQuestions || this.#problems.size > 0;
  }

  get blocked(): Blocked {
    return this.hasQuestions
      ? { questions: [...this.#questions.values()] }
      : { problems: [...this.#problems.values()] };
  }

  /** Returns a function that takes back whatever has been said since. */
  checkpoint(): () => void {
    const [questions, problems, warnings] = [[...this.#questions], [...this.#problems], [...this.warnings]];
    return () => {
      this.#questions = new Map(questions);
      this.#problems = new Map(problems);
      this.warnings = new Set(warnings);
      this.#claims = [];
    };
  }
}
