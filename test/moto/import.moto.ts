import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { loadAll } from 'js-yaml';
import * as assert from 'uvu/assert';
import { assertCovered } from '../ports/coverage.js';
import { scratchFile, trueup } from '../support/command.js';
import { tofuFleet, tofuProject } from '../support/tofu.js';
import { ec2, endpoint, envFor, motoSuite, s3 } from './moto.js';
import { recordRequests } from './recorder.js';

/** Builds the fleet and imports it. Applying the result must write only tags and the stack's own templates. */
async function adopt({ command }) {
  await promisify(execFile)(...command('apply', '-auto-approve'));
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
    const result = JSON.parse(await run('import', ...flags));
    await run('apply', out, '--yes');
    await run('plan', out, '--detailed-exitcode');
    const writes = requests.filter((request) => !/^(Describe|Get|List)/.test(request.get('Action')));
    const others = writes
      .filter((request) => !/^(Create|CreateOrUpdate|Add)Tags$/.test(request.get('Action')))
      .map((request) => [request.get('Action'), request.get('LaunchTemplateName')].filter(Boolean).join(' '));
    const files = readdirSync(out).filter((name) => name.endsWith('.yaml'));
    const documents = files.flatMap((name) => loadAll(readFileSync(`${out}/${name}`, 'utf8')));
    return { ...result, others, documents };
  } finally {
    stop();
  }
}

const LOCK = ['CreateLaunchTemplate trueup-lock-fleet', 'DeleteLaunchTemplate'];

const plain = motoSuite('import');

plain('adopts a fleet that OpenTofu built, with no write but tags and the lock', async () => {
  const { resources, leftAsFound, others } = await adopt(tofuFleet(3, endpoint));
  // The VPC and 3 subnets; for each service 2 groups, 2 target groups, a load balancer, a template and a pool.
  assert.is(resources.length, 4 + 3 * 7);
  assert.equal(
    leftAsFound.filter(({ field }) => field),
    [],
  );
  assert.equal(others, LOCK);
});

plain.run();

const FIELDS = {
  Instance: 'ebsOptimized hibernation onShutdown stopProtection disks.tags',
  LaunchTemplate: `cpu ebsOptimized enclaves placement.tenancy capacityReservation licenses privateDns.hostname autoRecovery
    onShutdown terminationProtection instanceStores networkInterfaces.type networkInterfaces.description launchTags`,
  LoadBalancer: 'webAcl listeners.attributes',
  AutoScalingGroup: 'cooldown terminationPolicies suspend warmPool schedules',
  Vpc: 'ipv6 secondaryCidrs',
  Subnet: 'networkAcl',
  NetworkAcl: 'ingress egress',
  VpcEndpoint: 'routeTables',
  RouteTable: 'routes.via.egressOnlyGateway',
  FlowLog: 'traffic',
};

const equipped = motoSuite('import of further settings');

equipped('writes a field for each of them, and leaves only what goes with the VPC', async () => {
  await s3.createBucket({ Bucket: 'flow-logs' });
  const { leftAsFound, others, documents } = await adopt(tofuProject('test/moto/equipped-fleet.tf', endpoint));
  const fields = Object.entries(FIELDS).flatMap(([kind, names]) => names.split(/\s+/).map((name) => `${kind}.${name}`));
  assertCovered(
    fields.map((field) => ({ feature: field, field })),
    { documents },
  );
  // moto gives a default group other rules than AWS does.
  assert.equal(
    leftAsFound.map(({ reason }) => reason).filter((reason) => !reason.endsWith('which goes with the VPC.')),
    ['A manifest cannot describe the edits to its default security group.'],
  );
  assert.equal(
    others.filter((write) => write !== 'CreateLaunchTemplate trueup-uses-fleet'),
    LOCK,
  );
});

equipped.run();
