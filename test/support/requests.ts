/** Which rule of a listener takes a request, and which requests are worth trying. */
import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import { containsBlock } from '../../src/sandbox/cidr.js';
import type { RoutedListener } from '../../src/sandbox/node-state.js';
import type { Party } from './delivery.js';

/** By `host`, `path`, `method`, `header:NAME` and `query:KEY`. An empty request meets the default rule. */
export type Request = Record<string, string>;

export function distinct<Item>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

/** The request fields and patterns of which a condition needs one to match. */
function alternativesOf(condition: RuleCondition): [field: string, pattern: string][] {
  const under = (field: string, config?: { Values?: string[] }) =>
    (config?.Values ?? []).map((value): [string, string] => [field, value]);
  return [
    ...under('host', condition.HostHeaderConfig),
    ...under('path', condition.PathPatternConfig),
    ...under('method', condition.HttpRequestMethodConfig),
    ...under('source', condition.SourceIpConfig),
    ...under(`header:${condition.HttpHeaderConfig?.HttpHeaderName?.toLowerCase()}`, condition.HttpHeaderConfig),
    ...(condition.QueryStringConfig?.Values ?? []).flatMap(({ Key = '', Value = '' }) =>
      under(`query:${Key}`, { Values: [Value] }),
    ),
  ];
}

function fits(field: string, pattern: string, value: string | undefined): boolean {
  const source = pattern
    .replace(/[\\^$.+()[\]{}|]/g, '\\$&')
    .replaceAll('?', '.')
    .replaceAll('*', '.*');
  return (
    value !== undefined && new RegExp(`^${source}$`, field === 'path' || field === 'method' ? '' : 'i').test(value)
  );
}

function meetsRegex({ HostHeaderConfig, PathPatternConfig, HttpHeaderConfig }: RuleCondition, request: Request) {
  const header = `header:${HttpHeaderConfig?.HttpHeaderName?.toLowerCase()}`;
  return Object.entries({ host: HostHeaderConfig, path: PathPatternConfig, [header]: HttpHeaderConfig }).some(
    ([field, config]) =>
      field in request && config?.RegexValues?.some((regex) => new RegExp(regex).test(request[field])),
  );
}

export function ruleFor(listener: RoutedListener, client: Party, request: Request) {
  const holds = (condition: RuleCondition) =>
    meetsRegex(condition, request) ||
    alternativesOf(condition).some(([field, pattern]) =>
      field === 'source' ? containsBlock(pattern, client.range) : fits(field, pattern, request[field]),
    );
  const rule = listener.rules
    .toSorted((left, right) => left.priority - right.priority)
    .find(({ conditions }) => conditions.every(holds));
  if (!rule) return { name: 'default', actions: listener.defaultActions };
  const terms = rule.conditions.flatMap(alternativesOf).map((term) => term.join('='));
  return { name: terms.sort().join(' '), actions: rule.actions };
}

/** One request for each way to meet each rule, and one that meets none. */
export function sampleRequests(listener: RoutedListener): Request[] {
  const samples = listener.rules.flatMap(({ conditions }) =>
    conditions
      .filter(({ Field }) => Field !== 'source-ip')
      .reduce<Request[]>(
        (requests, condition) =>
          requests.flatMap((request) =>
            alternativesOf(condition).map(([field, pattern]) => ({
              ...request,
              [field]: pattern.replace(/[*?]/g, 'x'),
            })),
          ),
        [{}],
      ),
  );
  return distinct([{}, ...samples]);
}

/** The target groups that these actions forward to, each with its part of the requests, which may be 0. */
export function sharesOf(actions: RoutedListener['defaultActions']) {
  const tuples = actions.flatMap(({ ForwardConfig }) => ForwardConfig?.TargetGroups ?? []);
  const total = tuples.reduce((sum, { Weight = 1 }) => sum + Weight, 0);
  return tuples.map(({ TargetGroupArn = '', Weight = 1 }) => ({
    arn: TargetGroupArn,
    share: Weight && Weight / total,
  }));
}
