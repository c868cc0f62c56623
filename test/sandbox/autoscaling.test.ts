import type { CreateAutoScalingGroupType } from '@aws-sdk/client-auto-scaling';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../src/sandbox/index.js';
import { workingPaths } from '../support/traffic.js';
import { IMAGE, refuses, service } from './fixtures.js';

const GROUP = { AutoScalingGroupName: 'pool' };
const version = (Version: string) => ({ LaunchTemplate: { LaunchTemplateName: 'node', Version } });

/** Two members on version 1 behind a load balancer. Version 2 has another image. */
function pool(settings: Partial<CreateAutoScalingGroupType> = {}) {
  const base = service();
  const { sandbox, back, subnets, machine, TargetGroupArn } = base;
  sandbox.call('ec2', 'TerminateInstances', { InstanceIds: [machine] });
  const newImage = sandbox.hooks.addImage({ name: 'new' });
  const template = (ImageId: string) => ({
    LaunchTemplateName: 'node',
    LaunchTemplateData: { ImageId, SecurityGroupIds: [back] },
  });
  sandbox.call('ec2', 'CreateLaunchTemplate', template(IMAGE));
  sandbox.call('ec2', 'CreateLaunchTemplateVersion', template(newImage));
  const before = sandbox.inventory();
  sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
    ...version('1'),
    VPCZoneIdentifier: subnets.join(),
    TargetGroupARNs: [TargetGroupArn],
    HealthCheckType: 'ELB',
    HealthCheckGracePeriod: 60,
    ...settings,
    ...GROUP,
    MinSize: 2,
    MaxSize: 9,
  });
  sandbox.advance(120);
  const group = () => sandbox.call('autoscaling', 'DescribeAutoScalingGroups', {}).AutoScalingGroups[0];
  const members = () => group()?.Instances?.map((each) => `${each.LifecycleState} ${each.LaunchTemplate?.Version}`);
  const refresh = (more = {}) =>
    sandbox.call('autoscaling', 'StartInstanceRefresh', {
      ...GROUP,
      DesiredConfiguration: version('2'),
      Preferences: {
        MinHealthyPercentage: 100,
        MaxHealthyPercentage: 110,
        SkipMatching: true,
        AutoRollback: true,
        ...more,
      },
    });
  const outcome = () => {
    for (let step = 0; step < 1000; step++) {
      sandbox.advance(5);
      assert.ok(workingPaths(sandbox).length >= 2, 'two members serve throughout');
      const [latest] = sandbox.call('autoscaling', 'DescribeInstanceRefreshes', GROUP).InstanceRefreshes;
      if (latest?.EndTime) return latest.Status;
    }
    return 'stuck';
  };
  return { ...base, before, newImage, group, members, refresh, outcome };
}

test('members spread over the zones, carry the tags, serve, and are replaced when they die', () => {
  const { sandbox, group, members } = pool({ Tags: [{ Key: 'role', Value: 'web' }] });
  const [first, second] = group()?.Instances ?? [];
  const id = first?.InstanceId ?? '';
  assert.is.not(first?.AvailabilityZone, second?.AvailabilityZone);
  assert.is(sandbox.state.instances[id]?.tags.role, 'web');
  sandbox.call('ec2', 'TerminateInstances', { InstanceIds: [id] });
  sandbox.advance(120);
  assert.equal([members(), workingPaths(sandbox).length], [['InService 1', 'InService 1'], 2]);
  assert.not(
    sandbox.state.transitions.some(({ kind }) => kind === 'groupReconciles'),
    'an idle group sleeps',
  );
  sandbox.hooks.failTargets({ id: second?.InstanceId });
  sandbox.advance(600);
  assert.is(sandbox.state.instances[second?.InstanceId ?? '']?.state, 'terminated');
});

test('a refresh launches before it terminates, and moves the group when it succeeds', () => {
  const { sandbox, group, members, refresh, outcome } = pool();
  refresh();
  refuses('InstanceRefreshInProgress', refresh);
  refuses('ValidationError', () =>
    sandbox.call('autoscaling', 'UpdateAutoScalingGroup', { ...GROUP, ...version('2') }),
  );
  assert.is(outcome(), 'Successful');
  assert.equal([group()?.LaunchTemplate?.Version, members()], ['2', ['InService 2', 'InService 2']]);
});

