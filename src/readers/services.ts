import { equalTo } from '../aws/filters.js';
import { sortBy } from '../model/collections.js';
import { ownerOf, STACK_TAG } from '../model/ownership.js';
import { noteName, placesIn, servicesIn } from '../model/services.js';
import type { ServiceNote } from '../model/snapshot.js';
import { launchTemplate } from './kinds/pools/launch-template.js';
import type { Reading } from './reader.js';

/** Under the stack's name and its former one. This repeats the list of the stack's own templates, and so costs no call. */
export async function readServiceNotes(_: string, reading: Reading): Promise<ServiceNote[]> {
  const templates = await launchTemplate.list(reading, [equalTo('tag-key', [STACK_TAG])]);
  const notes = templates.flatMap(({ id, awsName, tags }) => {
    const stack = reading.stacks.find((name) => tags[STACK_TAG] === name && awsName === noteName(name));
    return stack && !ownerOf(tags) ? [{ id, stack, services: servicesIn(tags).sort() }] : [];
  });
  return sortBy(notes, ({ id }) => id);
}

/** Where in this service the stack may have resources that its manifests no longer name. */
export const notedPlaces = async (service: string, reading: Reading): Promise<string[]> =>
  placesIn(await readServiceNotes('', reading), service);
