/** The actions that authenticate a request before the last one routes it. */
import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { need } from '../action.js';
import { invalid } from '../errors.js';

const SESSION_DEFAULTS = {
  Scope: 'openid',
  SessionTimeout: 604800,
  SessionCookieName: 'AWSELBAuthSessionCookie',
  OnUnauthenticatedRequest: 'authenticate',
} as const;

export const isLogin = ({ Type }: Elb.Action): boolean =>
  Type === 'authenticate-oidc' || Type === 'authenticate-cognito' || Type === 'jwt-validation';

/** `current` are the actions that these replace, which may hold the secret to keep. */
export function readLogin(action: Elb.Action, current: Elb.Action[]): Elb.Action {
  if (action.Type === 'jwt-validation')
    return { ...action, JwtValidationConfig: need(action.JwtValidationConfig, 'JwtValidationConfig') };
  if (action.Type === 'authenticate-cognito') {
    const config = need(action.AuthenticateCognitoConfig, 'AuthenticateCognitoConfig');
    return { ...action, AuthenticateCognitoConfig: { ...SESSION_DEFAULTS, ...config } };
  }
  const { UseExistingClientSecret, ...config } = need(action.AuthenticateOidcConfig, 'AuthenticateOidcConfig');
  if (UseExistingClientSecret && config.ClientSecret) invalid('Give a client secret or use the existing one, not both');
  const source = UseExistingClientSecret
    ? current.find(({ Type }) => Type === action.Type)?.AuthenticateOidcConfig
    : config;
  const ClientSecret = source?.ClientSecret ?? invalid('A client secret must be specified');
  return { ...action, AuthenticateOidcConfig: { ...SESSION_DEFAULTS, ...config, ClientSecret } };
}

/** No read returns a client secret. */
export const renderActions = (actions: Elb.Action[]): Elb.Action[] =>
  actions.map(({ AuthenticateOidcConfig: config, ...action }) => ({
    ...action,
    AuthenticateOidcConfig: config && { ...config, ClientSecret: undefined },
  }));
