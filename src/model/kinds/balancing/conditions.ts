/** The conditions of a listener's rule: how a manifest writes them, and their normal form. */
import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import { cidr } from '../../cidr.js';
import { isDefined, orNothing, sortedSet, sortedSetBy } from '../../collections.js';
import { canonical, canonicalJson, stringsIn } from '../../json.js';
import {
  constrained,
  type DecodedProperties,
  decoded,
  InvalidValue,
  optional,
  required,
  type Schema,
} from '../../schema.js';
import { anyOf, list, mapOf, object, oneOrMany, text } from '../../values.js';

/** What is matched as text: by patterns with wildcards, or else by regular expressions. */
interface Texts {
  hosts?: string[] | undefined;
  paths?: string[] | undefined;
  headers?: Record<string, string[]> | undefined;
}

/** With no key, the value may be any parameter's. */
interface QueryPair {
  key?: string | undefined;
  value: string;
}

export interface Conditions extends Texts {
  regexes?: Texts | undefined;
  methods?: string[] | undefined;
  sourceIps?: string[] | undefined;
  query?: Record<string, string[]> | undefined;
  anyQuery?: QueryPair[] | undefined;
  /** What the rule matches that no manifest can say: in words, and as AWS gave it. */
  unsupported?: string | undefined;
  verbatim?: RuleCondition[] | undefined;
}

const values = (item: Schema<string>) => oneOrMany(item, { minItems: 1, maxItems: 3 });
const pattern = text({ minLength: 1, maxLength: 128 });

/** AWS's dialect is not JavaScript's, so only what AWS is known to lack is refused. */
export const regex = (maxLength: number): Schema<string> =>
  decoded(text({ minLength: 1, maxLength }), (given) => {
    const syntax = given.replace(/\\[^1-9]/gs, '_').replace(/\[[^\]]*\]/g, '_');
    if (!/\(\?<?[=!]|\\[1-9]/.test(syntax)) return given;
    throw new InvalidValue("AWS's regular expressions cannot look around or refer back.", 'Use a second rule.');
  });

const regexes = object({ regex: required(values(regex(128)), 'Regular expressions, of which one has to match.') });

const valuesOrRegexes = (item: Schema<string>) => anyOf(values(item), regexes);

// AWS's reference allows only letters after the last dot, but wildcards are known to work there too.
const host = constrained(
  pattern,
  { pattern: '\\.[A-Za-z*?]+$' },
  {
    cause: 'AWS cannot match the host {value}.',
    fix: 'Give a name with a dot, only letters after the last one, and no port.',
  },
);

const method = decoded(
  constrained(
    pattern,
    { pattern: '^[A-Za-z_-]{1,40}$' },
    { cause: '{value} is not an HTTP method.', fix: 'Give one such as GET, with no wildcard.' },
  ),
  (name) => name.toUpperCase(),
);

