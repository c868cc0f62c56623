import * as assert from 'uvu/assert';
import { scratchFile, trueup } from '../support/command.js';
import { firstService } from '../support/stack.js';
import { converge, ec2, envFor, motoSuite, run, statusOf } from './moto.js';

const test = motoSuite('review');

const slower = firstService.with('TargetGroup/web', { deregistrationDelay: 60 });

test('a saved plan is refused while a change by hand needs one more call, and runs once that is undone', async () => {
  await converge(firstService);
  const file = scratchFile('plan.json');
  await run('plan', slower, ['--out', file]);
  const apply = () => trueup(['apply', '--plan', file, '--yes'], { env: envFor() });
  const rule = {
    GroupId: (await statusOf(firstService))['SecurityGroup/web'].id,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 3306, ToPort: 3306, IpRanges: [{ CidrIp: '10.9.0.0/16' }] }],
  };

  await ec2.authorizeSecurityGroupIngress(rule);
  const refused = await apply();
  assert.is(refused.code, 1);
  assert.match(refused.stderr, 'new call: revoke tcp 3306');
  assert.match((await run('plan', slower)).stdout, '2 to update');

  await ec2.revokeSecurityGroupIngress(rule);
  assert.is((await apply()).code, 0);
  await run('plan', slower, ['--detailed-exitcode']);
});

test('a snapshot gives the same plan as AWS, with nothing to connect to', async () => {
  const file = scratchFile('snapshot.json');
  await run('snapshot', slower, ['--out', file]);
  const moved = slower.with('TargetGroup/web', { port: 9090 });
  const offline = await trueup(['plan', '-', '--snapshot', file, '--format', 'json'], { input: moved.text });
  assert.is(offline.stdout, (await run('plan', moved, ['--format', 'json'])).stdout, offline.stderr);
});

test.run();
