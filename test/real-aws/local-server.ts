import { once } from 'node:events';
import { createServer } from 'node:http';

/** Runs `work` with the URL of a server on 127.0.0.1, and stops the server after it. */
export async function withServer(handle, work) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    return await work(`http://127.0.0.1:${server.address().port}/`);
  } finally {
    server.close().closeAllConnections();
  }
}
