import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { SEALED_ENV, scratchFile } from './command.js';

const HOME = resolve(process.env.TOFU_HOME ?? '.tools/tofu');

/** OpenTofu and its AWS provider, from conda-forge. Returns the program. */
function installTofu() {
  const program = `${HOME}/bin/tofu`;
  const packages = ['opentofu=1.11.5', 'terraform-provider-aws=6.46.0'];
  if (!existsSync(program)) execFileSync('micromamba', ['create', '-qy', '-p', HOME, '-c', 'conda-forge', ...packages]);
  return program;
}

/** A configuration in a folder of its own. `command(verb, ...flags)` gives the arguments for `spawn`. */
export function tofuProject(file, endpoint, { variables = [], beside = [] } = {}) {
  const program = installTofu();
  const cwd = scratchFile('tofu');
  const env = { ...SEALED_ENV, AWS_ENDPOINT_URL: endpoint, AWS_REGION: 'us-east-1', CHECKPOINT_DISABLE: '1' };
  const edit = (change) => writeFileSync(`${cwd}/fleet.tf`, change(readFileSync(file, 'utf8')));
  mkdirSync(cwd);
  edit((text) => text);
  for (const other of beside) copyFileSync(other, `${cwd}/${basename(other)}`);
  execFileSync(program, ['init', `-plugin-dir=${HOME}/plugins`], { cwd, env });
  const command = (verb, ...flags) => [
    program,
    [verb, '-input=false', '-no-color', ...variables.map((one) => `-var=${one}`), ...flags],
    { cwd, env },
  ];
  return { command, edit };
}

/** The benchmark's fleet, with any further files of configuration. */
export const tofuFleet = (services, endpoint, beside = []) =>
  tofuProject('bench/fleet.tf', endpoint, { variables: [`services=${services}`], beside });
