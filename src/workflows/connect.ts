import type { AwsOptions } from '../aws/aws.js';
import type { Manifests } from '../manifest/load.js';
import type { Waiting } from './file-lock.js';
import { openSession, type Session } from './session.js';

export interface ConnectOptions extends Pick<AwsOptions, 'profile' | 'onRequest'> {
  /** A file that holds the embedded AWS, to use in place of the real one. */
  sandbox?: string | undefined;
  /** Given for work that may write: how to wait for other commands that write to the sandbox file. */
  writing?: Waiting | undefined;
}

export async function withSession<T>(
  manifests: Manifests,
  { profile, onRequest, sandbox: file, writing }: ConnectOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  if (file === undefined) return work(await openSession(manifests, { profile, onRequest }));
  const { withSandboxFile } = await import('./sandbox-file.js');
  return withSandboxFile(file, manifests.desired.stack, writing, async (emulator) =>
    work(await openSession(manifests, { emulator, onRequest })),
  );
}
