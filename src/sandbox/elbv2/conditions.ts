import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { acceptOnly, need } from '../action.js';
import { canonicalCidr } from '../cidr.js';
import { hasRepeats, isBetween, lookup } from '../data.js';
import { invalid } from '../errors.js';
import type { LoadBalancer } from './state.js';

const CONFIGS = {
  'host-header': 'HostHeaderConfig',
  'path-pattern': 'PathPatternConfig',
  'http-request-method': 'HttpRequestMethodConfig',
  'source-ip': 'SourceIpConfig',
  'http-header': 'HttpHeaderConfig',
  'query-string': 'QueryStringConfig',
} as const;

const configOf = ({ Field }: Elb.RuleCondition) =>
  lookup(CONFIGS, Field) ?? invalid(`Condition field '${Field}' is not valid`);

const regexesOf = (condition: Elb.RuleCondition): string[] =>
  (condition.HostHeaderConfig ?? condition.PathPatternConfig ?? condition.HttpHeaderConfig)?.RegexValues ?? [];

function valuesOf(condition: Elb.RuleCondition): string[] {
  const values = condition[configOf(condition)]?.Values ?? [];
  return values.map((value) =>
    typeof value === 'string' ? value : `${value.Key ?? ''}=${need(value.Value, 'Value')}`,
  );
}

/** Host and path conditions have an older form. AWS takes either, and reads back both. */
function inBothForms(condition: Elb.RuleCondition): Elb.RuleCondition {
  const config = configOf(condition);
  acceptOnly(condition, ['Field', 'Values', config], `a ${condition.Field} condition`);
  if (config !== 'HostHeaderConfig' && config !== 'PathPatternConfig') {
    return condition.Values ? invalid(`A ${condition.Field} condition takes ${config}, not Values`) : condition;
  }
  if (condition.Values && condition[config]) invalid(`You cannot provide both Values and ${config} for a condition`);
  if (regexesOf(condition).length > 0) return condition;
  if ((condition.Values?.length ?? 0) > 1) invalid(`Values takes one value; use ${config} for more`);
  const Values = condition.Values ?? condition[config]?.Values ?? [];
  return { Field: condition.Field, Values, [config]: { Values } };
}

function checkHeaderName(given: string | undefined): void {
  const name = need(given, 'HttpHeaderName');
  if (!/^[\w!#$%&'+.^`|~-]{1,40}$/.test(name)) invalid(`The header name '${name}' is not valid`);
  if (name.toLowerCase() === 'host') invalid('Use a host-header condition for the host header');
}

export function readTransforms(transforms: Elb.RuleTransform[] | undefined): Elb.RuleTransform[] | undefined {
  if (hasRepeats(transforms?.map(({ Type }) => Type) ?? [])) invalid('A rule takes one transform of each type');
  for (const { Type, UrlRewriteConfig, HostHeaderRewriteConfig } of transforms ?? [])
    need(Type === 'url-rewrite' ? UrlRewriteConfig : HostHeaderRewriteConfig, `the configuration of ${Type}`);
  return transforms;
}

/** Checks a rule's conditions, and gives them as AWS reads them back. */
export function readConditions({ type, ipAddressType }: LoadBalancer, given: Elb.RuleCondition[]): Elb.RuleCondition[] {
  const conditions = given.map(inBothForms);
  if (type === 'network' && (ipAddressType === 'ipv4' || conditions.some(({ Field }) => Field !== 'source-ip'))) {
    invalid('A network load balancer takes rules only when it is dual-stack, and only on source-ip');
  }
  const singular = conditions
    .map(({ Field }) => Field)
    .filter((field) => field !== 'http-header' && field !== 'query-string');
  if (hasRepeats(singular)) invalid('A rule can have only one host, path, method and source-ip condition');
  for (const condition of conditions) {
    const values = valuesOf(condition);
    const regexes = regexesOf(condition);
    if (values.length > 0 && regexes.length > 0) invalid('A condition takes either values or regular expressions');
    if (regexes.some((regex) => regex.length > 128)) invalid('A regular expression is at most 128 characters');
    if (!isBetween(values.length + regexes.length, 1, 3)) invalid(`A ${condition.Field} condition takes 1 to 3 values`);
    if (condition.Field === 'host-header' && !values.every((host) => /\.[a-z*?]+$/i.test(host)))
      invalid('A host needs a dot, and takes only letters and wildcards after the last one');
    if (condition.Field === 'source-ip' && !values.every(canonicalCidr))
      invalid('A source-ip condition takes CIDR blocks');
    if (condition.Field === 'http-request-method' && !values.every((method) => /^[A-Z_-]{1,40}$/.test(method))) {
      invalid('A method takes only capital letters, hyphens and underscores');
    }
    if (condition.Field === 'http-header') checkHeaderName(condition.HttpHeaderConfig?.HttpHeaderName);
  }
  const values = conditions.flatMap(valuesOf);
  if (!isBetween(values.length + conditions.flatMap(regexesOf).length, 1, 5))
    invalid('A rule takes 1 to 5 condition values');
  if (values.join('').replace(/[^*?]/g, '').length > 6) invalid('A rule can have at most 6 wildcards');
  return conditions;
}
