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

const expressions = new Map<string, RegExp>();

function toExpression(token: string): string {
  if (token === '*') return '.*';
  if (token === '?') return '.';
  if (!token.startsWith('${')) return `\\${token}`;
  return /^\$\{[*?$]\}$/.test(token) ? `\\${token[2]}` : unsupported(`the policy variable ${token}`);
}

/** `*` and `?` are wildcards, and `${*}`, `${?}` and `${$}` stand for the signs themselves. */
function isLike(given: string, pattern: string): boolean {
  if (pattern === '*') return true;
  const expression =
    expressions.get(pattern) ?? new RegExp(`^${pattern.replace(/\$\{[^}]*\}|[^\w]/g, toExpression)}$`, 's');
  expressions.set(pattern, expression);
  return expression.test(given);
}

/** An ARN has six parts. Only the last may hold colons. */
const partsOf = (arn: string) => /^([^:]*):([^:]*):([^:]*):([^:]*):([^:]*):(.*)$/s.exec(arn)?.slice(1);

/** A wildcard stays within its own part of the ARN. */
function isArnLike(given: string, pattern: string): boolean {
  if (pattern === '*') return true;
  const wanted = partsOf(pattern) ?? unsupported(`the short ARN ${pattern} in a policy`);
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

function passes(operator: string, given: string[], wanted: string[]): boolean {
  if (operator === 'Null') return wanted.includes(String(given.length === 0));
  const [, quantifier, type = '', not, comparison = '', ifExists] = OPERATOR.exec(operator) ?? [];
  const compare = lookup(COMPARISONS, type + comparison) ?? unsupported(`the condition operator ${operator}`);
  const matches = (value: string) => wanted.some((one) => compare(value, one)) !== Boolean(not);
  if (quantifier === 'ForAllValues') return given.every(matches);
  if (given.length === 0) return Boolean(ifExists || (not && !quantifier));
  return given.some(matches);
}

/** The names of condition keys ignore case. Their values do not. */
function applies(statement: Statement, { resource, keys = {} }: Check): boolean {
  const valuesOf = (name: string) =>
    Object.keys(keys)
      .filter((key) => key.length === name.length && key.toLowerCase() === name.toLowerCase())
      .flatMap((key) => keys[key] ?? []);
  return (
    listOf(statement.Resource).some((pattern) => isArnLike(resource, pattern)) &&
    Object.entries(statement.Condition ?? {}).every(([operator, tests]) =>
      Object.entries(tests).every(([name, wanted]) => passes(operator, valuesOf(name), listOf(wanted).map(String))),
    )
  );
}

/** By policy and action. A run asks about the same few actions thousands of times. */
const statementsAbout = new WeakMap<PolicyDocument, Map<string, Statement[]>>();

function statementsFor(policy: PolicyDocument, action: string): Statement[] {
  const known = statementsAbout.get(policy) ?? new Map<string, Statement[]>();
  const statements =
    known.get(action) ??
    listOf(policy.Statement).filter((statement) => {
      for (const element of Object.keys(statement))
        if (!ELEMENTS.includes(element)) unsupported(`${element} in a policy`);
      return listOf(statement.Action).some((pattern) => isLike(action.toLowerCase(), pattern.toLowerCase()));
    });
  statementsAbout.set(policy, known.set(action, statements));
  return statements;
}

export function allows(policy: PolicyDocument, check: Check): boolean {
  const applying = statementsFor(policy, check.action).filter((statement) => applies(statement, check));
  return applying.length > 0 && applying.every(({ Effect }) => Effect === 'Allow');
}
