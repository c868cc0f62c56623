/** What guards an application load balancer's listeners and rules, and the targets that are no machines. */
import { cognito, FUNCTION, MUTUAL_TLS, oidc, WEB_ACL } from '../diff/kinds/balancing/by-hand.js';

process.env.SHOP_NEXT_SECRET = 'battery-staple-horse';

const LOGINS = {
  oidc: oidc(),
  rotated: oidc({ clientSecret: { env: 'SHOP_NEXT_SECRET' } }),
  cognito: cognito({ timeout: '1h' }),
  jwt: { jwt: { issuer: 'shop', jwksEndpoint: 'https://id.example.com/keys' } },
  off: false,
};

const CONDITIONS = {
  wildcard: { paths: '/staff/*' },
  regex: { paths: { regex: '^/staff/' } },
  query: { anyQuery: [{ key: 'view', value: 'staff' }, { value: 'staff' }] },
};

const FRAMES = 'routing.http.response.x_frame_options.header_value';

export const LISTENER_CHOICES = {
  login: [undefined, ...Object.keys(LOGINS)],
  ruleLogin: ['oidc', 'none', 'rotated', 'cognito'],
  conditions: Object.keys(CONDITIONS),
  rewrite: [undefined, { url: { regex: '^/staff', replace: '' } }, { host: { regex: '^www', replace: 'staff' } }],
  mutualTls: [undefined, { mode: 'passthrough' }, { trustStore: MUTUAL_TLS.TrustStoreArn }],
  attributes: [undefined, { [FRAMES]: 'DENY' }, { 'routing.http.response.server.enabled': 'false' }],
  webAcl: [undefined, WEB_ACL, `${WEB_ACL}2`, false],
  function: [undefined, FUNCTION, `${FUNCTION}:next`],
  edge: [false, true],
};

function rulesOf({ listeners, targets }, port) {
  const { ruleLogin, conditions, rewrite } = listeners;
  const authenticate = port === 443 ? LOGINS[ruleLogin] : undefined;
  return [
    { ...CONDITIONS[conditions], authenticate, rewrite, forward: targets.name },
    ...(listeners.function ? [{ paths: '/thumbs/*', forward: 'thumbs' }] : []),
  ];
}

const functionGroup = ({ listeners }) => ({
  'TargetGroup/thumbs': listeners.function && { targetType: 'lambda', targets: { function: listeners.function } },
});

/** `resources` has `LoadBalancer/front`. Its https listener gets the options, and is added where it has none. */
export function withListenerOptions(resources, layout, certificates) {
  const front = resources['LoadBalancer/front'];
  if (!layout.listeners || front.type !== 'application') return resources;
  const { login, mutualTls, attributes, webAcl, edge } = layout.listeners;
  const [plain, secure = { port: 443, protocol: 'https', certificates, forward: layout.targets.name }] =
    front.listeners;
  const guarded = { ...secure, authenticate: LOGINS[login], mutualTls, attributes, rules: rulesOf(layout, 443) };
  const { scheme, subnets, allowFrom } = front;
  return {
    ...resources,
    ...functionGroup(layout),
    'LoadBalancer/front': { ...front, webAcl, listeners: [plain, guarded] },
    'TargetGroup/bridge': edge && {
      targetType: 'alb',
      protocol: 'tcp',
      port: plain.port,
      targets: { loadBalancer: 'front' },
      healthCheck: { interval: 10, healthyThreshold: 2 },
    },
    'LoadBalancer/edge': edge && {
      type: 'network',
      scheme,
      subnets,
      allowFrom,
      listeners: [{ port: 80, forward: 'bridge' }],
    },
  };
}

/** The same for a guest, whose resources have one `ListenerRules`. */
export function withRuleOptions(resources, layout) {
  if (!layout.listeners) return resources;
  const address = `ListenerRules/${layout.visit.name}`;
  const { port, rules } = resources[address];
  const added = rulesOf(layout, port).map((rule) => ({ hosts: rules.at(-1).hosts, ...rule }));
  return { ...resources, ...functionGroup(layout), [address]: { ...resources[address], rules: [...added, ...rules] } };
}
