/**
 * What a listener or a rule has beside its routing. Others set these too, so one that a manifest omits is left as found,
 * unless the listener's or the rule's own record says that a manifest gave it.
 */
import type { Action, MutualAuthenticationAttributes, RuleTransform } from '@aws-sdk/client-elastic-load-balancing-v2';
import { filterKeys, isDefined, unlessEmpty } from '../../collections.js';
import { digest } from '../../json.js';
import {
  constrained,
  type Decoded,
  type DecodedProperties,
  decoded,
  defaulted,
  InvalidValue,
  optional,
  required,
} from '../../schema.js';
import type { Tags } from '../../tags.js';
import { anyOf, flag, mapOf, matching, object, oneOf, text } from '../../values.js';
import type { Attributes } from './attributes.js';
import { regex } from './conditions.js';
import { fromAwsLogins, login, toAwsLogin } from './logins.js';

/** The same in AWS's own form, which also holds what no manifest can say. */
export interface Extras {
  /** The actions that authenticate a request before it is routed, in order. They hold no secret. */
  logins?: Action[] | undefined;
  transforms?: RuleTransform[] | undefined;
  mutualTls?: MutualAuthenticationAttributes | undefined;
  alpn?: string[] | undefined;
  /** Attributes and tags take reads of their own, which are made only when they are about to be lost. */
  attributes?: Attributes | undefined;
  tags?: Tags | undefined;
}

const rewriting = object({
  regex: required(regex(1024), 'What to find.'),
  replace: required(text({ maxLength: 1024 }), 'What to put in its place, with `$1` for a group.'),
});

const rewrite = constrained(
  object({ host: optional(rewriting, 'The `Host` header.'), url: optional(rewriting, 'The path and the query.') }),
  { minProperties: 1 },
  { cause: 'This rewrites nothing.', fix: 'Give host or url.' },
);

const TRUST_STORE = '^arn:[\\w-]+:elasticloadbalancing:[\\w-]+:\\d{12}:truststore/[\\w-]+/\\w+$';

const mutualTls = decoded(
  object({
    mode: defaulted(oneOf('verify', 'passthrough'), 'verify', '`passthrough` leaves the check to the targets.'),
    trustStore: optional(matching(TRUST_STORE, 'the ARN of a trust store'), 'For `verify`. trueup makes none.'),
    ignoreExpiry: defaulted(flag, false, 'Admit certificates that have expired.'),
    advertiseCaNames: defaulted(flag, false, 'Tell clients which authorities are trusted.'),
  }),
  (given) => {
    const { mode, trustStore, ignoreExpiry, advertiseCaNames } = given;
    if (mode === 'verify' && !trustStore)
      throw new InvalidValue('Client certificates are verified against a trust store.', 'Give trustStore.');
    if (mode !== 'verify' && (trustStore || ignoreExpiry || advertiseCaNames))
      throw new InvalidValue('With passthrough, the load balancer verifies nothing.', 'Give the mode alone.');
    return given;
  },
);

const UNTIL_SET = { leftAsFound: 'until set' } as const;
const none = oneOf(false);

const authenticate = optional(
  anyOf(login, none),
  'A login before the action, for `https`. Rules do not share it.',
  UNTIL_SET,
);

export const RULE_SETTINGS = {
  authenticate: { ...authenticate, description: 'A login before the action, for `https`.' },
  rewrite: optional(anyOf(rewrite, none), 'Change the request on its way to the targets.', UNTIL_SET),
};

/** The record has room for this many. */
const MOST_ATTRIBUTES = 30;

export const LISTENER_SETTINGS = {
  authenticate,
  mutualTls: optional(anyOf(mutualTls, none), "Ask for the client's certificate.", UNTIL_SET),
  attributes: optional(
    { ...mapOf(text()), maxProperties: MOST_ATTRIBUTES },
    "AWS's own keys, each by itself.",
    UNTIL_SET,
  ),
};

/** `false` asks for none. */
export type Settings = DecodedProperties<typeof RULE_SETTINGS & typeof LISTENER_SETTINGS>;

/** Undefined where nothing is given. */
export function normalSettings({ attributes = {}, ...others }: Settings): Settings | undefined {
  const all = { ...others, attributes: unlessEmpty(attributes) };
  return Object.values(all).some(isDefined) ? filterKeys<unknown>(all, (_, value) => isDefined(value)) : undefined;
}

/** The settings that are given or left whole, each with its place among the extras. */
export const WHOLE_SETTINGS = [
  ['authenticate', 'logins'],
  ['rewrite', 'transforms'],
  ['mutualTls', 'mutualTls'],
] as const;

