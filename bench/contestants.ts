/** Each tool with an account of its own, and the same things to do in it. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Route53 } from '@aws-sdk/client-route-53';
import { dump } from 'js-yaml';
import { groupBy } from '../src/model/collections.js';
import { SEALED_ENV, scratchFile } from '../test/support/command.js';
import { startMoto } from '../test/support/moto-server.js';
import { tofuFleet } from '../test/support/tofu.js';
import { DOMAIN, EDITS, equippedFleet, fleet } from './fleet.js';
import { measure } from './measure.js';
import { motoServer, startProxy } from './proxy.js';
import { withCborAsJson } from './wire.js';

export const asYaml = (documents) => documents.map((document) => dump(document, { noRefs: true })).join('---\n');

export const trueupCommand = (args, env = {}) => [
  process.execPath,
  [resolve('dist/trueup.js'), ...args],
  { env: { ...SEALED_ENV, ...env } },
];

/** A git repository with a file for each service, and one for the rest. `edit` leaves its change uncommitted. */
export function checkoutOf(stack) {
  const folder = scratchFile('fleet');
  function write({ documents }) {
    for (const [name, some] of groupBy(documents, ({ metadata }) => /^svc\d+/.exec(metadata.name)?.[0] ?? 'stack'))
      writeFileSync(`${folder}/${name}.yaml`, asYaml(some));
  }
  const identity = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com'];
  const git = (...args) => execFileSync('git', [...identity, ...args], { cwd: folder, env: SEALED_ENV, stdio: 'pipe' });
  mkdirSync(folder);
  write(stack);
  git('init');
  git('add', '.');
  git('commit', '-m', 'Add the fleet');
  return { folder, edit: (change) => write(change ? EDITS[change].manifests(stack) : stack) };
}

/** Both tools exit with 2 from a plan that has changes, which a plan has to if, and only if, its files are edited. */
export async function contestant(forward, setUp) {
  const proxy = await startProxy(forward);
  const { plan, apply, edit } = setUp(proxy.url);
  let isEdited = false;
  async function run(command, conditions, exitCode = 0) {
    const counts = proxy.begin(conditions);
    return { ...(await measure(command, exitCode)), ...counts };
  }
  return {
    /** Takes a key of `EDITS`, or none to go back. */
    edit(change?) {
      isEdited = change !== undefined;
      edit(change);
    },
    plan: (options = {}) => run(plan(options), options, isEdited ? 2 : 0),
    apply: (options = {}) => run(apply(options), { writes: true }),
    stop: proxy.stop,
  };
}

export const trueupOn = (stack) => (url) => {
  const { folder, edit } = checkoutOf(stack);
  const command = (...args) => trueupCommand(args, { AWS_ENDPOINT_URL: url });
  return {
    plan: ({ flags = [] }) => command('plan', folder, '--detailed-exitcode', ...flags),
    apply: () => command('apply', folder, '--yes', '--settle', '0'),
    edit,
  };
};

const EQUIPMENT = ['bench/equipment.tf', 'bench/equipment_override.tf'];

const tofuOn = (services, isEquipped) => (url) => {
  const { command, edit } = tofuFleet(services, url, isEquipped ? EQUIPMENT : []);
  return {
    plan: ({ parallelism = 50, flags = [] }) =>
      command('plan', '-detailed-exitcode', `-parallelism=${parallelism}`, ...flags),
    apply: ({ parallelism = 50 }) => command('apply', '-auto-approve', `-parallelism=${parallelism}`),
    edit: (change) => edit((text) => (change ? EDITS[change].tofu(text) : text)),
  };
};

async function inMoto(setUp, needsZone) {
  const moto = await startMoto();
  if (needsZone) {
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
    const credentials = { accessKeyId: 'testing', secretAccessKey: 'testing' };
    const route53 = new Route53({ endpoint: moto.url, region: 'us-east-1', credentials });
    await route53.createHostedZone({ Name: DOMAIN, CallerReference: 'bench' });
  }
  const tool = await contestant(withCborAsJson(motoServer(moto.url)), setUp);
  return { ...tool, stop: () => [tool.stop(), moto.stop()] };
}

export async function bothWith(services, { isEquipped = false } = {}) {
  const [trueup, tofu] = await Promise.all([
    inMoto(trueupOn((isEquipped ? equippedFleet : fleet)(services)), isEquipped),
    inMoto(tofuOn(services, isEquipped), isEquipped),
  ]);
  return { trueup, tofu };
}
