/** Listeners as people read them. */
import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import { sortedEntries } from '../../../../model/collections.js';
import { canonicalJson } from '../../../../model/json.js';
import type { ClassicListener } from '../../../../model/kinds/balancing/classic-load-balancer.js';
import { describeSource } from '../../../../model/kinds/balancing/client-secrets.js';
import { type Conditions, describePair } from '../../../../model/kinds/balancing/conditions.js';
import type { Settings } from '../../../../model/kinds/balancing/listener-settings.js';
import type { Listener, ListenerAction, ListenerRule } from '../../../../model/kinds/balancing/listeners.js';
import { AS_REQUESTED } from '../../../../model/kinds/balancing/listeners.js';
import { isUsual, type Login } from '../../../../model/kinds/balancing/logins.js';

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
      protocol = AS_REQUESTED.protocol,
      host = AS_REQUESTED.host,
      port = AS_REQUESTED.port,
      path = AS_REQUESTED.path,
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

export function describeConditions(conditions: Conditions): string {
  const { headers = {}, query = {}, regexes = {}, anyQuery, unsupported, verbatim, ...lists } = conditions;
  const { headers: headerRegexes = {}, ...listRegexes } = regexes;
  const named = (prefix: string, record: Record<string, string[] | undefined>, verb = '') =>
    Object.entries(record).map(([name, values = []]) => `${prefix}${name} ${verb}${values.join(' or ')}`);
  return [
    ...named('', lists),
    ...named('', listRegexes, 'matching '),
    ...named('header ', headers),
    ...named('header ', headerRegexes, 'matching '),
    ...named('query ', query),
    anyQuery && `query ${anyQuery.map(describePair).join(' or ')}`,
    ...(verbatim?.map(describeVerbatim) ?? [unsupported]),
  ]
    .filter(Boolean)
    .join(' and ');
}

export const ruleName = ({ name, conditions }: ListenerRule, port: number): string =>
  `rule "${name ?? describeConditions(conditions)}" of listener ${port}`;

export const holderName = (holder: Listener | ListenerRule, port: number): string =>
  'conditions' in holder ? ruleName(holder, port) : `listener ${port}`;

/** All that differs from the defaults, since a change to any of it has to show. */
function describeLogin(login: Login | false | undefined): string | undefined {
  if (!login) return login === false ? 'no login' : undefined;
  const describeField = ([name, value]: [string, unknown]) =>
    `${name} ${typeof value === 'object' ? canonicalJson(value) : value}`;
  const detailsOf = (fields: object) =>
    sortedEntries<unknown>({ ...fields, clientSecret: undefined })
      .filter(([name, value]) => value !== undefined && !isUsual(name, value))
      .map(describeField);
  const source = login.oidc?.clientSecret;
  const secret = `the secret ${source ? `in ${describeSource(source)}` : 'that AWS has'}`;
  const ways = Object.entries(login).flatMap(([way, fields]) =>
    fields ? `${way} (${[...detailsOf(fields), ...(way === 'oidc' ? [secret] : [])].join(', ')})` : [],
  );
  return `log in by ${ways.join(' and ')}`;
}

function describeRewrite(rewrite: Settings['rewrite']): (string | undefined)[] {
  if (!rewrite) return rewrite === false ? ['no rewrite'] : [];
  return (['host', 'url'] as const).map((part) => {
    const { regex, replace } = rewrite[part] ?? {};
    return regex && `rewrite the ${part} ${regex} to ${JSON.stringify(replace)}`;
  });
}

export const showRules = (rules: ListenerRule[]): string[] =>
  rules.map(({ conditions, settings = {}, action }) => {
    const deeds = [describeLogin(settings.authenticate), ...describeRewrite(settings.rewrite), describeAction(action)];
    return `${describeConditions(conditions)}: ${deeds.filter(Boolean).join(', ')}`;
  });

export const showListeners = (listeners: Listener[]): Record<string, unknown> =>
  Object.fromEntries(
    listeners.flatMap(({ port, protocol, action, certificates, sslPolicy, rules, settings = {} }) => [
      [`listener ${port}`, `${protocol}, ${describeAction(action)}`],
      [`listener ${port} certificate`, certificates[0]],
      [`listener ${port} other certificates`, certificates.slice(1)],
      [`listener ${port} sslPolicy`, sslPolicy],
      [`listener ${port} login`, describeLogin(settings.authenticate)],
      [`listener ${port} mutualTls`, settings.mutualTls],
      [`listener ${port} attributes`, settings.attributes],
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
