/** A listener rule's conditions in normal form. Those that a manifest cannot say are kept as AWS gave them. */
import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import { canonicalCidr } from '../../cidr.js';
import { sortBy, sortedSet } from '../../collections.js';
import { canonicalJson } from '../../json.js';
import { type Conditions, normalConditions } from './conditions.js';

/** A value may have no key, and then matches any parameter. */
const keysOf = ({ QueryStringConfig }: RuleCondition) => [...new Set(QueryStringConfig?.Values?.map(({ Key }) => Key))];

/** The header or query parameter that a condition is about. */
const subjectOf = (condition: RuleCondition) =>
  condition.HttpHeaderConfig?.HttpHeaderName ?? keysOf(condition).sort()[0];

/** A manifest joins headers and parameters by "and", each of them once, and the values of one by "or". */
function whyUnsupported(condition: RuleCondition, all: RuleCondition[]): string | undefined {
  const { Field, HostHeaderConfig, PathPatternConfig, HttpHeaderConfig } = condition;
  if ([condition, HostHeaderConfig, PathPatternConfig, HttpHeaderConfig].some((one) => one?.RegexValues?.length))
    return 'a regular expression';
  if (keysOf(condition).length > 1 || keysOf(condition).some((key) => !key)) return 'a choice of query parameters';
  const alike = all.filter((other) => other.Field === Field && subjectOf(other) === subjectOf(condition));
  return alike.length > 1 ? `two conditions on ${subjectOf(condition)}` : undefined;
}

/** AWS reads a host or path condition back in two forms, and takes only one. */
function inOneForm({ Values, RegexValues, ...condition }: RuleCondition): RuleCondition {
  const { HostHeaderConfig, PathPatternConfig, HttpHeaderConfig } = condition;
  return HostHeaderConfig || PathPatternConfig || HttpHeaderConfig ? condition : { ...condition, RegexValues };
}

export function fromAwsConditions(conditions: RuleCondition[] = []): Conditions {
  const odd = conditions.filter((one) => whyUnsupported(one, conditions));
  const on = (field: string) => conditions.filter((one) => one.Field === field && !odd.includes(one));
  const valuesOf = ({ HttpHeaderConfig, QueryStringConfig }: RuleCondition) =>
    HttpHeaderConfig?.Values ?? QueryStringConfig?.Values?.map(({ Value }) => Value);
  const bySubject = (field: string) => Object.fromEntries(on(field).map((one) => [subjectOf(one), valuesOf(one)]));
  return normalConditions({
    hosts: on('host-header').flatMap((one) => one.HostHeaderConfig?.Values ?? one.Values ?? []),
    paths: on('path-pattern').flatMap((one) => one.PathPatternConfig?.Values ?? one.Values ?? []),
    methods: on('http-request-method').flatMap((one) => one.HttpRequestMethodConfig?.Values ?? []),
    sourceIps: on('source-ip').flatMap((one) => one.SourceIpConfig?.Values?.map(canonicalCidr) ?? []),
    headers: bySubject('http-header'),
    query: bySubject('query-string'),
    ...(odd.length > 0 && {
      unsupported: sortedSet(odd.flatMap((one) => whyUnsupported(one, conditions) ?? [])).join(' and '),
      verbatim: sortBy(odd.map(inOneForm), canonicalJson),
    }),
  });
}
