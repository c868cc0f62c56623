import { execFileSync } from 'node:child_process';
import { changesFrom } from '../../src/manifest/former.js';
import { SEALED_ENV } from './command.js';

/** What `--since` finds where the commit holds the `former` manifests. */
export const changesBetween = (former, { desired, documents }) =>
  changesFrom(
    { desired: former.desired, addresses: former.documents.map(({ address }) => address) },
    desired,
    documents,
  );

export const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    env: { ...SEALED_ENV, GIT_CONFIG_NOSYSTEM: '1' },
    stdio: 'pipe',
  }).toString();

export function commitAll(folder) {
  for (const args of [['init'], ['add', '--all'], ['commit', '--allow-empty', '--message', 'Stack']])
    git(folder, ...args);
}
