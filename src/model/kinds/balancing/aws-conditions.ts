/** A listener rule's conditions in normal form. Those that a manifest cannot say are kept as AWS gave them. */
import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import { canonicalCidr } from '../../cidr.js';
import { sortBy, sortedSet } from '../../collections.js';
import { canonicalJson } from '../../json.js';
import { type Conditions, isChoiceOfKeys, normalConditions } from './conditions.js';

const pairsOf = ({ QueryStringConfig }: RuleCondition) =>
  (QueryStringConfig?.Values ?? []).map(({ Key, Value = '' }) => ({ key: Key || undefined, value: Value }));

const isChoice = (condition: RuleCondition) => isChoiceOfKeys(pairsOf(condition));

/** The header or query parameter that a condition is about. */
const subjectOf = (condition: RuleCondition) =>
  isChoice(condition)
    ? 'a choice of query parameters'
    : (condition.HttpHeaderConfig?.HttpHeaderName ?? pairsOf(condition)[0]?.key);

/** AWS reads a host or path condition back in two forms. */
const configOf = (condition: RuleCondition) =>
  condition.HostHeaderConfig ?? condition.PathPatternConfig ?? condition.HttpHeaderConfig;

const valuesOf = (condition: RuleCondition) =>
  configOf(condition)?.Values ?? condition.Values ?? pairsOf(condition).map(({ value }) => value);

const regexesOf = (condition: RuleCondition) => configOf(condition)?.RegexValues ?? condition.RegexValues ?? [];

/** A manifest joins headers and parameters by "and", each of them once, and the values of one by "or". */
function whyUnsupported(condition: RuleCondition, all: RuleCondition[]): string | undefined {
  if (valuesOf(condition).length > 0 && regexesOf(condition).length > 0) return 'values beside a regular expression';
  const alike = all.filter((other) => other.Field === condition.Field && subjectOf(other) === subjectOf(condition));
  return alike.length > 1 ? `two conditions on ${subjectOf(condition)}` : undefined;
}

/** AWS takes only one of the two forms. */
function inOneForm({ Values, RegexValues, ...condition }: RuleCondition): RuleCondition {
  return configOf(condition) ? condition : { ...condition, RegexValues };
}

export function fromAwsConditions(conditions: RuleCondition[] = []): Conditions {
  const odd = conditions.filter((one) => whyUnsupported(one, conditions));
  const on = (field: string) => conditions.filter((one) => one.Field === field && !odd.includes(one));
  const bySubject = (some: RuleCondition[], read: typeof valuesOf) =>
    Object.fromEntries(some.map((one) => [subjectOf(one), read(one)]));
  const texts = (read: typeof valuesOf) => ({
    hosts: on('host-header').flatMap(read),
    paths: on('path-pattern').flatMap(read),
    headers: bySubject(on('http-header'), read),
  });
  const plainQueries = on('query-string').filter((one) => !isChoice(one));
  return normalConditions({
    ...texts(valuesOf),
    regexes: texts(regexesOf),
    methods: on('http-request-method').flatMap((one) => one.HttpRequestMethodConfig?.Values ?? []),
    sourceIps: on('source-ip').flatMap((one) => one.SourceIpConfig?.Values?.map(canonicalCidr) ?? []),
    query: bySubject(plainQueries, valuesOf),
    anyQuery: on('query-string').filter(isChoice).flatMap(pairsOf),
    ...(odd.length > 0 && {
      unsupported: sortedSet(odd.flatMap((one) => whyUnsupported(one, conditions) ?? [])).join(' and '),
      verbatim: sortBy(odd.map(inOneForm), canonicalJson),
    }),
  });
}
