import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** CloudWatch and ACM name the action in a header. Route 53 names none, so its method stands for that. */
function parametersOf({ method, headers }, body) {
  const Action = method === 'GET' ? 'Get' : headers['x-amz-target']?.split('.').at(-1);
  return new URLSearchParams(Action ? { Action } : body);
}

/** Stands before moto, and keeps the parameters of each request. */
export async function recordRequests(upstream) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    requests.push(parametersOf(request, body));
    const isNeeded = ([name]) => /^(authorization|content-type|x-amzn?-(target|query-mode))$/.test(name);
    const headers = Object.entries(request.headers).filter(isNeeded);
    const reply = await fetch(upstream + request.url, { method: request.method, headers, body: body || undefined });
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') }).end(await reply.text());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    stop: () => server.close().closeAllConnections(),
  };
}
