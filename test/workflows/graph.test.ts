import { readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderMermaid } from '../../src/report/mermaid.js';
import { tracePaths } from '../../src/workflows/graph.js';
import { firstService, network } from '../support/stack.js';

const test = suite('graph');

const traced = (stack) => tracePaths(stack.load().desired);
const edgesOf = (stack) => traced(stack).edges.map(({ from, to, label }) => `${from} -${label}-> ${to}`);

const application = (rules) =>
  network
    .with('TargetGroup/a', { protocol: 'http', port: 80, targets: { tags: { role: 'a' } } })
    .with('TargetGroup/b', { protocol: 'http', port: 80, targetType: 'ip', targets: { ip: '10.0.0.9', port: 81 } })
    .with('LoadBalancer/front', {
      type: 'application',
      subnets: ['public-a', 'public-b'],
      allowFrom: '10.0.0.0/8',
      listeners: [
        {
          port: 80,
          rules,
          forward: [
            { targetGroup: 'a', weight: 9 },
            { targetGroup: 'b', weight: 1 },
          ],
        },
      ],
    });

test('the picture in the README is that of the first service', () => {
  assert.match(readFileSync('README.md', 'utf8'), renderMermaid(traced(firstService)));
});

test('rules, weights, replies, addresses and lookups outside the stack are drawn', () => {
  assert.equal(edgesOf(application([{ paths: ['/admin/*'], respond: { status: 404 } }])), [
    'TargetGroup/a --> Instance tagged role=a',
    'TargetGroup/b -port 81-> 10.0.0.9',
    '10.0.0.0/8 -http 80-> LoadBalancer/front',
    'LoadBalancer/front -port 80, paths /admin/*-> LoadBalancer/front respond 404',
    'LoadBalancer/front -port 80, otherwise, weight 9-> TargetGroup/a',
    'LoadBalancer/front -port 80, otherwise, weight 1-> TargetGroup/b',
  ]);
});

test('a Classic load balancer leads straight to its instances', () => {
  const stack = firstService.without('LoadBalancer/web', 'TargetGroup/web').with('ClassicLoadBalancer/old', {
    subnets: 'public-a',
    listeners: [{ port: 80, instancePort: 8080, allowFrom: 'web' }],
    instances: 'web-a',
  });
  assert.equal(edgesOf(stack), [
    'SecurityGroup/web -tcp 80 to tcp 8080-> ClassicLoadBalancer/old',
    'ClassicLoadBalancer/old --> Instance/web-a',
  ]);
});

test("users' text stays text", () => {
  const text = renderMermaid(traced(application([{ headers: { X: ['"]|<b>`$$'] }, forward: 'a' }])));
  assert.match(text, '-->|"port 80, header X #34;#93;#124;#60;b#62;#96;#36;#36;"|');
});

test('a stack with no paths still gives a picture', () => {
  assert.match(renderMermaid(traced(network)), /^flowchart LR\n {2}none\[/);
});

test.run();
