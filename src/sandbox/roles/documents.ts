/** Policy documents, as IAM checks them and as it gives them back. */
import type { Cloud } from '../cloud.js';
import { copy, isAmong, isRecord, type Table } from '../data.js';
import { invalid, refuse } from '../errors.js';
import { shuffle } from '../paging.js';
import { overQuota, peek } from './entities.js';

const LONGEST_TRUST = 2048;

const ELEMENTS = {
  trust: ['Sid', 'Effect', 'Principal', 'Action', 'NotAction', 'Condition'],
  permissions: ['Sid', 'Effect', 'Action', 'NotAction', 'Resource', 'NotResource', 'Condition'],
};

const OPERATOR =
  /^(Null|(For(AllValues|AnyValue):)?(String(Not)?(Equals(IgnoreCase)?|Like)|(Numeric|Date)((Not)?Equals|(Less|Greater)Than(Equals)?)|Bool|BinaryEquals|(Not)?IpAddress|Arn(Not)?(Equals|Like))(IfExists)?)$/;

function malformed(message: string): never {
  refuse('MalformedPolicyDocument', message);
}

const listOf = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());

function parse(text: string): unknown {
  if (/[^\t\n\r -\xff]/.test(text)) invalid('The policy document holds a character outside U+0020 to U+00FF');
  try {
    return JSON.parse(text);
  } catch {
    return malformed('Syntax errors in policy.');
  }
}

function checkOneOf(statement: Table<unknown>, element: string, form: RegExp, complaint: string): void {
  const [given, negated] = [listOf(statement[element]), listOf(statement[`Not${element}`])];
  if (given.length > 0 === negated.length > 0) malformed(`Policy statement must contain ${element} or Not${element}.`);
  for (const value of [...given, ...negated]) if (!form.test(String(value))) malformed(`${value}: ${complaint}`);
}

function checkStatement(statement: unknown, elements: string[]): asserts statement is Table<unknown> {
  if (!isRecord(statement)) malformed('Syntax errors in policy.');
  for (const name of Object.keys(statement)) if (!elements.includes(name)) malformed(`Has prohibited field ${name}`);
  if (!isAmong(['Allow', 'Deny'], statement.Effect)) malformed('Invalid effect');
  checkOneOf(statement, 'Action', /^(\*|[\w-]+:[\w*?]+)$/, 'Actions must be prefaced by a vendor, e.g., iam.');
  for (const [operator, tests] of Object.entries(statement.Condition ?? {})) {
    if (!OPERATOR.test(operator) || !isRecord(tests)) malformed('Syntax errors in policy.');
    if (Object.keys(tests).some((key) => !key.includes(':'))) malformed('Conditions must be prefaced by a vendor.');
  }
}

function read(text: string, elements: string[], finish: (statement: Table<unknown>) => void): string {
  const document = parse(text);
  if (!isRecord(document) || !isAmong([undefined, '2008-10-17', '2012-10-17'], document.Version))
    malformed('The policy must contain a valid version string');
  if (listOf(document.Statement).length === 0) malformed('Syntax errors in policy.');
  for (const statement of listOf(document.Statement)) {
    checkStatement(statement, elements);
    finish(statement);
  }
  return JSON.stringify(document);
}

/** White space does not count. */
export const sizeOf = (document: string): number => document.replace(/\s/g, '').length;

export const readPermissions = (text: string): string =>
  read(text, ELEMENTS.permissions, (statement) =>
    checkOneOf(statement, 'Resource', /^(\*$|arn:)/, 'A resource must be in ARN format or "*".'),
  );

/** An account's id becomes the ARN of its root, and a role of this account has to exist. */
function readPrincipal(cloud: Cloud, type: string, name: string): string {
  if (type === 'AWS' && /^\d{12}$/.test(name)) return `arn:aws:iam::${name}:root`;
  const isOwnRole = name.startsWith(`arn:aws:iam::${cloud.state.account}:role/`);
  const exists = !isOwnRole || peek(cloud, 'roles', name.split('/').at(-1))?.arn === name;
  const isValid = {
    Service: name.endsWith('.amazonaws.com'),
    AWS: name === '*' || (name.startsWith('arn:') && exists),
    Federated: true,
  }[type];
  return isValid ? name : malformed(`Invalid principal in policy: "${type.toUpperCase()}":"${name}"`);
}

export function readTrust(cloud: Cloud, text: string): string {
  if (sizeOf(text) > LONGEST_TRUST) overQuota('ACLSizePerRole', LONGEST_TRUST);
  return read(text, ELEMENTS.trust, ({ Principal }) => {
    if (!isRecord(Principal)) malformed('Missing required field Principal');
    for (const [type, names] of Object.entries(Principal))
      Principal[type] = listOf(names).map((name) => readPrincipal(cloud, type, String(name)));
  });
}

/** URL-encoded, with every list in another order, and a list of one text as that text. */
export function renderDocument(cloud: Cloud, document: string): string {
  const reordered = copy(JSON.parse(document), (list) =>
    cloud.shuffling ? shuffle(cloud, list, 'document') : list.toReversed(),
  );
  const isSingle = (value: unknown): value is [string] =>
    Array.isArray(value) && value.length === 1 && !isRecord(value[0]);
  return encodeURIComponent(JSON.stringify(reordered, (_, value) => (isSingle(value) ? value[0] : value)));
}
