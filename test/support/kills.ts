/** The account after each write of an apply that may fail, those that take it back included. */
export const killsOf = (account, stack) => account.crashesOf(stack, { mayFail: true });

/** The account once some time has passed with nobody watching. */
export function later(account, seconds) {
  const copy = account.copy();
  copy.sandbox.advance(seconds);
  return copy;
}

export const hasRecord = ({ tags }) => Object.keys(tags).some((key) => key.startsWith('trueup:previous:'));
