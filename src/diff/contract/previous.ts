import { countTags, MOST_TAGS } from '../../model/ownership.js';
import { previousKeys, previousTags } from '../../model/previous.js';
import { changedEntries } from '../sets/diff-set.js';
import type { Draft, Relations } from './draft.js';
import type { Drafter } from './drafter.js';
import type { TagCalls } from './ownership.js';

/**
 * Drafts the record of what a resource had before a watched change. It is written before the change and removed once
 * the change has passed or been taken back, so a run that finds it knows that nobody has seen the end.
 */
export class PreviousRecord {
  #keys: string[];

  constructor(
    private readonly calls: TagCalls,
    private readonly steps: Drafter,
  ) {
    this.#keys = previousKeys(steps.live?.tags ?? {});
  }

  write(previous: object, relations?: Relations): Draft | undefined {
    const { steps } = this;
    const [found = {}, record] = [steps.live?.tags, previousTags(previous)];
    const all = { ...found, ...steps.tags, ...record };
    if (countTags(all) > MOST_TAGS) {
      steps.warn(
        'Its tags have no room for what it had before, so a run that is stopped cannot take this change back.',
      );
      return undefined;
    }
    this.#keys = previousKeys(all);
    if (Object.keys(changedEntries(found, record)).length === 0) return undefined;
    return Object.assign(this.calls.set(record, steps), { summary: 'record what to go back to' }, relations);
  }

  remove(relations?: Relations): Draft | undefined {
    if (this.#keys.length === 0) return undefined;
    const removal = this.calls.remove(this.#keys, this.steps);
    return Object.assign(removal, { summary: 'forget what to go back to' }, relations);
  }
}
