/** What the proxy has to know of AWS's protocols: what a request asks for, and how to refuse it. */
import { buffer } from 'node:stream/consumers';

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

/** A map of one pair of texts, each shorter than 24 bytes. */
const cborPair = (...texts) =>
  Buffer.from([0xa1, ...texts.flatMap((text) => [0x60 + text.length, ...Buffer.from(text)])]);

/** In the protocol that the request speaks. */
export function errorFor({ service, headers }, status, code) {
  const { 'content-type': type, 'smithy-protocol': protocol } = headers;
  if (protocol)
    return { status, headers: { 'content-type': type, 'smithy-protocol': protocol }, body: cborPair('__type', code) };
  if (type?.includes('json'))
    return { status, headers: { 'content-type': type }, body: JSON.stringify({ __type: code }) };
  return xmlError(service, status, code);
}
