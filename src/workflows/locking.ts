import { Lock } from '../executors/lock.js';
import { stackNames } from '../model/desired.js';
import { messageOf } from '../model/problem.js';
import type { Progress } from '../model/progress.js';
import { LOCK_WAIT_SECONDS } from '../model/waits.js';
import { checkAccount, type Session } from './session.js';

export interface LockingOptions {
  lockWaitSeconds?: number | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((event: Progress) => void) | undefined;
}

interface HeldLock extends Pick<Lock, 'signal' | 'check'> {
  /** Leaves the lock in place when the work ends, so that the next run has to wait until it can take the lock over. */
  leave(reason: string): void;
}

/** A stack that is being renamed is locked under both names, since other runs may still use the former one. */
export async function underLock<T>(
  session: Session,
  options: LockingOptions,
  work: (lock: HeldLock) => Promise<T>,
): Promise<T> {
  const { aws, desired } = session;
  const { lockWaitSeconds: waitSeconds = LOCK_WAIT_SECONDS, signal } = options;
  const onNotice = (detail: string) => options.onProgress?.({ type: 'notice', detail });
  // Not even the lock is written to the wrong account.
  checkAccount(session, (await aws.identity()).account);
  const locks: Lock[] = [];
  let reasonToLeave: string | undefined;
  try {
    // Always in the same order, or two runs could each hold what the other waits for.
    for (const name of stackNames(desired.stack).sort())
      locks.push(await Lock.acquire(aws, name, { waitSeconds, signal, onNotice }));
    return await work({
      signal: AbortSignal.any(locks.map((lock) => lock.signal)),
      check() {
        for (const lock of locks) lock.check();
      },
      leave(reason) {
        reasonToLeave = reason;
      },
    });
  } finally {
    const tellLeft = (reason: string) => onNotice(`The lock is left, and the next run will take it over. ${reason}`);
    if (reasonToLeave) {
      for (const lock of locks) lock.abandon();
      tellLeft(reasonToLeave);
    } else await Promise.all(locks.map((lock) => lock.release().catch((error) => tellLeft(messageOf(error)))));
  }
}

/** Returns who held the lock, if anyone did. */
export async function unlock(session: Session): Promise<string | undefined> {
  checkAccount(session, (await session.aws.identity()).account);
  const holders = await Promise.all(stackNames(session.desired.stack).map((name) => Lock.break(session.aws, name)));
  return holders.find(Boolean);
}
