/** Runs test/moto against a server that it starts and stops. An argument picks files by a pattern. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startMoto } from '../test/support/moto-server.js';

const { url, stop } = await startMoto();
console.log('moto carries no traffic, so every command runs as with --settle 0. Settling is tested in the sandbox.');
const pattern = `${process.argv[2] ?? ''}.*\\.moto\\.ts$`;
const runner = spawn(process.execPath, ['--import', 'tsx', 'node_modules/uvu/bin.js', 'test/moto', pattern], {
  stdio: 'inherit',
  env: { ...process.env, MOTO_URL: url },
});
const [code] = await once(runner, 'close');
stop();
process.exitCode = code ?? 1;
