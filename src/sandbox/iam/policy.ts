/** IAM's evaluation of one identity policy: nothing is allowed unless a statement says so, and a Deny wins. */
import { lookup, type Table } from '../data.js';
import { unsupported } from '../errors.js';

type OneOrMany<Item> = Item | Item[];

const listOf = <Item>(items: OneOrMany<Item>): Item[] => (Array.isArray(items) ? items : [items]);

interface Statement {
  Sid?: string;
  Effect: 'Allow' | 'Deny';
  Action: OneOrMany<string>;
  Resource: OneOrMany<string>;
  Condition?: Table<Table<OneOrMany<string>>> | undefined;
}

export interface PolicyDocument {
  Version?: string;
  Statement: OneOrMany<Statement>;
}

export type ConditionKeys = Table<OneOrMany<string> | undefined>;

/** One question to IAM. A call raises one for each resource that it involves, and for each action that it depends on. */
export interface Check {
  action: string;
  resource: string;
  keys?: ConditionKeys;
}

const ELEMENTS = ['Sid', 'Effect', 'Action', 'Resource', 'Condition'];

/** A policy has few patterns, and each is tried thousands of times. */
function remembering<Result>(work: (text: string) => Result): (text: string) => Result {
  const results = new Map<string, Result>();
  return (text) => {
    if (!results.has(text)) results.set(text, work(text));
    return results.get(text) as Result;
  };
}

function toExpression(token: string): string {
  if (token === '*') return '.*';
  if (token === '?') return '.';
  if (!token.startsWith('${')) return `\\${token}`;
  return /^\$\{[*?$]\}$/.test(token) ? `\\${token[2]}` : unsupported(`the policy variable ${token}`);
}

/** `*` and `?` are wildcards, and `${*}`, `${?}` and `${$}` stand for the signs themselves. */
const expressionOf = remembering(
  (pattern) => new RegExp(`^${pattern.replace(/\$\{[^}]*\}|[^\w]/g, toExpression)}$`, 's'),
);

const isLike = (given: string, pattern: string) => pattern === '*' || expressionOf(pattern).test(given);

/** An ARN has six parts. Only the last may hold colons. */
const partsOf = (arn: string) => /^([^:]*):([^:]*):([^:]*):([^:]*):([^:]*):(.*)$/s.exec(arn)?.slice(1);

const patternPartsOf = remembering(partsOf);

/** A wildcard stays within its own part of the ARN. */
function isArnLike(given: string, pattern: string): boolean {
  if (pattern === '*') return true;
  const wanted = patternPartsOf(pattern) ?? unsupported(`the short ARN ${pattern} in a policy`);
  return partsOf(given)?.every((part, index) => isLike(part, wanted[index] ?? '')) ?? false;
}

const COMPARISONS: Table<(given: string, wanted: string) => boolean> = {
  StringEquals: (given, wanted) => given === wanted,
  StringLike: isLike,
  ArnEquals: isArnLike,
  ArnLike: isArnLike,
  Bool: (given, wanted) => given === wanted,
};

const OPERATOR = /^(?:(ForAllValues|ForAnyValue):)?(String|Arn|Bool)(Not)?(Equals|Like)?(IfExists)?$/;

const operatorPartsOf = remembering((operator) => OPERATOR.exec(operator) ?? []);

function passes(operator: string, given: string[], wanted: string[]): boolean {
  if (operator === 'Null') return wanted.includes(String(given.length === 0));
  const [, quantifier, type = '', not, comparison = '', ifExists] = operatorPartsOf(operator);
  const compare = lookup(COMPARISONS, type + comparison) ?? unsupported(`the condition operator ${operator}`);
  const matches = (value: string) => wanted.some((one) => compare(value, one)) !== Boolean(not);
  if (quantifier === 'ForAllValues') return given.every(matches);
  if (given.length === 0) return Boolean(ifExists || (not && !quantifier));
  return given.some(matches);
}

const inLowerCase = remembering((name) => name.toLowerCase());

/** The names of condition keys ignore case. Their values do not. */
function valuesOf(keys: ConditionKeys, name: string): string[] {
  const values: string[] = [];
  for (const key of Object.keys(keys))
    if (key.length === name.length && key.toLowerCase() === inLowerCase(name)) values.push(...listOf(keys[key] ?? []));
  return values;
}

function applies(statement: Statement, { resource, keys = {} }: Check): boolean {
  return (
    listOf(statement.Resource).some((pattern) => isArnLike(resource, pattern)) &&
    Object.entries(statement.Condition ?? {}).every(([operator, tests]) =>
      Object.entries(tests).every(([name, wanted]) =>
        passes(operator, valuesOf(keys, name), listOf(wanted).map(String)),
      ),
    )
  );
}

/** By policy and action. A run asks about the same few actions thousands of times. */
const statementsAbout = new WeakMap<PolicyDocument, (action: string) => Statement[]>();

function indexOf(policy: PolicyDocument): (action: string) => Statement[] {
  const statements = listOf(policy.Statement);
  for (const element of statements.flatMap(Object.keys))
    if (!ELEMENTS.includes(element)) unsupported(`${element} in a policy`);
  const isAbout = (action: string) => (pattern: string) =>
    /[*?$]/.test(pattern) ? isLike(action, inLowerCase(pattern)) : action === inLowerCase(pattern);
  return remembering((action) => {
    const matches = isAbout(action.toLowerCase());
    return statements.filter(({ Action }) => listOf(Action).some(matches));
  });
}

function statementsFor(policy: PolicyDocument, action: string): Statement[] {
  const index = statementsAbout.get(policy) ?? indexOf(policy);
  statementsAbout.set(policy, index);
  return index(action);
}

export function allows(policy: PolicyDocument, check: Check): boolean {
  const applying = statementsFor(policy, check.action).filter((statement) => applies(statement, check));
  return applying.length > 0 && applying.every(({ Effect }) => Effect === 'Allow');
}
