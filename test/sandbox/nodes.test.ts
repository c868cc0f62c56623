/** A load balancer's nodes lag behind its API, and the traffic oracle sees what they lose meanwhile. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../src/sandbox/index.js';
import { lossAt } from '../support/losses.js';
import { reaches } from '../support/traffic.js';
import { TrafficWatch } from '../support/traffic-watch.js';
import { forward, refuses, service } from './fixtures.js';

const test = suite("a load balancer's nodes");

const ENTRANCE = { balancer: 'web', port: 80, protocol: 'tcp', client: '10.0.0.0/8', request: {} };
const DELAY = 300;

/** Blue serves, and green is parked beside it with a machine of its own, `seconds` after that was registered. */
function blueAndGreen(type, seconds = 120, options = {}) {
  const base = service(type);
  const { sandbox, ListenerArn, TargetGroupArn: blue } = base;
  Object.assign(sandbox.options, options);
  const [green, successor] = [base.targetGroup('green'), base.launch()];
  const send = (weights) => sandbox.call('elbv2', 'ModifyListener', { ListenerArn, DefaultActions: forward(weights) });
  send({ [blue]: 1, [green]: 0 });
  sandbox.advance(30);
  sandbox.call('elbv2', 'RegisterTargets', { TargetGroupArn: green, Targets: [{ Id: successor }] });
  sandbox.advance(seconds);
  const sendAll = (where) =>
    where.call('elbv2', 'ModifyListener', {
      ListenerArn,
      DefaultActions: [{ Type: 'forward', TargetGroupArn: green }],
    });
  return { ...base, blue, green, successor, send, sendAll };
}

/** The loss that `act` causes, were it done this many seconds from now. */
function lossAfter(sandbox, seconds, act) {
  const later = Sandbox.fromJSON(sandbox.toJSON());
  later.advance(seconds);
  act(later);
  return lossAt(later.state, ENTRANCE);
}

const terminate = (id) => (sandbox) => sandbox.call('ec2', 'TerminateInstances', { InstanceIds: [id] });
const deregister = (TargetGroupArn, Id) => (sandbox) =>
  sandbox.call('elbv2', 'DeregisterTargets', { TargetGroupArn, Targets: [{ Id }] });

for (const [type, lag] of [
  ['application', 60],
  ['network', 180],
]) {
  test(`${type}: they send to the old group for ${lag} s after a switch, and connections last the delay longer`, () => {
    const { sandbox, machine, blue, sendAll, health } = blueAndGreen(type);
    sendAll(sandbox);
    assert.equal([health(blue), lossAt(sandbox.state, ENTRANCE)], ['unused', undefined]);
    assert.match(
      lossAfter(sandbox, lag - 1, deregister(blue, machine)),
      /nodes still send to blue, which has no target/,
    );
    assert.not(lossAfter(sandbox, lag, deregister(blue, machine)));
    assert.match(lossAfter(sandbox, lag - 1, terminate(machine)), /nodes send to i-\w+, which is not running/);
    assert.match(lossAfter(sandbox, lag + DELAY - 1, terminate(machine)), /connections are open to i-/);
    assert.not(lossAfter(sandbox, lag + DELAY, terminate(machine)));
  });

  test(`${type}: they send to a deregistered target for ${lag} s, however short its delay`, () => {
    const { sandbox, machine, successor, blue, health } = blueAndGreen(type);
    const Attributes = [{ Key: 'deregistration_delay.timeout_seconds', Value: '5' }];
    sandbox.call('elbv2', 'ModifyTargetGroupAttributes', { TargetGroupArn: blue, Attributes });
    sandbox.call('elbv2', 'RegisterTargets', { TargetGroupArn: blue, Targets: [{ Id: successor }] });
    sandbox.advance(120);
    deregister(blue, machine)(sandbox);
    sandbox.advance(5);
    assert.is(health(blue), 'healthy');
    assert.match(lossAfter(sandbox, lag - 6, terminate(machine)), /nodes send to i-/);
    assert.not(lossAfter(sandbox, lag - 5, terminate(machine)));
  });
}

test('those of a network load balancer learn of a healthy target late', () => {
  const { sandbox, green, health, sendAll } = blueAndGreen('network', 30);
  assert.is(health(green), 'healthy');
  assert.match(lossAfter(sandbox, 29, sendAll), /requests go to green, which has no target in service/);
  assert.not(lossAfter(sandbox, 30, sendAll));
});

test('weight 0 closes the connections through a network load balancer, and not through an application one', () => {
  const losses = ['network', 'application'].map((type) => {
    const { sandbox, blue, green, send } = blueAndGreen(type);
    send({ [blue]: 0, [green]: 1 });
    return lossAt(sandbox.state, ENTRANCE);
  });
  assert.equal(losses, ['weight 0 closes open connections', undefined]);
});

