/** The sandbox's answers without the SDK's middleware, which would be most of a random case's time. */

export function lineTo(sandbox, service, policy?) {
  let middleware: unknown;
  const add = (added) => {
    middleware = added;
  };
  sandbox.attach(service, { middlewareStack: { add } }, policy);
  return async (action, input) => (await middleware(undefined, { commandName: action })({ input })).output;
}

/** An emulator for `openSession`. */
export const directTo = (sandbox) => ({
  region: sandbox.region,
  clock: sandbox.clock,
  attach(service, client) {
    const line = lineTo(sandbox, service);
    client.send = ({ constructor: { name }, input }) => line(name, input);
  },
});
