/** The sandbox's answers without the SDK's middleware, which would be much of a test's time. */
import './shared-clients.js';

export function lineTo(sandbox, service, policy?) {
  let middleware: unknown;
  const add = (added) => {
    middleware = added;
  };
  sandbox.attach(service, { middlewareStack: { add } }, policy);
  return async (action, input) => (await middleware(undefined, { commandName: action })({ input })).output;
}

/** An emulator for `openSession`. A policy holds for its clients, while others keep theirs. */
export const directTo = (sandbox, policy?) => ({
  region: sandbox.region,
  clock: sandbox.clock,
  attach(service, client) {
    const line = lineTo(sandbox, service, policy);
    client.send = ({ constructor: { name }, input }) => line(name, input);
  },
});
