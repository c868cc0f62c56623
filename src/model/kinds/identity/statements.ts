/** The statements of a policy, in a form in which two that mean the same are equal. */
import { groupBy, sortedEntries, sortedSet, sortedSetBy } from '../../collections.js';
import { canonicalJson } from '../../json.js';
import { didYouMean } from '../../problem.js';
import { decoded, defaulted, InvalidValue, optional, required } from '../../schema.js';
import { mapOf, matching, object, oneOf, oneOrMany, text } from '../../values.js';

/** By operator and key, the values of which one has to match. */
export type Conditions = Record<string, Record<string, string[]>>;

export interface Statement {
  effect: 'allow' | 'deny';
  actions: string[];
  resources: string[];
  conditions?: Conditions | undefined;
  /** These two are for IAM's `NotAction` and `NotResource`, which only an edit by hand gives. */
  exceptsActions?: true | undefined;
  exceptsResources?: true | undefined;
  /** In the policy of a resource. One that is no account, user or role starts with its type, as in `Service=`. */
  principals?: string[] | undefined;
  exceptsPrincipals?: true | undefined;
}

const COMPARISONS = [
  ...['Equals', 'NotEquals', 'EqualsIgnoreCase', 'NotEqualsIgnoreCase', 'Like', 'NotLike'].map((how) => `String${how}`),
  ...['Equals', 'NotEquals', 'LessThan', 'LessThanEquals', 'GreaterThan', 'GreaterThanEquals'].flatMap((how) => [
    `Numeric${how}`,
    `Date${how}`,
  ]),
  ...['Equals', 'NotEquals', 'Like', 'NotLike'].map((how) => `Arn${how}`),
  ...['Bool', 'BinaryEquals', 'IpAddress', 'NotIpAddress', 'Null'],
];

function checkConditions(conditions: Conditions): Conditions {
  for (const [operator, tests] of Object.entries(conditions)) {
    const comparison = operator.replace(/^For(AllValues|AnyValue):|IfExists$/g, '');
    if (!COMPARISONS.includes(comparison)) {
      const fix = didYouMean(comparison, COMPARISONS) ?? 'Write it as IAM does, such as StringEquals.';
      throw new InvalidValue(`IAM has no condition operator "${operator}".`, fix);
    }
    const bare = Object.keys(tests).find((key) => !/^[^:]+:./.test(key));
    if (bare !== undefined)
      throw new InvalidValue(`The condition key "${bare}" names no service.`, 'Write it as in aws:SourceVpc.');
  }
  return conditions;
}

const mapTests = (conditions: Conditions, change: (key: string, values: string[]) => [string, string[]]): Conditions =>
  Object.fromEntries(
    sortedEntries(conditions).map(([operator, tests]) => [
      operator,
      Object.fromEntries(sortedEntries(tests).map((test) => change(...test))),
    ]),
  );

const lowerCased = (text: string) => text.toLowerCase();

/** With every list sorted, and nothing in it twice. */
const normalStatement = ({ actions, resources, conditions = {}, ...rest }: Statement): Statement => ({
  ...rest,
  ...(rest.principals && { principals: sortedSet(rest.principals) }),
  actions: sortedSetBy(actions, lowerCased),
  resources: sortedSet(resources),
  ...(Object.keys(conditions).length > 0 && {
    conditions: mapTests(conditions, (key, values) => [key, sortedSet(values)]),
  }),
});

/** IAM ignores the case of actions and of condition keys. */
export const meaningOf = ({ actions, conditions = {}, ...rest }: Statement): string =>
  canonicalJson({
    ...rest,
    actions: actions.map(lowerCased),
    conditions: mapTests(conditions, (key, values) => [lowerCased(key), values]),
  });

/** The order of statements means nothing. */
export const normalStatements = (statements: Statement[]): Statement[] =>
  sortedSetBy(statements.map(normalStatement), meaningOf);

const atLeastOne = { minItems: 1 };

export const STATEMENT_FIELDS = {
  effect: defaulted(oneOf('allow', 'deny'), 'allow', 'A denial wins over any grant.'),
  actions: required(
    oneOrMany(matching('^(\\*|[\\w-]+:[\\w*?]+)$', 'an action such as s3:GetObject'), atLeastOne),
    'With `*` for any run of characters.',
  ),
  resources: required(
    oneOrMany(matching('^(\\*|arn:.+)$', 'an ARN such as arn:aws:s3:::assets/*, or "*"'), atLeastOne),
    'ARNs, which may hold wildcards and policy variables.',
  ),
  conditions: optional(
    decoded(mapOf({ ...mapOf(oneOrMany(text(), atLeastOne)), minProperties: 1 }), checkConditions),
    "As in IAM's `Condition`: by operator, then by key, the values.",
  ),
};

export const statement = object(STATEMENT_FIELDS);

/** IAM takes no character beyond Latin-1, except as an escape. */
export const toDocument = (Statement: object[]): string =>
  JSON.stringify({ Version: '2012-10-17', Statement }).replace(
    /[^ -~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

function principalInput(principals: string[]) {
  if (principals.join() === '*') return '*';
  const typed = principals.map((one) => /^(\w+)=(.*)$/.exec(one)?.slice(1) ?? ['AWS', one]);
  return Object.fromEntries(
    Array.from(
      groupBy(typed, ([type]) => type),
      ([type, some]) => [type, some.map(([, name]) => name)],
    ),
  );
}

export const policyDocument = (statements: Statement[]): string =>
  toDocument(
    statements.map(
      ({
        effect,
        actions,
        resources,
        conditions,
        exceptsActions,
        exceptsResources,
        principals,
        exceptsPrincipals,
      }) => ({
        Effect: effect === 'allow' ? 'Allow' : 'Deny',
        [exceptsPrincipals ? 'NotPrincipal' : 'Principal']: principals && principalInput(principals),
        [exceptsActions ? 'NotAction' : 'Action']: actions,
        [exceptsResources ? 'NotResource' : 'Resource']: resources,
        Condition: conditions,
      }),
    ),
  );

/** Such as `allow s3:GetObject on arn:aws:s3:::assets/* if aws:SourceVpc StringEquals vpc-1`. */
export function describeStatement(one: Statement): string {
  const listed = (items: string[], isExcepted?: true) => `${isExcepted ? 'all but ' : ''}${items.join(', ')}`;
  const tests = sortedEntries(one.conditions ?? {}).flatMap(([operator, byKey]) =>
    sortedEntries(byKey).map(([key, values]) => `${key} ${operator} ${values.join(', ')}`),
  );
  const grant = `${one.effect} ${listed(one.actions, one.exceptsActions)} on ${listed(one.resources, one.exceptsResources)}`;
  const whom = one.principals ? ` for ${listed(one.principals, one.exceptsPrincipals)}` : '';
  return tests.length > 0 ? `${grant}${whom} if ${tests.join(' and ')}` : grant + whom;
}
