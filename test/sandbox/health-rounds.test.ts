import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { IMAGE, service } from './fixtures.js';

/** Starts pools whose members fail their checks at first, and gives the sandbox once they have been replaced. */
function replacingPools(count, prepare) {
  const { sandbox, subnets, back, TargetGroupArn } = service();
  const LaunchTemplateData = { ImageId: IMAGE, SecurityGroupIds: [back] };
  sandbox.call('ec2', 'CreateLaunchTemplate', { LaunchTemplateName: 'web', LaunchTemplateData });
  sandbox.hooks.failTargets();
  prepare(sandbox);
  for (let index = 0; index < count; index++) {
    sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
      AutoScalingGroupName: `web-${index}`,
      LaunchTemplate: { LaunchTemplateName: 'web' },
      MinSize: 1,
      MaxSize: 1,
      VPCZoneIdentifier: subnets[0],
      HealthCheckType: 'ELB',
      TargetGroupARNs: [TargetGroupArn],
    });
  }
  sandbox.advance(120);
  sandbox.hooks.healTargets();
  sandbox.advance(900);
  return sandbox;
}

test('pools act at the same times whether or not anything watches the sandbox', () => {
  const timesOf = ({ state }) =>
    Object.values(state.autoScalingGroups).map(({ activities }) => activities.map(({ at }) => at));
  const unwatched = timesOf(replacingPools(3, () => {}));
  assert.ok(unwatched.every((times) => times.length >= 3));
  assert.equal(unwatched, timesOf(replacingPools(3, ({ hooks }) => hooks.watch(() => {}))));
});

test('unwatched, the number of whole rounds of health checks does not grow with the number of pools', () => {
  function roundsWith(count) {
    let rounds = 0;
    // Each round ends by replacing this table.
    replacingPools(count, ({ state }) => {
      let { services } = state;
      const set = (next) => {
        services = next;
        rounds++;
      };
      Object.defineProperty(state, 'services', { get: () => services, set });
    });
    return rounds;
  }
  assert.ok(roundsWith(1) > 0);
  assert.is(roundsWith(10), roundsWith(1));
});

test.run();
