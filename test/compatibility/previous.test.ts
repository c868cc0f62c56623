import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { toAwsTags } from '../../src/model/tags.js';
import { byHand, POOL, poolIn, running, served } from '../diff/kinds/pools/fixtures.js';
import { readJson } from '../support/command.js';

const test = suite('the record of what to go back to');

const first = readJson('test/fixtures/previous/1.json');
const named = served.with(POOL, { awsName: 'shop-web' });

async function accountWith({ TargetGroup, AutoScalingGroup }) {
  const account = await running(named);
  const ResourceArns = [await account.idOf(named, 'TargetGroup/web')];
  account.sandbox.call('elbv2', 'AddTags', { ResourceArns, Tags: toAwsTags(TargetGroup) });
  const onPool = { ResourceId: poolIn(account).name, ResourceType: 'auto-scaling-group', PropagateAtLaunch: false };
  const Tags = toAwsTags(AutoScalingGroup).map((tag) => ({ ...tag, ...onPool }));
  account.sandbox.call('autoscaling', 'CreateOrUpdateTags', { Tags });
  return account;
}

test('records of format 1 are watched again, and give the steps that go back', async () => {
  const account = await accountWith(first);
  byHand(account, 'UpdateAutoScalingGroup', { HealthCheckType: 'EC2' });
  const undoing = (await account.plan(named)).steps.filter(({ undoes }) => undoes).map(({ input }) => input);
  const sent = (name) => undoing.find((input) => input[name])?.[name];
  assert.equal(
    [sent('HealthCheckPath'), sent('Matcher'), sent('HealthCheckType'), sent('LaunchTemplate')],
    [
      `/${'long/'.repeat(20)}`,
      { HttpCode: '200,204' },
      'ELB',
      { LaunchTemplateId: 'lt-0123456789abcdef0', Version: '7' },
    ],
  );
});

test('a record that is damaged or of a newer format is ignored', async () => {
  for (const damage of [(text) => text.replaceAll('"1:', '"2:'), (text) => text.replaceAll('"1:ey', '"1:AA')]) {
    const account = await accountWith(JSON.parse(damage(JSON.stringify(first))));
    assert.equal((await account.plan(named)).steps, []);
  }
});

test.run();
