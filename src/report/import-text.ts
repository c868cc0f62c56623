import { countOf, groupBy } from '../model/collections.js';
import type { ImportResult } from '../model/inventory.js';
import { heading, paragraphs, section } from './terminal.js';

export function renderImport(result: ImportResult): string {
  const { files, resources, leftAsFound } = result;
  const kinds = groupBy(resources, ({ address }) => address.split('/')[0]);
  return paragraphs(
    [heading(result)],
    section(
      `Described ${countOf(resources, 'resource')}:`,
      Array.from(kinds, ([kind, { length }]) => `${String(length).padStart(3)} ${kind}`),
    ),
    section(
      'Left as found:',
      leftAsFound.map(
        ({ kind, id, address = `${kind} ${id}`, field, reason }) => `${address}${field ? `, ${field}` : ''}: ${reason}`,
      ),
    ),
    section('Wrote:', files),
    ['Nothing in AWS has changed. Applying these files adopts the resources, and writes only tags.'],
  );
}
