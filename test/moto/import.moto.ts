import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as assert from 'uvu/assert';
import { scratchFile, trueup } from '../support/command.js';
import { tofuFleet } from '../support/tofu.js';
import { ec2, endpoint, envFor, motoSuite } from './moto.js';
import { recordRequests } from './recorder.js';

const test = motoSuite('import');

test('adopts a fleet that OpenTofu built, with no write but tags and the lock', async () => {
  await promisify(execFile)(...tofuFleet(3, endpoint).command('apply', '-auto-approve'));
  const { VpcId } = (await ec2.describeVpcs({})).Vpcs.find(({ IsDefault }) => !IsDefault);

  const { url, requests, stop } = await recordRequests(endpoint);
  const out = scratchFile('fleet');
  async function run(...args) {
    const { code, stdout, stderr } = await trueup(args, { env: envFor(url) });
    assert.is(code, 0, `trueup ${args.join(' ')}\n${stdout}${stderr}`);
    return stdout;
  }
  try {
    const flags = ['--vpc', VpcId, '--stack', 'fleet', '--out', out, '--region', 'us-east-1', '--format', 'json'];
    const { resources, leftAsFound } = JSON.parse(await run('import', ...flags));
    // The VPC and 3 subnets; for each service 2 groups, 2 target groups, a load balancer, a template and a pool.
    assert.is(resources.length, 4 + 3 * 7);
    assert.equal(
      leftAsFound.filter(({ field }) => field),
      [],
    );
    await run('apply', out, '--yes');
    await run('plan', out, '--detailed-exitcode');
  } finally {
    stop();
  }

  const writes = requests.filter((request) => !/^(Describe|Get|List)/.test(request.get('Action')));
  const others = writes.filter((request) => !/^(Create|CreateOrUpdate|Add)Tags$/.test(request.get('Action')));
  assert.equal(
    others.map((request) => request.get('Action')),
    ['CreateLaunchTemplate', 'DeleteLaunchTemplate'],
  );
  assert.is(others[0].get('LaunchTemplateName'), 'trueup-lock-fleet');
});

test.run();
