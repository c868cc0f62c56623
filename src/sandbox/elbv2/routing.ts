/** The actions of listeners and rules, and the links to target groups that they make. */
import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { acceptOnly, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { hasRepeats, rowsOf, type Table, unique, without } from '../data.js';
import { checkRange, invalid, misconfigured, refuse, unsupported } from '../errors.js';
import { checkFrontCount } from './lone-targets.js';
import { findTargetGroup } from './resources.js';
import type { Listener, LoadBalancer, TargetGroup } from './state.js';

const SESSION_DEFAULTS = {
  Scope: 'openid',
  SessionTimeout: 604800,
  SessionCookieName: 'AWSELBAuthSessionCookie',
  OnUnauthenticatedRequest: 'authenticate',
} as const;

/** Such actions authenticate a request before the last action routes it. */
const isLogin = ({ Type }: Elb.Action): boolean =>
  Type === 'authenticate-oidc' || Type === 'authenticate-cognito' || Type === 'jwt-validation';

/** The URLs that a load balancer calls itself, in order to check a login. */
export function endpointsOf(action: Elb.Action): (string | undefined)[] {
  const { AuthenticateOidcConfig: oidc, AuthenticateCognitoConfig: cognito, JwtValidationConfig: jwt } = action;
  if (oidc) return [oidc.TokenEndpoint, oidc.UserInfoEndpoint];
  if (cognito) return [`https://${cognito.UserPoolDomain}`];
  return jwt ? [jwt.JwksEndpoint] : [];
}

/** `current` are the actions that these replace, which may hold the secret to keep. */
function readLogin(action: Elb.Action, current: Elb.Action[]): Elb.Action {
  const { AuthenticationRequestExtraParams = {} } =
    action.AuthenticateOidcConfig ?? action.AuthenticateCognitoConfig ?? {};
  if (Object.keys(AuthenticationRequestExtraParams).length > 10) invalid('A login takes at most 10 extra parameters');
  if (endpointsOf(action).some((url) => !url?.startsWith('https://'))) invalid('An endpoint must be a full HTTPS URL');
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

type ListenerPort = Pick<Listener, 'protocol' | 'port'>;

const TARGET_PROTOCOLS: Table<string[]> = {
  HTTP: ['HTTP', 'HTTPS'],
  HTTPS: ['HTTP', 'HTTPS'],
  TCP: ['TCP', 'TCP_UDP'],
  TLS: ['TCP', 'TLS'],
  UDP: ['UDP', 'TCP_UDP'],
  TCP_UDP: ['TCP_UDP'],
};

const badAction = (message: string): never => refuse('InvalidLoadBalancerAction', message);

function checkTargetGroup(cloud: Cloud, balancer: LoadBalancer, { protocol }: ListenerPort, group: TargetGroup): void {
  if (group.loadBalancerArn && group.loadBalancerArn !== balancer.arn) {
    refuse(
      'TargetGroupAssociationLimit',
      `The following target groups cannot be associated with more than one load balancer: ${group.arn}`,
    );
  }
  if (group.targetType === 'alb') {
    if (protocol !== 'TCP') refuse('IncompatibleProtocols', `Only a TCP listener can forward to '${group.arn}'`);
    for (const { id } of Object.values(group.targets)) checkFrontCount(cloud, id, balancer.arn);
  }
  if (group.targetType !== 'lambda' && group.vpcId !== balancer.vpcId)
    misconfigured(`Target group '${group.arn}' is in a different VPC than the load balancer`);
  if (group.ipAddressType === 'ipv6' && balancer.ipAddressType === 'ipv4')
    misconfigured(`Target group '${group.arn}' needs a dual-stack load balancer`);
  if (!TARGET_PROTOCOLS[protocol]?.includes(group.protocol)) {
    refuse(
      'IncompatibleProtocols',
      `The listener and the following target groups have incompatible protocols: ${group.arn}`,
    );
  }
  if (protocol === 'HTTP' && group.protocolVersion !== 'HTTP1') {
    badAction(
      `Listener protocol 'HTTP' is not supported with a target group with the protocol-version '${group.protocolVersion}'`,
    );
  }
}

function readForward(
  cloud: Cloud,
  balancer: LoadBalancer,
  listener: ListenerPort,
  { TargetGroupArn, ForwardConfig }: Elb.Action,
): Elb.Action {
  const tuples = ForwardConfig?.TargetGroups ?? (TargetGroupArn ? [{ TargetGroupArn }] : []);
  const arns = tuples.map((tuple) => need(tuple.TargetGroupArn, 'TargetGroupArn'));
  if (arns.length === 0 || arns.length > 5 || hasRepeats(arns))
    invalid('A forward action takes 1 to 5 different target groups');
  if (TargetGroupArn && arns.join() !== TargetGroupArn)
    invalid('TargetGroupArn and ForwardConfig must name the same single target group');
  for (const { Weight } of tuples) checkRange('Weight', arns.length > 1 ? need(Weight, 'Weight') : Weight, 0, 999);
  const isWeightless = balancer.type === 'network' && tuples.length === 1;
  if (isWeightless && tuples[0]?.Weight)
    invalid("You cannot specify a target group weight on load balancers of type 'network'");
  const groups = arns.map((arn) => findTargetGroup(cloud, arn));
  for (const group of groups) checkTargetGroup(cloud, balancer, listener, group);
  const { Enabled = false, DurationSeconds } = ForwardConfig?.TargetGroupStickinessConfig ?? {};
  checkRange('Target group stickiness duration', DurationSeconds, 1, 604800);
  if (Enabled && balancer.type === 'application') need(DurationSeconds, 'DurationSeconds');
  if (!Enabled && groups.length > 1 && groups.some((group) => group.attributes['stickiness.enabled'] === 'true')) {
    misconfigured(
      'You must enable group stickiness on a rule if a target group attached to it has target stickiness enabled',
    );
  }
  if (listener.protocol === 'TLS' && (Enabled || unique(groups.map(({ protocol }) => protocol)).length > 1))
    misconfigured('A TLS listener takes target groups of one protocol, without stickiness');
  return {
    TargetGroupArn: arns.length === 1 ? arns[0] : undefined,
    ForwardConfig: {
      TargetGroups: tuples.map((tuple) => (isWeightless ? tuple : { Weight: 1, ...tuple })),
      TargetGroupStickinessConfig: {
        Enabled,
        DurationSeconds: balancer.type === 'application' ? DurationSeconds : undefined,
      },
    },
    Type: 'forward',
  };
}

function readRedirect({ protocol, port }: ListenerPort, config: Elb.RedirectActionConfig): Elb.Action {
  const full = {
    Protocol: '#{protocol}',
    Host: '#{host}',
    Port: '#{port}',
    Path: '/#{path}',
    Query: '#{query}',
    ...config,
  };
  if (full.StatusCode !== 'HTTP_301' && full.StatusCode !== 'HTTP_302')
    invalid('The redirect status must be HTTP_301 or HTTP_302');
  if (!/^(HTTPS?|#\{protocol\})$/.test(full.Protocol)) invalid(`The redirect protocol '${full.Protocol}' is not valid`);
  if (!full.Path.startsWith('/')) badAction("The redirect path must start with '/'");
  if (protocol === 'HTTPS' && full.Protocol === 'HTTP') badAction('You cannot redirect HTTPS to HTTP');
  const staysPut = ['#{protocol}', protocol].includes(full.Protocol) && ['#{port}', String(port)].includes(full.Port);
  if (staysPut && full.Host === '#{host}' && full.Path === '/#{path}')
    badAction('The redirect configuration is not valid because it creates a loop');
  return { Type: 'redirect', RedirectConfig: full };
}

function readResponse(config: Elb.FixedResponseActionConfig): Elb.Action {
  if (!config.StatusCode?.match(/^[245]\d\d$/)) invalid('The status of a fixed response must be 2XX, 4XX or 5XX');
  if ((config.MessageBody?.length ?? 0) > 1024) invalid('The body of a fixed response is at most 1024 characters');
  if (!/^(text\/(plain|css|html)|application\/(javascript|json))$/.test(config.ContentType ?? 'text/plain')) {
    badAction(`The content type '${config.ContentType}' is not supported`);
  }
  return { Type: 'fixed-response', FixedResponseConfig: config };
}

/** Checks the actions that are to replace the `current` ones, and gives them as AWS keeps them. */
export function readActions(
  cloud: Cloud,
  balancer: LoadBalancer,
  listener: ListenerPort,
  actions: Elb.Action[],
  current: Elb.Action[] = [],
): Elb.Action[] {
  const logins = actions.filter(isLogin);
  const [last, ...others] = actions.filter((each) => !isLogin(each));
  if (!last || others.length > 0)
    return badAction('There must be exactly one forward, redirect or fixed-response action');
  if (logins.length > 0 && listener.protocol !== 'HTTPS') badAction('Authentication needs an HTTPS listener');
  if (logins.some(({ Order }) => need(Order, 'Order') >= need(last.Order, 'Order')))
    badAction('The action that routes a request must come last');
  // A TLS listener has no group stickiness. Whether AWS takes a request to turn it off is not known, so this refuses.
  if (listener.protocol === 'TLS' && actions !== current && last.ForwardConfig?.TargetGroupStickinessConfig)
    misconfigured('Target group stickiness is not supported on TLS listeners');
  acceptOnly(
    last,
    ['Type', 'Order', 'TargetGroupArn', 'ForwardConfig', 'RedirectConfig', 'FixedResponseConfig'],
    'an action',
  );
  const read = (): Elb.Action => {
    if (last.Type === 'forward') return readForward(cloud, balancer, listener, last);
    if (balancer.type === 'network')
      badAction(`The action type '${last.Type}' is not valid with network load balancers`);
    if (last.Type === 'redirect') return readRedirect(listener, need(last.RedirectConfig, 'RedirectConfig'));
    if (last.Type === 'fixed-response') return readResponse(need(last.FixedResponseConfig, 'FixedResponseConfig'));
    return unsupported(`the action type '${last.Type}'`);
  };
  const routing = { ...read(), Order: last.Order };
  checkGroupQuota(balancer, routing, current);
  return [...logins.map((login) => readLogin(login, current)), routing];
}

/** `replaced` are the actions that are about to go. */
function checkGroupQuota(balancer: LoadBalancer, added: Elb.Action, replaced: Elb.Action[]): void {
  const staying = actionsOf(balancer).filter((action) => !replaced.includes(action));
  if (balancer.type === 'application' && groupsIn([...staying, added]).length > 100)
    refuse('TooManyUniqueTargetGroupsPerLoadBalancer', 'A load balancer can have at most 100 target groups');
}

export const actionsOf = ({ listeners }: LoadBalancer): Elb.Action[] =>
  listeners.flatMap((listener) => [...listener.defaultActions, ...listener.rules.flatMap((rule) => rule.actions)]);

const groupsIn = (actions: Elb.Action[]): string[] =>
  unique(
    actions
      .flatMap(({ ForwardConfig }) => ForwardConfig?.TargetGroups ?? [])
      .flatMap((tuple) => tuple.TargetGroupArn ?? []),
  );

export const forwardsOf = (balancer: LoadBalancer): Elb.ForwardActionConfig[] =>
  actionsOf(balancer).flatMap(({ ForwardConfig }) => ForwardConfig ?? []);

export const groupArnsOf = (balancer: LoadBalancer): string[] => groupsIn(actionsOf(balancer));

/** Under lag, a target group still counts as in use for a while after its last listener lets go. */
export const releaseKey = (group: TargetGroup): string => `release ${group.arn}`;

/** Changes a load balancer's listeners or rules, and tells its target groups whether they are still in use. */
export function changeRouting(cloud: Cloud, balancer: LoadBalancer, change: () => unknown): void {
  const before = groupArnsOf(balancer);
  change();
  const after = groupArnsOf(balancer);
  for (const group of rowsOf(cloud.state.targetGroups, after)) group.loadBalancerArn = balancer.arn;
  for (const group of rowsOf(cloud.state.targetGroups, without(before, ...after))) {
    delete group.loadBalancerArn;
    cloud.startLag(releaseKey(group));
  }
}
