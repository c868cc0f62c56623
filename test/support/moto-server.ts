import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const HOME = resolve('.tools/moto');

/** Otherwise moto lacks AWS's own policies, and takes a minute to issue a certificate. */
const SETTINGS = { MOTO_IAM_LOAD_MANAGED_POLICIES: 'true', MOTO_ACM_VALIDATION_WAIT: '1' };

export const works = (program) => spawnSync(program, ['--help'], { stdio: 'ignore' }).status === 0;

function findOrInstall() {
  const installed = `${HOME}/bin/moto_server`;
  if (existsSync(installed)) return installed;
  if (works('moto_server')) return 'moto_server';
  const run = (program, ...args) => execFileSync(program, args, { stdio: 'inherit' });
  if (works('micromamba')) {
    run('micromamba', 'create', '-qy', '-p', HOME, '-c', 'conda-forge', 'python=3.12', 'moto', 'flask', 'flask-cors');
  } else {
    run('python3', '-m', 'venv', HOME);
    run(`${HOME}/bin/pip`, 'install', '--quiet', 'moto[server]');
  }
  return installed;
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Starts a moto server of its own on 127.0.0.1, which ends with this process at the latest. */
export async function startMoto() {
  const program = findOrInstall();
  const port = await freePort();
  const server = spawn(program, ['-H', '127.0.0.1', '-p', String(port)], {
    stdio: 'ignore',
    env: { ...process.env, ...SETTINGS },
  });
  const stop = () => server.kill();
  process.on('exit', stop);
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/moto-api/`).catch(() => undefined))) {
    if (server.exitCode !== null) throw new Error(`${program} ended with ${server.exitCode}.`);
    await setTimeout(200);
  }
  return { url, stop };
}
