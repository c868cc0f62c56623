/** What people and other tools put on a load balancer, and the same as a manifest gives it. */
import { balancerOf } from './fixtures.js';

export const SECRET = 'correct-horse-battery';
export const WEB_ACL = 'arn:aws:wafv2:us-east-1:123456789012:regional/webacl/edge/1';

export const OIDC = {
  Type: 'authenticate-oidc',
  AuthenticateOidcConfig: {
    Issuer: 'https://id.example.com',
    AuthorizationEndpoint: 'https://id.example.com/authorize',
    TokenEndpoint: 'https://id.example.com/token',
    UserInfoEndpoint: 'https://id.example.com/user',
    ClientId: 'shop',
    ClientSecret: SECRET,
    Scope: 'openid email',
    AuthenticationRequestExtraParams: { prompt: 'login' },
  },
};

export const COGNITO = {
  Type: 'authenticate-cognito',
  AuthenticateCognitoConfig: {
    UserPoolArn: 'arn:aws:cognito-idp:us-east-1:123456789012:userpool/us-east-1_staff',
    UserPoolClientId: 'shop',
    UserPoolDomain: 'staff',
  },
};

export const JWT = {
  Type: 'jwt-validation',
  JwtValidationConfig: { Issuer: 'https://tokens.example.com', JwksEndpoint: 'https://tokens.example.com/keys' },
};

export const MUTUAL_TLS = {
  Mode: 'verify',
  TrustStoreArn: 'arn:aws:elasticloadbalancing:us-east-1:123456789012:truststore/partners/1',
};

export const REWRITE = {
  Type: 'url-rewrite',
  UrlRewriteConfig: { Rewrites: [{ Regex: '^/api/(.*)$', Replace: '/$1' }] },
};

export const FUNCTION = 'arn:aws:lambda:us-east-1:123456789012:function:thumbnails';

process.env.SHOP_CLIENT_SECRET = SECRET;

export const oidc = (fields = {}) => ({
  oidc: {
    issuer: 'https://id.example.com',
    authorizationEndpoint: 'https://id.example.com/authorize',
    tokenEndpoint: 'https://id.example.com/token',
    userInfoEndpoint: 'https://id.example.com/user',
    clientId: 'shop',
    clientSecret: { env: 'SHOP_CLIENT_SECRET' },
    ...fields,
  },
});

export const cognito = (fields = {}) => ({
  cognito: { userPool: COGNITO.AuthenticateCognitoConfig.UserPoolArn, clientId: 'shop', domain: 'staff', ...fields },
});

export const secretsOn = ({ actions, defaultActions = actions }) =>
  defaultActions.flatMap(({ AuthenticateOidcConfig }) => AuthenticateOidcConfig?.ClientSecret ?? []);

export const listenerOn = (sandbox, port) => balancerOf({ sandbox }).listeners.find((one) => one.port === port);

export const rulesOn = (sandbox, port) =>
  listenerOn(sandbox, port).rules.toSorted((left, right) => left.priority - right.priority);

/** Puts a login before the action of a listener or a rule, as the sandbox keeps them. */
export function addLogin(sandbox, { arn, defaultActions, actions = defaultActions }, login) {
  const guarded = [login, ...actions].map((action, index) => ({ ...action, Order: index + 1 }));
  if (defaultActions) sandbox.call('elbv2', 'ModifyListener', { ListenerArn: arn, DefaultActions: guarded });
  else sandbox.call('elbv2', 'ModifyRule', { RuleArn: arn, Actions: guarded });
}

export function addPolicy(sandbox, LoadBalancerName, PolicyName, type, attributes) {
  sandbox.call('elb', 'CreateLoadBalancerPolicy', {
    LoadBalancerName,
    PolicyName,
    PolicyTypeName: `${type}PolicyType`,
    PolicyAttributes: Object.entries(attributes).map(([AttributeName, AttributeValue]) => ({
      AttributeName,
      AttributeValue,
    })),
  });
}
