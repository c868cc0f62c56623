/** What the proxy has to know of AWS's protocols: what a request asks for, and how to refuse it. */
import { buffer } from 'node:stream/consumers';
import { cbor, dateToTag } from '@smithy/core/cbor';

export async function readRequest(message) {
  const { method, url, headers } = message;
  const body = await buffer(message);
  const service = /Credential=[^/]*\/[^/]*\/[^/]*\/([^/]*)/.exec(headers.authorization)?.[1];
  const isQuery = headers['content-type']?.startsWith('application/x-www-form-urlencoded');
  const parameters = new URLSearchParams(isQuery ? body.toString() : '');
  parameters.sort();
  // JSON names the action in a header, and CBOR in the path. Route 53 names none, so its method stands for that.
  const action =
    parameters.get('Action') ??
    headers['x-amz-target']?.split('.').at(-1) ??
    /\/operation\/(\w+)$/.exec(url)?.[1] ??
    (method === 'GET' ? 'Get' : 'Change');
  const key = `${service} ${action} ${url} ${isQuery ? parameters : body.toString('base64')}`;
  return { method, url, headers, body, service, action, version: parameters.get('Version'), key };
}

export function xmlError(service, status, code) {
  const error = `<Error><Code>${code}</Code><Message>${code}</Message></Error>`;
  const body =
    service === 'ec2' ? `<Response><Errors>${error}</Errors></Response>` : `<ErrorResponse>${error}</ErrorResponse>`;
  return { status, headers: { 'content-type': 'text/xml' }, body };
}

const cborReply = (status, value) => ({
  status,
  headers: { 'content-type': 'application/cbor', 'smithy-protocol': 'rpc-v2-cbor' },
  body: cbor.serialize(value),
});

const isCbor = ({ headers }) => 'smithy-protocol' in headers;

/** OpenTofu speaks CBOR to CloudWatch, and moto only JSON. The two differ in nothing else but their times. */
export const withCborAsJson = (forward) => async (request) => {
  if (!isCbor(request)) return forward(request);
  const headers = {
    authorization: request.headers.authorization,
    'content-type': 'application/x-amz-json-1.0',
    'x-amz-target': `GraniteServiceVersion20100801.${request.action}`,
  };
  const reply = await forward({ ...request, url: '/', headers, body: JSON.stringify(cbor.deserialize(request.body)) });
  const withTimes = (key, value) => (key.endsWith('Timestamp') ? dateToTag(new Date(value * 1000)) : value);
  return cborReply(reply.status, JSON.parse(reply.body.toString() || '{}', withTimes));
};

/** In the protocol that the request speaks. */
export function errorFor(request, status, code) {
  const type = request.headers['content-type'];
  if (isCbor(request)) return cborReply(status, { __type: code });
  if (type?.includes('json'))
    return { status, headers: { 'content-type': type }, body: JSON.stringify({ __type: code }) };
  return xmlError(request.service, status, code);
}