const headers = decoded(mapOf(valuesOrRegexes(pattern)), (given) => {
  for (const name of Object.keys(given)) {
    if (name.toLowerCase() === 'host') throw new InvalidValue('AWS cannot match Host as a header.', 'Use hosts.');
    if (!/^[\w!#$%&'+.^`|~-]{1,40}$/.test(name))
      throw new InvalidValue(
        `AWS cannot match the header "${name}".`,
        'Give a name of up to 40 characters, with no wildcard.',
      );
  }
  return given;
});

/** In one rule, by AWS's table of quotas. Its older pages allow one fewer. */
export const MOST_WILDCARDS = 6;

export const wildcardsIn = ({ regexes, ...conditions }: Conditions): number =>
  stringsIn(conditions).join('').replace(/[^*?]/g, '').length;

/** Whether the pairs say more than one entry of `query` could. */
export const isChoiceOfKeys = (pairs: QueryPair[]): boolean => pairs.some(({ key }) => !key || key !== pairs[0]?.key);

const queryPair = object({ key: optional(pattern, 'By default any.'), value: required(pattern, 'Its value.') });

const anyQuery = decoded(list(queryPair, { minItems: 1, maxItems: 3 }), (pairs) => {
  if (isChoiceOfKeys(pairs)) return pairs;
  throw new InvalidValue('These are all values of one parameter.', 'Use query.');
});

export const CONDITION_FIELDS = {
  hosts: optional(valuesOrRegexes(host), 'Host names, with `*` and `?`.'),
  paths: optional(valuesOrRegexes(pattern), 'Paths, with `*` and `?`.'),
  methods: optional(values(method), 'HTTP methods.'),
  sourceIps: optional(values(cidr), 'Client ranges.'),
  headers: optional(headers, 'Header names, each with the values that match.'),
  query: optional(mapOf(values(pattern)), 'Query parameters, each with the values that match.'),
  anyQuery: optional(anyQuery, 'Query parameters, of which one has to match.'),
};

const unlessBlank = <T extends object>(record: T) => (Object.values(record).some(isDefined) ? record : undefined);

const sortedValues = (record: Record<string, string[] | undefined> = {}) =>
  Object.fromEntries(
    Object.entries(record).flatMap(([key, values]) => (values?.length ? [[key, sortedSet(values)]] : [])),
  );

const normalTexts = ({ hosts, paths, headers }: Texts = {}): Texts => ({
  ...sortedValues({ hosts, paths }),
  headers: unlessBlank(sortedValues(headers)),
});

export const describePair = ({ key = '*', value }: QueryPair): string => `${key}=${value}`;

export function normalConditions(conditions: Conditions): Conditions {
  const { regexes, methods, sourceIps, query, anyQuery = [], unsupported, verbatim } = conditions;
  return canonical({
    ...normalTexts(conditions),
    ...sortedValues({ methods, sourceIps }),
    regexes: unlessBlank(normalTexts(regexes)),
    query: unlessBlank(sortedValues(query)),
    anyQuery: orNothing(sortedSetBy(anyQuery, canonicalJson)),
    unsupported,
    verbatim,
  });
}

type Written = DecodedProperties<typeof CONDITION_FIELDS>;

function textsIn(
  { hosts, paths, headers = {} }: Written,
  pick: (given: NonNullable<Written['hosts']>) => string[],
): Texts {
  const picked = Object.entries(headers).map(([name, given]) => [name, pick(given)]);
  return { hosts: hosts && pick(hosts), paths: paths && pick(paths), headers: Object.fromEntries(picked) };
}

/** As a manifest writes them. */
export function asWritten({ regexes = {}, ...conditions }: Conditions): Written {
  const { hosts, paths, headers = {} } = regexes;
  const byHeader = Object.fromEntries(Object.entries(headers).map(([name, regex]) => [name, { regex }]));
  return {
    ...conditions,
    ...(hosts && { hosts: { regex: hosts } }),
    ...(paths && { paths: { regex: paths } }),
    headers: unlessBlank({ ...conditions.headers, ...byHeader }),
  };
}

/** A manifest's conditions in normal form, if they are within AWS's limits for one rule. */
export function checkedConditions(written: Written): Conditions {
  const { hosts, paths, headers, ...others } = written;
  const given: Conditions = {
    ...others,
    ...textsIn(written, (one) => (Array.isArray(one) ? one : [])),
    regexes: textsIn(written, (one) => (Array.isArray(one) ? [] : one.regex)),
  };
  const { length } = stringsIn({ ...given, anyQuery: given.anyQuery?.map(describePair) });
  if (length === 0) throw new InvalidValue('This rule has no condition.', 'Add one, such as hosts or paths.');
  if (length > 5) throw new InvalidValue(`This rule matches ${length} values, and AWS takes 5.`, 'Split it in two.');
  const wildcards = wildcardsIn(given);
  if (wildcards > MOST_WILDCARDS)
    throw new InvalidValue(
      `This rule has ${wildcards} wildcards, and AWS takes ${MOST_WILDCARDS}.`,
      'Split it in two.',
    );
  return normalConditions(given);
}
