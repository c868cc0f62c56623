/** Works on a copy of the project in a temporary folder, so that no install touches this one's node_modules. It uses the Node on PATH. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { SEALED_ENV, scratchFile } from '../support/command.js';

const test = suite('installation');

// `npm run` and git's hooks point their children at this project, and lend them its tools.
const POINTS_HERE = /^(npm_(config_local_prefix|package_.*|lifecycle_.*)|INIT_CWD|GIT_.*)$/i;
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !POINTS_HERE.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((entry) => !entry.endsWith(join('node_modules', '.bin')))
    .join(delimiter),
  npm_config_audit: 'false',
  npm_config_prefer_offline: 'true',
};

const runIn = (cwd, [command, ...args], options = {}) =>
  execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe', ...options });

const clone = scratchFile('clone');

test.before(() => {
  const listed = runIn('.', ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']).split('\0');
  for (const file of listed.filter((one) => existsSync(one) && one !== 'node_modules')) cpSync(file, join(clone, file));
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '--all'], ['commit', '--message', 'Copy']]) runIn(clone, [...git, ...args]);
});

function runsTheJobWhenInstalledFrom(source) {
  const project = scratchFile('project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{"private": true}');
  runIn(project, ['npm', 'install', source]);

  const installed = join(project, 'node_modules/trueup');
  const trueup = (verb, ...flags) => {
    const args = [verb, join(installed, 'examples/production.yaml'), '--env', 'dev', '--sandbox', 'aws.json', ...flags];
    return runIn(project, [join(project, 'node_modules/.bin/trueup'), ...args], {
      env: { ...SEALED_ENV, PATH: env.PATH },
    });
  };
  assert.match(trueup('apply', '--yes'), /LoadBalancer\/front +\S+\.elb\./);
  assert.match(trueup('plan', '--detailed-exitcode'), 'No changes');
  assert.match(trueup('apply', '--yes', '--set', 'release=2'), /AutoScalingGroup\/\w+ +replace.*Done/s);
  assert.match(trueup('destroy', '--yes', '--allow', 'data-loss'), 'Done');
  assert.equal(readdirSync(join(installed, 'schemas')), readdirSync('schemas'));
}

test('in a fresh clone, the demo does all its own set-up', () => {
  assert.match(runIn(clone, ['npm', 'run', 'demo']), 'wait for healthy targets');
});

test('from a tarball, the command applies, plans, deploys and destroys the production example', () => {
  runIn(clone, ['npm', 'pack']);
  runsTheJobWhenInstalledFrom(
    join(
      clone,
      readdirSync(clone).find((name) => name.endsWith('.tgz')),
    ),
  );
});

test('from a git URL, the command applies, plans, deploys and destroys the production example', () => {
  runsTheJobWhenInstalledFrom(`git+${pathToFileURL(clone)}`);
});

test.run();
