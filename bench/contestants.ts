/** Each tool with an account of its own, and the same three things to do in it. */
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { dump } from 'js-yaml';
import { SEALED_ENV, scratchFile } from '../test/support/command.js';
import { startMoto } from '../test/support/moto-server.js';
import { tofuFleet } from '../test/support/tofu.js';
import { fleet } from './fleet.js';
import { measure } from './measure.js';
import { startProxy } from './proxy.js';

export const asYaml = ({ documents }) => documents.map((document) => dump(document, { noRefs: true })).join('---\n');

export const trueupCommand = (args, env = {}) => [
  process.execPath,
  [resolve('dist/trueup.js'), ...args],
  { env: { ...SEALED_ENV, ...env } },
];

async function contestant(setUp) {
  const moto = await startMoto();
  const proxy = await startProxy(moto.url);
  const { plan, apply, setMaximum } = setUp(proxy.url);
  async function run(command, options?) {
    const counts = proxy.begin(options);
    return { ...(await measure(command)), ...counts };
  }
  return {
    setMaximum,
    plan: (options = {}) => run(plan(options), options),
    apply: (options = {}) => run(apply(options)),
    stop: () => [proxy.stop(), moto.stop()],
  };
}

export const trueupWith = (services) =>
  contestant((url) => {
    const file = scratchFile('fleet.yaml', asYaml(fleet(services)));
    const command = (...args) => trueupCommand(args, { AWS_ENDPOINT_URL: url });
    return {
      plan: () => command('plan', file, '--detailed-exitcode'),
      apply: () => command('apply', file, '--yes', '--settle', '0'),
      setMaximum: (max) =>
        writeFileSync(file, asYaml(fleet(services).with('AutoScalingGroup/svc0', { size: { min: 2, max } }))),
    };
  });

export const tofuWith = (services) =>
  contestant((url) => {
    const { command, edit } = tofuFleet(services, url);
    return {
      plan: ({ parallelism = 50 }) => command('plan', '-detailed-exitcode', `-parallelism=${parallelism}`),
      apply: ({ parallelism = 50 }) => command('apply', '-auto-approve', `-parallelism=${parallelism}`),
      setMaximum: (max) => edit((text) => text.replace(/(max_size +=) 4/, `$1 each.key == "svc0" ? ${max} : 4`)),
    };
  });
