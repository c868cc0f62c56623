import { readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderMermaid } from '../../src/report/mermaid.js';
import { tracePaths } from '../../src/workflows/graph.js';
import { firstService, network } from '../support/stack.js';
import { machine, shop } from '../support/three-tiers.js';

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

test('the picture in the first steps is that of the first service', () => {
  assert.match(readFileSync('docs/getting-started.md', 'utf8'), renderMermaid(traced(firstService)));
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

const betweenMachines = (stack) => edgesOf(stack).filter((edge) => !/LoadBalancer|TargetGroup/.test(edge));

test('a rule that names a group is a path between the members, with all its ports on one arrow', () => {
  const ingress = [
    { ports: 5432, from: 'app' },
    { ports: [22, 23], from: ['app', '10.0.0.0/8'] },
  ];
  assert.equal(betweenMachines(shop.with('SecurityGroup/db', { ingress })), [
    'AutoScalingGroup/app -tcp 22-23,5432-> Instance/db',
  ]);
});

test('a path has only the ports that its source may send', () => {
  const admitting = shop.with('SecurityGroup/db', { ingress: [{ ports: [22, 5432], from: 'app' }] });
  const sending = (...egress) => betweenMachines(admitting.with('SecurityGroup/app', { egress }));
  assert.equal(sending(), []);
  assert.equal(sending({ ports: 5432, to: 'app' }), []);
  assert.equal(sending({ ports: 5432, to: 'db' }), ['AutoScalingGroup/app -tcp 5432-> Instance/db']);
  assert.equal(sending({ ports: 22, to: '10.0.0.0/8' }), ['AutoScalingGroup/app -tcp 22-> Instance/db']);
});

test("a machine's groups may come from its interface or its template, and its own replace the template's", () => {
  const stack = shop
    .with('LaunchTemplate/bare', { ...shop.spec('LaunchTemplate/app'), securityGroups: undefined })
    .with('NetworkInterface/side', { subnet: 'private-a', securityGroups: ['app'] })
    .with('Instance/two-legged', {
      launchTemplate: 'bare',
      networkInterfaces: [{ subnet: 'private-a', securityGroups: ['db'] }, 'side'],
    })
    .with('Instance/templated', { launchTemplate: 'app', subnet: 'private-a' })
    .with('Instance/own', { launchTemplate: 'app', subnet: 'private-a', securityGroups: ['db'] });
  const sources = betweenMachines(stack).flatMap((edge) => (edge.endsWith('Instance/db') ? edge.split(' ')[0] : []));
  assert.equal(sources.sort(), ['AutoScalingGroup/app', 'Instance/templated', 'Instance/two-legged']);
  assert.not(betweenMachines(stack).includes('Instance/two-legged -tcp 5432-> Instance/two-legged'));
});

test('a group with many members, with none or from elsewhere is one box', () => {
  const crowded = ['a', 'b', 'c']
    .reduce((stack, name) => stack.with(`Instance/${name}`, machine('private-a', 'db')), shop)
    .with('SecurityGroup/empty', { egress: [{ ports: 6379, to: { tags: { role: 'cache' } } }] })
    .with('SecurityGroupRules/queue', { group: { tags: { role: 'queue' } }, ingress: [{ ports: 5672, from: 'app' }] });
  assert.equal(betweenMachines(crowded).sort(), [
    'AutoScalingGroup/app -tcp 5432-> SecurityGroup/db',
    'AutoScalingGroup/app -tcp 5672-> SecurityGroup tagged role=queue',
    'SecurityGroup/empty -tcp 6379-> SecurityGroup tagged role=cache',
  ]);
});

test("a load balancer's own group is a destination, and no second way to its targets", () => {
  const stack = shop
    .with('SecurityGroup/edge', { ingress: [{ ports: 80, from: 'db' }] })
    .with('SecurityGroup/app', { ingress: [{ ports: 8080, from: 'edge' }] })
    .with('LoadBalancer/front', { allowFrom: undefined, securityGroups: ['edge'] });
  assert.equal(
    edgesOf(stack)
      .filter((edge) => edge.includes('-tcp'))
      .sort(),
    ['Instance/db -tcp 80-> LoadBalancer/front', 'AutoScalingGroup/app -tcp 5432-> Instance/db'].sort(),
  );
});

test("users' text stays text", () => {
  const text = renderMermaid(traced(application([{ headers: { X: ['"]|<b>`$$'] }, forward: 'a' }])));
  assert.match(text, '-->|"port 80, header X #34;#93;#124;#60;b#62;#96;#36;#36;"|');
});

test('a stack with no paths still gives a picture', () => {
  assert.match(renderMermaid(traced(network)), /^flowchart LR\n {2}none\[/);
});

test.run();
