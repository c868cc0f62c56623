/** A session on a sandbox opens eight SDK clients, which costs as much as a small plan. Here like ones share a set-up. */
import { SERVICES } from '../../src/aws/services.js';

/** Has the original's settings, and a stack of middleware of its own for the sandbox to join. */
function twinOf(original) {
  let stack: unknown;
  const get = () => {
    stack ??= original.middlewareStack.clone();
    return stack;
  };
  return Object.create(original, { middlewareStack: { get } });
}

function sharing(Client) {
  const byRegion = new Map();
  const construct = (_, [config]) => {
    if (config.credentials?.accessKeyId !== 'sandbox') return new Client(config);
    if (!byRegion.has(config.region)) byRegion.set(config.region, new Client(config));
    return twinOf(byRegion.get(config.region));
  };
  return new Proxy(Client, { construct });
}

for (const [service, load] of Object.entries(SERVICES)) {
  let loaded: Promise<object> | undefined;
  SERVICES[service] = () => {
    loaded ??= load().then((exports) => ({ ...exports, Client: sharing(exports.Client) }));
    return loaded;
  };
}
