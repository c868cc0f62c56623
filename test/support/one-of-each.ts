/** A stack with every kind in it, for the tests that hold all kinds to the contract. */
import { readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { surroundings } from '../diff/kinds/pools/fixtures.js';
import { Stack } from './stack.js';

/** What the stack looks up. */
export const surroundingsOfEach = surroundings
  .with('SecurityGroup/nodes', { tags: { role: 'nodes' } })
  .with('Subnet/private-a', { tags: { ...surroundings.spec('Subnet/private-a').tags, place: 'inner-a' } });

/** The first release's kinds come from its fixture. A later kind is added here. */
export const oneOfEach = new Stack(loadAll(readFileSync('test/fixtures/v1/every-kind/stack.yaml', 'utf8')));
