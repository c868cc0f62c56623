/** What the analysis of access costs a stack of the first release, and what it says where it may not read. */
import { readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../src/report/plan-text.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { planSnapshotFile } from '../../src/workflows/snapshot.js';
import { Account } from '../support/account.js';
import { scratchFile } from '../support/command.js';
import { loadText } from '../support/manifests.js';

const test = suite('access, after an upgrade');

const recorded = (name) => JSON.parse(brotliDecompressSync(readFileSync(`test/fixtures/v1/${name}.json.br`)));
const accountIn = ({ sandbox }) => new Account(Sandbox.fromJSON(JSON.parse(sandbox)));
const stackOf = ({ manifests }) => ({ load: () => loadText(manifests) });

/** The calls of a plan with no change, counted before plans had an Access section. */
const CALLS = {
  application: 34,
  classic: 28,
  cluster: 29,
  database: 25,
  'every-kind': 54,
  'first-service': 30,
  'kops-pool': 29,
  'private-network': 22,
  'web-platform': 38,
};

for (const [name, most] of Object.entries(CALLS))
  test(`${name}: a plan with no change makes at most ${most} calls`, async () => {
    const recording = recorded(`applies/${name}`);
    const account = accountIn(recording.after);
    const { steps, access } = await account.plan(stackOf(recording));
    assert.equal([steps, access], [[], { gained: [], lost: [] }]);
    assert.ok(account.sandbox.calls.length <= most, `${account.sandbox.calls.length} calls`);
  });

const newPort = recorded('applies/new-port');

test('an old role gets the Access section, and is told that the network ACLs are missing from it', async () => {
  const account = accountIn(newPort.before);
  account.sandbox.options.policy = recorded('policies')['new-port'].readOnly;
  const text = renderPlanText(await account.plan(stackOf(newPort)));
  assert.match(text, /\+ LoadBalancer\/web → Instance\/web-a, Instance\/web-b +tcp 9090/);
  assert.match(text, /Could not check what the network ACLs .* may not call ec2:DescribeNetworkAcls/);
});

test('an old snapshot gets none, and the last line says so', async () => {
  const file = scratchFile('snapshot.json', newPort.before.snapshot);
  const { plan } = await planSnapshotFile(stackOf(newPort).load(), file, {});
  assert.is(plan.access, undefined);
  assert.match(
    plan.warnings.join('\n'),
    /Could not check who gains and loses access in vpc-\w+: the snapshot lacks it/,
  );
  assert.match(renderPlanText(plan), /steps\. Access was not checked\. No hazards\.\n$/);
});

test.run();
