/**
 * Records what a release stores, for test/compatibility/formats.test.ts to hold later releases to. Run it in a built checkout
 * of that release, with the folder to write as its argument. It replaces no file.
 */

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { apply, load, Sandbox } from '../dist/index.js';
import { HAZARDS } from '../src/model/plan.js';
import { bare, POOL, served, surroundings, TEMPLATE } from '../test/diff/kinds/pools/fixtures.js';
import { scratchFile, trueup } from '../test/support/command.js';
import { surroundingsOfEach } from '../test/support/one-of-each.js';
import { firstService, Stack } from '../test/support/stack.js';

const [folder] = process.argv.slice(2);
const read = (file) => readFileSync(file, 'utf8');
const written = (file) => ({ text: read(file) });

const NEEDS = {
  cluster: [Stack.example('shared-network')],
  guest: [Stack.example('shared-network'), Stack.example('web-platform')],
  'kops-pool': [surroundings],
  'web-platform': [Stack.example('shared-network')],
};

const script = (word) => ({ userData: { text: `#!/bin/sh\necho ${word}\n`, s3: 's3://example-boot/scripts' } });
const machine = bare
  .without(POOL, TEMPLATE)
  .with('Instance/app', { image: 'ami-12c6146b', type: 't3.micro', subnet: 'a', securityGroups: 'web' });
const withDisks = (...disks) => machine.with('Instance/app', { disks });
const application = Stack.example('application');
const [http, ...otherListeners] = application.spec('LoadBalancer/web').listeners;
const editedRules = [{ ...http.rules[0], paths: ['/private/*'] }, http.rules[2], http.rules[1]];
const database = Stack.example('database');

/** The stacks that are there at first, the manifests to apply, and after every how many writes the run is cut short. */
const CASES = {
  ...Object.fromEntries(
    readdirSync('examples')
      .filter((file) => file.endsWith('.yaml'))
      .map((file) => file.replace('.yaml', ''))
      .map((name) => [
        name,
        [NEEDS[name] ?? [], { ...written(`examples/${name}.yaml`), choice: Stack.example(name).choice }, 4],
      ]),
  ),
  library: [[], written('examples/library/stack.yaml'), 3],
  'every-kind': [[surroundingsOfEach], written('test/fixtures/v1/every-kind/stack.yaml'), 12],
  'new-port': [[firstService], firstService.with('TargetGroup/web', { port: 9090 }), 1],
  'edited-rules': [
    [application],
    application.with('LoadBalancer/web', { listeners: [{ ...http, rules: editedRules }, ...otherListeners] }),
    1,
  ],
  rollout: [[served], served.with(TEMPLATE, { type: 't3.small' }), 1],
  'pool-user-data-in-s3': [[served.with(TEMPLATE, script('one'))], served.with(TEMPLATE, script('two')), 1],
  'user-data-in-s3': [[machine.with('Instance/app', script('one'))], machine.with('Instance/app', script('two')), 1],
  'swapped-disks': [
    [withDisks({ device: '/dev/sdf', size: 10 })],
    withDisks({ device: '/dev/sdg', size: 10 }, { device: '/dev/sdh', size: 10, deleteOnTermination: false }),
    1,
  ],
  'new-database-machine': [[database], database.with('Instance/db', { userData: '#!/bin/sh\nmount -a\n' }), 2],
};

async function run(command, { text, choice }, sandbox, ...given) {
  const flags = choice?.env ? [...given, '--env', choice.env] : given;
  const { code, stderr } = await trueup([command, '-', '--sandbox', sandbox, ...flags], { input: text });
  if (code !== 0) throw new Error(stderr);
}

async function output(command, stack, sandbox) {
  const file = scratchFile('out.json');
  await run(command, stack, sandbox, '--out', file);
  return read(file);
}

const applyTo = (sandbox, stack) => run('apply', stack, sandbox, '--yes', '--allow', HAZARDS.join());

/** The sandbox as a process would leave it that died just after a write, its lock still held. */
async function crashesOf(stack, start, stride) {
  const sandbox = Sandbox.fromJSON(JSON.parse(start));
  const states = [];
  sandbox.intercept((call, proceed) => {
    const reply = proceed();
    const isLockCall =
      call.action === 'DeleteLaunchTemplate' || JSON.stringify(call.input).includes('trueup:heartbeat');
    if (call.write && !isLockCall) states.push(JSON.stringify(sandbox));
    return reply;
  });
  await apply(await load(scratchFile('stack.yaml', stack.text), stack.choice), { sandbox, allow: HAZARDS });
  return states.filter((_, index) => (index + 1) % stride === 0);
}

mkdirSync(folder, { recursive: true });
for (const [name, [earlier, stack, stride]] of Object.entries(CASES)) {
  const file = scratchFile('sandbox.json', JSON.stringify(new Sandbox()));
  for (const one of earlier) await applyTo(file, one);
  const before = { sandbox: read(file), snapshot: await output('snapshot', stack, file) };
  const savedPlan = await output('plan', stack, file);
  const crashes = await crashesOf(stack, before.sandbox, stride);
  await applyTo(file, stack);
  const after = { sandbox: read(file), snapshot: await output('snapshot', stack, file) };
  const recording = JSON.stringify({
    manifests: stack.text,
    env: stack.choice?.env,
    before,
    savedPlan,
    crashes,
    after,
  });
  writeFileSync(join(folder, `${name}.json.br`), brotliCompressSync(recording), { flag: 'wx' });
  console.log(`${name}: ${JSON.parse(savedPlan).plan.steps.length} steps, ${crashes.length} crashes`);
}
