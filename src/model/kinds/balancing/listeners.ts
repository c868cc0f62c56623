import type {
  Action,
  MutualAuthenticationAttributes,
  RuleCondition,
  RuleTransform,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import { cidr } from '../../cidr.js';
import { sortedEntries, sortedSet } from '../../collections.js';
import { canonical, stringsIn } from '../../json.js';
import { type Reference, reference } from '../../reference.js';
import {
  anyOf,
  constrained,
  type Decoded,
  type DecodedProperties,
  decoded,
  defaulted,
  InvalidValue,
  integer,
  list,
  mapOf,
  matching,
  object,
  oneOf,
  oneOrMany,
  optional,
  port,
  required,
  type Schema,
  seconds,
  text,
} from '../../schema.js';
import type { Tags } from '../../tags.js';
import { peer } from '../security/rules.js';
import type { Attributes } from './attributes.js';

export const PREDEFINED_POLICY_PREFIX = 'ELBSecurityPolicy-';

export const DEFAULT_SSL_POLICY = 'ELBSecurityPolicy-TLS13-1-2-2021-06';

export const protocol = oneOf('tcp', 'udp', 'tcp_udp', 'tls', 'http', 'https');

export type Protocol = Decoded<typeof protocol>;

export const isHttp = (name: string): boolean => name === 'http' || name === 'https';

export const isSecure = (name: string): boolean => name === 'tls' || name === 'https';

export interface Forward<Group = string> {
  /** Sorted by group. A lone group has weight 1. */
  forward: { targetGroup: Group; weight: number }[];
  /** Seconds. On a network load balancer AWS sets the duration, and it is only on or off. */
  stickiness?: number | true | undefined;
}

export type ListenerAction<Group = string> =
  | Forward<Group>
  | { redirect: Decoded<typeof redirect> }
  | { respond: Decoded<typeof respond> }
  /** Made by something else, and beyond what a manifest can say. */
  | { unsupported: string };

export type Conditions = DecodedProperties<typeof CONDITION_FIELDS> & {
  /** What the rule matches that no manifest can say: in words, and as AWS gave it. */
  unsupported?: string;
  verbatim?: RuleCondition[];
};

/** What a listener or a rule has that no manifest can say, in AWS's own form. */
export interface Extras {
  /** The actions that authenticate a request before it is routed, in order. They hold no secret. */
  logins?: Action[] | undefined;
  transforms?: RuleTransform[] | undefined;
  mutualTls?: MutualAuthenticationAttributes | undefined;
  alpn?: string[] | undefined;
  /** These two are read only when they are about to be lost. */
  attributes?: Attributes | undefined;
  tags?: Tags | undefined;
}

export interface ListenerRule<Group = string> {
  name?: string | undefined;
  conditions: Conditions;
  action: ListenerAction<Group>;
  extras?: Extras | undefined;
}

export interface Listener {
  port: number;
  protocol: Protocol;
  /** The default, then the others sorted. */
  certificates: string[];
  sslPolicy?: string | undefined;
  action: ListenerAction;
  /** In order of priority. */
  rules: ListenerRule[];
  extras?: Extras | undefined;
}

export const actionsOf = <Group>(listener: { action: ListenerAction<Group>; rules: ListenerRule<Group>[] }) => [
  listener.action,
  ...listener.rules.map((rule) => rule.action),
];

export const forwardsOf = <Group>(action: ListenerAction<Group>) => ('forward' in action ? action.forward : []);

/** The groups that an action names, at any weight. */
export const groupsNamedBy = (action: ListenerAction): string[] => forwardsOf(action).map((to) => to.targetGroup);

/** The groups that an action sends traffic to: those with a weight above 0. */
export const activeGroupsOf = (action: ListenerAction): string[] =>
  forwardsOf(action).flatMap((to) => (to.weight > 0 ? [to.targetGroup] : []));

/** Each target group that gets traffic from these listeners. */
export const activeGroupsBehind = (listeners: Listener[]): string[] =>
  sortedSet(listeners.flatMap(actionsOf).flatMap(activeGroupsOf));

export const certificateOrder = ([first, ...others]: string[]): string[] =>
  first ? [first, ...sortedSet(others).filter((other) => other !== first)] : [];

export function normalConditions({ headers, query, unsupported, verbatim, ...lists }: Conditions): Conditions {
  const sorted = (record: Record<string, string[] | undefined> = {}) => {
    const entries = sortedEntries(record).flatMap(([key, values]) =>
      values?.length ? [[key, sortedSet(values)]] : [],
    );
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return canonical({ ...sorted(lists), headers: sorted(headers), query: sorted(query), unsupported, verbatim });
}

const redirect = decoded(
  object({
    protocol: optional(oneOf('http', 'https'), "By default the request's."),
    port: optional(port, "By default the request's."),
    host: optional(text({ minLength: 1, maxLength: 128 }), "By default the request's."),
    path: optional(matching('^/.{0,127}$', 'a path that starts with /'), "By default the request's."),
    query: optional(text({ maxLength: 128 }), "Without the `?`; by default the request's."),
    status: defaulted(oneOf(301, 302), 301, 'The status code.'),
  }),
  (given) => {
    const unlessKept = (part: string | undefined, kept: string) => (part === kept ? undefined : part);
    const host = unlessKept(given.host, '#{host}');
    const path = unlessKept(given.path, '/#{path}');
    if (!(given.protocol || given.port || host || path)) {
      throw new InvalidValue('This redirect leads back to itself.', 'Change the protocol, port, host or path.');
    }
    return canonical<typeof given>({ ...given, host, path, query: unlessKept(given.query, '#{query}') });
  },
);

const respond = object({
  status: required(
    decoded(integer(200, 599), (status) => {
      if (status < 300 || status >= 400) return status;
      throw new InvalidValue('A fixed response cannot be a 3xx.', 'Use redirect.');
    }),
    'A 2xx, 4xx or 5xx code.',
  ),
  body: defaulted(text({ maxLength: 1024 }), '', 'The body.'),
  contentType: defaulted(
    oneOf('text/plain', 'text/css', 'text/html', 'application/javascript', 'application/json'),
    'text/plain',
    'The type of the body.',
  ),
});

const weighted = object({
  targetGroup: required(reference('TargetGroup'), 'The group.'),
  weight: defaulted(integer(0, 999), 1, 'Its share.'),
});

const ACTION_FIELDS = {
  forward: optional(
    anyOf(reference('TargetGroup'), list(weighted, { minItems: 1, maxItems: 5 })),
    'Send traffic to a target group, or share it among several.',
  ),
  stickiness: optional(
    seconds(0, 604800),
    'Seconds for which a client keeps to one of the groups. On a network load balancer AWS sets the duration.',
  ),
  redirect: optional(redirect, 'Answer with a redirect.'),
  respond: optional(respond, 'Answer with a fixed response.'),
};

function actionOf(given: DecodedProperties<typeof ACTION_FIELDS>): ListenerAction<Reference<'TargetGroup'>> {
  const { forward, stickiness, redirect, respond } = given;
  const groups = forward && (Array.isArray(forward) ? forward : [{ targetGroup: forward, weight: 1 }]);
  const [action, second] = [
    groups && { forward: groups, stickiness: stickiness || undefined },
    redirect && { redirect },
    respond && { respond },
  ].filter((choice) => choice !== undefined);
  if (!action || second) throw new InvalidValue('This needs exactly one action.', 'Give forward, redirect or respond.');
  if (stickiness && !groups) throw new InvalidValue('stickiness belongs to forward.', 'Remove it.');
  if (groups?.every(({ weight }) => weight === 0)) {
    throw new InvalidValue('Every weight is 0, so no request would be served.', 'Give a group some weight.');
  }
  return action;
}

const values = (item: Schema<string>) => oneOrMany(item, { minItems: 1, maxItems: 3 });
const pattern = text({ minLength: 1, maxLength: 128 });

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

const headers = decoded(mapOf(values(pattern)), (given) => {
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

/** AWS's table of quotas gives this, and its older pages one fewer. */
export const MOST_WILDCARDS = 6;

export const wildcardsIn = (conditions: Conditions): number =>
  stringsIn(conditions).join('').replace(/[^*?]/g, '').length;

const CONDITION_FIELDS = {
  hosts: optional(values(host), 'Host names, with `*` and `?`.'),
  paths: optional(values(pattern), 'Paths, with `*` and `?`.'),
  methods: optional(values(method), 'HTTP methods.'),
  sourceIps: optional(values(cidr), 'Client ranges.'),
  headers: optional(headers, 'Header names, each with the values that match.'),
  query: optional(mapOf(values(pattern)), 'Query parameters, each with the values that match.'),
};

const rule = decoded(
  object({ name: optional(text(), 'Names the rule in plans.'), ...CONDITION_FIELDS, ...ACTION_FIELDS }),
  ({ name, forward, stickiness, redirect, respond, ...given }): ListenerRule<Reference<'TargetGroup'>> => {
    const { headers = {}, query = {}, ...lists } = given;
    const count = [lists, headers, query].flatMap((record) => Object.values(record).flat()).length;
    if (count === 0) throw new InvalidValue('This rule has no condition.', 'Add one, such as hosts or paths.');
    if (count > 5) throw new InvalidValue(`This rule matches ${count} values, and AWS takes 5.`, 'Split it in two.');
    const wildcards = wildcardsIn(given);
    if (wildcards > MOST_WILDCARDS)
      throw new InvalidValue(
        `This rule has ${wildcards} wildcards, and AWS takes ${MOST_WILDCARDS}.`,
        'Split it in two.',
      );
    return { name, conditions: normalConditions(given), action: actionOf({ forward, stickiness, redirect, respond }) };
  },
);

export const certificate = matching('^arn:[^:]+:(acm|iam):.+$', 'the ARN of a certificate');

export const listener = decoded(
  object({
    port: required(port, 'The port that clients connect to.'),
    protocol: optional(protocol, "By default `tcp` or `http`, as suits the load balancer's type."),
    certificates: defaulted(oneOrMany(certificate), [], 'For `tls` and `https`. The first is the default.'),
    sslPolicy: optional(text({ minLength: 1 }), `By default \`${DEFAULT_SSL_POLICY}\`.`),
    allowFrom: optional(oneOrMany(peer), "In place of the load balancer's, for this port."),
    rules: defaulted(list(rule), [], 'Tried in order, before the action of the listener itself.'),
    ...ACTION_FIELDS,
  }),
  ({ forward, stickiness, redirect, respond, ...settings }) => ({
    ...settings,
    action: actionOf({ forward, stickiness, redirect, respond }),
  }),
);

export type ListenerSpec = Decoded<typeof listener>;
