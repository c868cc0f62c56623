/** Boots an example's user data on this computer, under a scratch folder, as Amazon Linux 2023 with no network would. */
import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { scratchFile } from '../support/command.js';

/** What the script may call, besides systemctl and systemd-run. The image has these, and none of them fetches anything. */
const PROGRAMS = ['cat', 'hostname', 'mkdir', 'tee'];

const UNITS = '/etc/systemd/system';

/** Gives the servers that the script starts. */
function runUserData(script) {
  const root = scratchFile('machine');
  for (const folder of ['/bin', UNITS]) mkdirSync(root + folder, { recursive: true });
  for (const program of PROGRAMS) {
    const path = execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).trim();
    symlinkSync(path, `${root}/bin/${program}`);
  }
  const systemctl = 'systemctl() { echo "$*"; }';
  const rerooted = script.replace(/(?<=[\s>=])\//g, `${root}/`);
  const options = { cwd: root, env: { PATH: `${root}/bin` }, encoding: 'utf8' };
  writeFileSync(`${root}/bin/systemd-run`, '#!/bin/sh\necho "$*"\n', { mode: 0o755 });
  const output = execFileSync(script.match(/^#!(.*)/)[1], ['-ec', `${systemctl}\n${rerooted}`], options);
  const units = output.match(/^enable --now (.*)/m)?.[1].split(' ') ?? [];
  const transient = output.matchAll(/^--working-directory=(\S+) python3 -m http\.server (\d+)$/gm);
  return [
    ...units.map((unit) => serverOf(root, unit)),
    ...Array.from(transient, ([, folder, port]) => ({ port: Number(port), flags: ['--directory', folder] })),
  ];
}

/** The port that a unit such as web@8080 listens on, and Python's other arguments. */
function serverOf(root, unit) {
  const [template, instance] = unit.split('@');
  const text = readFileSync(`${root}${UNITS}/${template}@.service`, 'utf8').replaceAll('%i', instance);
  if (!text.includes('[Install]\nWantedBy=multi-user.target')) throw new Error(`${unit} is gone after a restart.`);
  const [, port, flags] = text.match(/^ExecStart=\S*\/usr\/bin\/python3 -m http\.server (\d+) (.*)/m);
  return { port: Number(port), flags: flags.split(' ') };
}

/** The status with which a machine answers this request. Its server really runs, on a free port of 127.0.0.1. */
export async function statusFrom(userData, port, path) {
  if (!/^#!\/bin\/(ba)?sh\n/.test(userData)) return 'no script';
  const { flags } = runUserData(userData).find((server) => server.port === port) ?? {};
  if (!flags) return 'no server';
  const python = spawn('python3', ['-u', '-m', 'http.server', '0', '--bind', '127.0.0.1', ...flags]);
  try {
    for await (const line of createInterface(python.stdout)) {
      const reply = await fetch(`http://127.0.0.1:${line.match(/port (\d+)/)[1]}${path}`, { redirect: 'manual' });
      await reply.text();
      return reply.status;
    }
    return 'the server ended';
  } finally {
    python.kill();
  }
}
