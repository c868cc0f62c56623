/** Listeners as people read them. */
import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { ClassicListener } from '../../../../model/kinds/balancing/classic-load-balancer.js';
import type { Conditions } from '../../../../model/kinds/balancing/conditions.js';
import type { Listener, ListenerAction, ListenerRule } from '../../../../model/kinds/balancing/listeners.js';

export function describeAction(action: ListenerAction): string {
  if ('forward' in action) {
    const { forward, stickiness } = action;
    const groups = forward.map(({ targetGroup, weight }) =>
      forward.length > 1 ? `${targetGroup} (weight ${weight})` : targetGroup,
    );
    const sticky = stickiness === true ? 'sticky' : stickiness && `sticky for ${stickiness} s`;
    return `forward to ${[...groups, sticky].filter(Boolean).join(', ')}`;
  }
  if ('redirect' in action) {
    const {
      protocol = '#{protocol}',
      host = '#{host}',
      port = '#{port}',
      path = '/#{path}',
      query,
      status,
    } = action.redirect;
    return `redirect (${status}) to ${protocol}://${host}:${port}${path}${query === undefined ? '' : `?${query}`}`;
  }
  if (!('respond' in action)) return action.unsupported;
  const { status, contentType, body } = action.respond;
  return `respond ${status} ${contentType}${body ? ` ${JSON.stringify(body)}` : ''}`;
}

function describeVerbatim(condition: RuleCondition): string {
  const {
    Field,
    HttpHeaderConfig: header,
    HostHeaderConfig: host,
    PathPatternConfig: path,
    QueryStringConfig,
  } = condition;
  const { Values = [], RegexValues = [] } = header ?? host ?? path ?? condition;
  const pairs = (QueryStringConfig?.Values ?? []).map(({ Key, Value }) => `${Key || '*'}=${Value}`);
  const values = [...Values, ...RegexValues.map((regex) => `matching ${regex}`), ...pairs];
  return `${header ? `header ${header.HttpHeaderName}` : Field} ${values.sort().join(' or ')}`;
}

export function describeConditions({ headers = {}, query = {}, unsupported, verbatim, ...lists }: Conditions): string {
  const named = (prefix: string, record: Record<string, string[] | undefined>) =>
    Object.entries(record).map(([name, values = []]) => `${prefix}${name} ${values.join(' or ')}`);
  return [
    ...named('', lists),
    ...named('header ', headers),
    ...named('query ', query),
    ...(verbatim?.map(describeVerbatim) ?? [unsupported]),
  ]
    .filter(Boolean)
    .join(' and ');
}

export const ruleName = ({ name, conditions }: ListenerRule, port: number): string =>
  `rule "${name ?? describeConditions(conditions)}" of listener ${port}`;

export const showRules = (rules: ListenerRule[]): string[] =>
  rules.map((rule) => `${describeConditions(rule.conditions)}: ${describeAction(rule.action)}`);

export const showListeners = (listeners: Listener[]): Record<string, unknown> =>
  Object.fromEntries(
    listeners.flatMap(({ port, protocol, action, certificates, sslPolicy, rules }) => [
      [`listener ${port}`, `${protocol}, ${describeAction(action)}`],
      [`listener ${port} certificate`, certificates[0]],
      [`listener ${port} other certificates`, certificates.slice(1)],
      [`listener ${port} sslPolicy`, sslPolicy],
      [`listener ${port} rules`, showRules(rules)],
    ]),
  );

export const showClassicListeners = (listeners: ClassicListener[]): Record<string, unknown> =>
  Object.fromEntries(
    listeners.flatMap(({ port, protocol, instancePort, instanceProtocol, certificate, sslPolicy }) => [
      [`listener ${port}`, `${protocol}, to ${instanceProtocol} ${instancePort}`],
      [`listener ${port} certificate`, certificate],
      [`listener ${port} sslPolicy`, sslPolicy],
    ]),
  );
