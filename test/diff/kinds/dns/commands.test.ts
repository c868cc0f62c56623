import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { tracePaths } from '../../../../src/workflows/graph.js';
import { service } from './fixtures.js';

const test = suite('names in the other commands');

test('graph leads from each name to what it stands for', () => {
  const stack = service
    .with('DnsRecord/www', { name: 'www.example.com', alias: 'front', weight: 2, setId: 'a' })
    .with('DnsRecord/app', { name: 'app.example.com', type: 'A', values: ['192.0.2.1', { instance: 'app' }] });
  const edges = tracePaths(stack.load().desired).edges.filter(({ from }) => from.endsWith('.example.com'));
  assert.equal(edges.map(({ from, to, label }) => `${from} ${to} ${label}`.trim()).sort(), [
    'app.example.com Instance/app',
    'shop.example.com LoadBalancer/front',
    'www.example.com LoadBalancer/front weight 2',
  ]);
});

test.run();