test('a refresh to a version that fails its health checks rolls back', () => {
  const { sandbox, newImage, group, members, refresh, outcome } = pool();
  sandbox.hooks.failTargets({ imageId: newImage });
  refresh();
  assert.is(outcome(), 'RollbackSuccessful');
  assert.equal([group()?.LaunchTemplate?.Version, members()], ['1', ['InService 1', 'InService 1']]);
});

test('a refresh starts only while its alarms are OK, and rolls back when one fires', () => {
  const { sandbox, members, refresh, outcome } = pool();
  const watching = () => refresh({ InstanceWarmup: 300, AlarmSpecification: { Alarms: ['queue'] } });
  refuses('ValidationError', watching);
  sandbox.call('cloudwatch', 'PutMetricAlarm', {
    AlarmName: 'queue',
    Namespace: 'Shop',
    MetricName: 'Queue',
    Statistic: 'Average',
    Period: 60,
    EvaluationPeriods: 1,
    ComparisonOperator: 'GreaterThanThreshold',
    Threshold: 10,
  });
  refuses('ValidationError', watching);
  const queue = { namespace: 'Shop', name: 'Queue', dimensions: {} };
  sandbox.hooks.setMetric(queue, 0);
  sandbox.advance(60);
  watching();
  sandbox.hooks.setMetric(queue, 50);
  assert.equal([outcome(), members()], ['RollbackSuccessful', ['InService 1', 'InService 1']]);
});

test('a refresh goes on in a sandbox that was saved and loaded', () => {
  const { sandbox, refresh } = pool();
  refresh();
  sandbox.advance(100);
  const loaded = Sandbox.fromJSON(JSON.parse(JSON.stringify(sandbox)));
  loaded.advance(3600);
  assert.is(loaded.state.autoScalingGroups.pool?.refreshes[0]?.status, 'Successful');
});

