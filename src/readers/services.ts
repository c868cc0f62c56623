import { equalTo } from '../aws/filters.js';
import { sortBy } from '../model/collections.js';
import { ownerOf, STACK_TAG } from '../model/ownership.js';
import { noteName, servicesIn } from '../model/services.js';
import type { ServiceNote } from '../model/snapshot.js';
import { READERS } from './kinds/index.js';
import type { Reading } from './reader.js';

/** Under the stack's name and its former one. This repeats the list of the stack's own templates, and so costs no call. */
export async function readServiceNotes(_: string, reading: Reading): Promise<ServiceNote[]> {
  const templates = await READERS.LaunchTemplate.list(reading, [equalTo('tag-key', [STACK_TAG])]);
  const notes = templates.flatMap(({ id, awsName, tags }) => {
    const stack = reading.stacks.find((name) => tags[STACK_TAG] === name && awsName === noteName(name));
    return stack && !ownerOf(tags) ? [{ id, stack, services: servicesIn(tags).sort() }] : [];
  });
  return sortBy(notes, ({ id }) => id);
}
