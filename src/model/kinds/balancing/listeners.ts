import { repeats, sortedSet } from '../../collections.js';
import { asId, type Id } from '../../id.js';
import { canonical, canonicalJson } from '../../json.js';
import type { Owner } from '../../ownership.js';
import type { Refuse } from '../../problem.js';
import { type Reference, reference } from '../../reference.js';
import {
  type Decoded,
  type DecodedProperties,
  decoded,
  defaulted,
  InvalidValue,
  optional,
  required,
} from '../../schema.js';
import { anyOf, integer, list, matching, object, oneOf, oneOrMany, port, seconds, text } from '../../values.js';
import { certificateChoice } from '../certificates/choices.js';
import { peer } from '../security/rules.js';
import type { CertificateClaim } from './claims.js';
import { CONDITION_FIELDS, type Conditions, checkedConditions } from './conditions.js';
import {
  type Extras,
  LISTENER_SETTINGS,
  normalSettings,
  RULE_SETTINGS,
  type Settings,
  type SettingsRecord,
} from './listener-settings.js';

export const PREDEFINED_POLICY_PREFIX = 'ELBSecurityPolicy-';

export const DEFAULT_SSL_POLICY = 'ELBSecurityPolicy-TLS13-1-2-2021-06';

export const protocol = oneOf('tcp', 'udp', 'tcp_udp', 'tls', 'http', 'https');

export type Protocol = Decoded<typeof protocol>;

export const isHttp = (name: string): boolean => name === 'http' || name === 'https';

export const isSecure = (name: string): boolean => name === 'tls' || name === 'https';

export const MOST_GROUPS_AN_ACTION = 5;

export interface Forward<Group = Id> {
  /** Sorted by group. A lone group has weight 1. */
  forward: { targetGroup: Group; weight: number }[];
  /** Seconds. On a network load balancer AWS sets the duration, so stickiness is only on or off. */
  stickiness?: number | true | undefined;
}

export type ListenerAction<Group = Id> =
  | Forward<Group>
  | { redirect: Decoded<typeof redirect> }
  | { respond: Decoded<typeof respond> }
  /** Made by something else, and beyond what a manifest can say. */
  | { unsupported: string };

export interface ListenerRule<Group = Id> {
  name?: string | undefined;
  conditions: Conditions;
  action: ListenerAction<Group>;
  settings?: Settings | undefined;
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
  settings?: Settings | undefined;
  extras?: Extras | undefined;
}

export const LAST_PRIORITY = 50_000;

/** A listener or a rule as it is in AWS. */
interface Live {
  arn: Id;
  /** Undefined where no manifest of the stack has a say in its settings. */
  record?: SettingsRecord | undefined;
}

export type LiveRule = ListenerRule & Live & { priority: number };

/** A rule on a shared listener that is not the resource's own. */
export interface OthersRule extends LiveRule {
  /** Undefined for a rule that no stack owns. */
  owner?: Owner | undefined;
  /** Given where a guest sees the rule: the load balancer's owner, whose own rules carry no tags. */
  host?: Owner | undefined;
  /** Another resource of the same stack deletes it in this plan. */
  isLeaving?: boolean | undefined;
}

/** A listener as it is in AWS and as one resource sees it, with the ARNs that calls know the listener and its rules by. */
export interface LiveListener extends Listener, Live {
  /** The resource's own. */
  rules: LiveRule[];
  /** These stay as they are, and in their order. */
  others: OthersRule[];
  /** AWS's list beside the default certificate. It may hold the default one too. */
  extraCertificates: string[];
  /** What guests need of the listener's certificates. */
  claims: CertificateClaim[];
  /** Given where the resource is a guest, and has only rules here. The number sets its priorities apart from other guests'. */
  guestNumber?: number | undefined;
}

/** The listener with every rule that it has, whoever owns it. */
export const withAllRules = (listener: LiveListener): Listener => ({
  ...listener,
  rules: [...listener.rules, ...listener.others],
});

export const actionsOf = <Group>(listener: { action: ListenerAction<Group>; rules: ListenerRule<Group>[] }) => [
  listener.action,
  ...listener.rules.map((rule) => rule.action),
];

/** Each listener, and each of its rules. */
export const withTheirRules = <Rule, One extends { rules: Rule[] }>(
  listeners: (One & { rules: Rule[] })[],
): (One | Rule)[] => listeners.flatMap((listener) => [listener, ...listener.rules]);

export const forwardsOf = <Group>(action: ListenerAction<Group>) => ('forward' in action ? action.forward : []);

/** The groups that an action names, at any weight. */
export const groupsNamedBy = (action: ListenerAction): Id[] => forwardsOf(action).map((to) => to.targetGroup);

/** The groups that a listener or any of its rules names. */
export const targetGroupsIn = (listener: Listener): Id[] => actionsOf(listener).flatMap(groupsNamedBy);