test('an option makes a network load balancer leave a group at weight 0 unchecked', () => {
  const states = [
    ['network', false],
    ['network', true],
    ['application', true],
  ].map(([type, networkSkipsWeightZero]) => {
    const { health, green } = blueAndGreen(type, 120, { networkSkipsWeightZero });
    return health(green);
  });
  assert.equal(states, ['healthy', 'unused', 'healthy']);
});

test('a watch sees a loss that begins and ends while time passes', () => {
  const { sandbox, machine, successor, blue } = blueAndGreen('application');
  sandbox.call('elbv2', 'RegisterTargets', { TargetGroupArn: blue, Targets: [{ Id: successor }] });
  sandbox.advance(120);
  const watch = new TrafficWatch(sandbox);
  terminate(machine)(sandbox);
  sandbox.advance(3600);
  assert.not(lossAt(sandbox.state, ENTRANCE));
  assert.match(watch.verdict([]).lost[0].cause, /nodes send to i-\w+, which is not running/);
});

test('downtime excuses the entrances that it names, and no others', () => {
  const { sandbox, close, open, back, front, LoadBalancerArn } = service();
  const Tags = [{ Key: 'trueup:address', Value: 'LoadBalancer/web' }];
  sandbox.call('elbv2', 'AddTags', { ResourceArns: [LoadBalancerArn], Tags });
  const watch = new TrafficWatch(sandbox);
  close(back, 8080, front);
  watch.after('the revoke');
  open(back, 8080, front);
  const lostDespite = (address, downtime) =>
    watch.verdict([{ changes: [{ address, fields: [], hazards: ['downtime'], reasons: { downtime } }] }]).lost.length;
  assert.is(lostDespite('LoadBalancer/web', 'closes port 80, which serves traffic'), 0);
  assert.is(lostDespite('LoadBalancer/web', 'closes port 443, which serves traffic'), 1);
  assert.is(lostDespite('LoadBalancer/other', 'closes port 80, which serves traffic'), 1);
  assert.is(lostDespite('Instance/db', 'stops it'), 1);
});

test('a public load balancer answers only through subnets that route to an internet gateway', () => {
  const { sandbox, VpcId, subnets, front, machine, open } = service();
  const GatewayId = sandbox.call('ec2', 'CreateInternetGateway', {}).InternetGateway.InternetGatewayId;
  sandbox.call('ec2', 'AttachInternetGateway', { InternetGatewayId: GatewayId, VpcId });
  const { RouteTableId } = sandbox.call('ec2', 'CreateRouteTable', { VpcId }).RouteTable;
  const route = { RouteTableId, DestinationCidrBlock: '0.0.0.0/0' };
  sandbox.call('ec2', 'CreateRoute', { ...route, GatewayId });
  open(front, 80, '0.0.0.0/0');
  const name = { LoadBalancerName: 'public' };
  const Listeners = [{ Protocol: 'tcp', LoadBalancerPort: 80, InstancePort: 8080 }];
  sandbox.call('elb', 'CreateLoadBalancer', { ...name, Subnets: subnets, SecurityGroups: [front], Listeners });
  sandbox.call('elb', 'RegisterInstancesWithLoadBalancer', { ...name, Instances: [{ InstanceId: machine }] });
  sandbox.advance(30);
  const answers = subnets.map((SubnetId) => {
    sandbox.call('ec2', 'AssociateRouteTable', { RouteTableId, SubnetId });
    return reaches(sandbox, { balancer: 'public', client: '192.0.2.1' });
  });
  assert.equal(answers, [false, true]);
  sandbox.call('ec2', 'DeleteRoute', route);
  assert.not(reaches(sandbox, { balancer: 'public', client: '192.0.2.1' }));
});

test('an address is registered for every zone if, and only if, it is in no subnet', () => {
  const { sandbox, VpcId } = service('network');
  const input = { Name: 'ips', Protocol: 'TCP', Port: 80, VpcId, TargetType: 'ip' };
  const [{ TargetGroupArn }] = sandbox.call('elbv2', 'CreateTargetGroup', input).TargetGroups;
  const register = (Id, AvailabilityZone) =>
    sandbox.call('elbv2', 'RegisterTargets', { TargetGroupArn, Targets: [{ Id, AvailabilityZone }] });
  refuses('ValidationError', () => register('10.0.1.9', 'all'));
  refuses('ValidationError', () => register('10.0.200.9'));
  register('10.0.1.9');
  register('10.0.200.9', 'all');
});

test.run();