test('a launch hook holds a member back until it is completed', () => {
  const hook = { LifecycleHookName: 'boot', LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING' };
  const { sandbox, group, members } = pool({ LifecycleHookSpecificationList: [hook] });
  const InstanceId = group()?.Instances?.[0]?.InstanceId;
  sandbox.call('autoscaling', 'CompleteLifecycleAction', {
    ...GROUP,
    LifecycleHookName: 'boot',
    InstanceId,
    LifecycleActionResult: 'CONTINUE',
  });
  assert.equal(members(), ['InService 1', 'Pending:Wait 1']);
});

test('detaching a target group drains the members', () => {
  const { sandbox, health, TargetGroupArn } = pool();
  const states = () =>
    sandbox
      .call('autoscaling', 'DescribeLoadBalancerTargetGroups', GROUP)
      .LoadBalancerTargetGroups.map(({ State }) => State);
  assert.equal(states(), ['InService']);
  sandbox.call('autoscaling', 'DetachLoadBalancerTargetGroups', { ...GROUP, TargetGroupARNs: [TargetGroupArn] });
  assert.equal([states(), health(TargetGroupArn)], [['Removing'], 'draining,draining']);
  sandbox.advance(305);
  assert.equal([states(), health(TargetGroupArn)], [[], '']);
});

test('ten attachments can be under way at once, over all calls', () => {
  const { sandbox, targetGroup, TargetGroupArn } = pool();
  const TargetGroupARNs = Array.from({ length: 10 }, (_, index) => targetGroup(`more-${index}`));
  const attach = () => sandbox.call('autoscaling', 'AttachLoadBalancerTargetGroups', { ...GROUP, TargetGroupARNs });
  sandbox.call('autoscaling', 'DetachLoadBalancerTargetGroups', { ...GROUP, TargetGroupARNs: [TargetGroupArn] });
  sandbox.advance(290);
  assert.throws(attach, /Trying to update too many/);
  sandbox.advance(15);
  attach();
});

test('the older calls neither show nor detach a traffic source', () => {
  const { sandbox, group, health, TargetGroupArn } = pool({ TargetGroupARNs: undefined });
  const sources = { ...GROUP, TrafficSources: [{ Identifier: TargetGroupArn, Type: 'elbv2' }] };
  sandbox.call('autoscaling', 'AttachTrafficSources', sources);
  sandbox.advance(60);
  assert.equal([group().TargetGroupARNs, group().TrafficSources], [[], sources.TrafficSources]);
  assert.equal(sandbox.call('autoscaling', 'DescribeLoadBalancerTargetGroups', GROUP).LoadBalancerTargetGroups, []);
  refuses('ValidationError', () =>
    sandbox.call('autoscaling', 'DetachLoadBalancerTargetGroups', { ...GROUP, TargetGroupARNs: [TargetGroupArn] }),
  );
  sandbox.call('autoscaling', 'DetachTrafficSources', sources);
  const [{ State }] = sandbox.call('autoscaling', 'DescribeTrafficSources', GROUP).TrafficSources;
  assert.equal([State, health(TargetGroupArn)], ['Removing', 'draining,draining']);
});

test('protected members outlast a scale-in, but not a forced delete', () => {
  const { sandbox, before, group, members } = pool({ NewInstancesProtectedFromScaleIn: true });
  sandbox.call('autoscaling', 'UpdateAutoScalingGroup', { ...GROUP, MinSize: 0, MaxSize: 0 });
  sandbox.advance(3600);
  assert.equal([group()?.DesiredCapacity, members()?.length], [0, 2]);
  refuses('ResourceInUse', () => sandbox.call('autoscaling', 'DeleteAutoScalingGroup', GROUP));
  sandbox.call('autoscaling', 'DeleteAutoScalingGroup', { ...GROUP, ForceDelete: true });
  assert.is(group()?.Status, 'Delete in progress');
  assert.equal(sandbox.inventory(), before);
});

test('scheduled actions run in their time zone, and move their start on', () => {
  const { sandbox, group } = pool();
  const put = (ScheduledActionName: string, Recurrence: string, size: number) =>
    sandbox.call('autoscaling', 'PutScheduledUpdateGroupAction', {
      ...GROUP,
      ScheduledActionName,
      Recurrence,
      TimeZone: 'America/New_York',
      MinSize: size,
      MaxSize: size,
    });
  const advanceTo = (time: string) => sandbox.advance((Date.parse(time) - sandbox.clock.now()) / 1000);
  put('down', '0 20 * * MON-FRI', 0);
  put('up', '30 7 * * 1-5', 3);
  refuses('ValidationError', () => put('bad', '61 * * * *', 1));
  advanceTo('2026-01-06T00:59Z');
  assert.is(group()?.Instances?.length, 3);
  advanceTo('2026-01-10T15:00Z');
  assert.is(group()?.Instances?.length, 0);
  const [up] = sandbox.call('autoscaling', 'DescribeScheduledActions', {
    ScheduledActionNames: ['up'],
  }).ScheduledUpdateGroupActions;
  assert.equal(up?.StartTime, new Date('2026-01-12T12:30Z'));
});

test('a group launches from a launch configuration, or from a mix with spot instances', () => {
  const { sandbox, back, group } = pool();
  const LaunchConfigurationName = 'old';
  sandbox.call('autoscaling', 'CreateLaunchConfiguration', {
    LaunchConfigurationName,
    ImageId: IMAGE,
    InstanceType: 't2.micro',
    SecurityGroups: [back],
  });
  sandbox.call('autoscaling', 'UpdateAutoScalingGroup', { ...GROUP, LaunchConfigurationName, DesiredCapacity: 3 });
  refuses('ResourceInUse', () => sandbox.call('autoscaling', 'DeleteLaunchConfiguration', { LaunchConfigurationName }));
  sandbox.advance(60);
  const MixedInstancesPolicy = {
    LaunchTemplate: {
      LaunchTemplateSpecification: version('1').LaunchTemplate,
      Overrides: [{ InstanceType: 'm5.large' }],
    },
    InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: 0 },
  };
  sandbox.call('autoscaling', 'UpdateAutoScalingGroup', { ...GROUP, MixedInstancesPolicy, DesiredCapacity: 4 });
  sandbox.advance(60);
  const machines = group()
    ?.Instances?.slice(2)
    .map(({ InstanceId = '' }) => sandbox.state.instances[InstanceId]);
  assert.equal(
    machines?.map((machine) => [machine?.type, Boolean(machine?.spotRequestId)]),
    [
      ['t2.micro', false],
      ['m5.large', true],
    ],
  );
});

test.run();
