/** The actions that authenticate a request before it is routed: how a manifest writes them, and how AWS does. */
import type {
  Action,
  AuthenticateCognitoActionConfig,
  AuthenticateOidcActionConfig,
  JwtValidationActionAdditionalClaim,
  JwtValidationActionConfig,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import { isDefined, orNothing, sortBy } from '../../collections.js';
import { differs } from '../../json.js';
import { constrained, type Decoded, decoded, defaulted, InvalidValue, optional, required } from '../../schema.js';
import { readSettings, settingsIn, writeSettings } from '../../setting.js';
import { list, mapOf, matching, object, oneOf, oneOrMany, seconds, text } from '../../values.js';
import { clientSecret } from './client-secrets.js';

const HTTPS_PORT = 443;

type Config = AuthenticateOidcActionConfig & AuthenticateCognitoActionConfig & JwtValidationActionConfig;

const setting = settingsIn<Config, Config>();

const url = decoded(matching('^https://\\S+$', 'a URL that starts with https://'), (given) => {
  if (URL.canParse(given)) return given;
  throw new InvalidValue(`"${given}" is not a URL.`, 'Give its host and its path.');
});

const word = text({ minLength: 1 });

const SESSION_FIELDS = {
  scope: setting(defaulted(word, 'openid', 'The claims to ask for, between spaces.'), {
    at: 'Scope',
    awsDefault: 'openid',
  }),
  cookie: setting(defaulted(word, 'AWSELBAuthSessionCookie', "The name of the session's cookie."), {
    at: 'SessionCookieName',
    awsDefault: 'AWSELBAuthSessionCookie',
  }),
  timeout: setting(defaulted(seconds(1, 604_800), 604_800, 'Seconds that a session lasts.'), {
    at: 'SessionTimeout',
    awsDefault: 604_800,
  }),
  unauthenticated: setting(
    defaulted(
      oneOf('authenticate', 'deny', 'allow'),
      'authenticate',
      'What a request with no session gets: the login page, a 401, or its target.',
    ),
    { at: 'OnUnauthenticatedRequest', awsDefault: 'authenticate' },
  ),
  query: setting(defaulted({ ...mapOf(text()), maxProperties: 10 }, {}, 'More parameters for the login page.'), {
    at: 'AuthenticationRequestExtraParams',
    awsDefault: {},
  }),
};

/** Whether a field of a login has its default. */
export const isUsual = (name: string, value: unknown): boolean =>
  Object.entries(SESSION_FIELDS).some(([known, field]) => known === name && !differs(field.default, value));

const OIDC_FIELDS = {
  issuer: setting(required(url, "The provider's issuer."), { at: 'Issuer' }),
  authorizationEndpoint: setting(required(url, 'Its login page.'), { at: 'AuthorizationEndpoint' }),
  tokenEndpoint: setting(required(url, 'The load balancer calls this.'), { at: 'TokenEndpoint' }),
  userInfoEndpoint: setting(required(url, 'The load balancer calls this too.'), { at: 'UserInfoEndpoint' }),
  clientId: setting(required(word, "The client's id."), { at: 'ClientId' }),
  clientSecret: optional(clientSecret, 'Where the secret is kept. Without it, a login keeps the one that it has.'),
  ...SESSION_FIELDS,
};

const COGNITO_FIELDS = {
  userPool: setting(
    required(
      matching('^arn:[\\w-]+:cognito-idp:[\\w-]+:\\d{12}:userpool/[\\w-]+$', 'the ARN of a user pool'),
      'The pool.',
    ),
    { at: 'UserPoolArn' },
  ),
  clientId: setting(required(word, 'The id of its app client.'), { at: 'UserPoolClientId' }),
  domain: setting(required(word, 'Its domain prefix, or its own domain.'), { at: 'UserPoolDomain' }),
  ...SESSION_FIELDS,
};

const claim = object({
  name: required(word, 'Its name.'),
  values: required(oneOrMany(word, { minItems: 1, maxItems: 10 }), 'What it has to hold.'),
  format: defaulted(oneOf('single-string', 'string-array', 'space-separated-values'), 'single-string', 'Its form.'),
});

const JWT_FIELDS = {
  issuer: setting(required(word, "The tokens' issuer."), { at: 'Issuer' }),
  jwksEndpoint: setting(required(url, 'Where the load balancer gets its keys.'), { at: 'JwksEndpoint' }),
  claims: setting(optional(list(claim, { minItems: 1, maxItems: 10 }), 'More claims to check.'), {
    at: 'AdditionalClaims',
    spelling: {
      read: (found: JwtValidationActionAdditionalClaim[]) =>
        found.map(({ Name = '', Values = [], Format = 'single-string' }) => ({
          name: Name,
          values: Values,
          format: Format,
        })),
      write: (claims) => claims.map(({ name, values, format }) => ({ Name: name, Values: values, Format: format })),
    },
  }),
};

const LOGIN_FIELDS = {
  oidc: optional(object(OIDC_FIELDS), 'Log in at an OpenID Connect provider.'),
  cognito: optional(object(COGNITO_FIELDS), 'Log in at a Cognito user pool.'),
  jwt: optional(object(JWT_FIELDS), 'Demand a signed token.'),
};

/** Of a list whose order means nothing, and which AWS may give back in any. */
const withSortedClaims = <Jwt extends { claims?: Decoded<typeof claim>[] | undefined }>(jwt: Jwt): Jwt => {
  const claims = sortBy(jwt.claims ?? [], ({ name }) => name).map((one) => ({ ...one, values: one.values.toSorted() }));
  return { ...jwt, claims: orNothing(claims) };
};

export const login = decoded(
  constrained(
    object(LOGIN_FIELDS),
    { minProperties: 1, maxProperties: 1 },
    { cause: 'This needs exactly one way to log in.', fix: 'Give oidc, cognito or jwt.' },
  ),
  (given) => (given.jwt ? { jwt: withSortedClaims(given.jwt) } : given),
);

export type Login = Decoded<typeof login>;

/** It holds no secret. */
export function toAwsLogin({ oidc, cognito, jwt }: Login): Action {
  if (oidc) {
    const AuthenticateOidcConfig = writeSettings(OIDC_FIELDS, oidc) as AuthenticateOidcActionConfig;
    return { Type: 'authenticate-oidc', Order: 1, AuthenticateOidcConfig };
  }
  if (cognito) {
    const AuthenticateCognitoConfig = writeSettings(COGNITO_FIELDS, cognito) as AuthenticateCognitoActionConfig;
    return { Type: 'authenticate-cognito', Order: 1, AuthenticateCognitoConfig };
  }
  const JwtValidationConfig = writeSettings(JWT_FIELDS, jwt ?? {}) as JwtValidationActionConfig;
  return { Type: 'jwt-validation', Order: 1, JwtValidationConfig };
}

/** Several logins in a row give an object with several keys, which equals no manifest's. */
export function fromAwsLogins(actions: Action[]): Login {
  const configOf = <Key extends keyof Action>(key: Key) => actions.map((action) => action[key]).find(isDefined);
  const [oidc, cognito, jwt] = [
    configOf('AuthenticateOidcConfig'),
    configOf('AuthenticateCognitoConfig'),
    configOf('JwtValidationConfig'),
  ];
  return {
    oidc: oidc && readSettings(OIDC_FIELDS, oidc),
    cognito: cognito && readSettings(COGNITO_FIELDS, cognito),
    jwt: jwt && withSortedClaims(readSettings(JWT_FIELDS, jwt)),
  };
}

/** Whether these logins keep out a request that has no session. */
export const demandLogin = (logins: Action[] = []): boolean =>
  logins.some(
    (one) => (one.AuthenticateOidcConfig ?? one.AuthenticateCognitoConfig)?.OnUnauthenticatedRequest !== 'allow',
  );

/** The ports on which a load balancer calls the providers of these logins. */
export function providerPortsOf(logins: Action[]): number[] {
  const ports = logins
    .flatMap(({ AuthenticateOidcConfig: oidc, JwtValidationConfig: jwt }) =>
      oidc ? [oidc.TokenEndpoint, oidc.UserInfoEndpoint] : [jwt?.JwksEndpoint],
    )
    .map((endpoint = '') => (URL.canParse(endpoint) && Number(new URL(endpoint).port)) || HTTPS_PORT);
  return sortBy(new Set(ports), Number);
}