function toTransforms({ host, url }: Decoded<typeof rewrite>): RuleTransform[] {
  const configOf = ({ regex, replace }: Decoded<typeof rewriting>) => ({
    Rewrites: [{ Regex: regex, Replace: replace }],
  });
  return [
    host && { Type: 'host-header-rewrite' as const, HostHeaderRewriteConfig: configOf(host) },
    url && { Type: 'url-rewrite' as const, UrlRewriteConfig: configOf(url) },
  ].filter(isDefined);
}

function fromTransforms(transforms: RuleTransform[]): Decoded<typeof rewrite> {
  const rewritingIn = (key: 'HostHeaderRewriteConfig' | 'UrlRewriteConfig') => {
    const [found] = transforms.flatMap((transform) => transform[key]?.Rewrites ?? []);
    return found && { regex: found.Regex ?? '', replace: found.Replace ?? '' };
  };
  return { host: rewritingIn('HostHeaderRewriteConfig'), url: rewritingIn('UrlRewriteConfig') };
}

/** AWS replaces the whole of it, so the filters that were `found`, which no manifest can say, are sent again. */
function toMutualTls(given: Decoded<typeof mutualTls>, found: MutualAuthenticationAttributes = {}) {
  if (given.mode !== 'verify') return { Mode: given.mode };
  return {
    Mode: given.mode,
    TrustStoreArn: given.trustStore,
    IgnoreClientCertificateExpiry: given.ignoreExpiry,
    AdvertiseTrustStoreCaNames: given.advertiseCaNames ? ('on' as const) : ('off' as const),
    ClientCertificateIdentityFilters: found.ClientCertificateIdentityFilters,
  };
}

const fromMutualTls = (found: MutualAuthenticationAttributes): Decoded<typeof mutualTls> => ({
  mode: found.Mode === 'verify' ? 'verify' : 'passthrough',
  trustStore: found.TrustStoreArn,
  ignoreExpiry: found.IgnoreClientCertificateExpiry === true,
  advertiseCaNames: found.AdvertiseTrustStoreCaNames === 'on',
});

/** What a listener or a rule has once its settings are laid over its extras. */
export function inEffect({ extras = {}, settings = {} }: { extras?: Extras; settings?: Settings }): Extras {
  const { authenticate, rewrite, mutualTls, attributes } = settings;
  return {
    ...extras,
    ...(authenticate !== undefined && { logins: authenticate ? [toAwsLogin(authenticate)] : undefined }),
    ...(rewrite !== undefined && { transforms: rewrite ? toTransforms(rewrite) : undefined }),
    ...(mutualTls !== undefined && { mutualTls: mutualTls ? toMutualTls(mutualTls, extras.mutualTls) : undefined }),
    ...(attributes && { attributes: { ...extras.attributes, ...attributes } }),
  };
}

/** As a manifest would give them. Attributes are read apart. */
export const asSettings = ({ logins, transforms, mutualTls }: Extras = {}): Settings => ({
  authenticate: logins ? fromAwsLogins(logins) : false,
  rewrite: transforms ? fromTransforms(transforms) : false,
  mutualTls: mutualTls ? fromMutualTls(mutualTls) : false,
});

export const secretSourceIn = ({ authenticate }: Settings = {}) =>
  authenticate ? authenticate.oidc?.clientSecret : undefined;

/** On a listener or a rule. Its format is stored data: see docs/formats.md. */
export const RECORD_TAG = 'trueup:given';

/** What manifests have given a listener or a rule. */
export interface SettingsRecord {
  /** The names of settings, and a word for each attribute. */
  given: string[];
  /** The version of the client secret that AWS has. */
  secret?: string | undefined;
}

const SECRET_PREFIX = 'secret=';

export const attributeWord = (key: string): string => digest(key, 5);

export const givenIn = ({ attributes = {}, ...others }: Settings = {}): string[] => [
  ...Object.keys(filterKeys<unknown>(others, (_, value) => Boolean(value))),
  ...Object.keys(attributes).map(attributeWord),
];

export function recordIn(tags: Tags = {}): SettingsRecord {
  const words = tags[RECORD_TAG]?.split(' ') ?? [];
  const secret = words.find((word) => word.startsWith(SECRET_PREFIX));
  return { given: words.filter((word) => word !== secret), secret: secret?.slice(SECRET_PREFIX.length) };
}

/** Empty where there is nothing to record. */
export const writeRecord = ({ given, secret }: SettingsRecord): string =>
  [...[...new Set(given)].sort(), ...(secret ? [SECRET_PREFIX + secret] : [])].join(' ');
