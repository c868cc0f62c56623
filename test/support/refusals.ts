import * as assert from 'uvu/assert';
import { TrueupError } from '../../src/model/problem.js';

/** The message of the TrueupError with which a promise is rejected. Any other outcome fails the test. */
export async function failureOf(work) {
  const error = await work.then(
    () => undefined,
    (thrown) => thrown,
  );
  assert.instance(error, TrueupError, `expected a clear error, got ${error?.stack ?? 'none'}`);
  return error.message;
}

/** The same for a function, line by line. */
export const refusalOf = async (work) => (await failureOf(Promise.resolve().then(work))).split('\n');
