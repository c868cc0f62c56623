/** Cases that once failed, as the soak shrank them. They stay when a change to the generator gives seeds other cases. */

import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { sampleOf } from '../support/sample.js';
import { simulate } from './simulate.js';

const test = suite('what the simulation found');

const FINDINGS = {
  'a route by way of a stopped instance opens no path': {
    before: { 'machines.state': 'stopped', 'nat.via': 'machine', machines: true, nat: true, client: true },
    edit: { 'machines.image': { ssm: '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64' } },
  },
  'a machine in a group that is being replaced leaves a target group before its first traffic': {
    before: {
      'balancer.type': 'application',
      'balancer.rules': ['old', 'api'],
      'balancer.api': 'main',
      'targets.checkPort': 8081,
      machines: true,
      balancer: true,
    },
    edit: { 'balancer.api': 'both', 'group.awsName': 'fixed-2', 'machines.name': 'other' },
  },
  'a drain time that is raised as its group loses its traffic is waited out': {
    before: { 'network.home': 'shared', 'visit.rules': ['api', 'old'], machines: true, visit: true },
    edit: { 'visit.api': 'main', 'targets.delay': 30 },
    luck: 6608,
  },
  '--only runs first what keeps its change from cutting traffic': {
    before: {
      'network.home': 'shared',
      'visit.rules': ['api'],
      'visit.api': 'main',
      'targets.members': 'stranger',
      machines: true,
      visit: true,
    },
    edit: { 'visit.forward': 'both', 'targets.members': 'last' },
    luck: 4566,
    detour: 'one change first',
  },
  'a canary gets no share in a target group whose traffic ends': {
    before: { 'balancer.rules': ['api'], pool: true, balancer: true, deploy: true },
    edit: { 'deploy.release': '1', 'balancer.api': 'main', 'group.awsName': 'fixed-1' },
  },
  'the watch of a health check on a new port leaves out a machine that is deregistered': {
    before: { 'network.home': 'shared', machines: true, classic: true },
    edit: { 'classic.instancePort': 9090, 'classic.members': 'their pool', 'classic.draining': 20, certificate: true },
    incident: { type: 'stalled holder', at: 60, sequel: 'other' },
    luck: 9547,
  },
  'a new rule for a target group that only a canary is in waits for its promotion': {
    before: { 'network.home': 'shared', 'visit.rules': [], pool: true, visit: true, deploy: true },
    edit: { 'deploy.release': 'broken', 'visit.rules': ['api'] },
  },
  'a canary that is taken back waits for the drain time of its own target group': {
    before: { 'visit.rules': ['api'], 'network.home': 'shared', pool: true, visit: true, deploy: true },
    edit: { 'deploy.release': 'broken', 'targets.delay': 30 },
  },
  'a health check of a pool that is turned down is not watched': {
    before: { 'pool.size': 2, 'pool.check': 'elb', 'network.home': 'shared', pool: true, visit: true },
    edit: { 'targets.checkPort': 8081 },
    detour: 'a turndown',
  },
  "a guest's probe is deleted, though AWS does not know it everywhere yet": {
    before: {
      'network.home': 'shared',
      'visit.forward': 'both',
      'targets.checkPort': 8081,
      machines: true,
      visit: true,
    },
    edit: { 'visit.forward': 'main', 'visit.host': 'second' },
    weather: { lag: true },
    luck: 1259,
  },
  'a rollout waits until the members pass in a target group that starts to get traffic': {
    before: {
      'pool.check': 'elb',
      'balancer.type': 'application',
      'balancer.forward': 'canary',
      pool: true,
      balancer: true,
    },
    edit: { 'balancer.forward': 'both', 'pool.templateName': 'template-1' },
  },
  'an instance that has to go before its successor starts is not told as lost to a Classic load balancer': {
    before: {
      'machines.userData': 'two',
      'machines.elasticIp': 'last',
      'machines.privateIp': true,
      machines: true,
      classic: true,
    },
    edit: { 'machines.userData': null },
  },
  'a machine that moves to another VPC cuts the clients of the old one': {
    before: { 'group.ingress': 'peer', machines: true },
    edit: { 'network.home': 'shared' },
  },
  'an internal load balancer that moves to another VPC cuts the clients of the old one': {
    before: { 'network.home': 'shared', 'balancer.type': 'application', machines: true, balancer: true },
    edit: { 'network.home': 'own' },
  },
  "narrowed egress is told for someone else's internal load balancer that the stack does not use": {
    before: { 'network.home': 'shared', machines: true, visit: true },
    edit: { 'group.egress': 'https' },
  },
  "a pool's members that were deregistered by hand are put back before their group gets traffic": {
    before: {
      'pool.subnets': 'a',
      'balancer.type': 'application',
      'balancer.rules': ['api'],
      'balancer.apiPath': '/v2/*',
      pool: true,
      balancer: true,
    },
    edit: { 'balancer.apiPath': '/api/*', 'pool.subnets': 'ab' },
    drift: ['double a gateway', 'deregister a target'],
    incident: { type: 'crash before a write', at: 17, sequel: 'same' },
    luck: 619,
  },
  'a pool shrinks only once it is attached where its members were registered directly': {
    before: {
      'network.home': 'shared',
      'pool.check': 'elb',
      'targets.members': 'address',
      pool: true,
      balancer: true,
      classic: true,
    },
    edit: {},
    secondEdit: { 'targets.members': 'their pool' },
    drift: ['resize a pool'],
    incident: { type: 'expired credentials', at: 50, sequel: 'other' },
    luck: 6652,
  },
  "traffic moves to a pool's other group only after a rollout to the opened security group": {
    before: {
      'balancer.type': 'application',
      'balancer.rules': ['api'],
      'balancer.api': 'main',
      'targets.checkPort': 8081,
      pool: true,
      balancer: true,
    },
    edit: { 'targets.port': 9090 },
    secondEdit: { 'group.name': 'other', 'balancer.api': 'canary' },
    incident: { type: 'expired credentials', at: 47, sequel: 'other' },
    luck: 5939,
  },
  'a machine keeps its security group until it has left its load balancer': {
    before: { 'network.home': 'shared', machines: true, classic: true },
    edit: { 'group.awsName': 'fixed-2', 'classic.members': 'their pool' },
  },
  'machines take their turns before a listener leaves their target group': {
    before: {
      machines: true,
      'machines.count': 2,
      balancer: true,
      'balancer.type': 'application',
      'balancer.rules': ['api'],
    },
    edit: { 'machines.type': 't3.small', 'balancer.forward': 'canary' },
  },
  'the rules of a group that refers to itself are read once': { before: {}, edit: { 'group.ingress': 'self' } },
  'the lock is kept until reads show a new rule': {
    before: {},
    edit: { 'group.ingress': 'ssh' },
    weather: { lag: true },
  },
  'the lock is kept until reads show a new route': {
    before: { routes: true },
    edit: { 'routes.count': 2 },
    weather: { lag: true },
  },
  'a pool waits for the new subnet and Classic load balancer that Auto Scaling does not see yet': {
    before: { pool: true, classic: true },
    edit: { 'network.home': 'moved' },
    weather: { lag: true },
  },
  'a load balancer whose successor will have no target is replaced as downtime, with no wait for health': {
    before: { machines: true, balancer: true },
    edit: { 'machines.state': 'stopped', 'balancer.scheme': 'internet-facing' },
  },
  'an Elastic IP is awaited while the interface of a deleted load balancer still has it': {
    before: { balancer: true, 'balancer.scheme': 'internet-facing', 'balancer.elasticIp': true },
    drift: ['delete a load balancer'],
    isHurried: true,
  },
  'after a crash, a subnet waits for the interface of a load balancer that has left it': {
    before: { balancer: true, 'balancer.subnets': 'abc' },
    edit: { 'balancer.subnets': 'ab' },
    incident: { type: 'crash after a write', at: 0, sequel: 'same' },
  },
  'the user data of an instance that was terminated by hand is removed after a crash': {
    before: { machines: true, 'machines.userData': { text: 'three', s3: 's3://boot/shop' } },
    drift: ['terminate a machine'],
    isHurried: true,
    incident: { type: 'crash before a write', at: 0, sequel: 'same' },
    edit: { 'machines.userData': 'one' },
  },
  'members that drain from a pool which is attached again are not awaited': {
    before: { pool: true, machines: true, balancer: true, 'targets.delay': 30 },
    edit: { 'machines.name': 'other' },
    drift: ['detach a pool'],
    isHurried: true,
  },
  'a RouteSet records its new range before it forgets the old one': {
    before: { routes: true, 'routes.within': '100.64.0.0/15' },
    edit: { 'routes.within': '100.64.0.0/16' },
    weather: { latency: true },
    incident: { type: 'crash after a write', at: 48, sequel: 'destroy' },
    luck: 7382,
  },
  'rules whose reply was lost are awaited in reads like any others': {
    before: {},
    edit: { 'group.ingress': 'described', 'group.name': 'other' },
    secondEdit: { 'group.name': 'renamed' },
    weather: { lag: true, 'lost replies': true },
    incident: { type: 'crash after a write', at: 48, sequel: 'other' },
    luck: 4755,
  },
  'no health is awaited of a pool that has just been turned down': {
    before: { pool: true, classic: true },
    edit: { 'classic.scheme': 'internet-facing' },
    detour: 'a turndown',
  },
  'a rename waits until a double under the former name is gone': {
    before: { machines: true },
    edit: { 'network.rangeA': 4, 'network.tableB': 'none' },
    drift: ['double a gateway'],
    incident: { type: 'crash after a write', at: 25, sequel: 'same' },
    detour: 'a renamed stack',
    luck: 4025,
  },
  'an interface takes its address before an instance launches with it': {
    before: { 'machines.elasticIp': 'first', 'nic.secondaryIps': 1, machines: true, nic: true },
    edit: { 'nic.elasticIp': true, 'nic.use': 'primary' },
    weather: { latency: true },
    under: 'creation',
    incident: { type: 'stalled holder', at: 44, sequel: 'same' },
    luck: 3075,
  },
  'a RouteSet can send several routes to one gateway': {
    before: { routes: true, 'routes.via': 'gateway', 'routes.count': 2 },
  },
  'a rollout that has replaced no member yet is cancelled when its pool is emptied': {
    before: { pool: true },
    edit: { 'group.awsName': 'fixed-2' },
    secondEdit: { 'pool.size': 0 },
    incident: { type: 'crash after a write', at: 22, sequel: 'other' },
    luck: 4106,
  },
  'a pool that is being emptied joins a new target group without waiting for its members': {
    before: { 'pool.check': 'elb', pool: true, balancer: true },
    edit: { 'pool.size': 0 },
    replace: 'LoadBalancer/front',
    luck: 5298,
  },
  'a pool that is being emptied joins a new Classic load balancer without waiting for its members': {
    before: { 'pool.check': 'elb', pool: true, classic: true },
    edit: { 'classic.awsName': 'legacy-1' },
    secondEdit: { 'pool.size': 0 },
    incident: { type: 'crash before a write', at: 41, sequel: 'other' },
    luck: 8961,
  },
  '--only includes the return to a zone whose targets are awaited': {
    before: { machines: true, balancer: true },
    edit: { 'network.zoneB': 'd', 'machines.subnet': 'b' },
    luck: 4072,
    detour: 'one change first',
  },
  'a rollout into a subnet that is left again is started afresh': {
    before: {
      'network.rangeA': 4,
      'network.publicIps': true,
      'balancer.forward': 'canary',
      pool: true,
      machines: true,
      balancer: true,
      classic: true,
    },
    edit: { 'network.rangeA': 0, 'group.ingress': 'peer' },
    incident: { type: 'expired credentials', at: 40, sequel: 'back' },
    luck: 5260,
  },
  'a double that outlives the renaming of its stack is still retired': {
    before: { 'balancer.subnets': 'abc', 'balancer.forward': 'both', balancer: true },
    edit: { 'network.home': 'moved', machines: true },
    drift: ['double a gateway'],
    incident: { type: 'crash before a write', at: 36, sequel: 'same' },
    luck: 3313,
    detour: 'a renamed stack',
  },
  '--only includes the return to a zone where a pool is awaited': {
    before: { pool: true, classic: true },
    edit: { 'network.rangeA': 4, 'pool.awsName': 'pool-2' },
    luck: 2881,
    detour: 'one change first',
  },
  '--only includes the emptying of a pool whose members are awaited': {
    before: { 'pool.attached': false, pool: true, classic: true },
    edit: { 'pool.size': 0, classic: false },
    luck: 7228,
    detour: 'one change first',
  },
};

for (const [behaviour, given] of sampleOf(Object.entries(FINDINGS), 8)) {
  test(behaviour, async () => {
    const failure = await simulate(given, (group, name) => assert.is.not(group, 'refusal', name));
    assert.not(failure, failure?.message);
  });
}

test('a health check cannot move to a port that only the successor of a security group admits', async () => {
  const refusals = [];
  const given = {
    before: { 'classic.instancePort': 9090, pool: true, classic: true },
    edit: { 'group.awsName': 'fixed-1', 'classic.instancePort': null },
  };
  assert.not(await simulate(given, (group, name) => group === 'refusal' && refusals.push(name)));
  assert.match(refusals[0], 'would have to pass its health check on port N in security groups that are being replaced');
});

test('after half a destroy, manifests that were never applied may be refused', async () => {
  const seen = [];
  const given = {
    before: { machines: true, 'group.awsName': 'fixed-1' },
    edit: { 'group.name': 'other' },
    under: 'destroy',
    incident: { type: 'crash before a write', at: 0, sequel: 'same' },
  };
  const failure = await simulate(given, (group) => seen.push(group));
  assert.not(failure, failure?.message);
  assert.ok(seen.includes('refusal'));
});

test.run();
