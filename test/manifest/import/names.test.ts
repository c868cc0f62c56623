import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chooseNames } from '../../../src/manifest/import/names.js';

test('what would be named after a resource that is not imported gets a plain name', () => {
  const resources = [
    { kind: 'NatGateway', id: 'nat-1', tags: {}, holds: [], fields: { subnet: 'subnet-1' } },
    { kind: 'Volume', id: 'vol-1', tags: {}, holds: [], fields: {} },
    { kind: 'ElasticIp', id: 'eipalloc-1', tags: {}, holds: [], fields: {} },
  ];
  assert.equal([...chooseNames(resources, 'shop').values()].sort(), ['elasticip', 'nat', 'volume']);
});

test.run();