/** The groups that an action sends traffic to: those with a weight above 0. */
export const activeGroupsOf = (action: ListenerAction): Id[] =>
  forwardsOf(action).flatMap((to) => (to.weight > 0 ? [to.targetGroup] : []));

/** Each target group that gets traffic from these listeners. */
export const activeGroupsBehind = (listeners: Listener[]): Id[] =>
  sortedSet(listeners.flatMap(actionsOf).flatMap(activeGroupsOf));

/** Each certificate that these listeners have, of either generation. */
export const certificatesOn = (listeners: (Listener | { certificate?: string | undefined })[]): Id[] =>
  sortedSet(listeners.flatMap((one) => ('certificates' in one ? one.certificates : (one.certificate ?? []))).map(asId));

/** The first certificate is the default one, and the order of the others means nothing. */
export const certificateOrder = ([first, ...others]: string[]): string[] =>
  first === undefined ? [] : [first, ...sortedSet(others).filter((other) => other !== first)];

/** How a redirect tells AWS to keep a part of the request's URL. */
export const AS_REQUESTED = {
  protocol: '#{protocol}',
  host: '#{host}',
  port: '#{port}',
  path: '/#{path}',
  query: '#{query}',
};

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
    const host = unlessKept(given.host, AS_REQUESTED.host);
    const path = unlessKept(given.path, AS_REQUESTED.path);
    if (!(given.protocol || given.port || host || path)) {
      throw new InvalidValue('This redirect leads back to itself.', 'Change the protocol, port, host or path.');
    }
    return canonical<typeof given>({ ...given, host, path, query: unlessKept(given.query, AS_REQUESTED.query) });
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

function withSettings(given: Settings): { settings?: Settings } {
  const settings = normalSettings(given);
  return settings ? { settings } : {};
}

export const listenerRule = decoded(
  object({
    name: optional(text(), 'Names the rule in plans.'),
    ...CONDITION_FIELDS,
    ...RULE_SETTINGS,
    ...ACTION_FIELDS,
  }),
  ({
    name,
    forward,
    stickiness,
    redirect,
    respond,
    authenticate,
    rewrite,
    ...given
  }): ListenerRule<Reference<'TargetGroup'>> => ({
    name,
    conditions: checkedConditions(given),
    action: actionOf({ forward, stickiness, redirect, respond }),
    ...withSettings({ authenticate, rewrite }),
  }),
);

export const listener = decoded(
  object({
    port: required(port, 'The port that clients connect to.'),
    protocol: optional(protocol, "By default `tcp` or `http`, as suits the load balancer's type."),
    certificates: defaulted(
      oneOrMany(certificateChoice),
      [],
      'For `tls` and `https`. The first is the default. `auto` is one for the `dns` names.',
    ),
    sslPolicy: optional(text({ minLength: 1 }), `By default \`${DEFAULT_SSL_POLICY}\`.`),
    allowFrom: optional(oneOrMany(peer), "In place of the load balancer's, for this port."),
    rules: defaulted(list(listenerRule), [], 'Tried in order, before the action of the listener itself.'),
    otherRules: optional(
      oneOf('remove', 'keep'),
      "What becomes of rules that no stack owns; by default `remove`. Other stacks' rules always stay.",
    ),
    ...LISTENER_SETTINGS,
    ...ACTION_FIELDS,
  }),
  ({ forward, stickiness, redirect, respond, authenticate, mutualTls, attributes, ...others }) => ({
    ...others,
    ...withSettings({ authenticate, mutualTls, attributes }),
    action: actionOf({ forward, stickiness, redirect, respond }),
  }),
);

export type ListenerSpec = Decoded<typeof listener>;

/** `at` points to the listener or the rule that has the action. */
export function checkAction(
  { action, settings }: Pick<ListenerRule<unknown>, 'action' | 'settings'>,
  from: Pick<Listener, 'protocol' | 'port'>,
  at: string,
  refuse: Refuse,
): void {
  if (settings?.authenticate && from.protocol !== 'https')
    refuse(
      `${at}/authenticate`,
      `A login needs https, and this listener speaks ${from.protocol}.`,
      'Use an https listener.',
    );
  if (!('redirect' in action)) return;
  const { protocol = from.protocol, port = from.port, host, path } = action.redirect;
  if (from.protocol === 'https' && protocol === 'http') {
    refuse(`${at}/redirect`, 'AWS does not redirect from https to http.', 'Redirect to https.');
  } else if (protocol === from.protocol && port === from.port && !host && !path) {
    refuse(`${at}/redirect`, 'This redirect leads back to itself.', 'Change the protocol, port, host or path.');
  }
}

/** `at` points to what has the rules. */
export function checkRepeatedRules(rules: ListenerRule<unknown>[], at: string, refuse: Refuse): void {
  for (const [, index] of repeats(rules, (rule) => canonicalJson(rule.conditions)))
    refuse(
      `${at}/rules/${index}`,
      'An earlier rule has the same conditions, so this one never applies.',
      'Remove one.',
    );
}
