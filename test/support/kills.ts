import { unlock } from '../../src/workflows/locking.js';

/** Like `Account.crashesOf`, for an apply that may fail: the account after each write, the undoing ones included. */
export async function killsOf(account, stack, options = {}) {
  const run = account.copy();
  const killed = [];
  run.sandbox.intercept(async (call, proceed) => {
    const reply = proceed();
    if (call.write && !run.isLockCall(call)) killed.push(run.copy());
    return reply;
  });
  await run.attempt(stack, options);
  for (const one of killed) await unlock(await one.session(stack));
  return killed;
}

/** The account once some time has passed with nobody watching. */
export function later(account, seconds) {
  const copy = account.copy();
  copy.sandbox.advance(seconds);
  return copy;
}

export const hasRecord = ({ tags }) => Object.keys(tags).some((key) => key.startsWith('trueup:previous:'));
