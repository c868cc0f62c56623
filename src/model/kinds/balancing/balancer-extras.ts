/** The settings of load balancers, listeners and target groups that no manifest can express, each as a noun. */
import type { Action } from '@aws-sdk/client-elastic-load-balancing-v2';
import { isDefined, without } from '../../collections.js';
import { describeAttributes } from './attributes.js';
import type { Extras } from './listener-settings.js';
import type { BalancerExtras } from './load-balancer.js';
import { demandLogin } from './logins.js';
import type { TargetGroupFields } from './target-group.js';

const describeLogin = ({ Type, AuthenticateOidcConfig, AuthenticateCognitoConfig, JwtValidationConfig }: Action) =>
  `the login (${Type}, ${(AuthenticateOidcConfig ?? JwtValidationConfig)?.Issuer ?? AuthenticateCognitoConfig?.UserPoolDomain})`;

/** The settings that keep requests out. */
export const guardsIn = ({ logins = [], mutualTls }: Extras = {}) => [
  ...logins.map(describeLogin),
  ...(mutualTls ? [`the mutual TLS (${mutualTls.Mode})`] : []),
];

/** How `after` keeps fewer requests out. Another provider or another trust store is a change, and no loss. */
export function weakenedGuards(before: Extras = {}, after: Extras = {}): string[] {
  const [mode, next] = [before.mutualTls?.Mode, after.mutualTls?.Mode];
  const isMutualTlsLost = mode && mode !== next && next !== 'verify';
  const { logins = [] } = before;
  const lostLogins = logins.length > (after.logins?.length ?? 0) ? without(guardsIn({ logins }), guardsIn(after)) : [];
  const isLaxer = lostLogins.length === 0 && demandLogin(logins) && !demandLogin(after.logins);
  return [
    ...[...lostLogins, ...(isMutualTlsLost ? guardsIn({ mutualTls: before.mutualTls }) : [])].map(
      (noun) => `removes ${noun}`,
    ),
    ...(isLaxer ? ['lets requests with no session past the login'] : []),
  ];
}

export const describeExtras = (extras: Extras = {}): string[] => [
  ...guardsIn(extras),
  ...(extras.transforms ?? []).map(({ Type }) => `the transform ${Type}`),
  ...(extras.alpn ?? []).map((name) => `the ALPN policy ${name}`),
  ...describeAttributes(extras.attributes),
  ...Object.entries(extras.tags ?? {}).map((tag) => `the tag ${tag.join('=')}`),
];

/** The IPv6 addresses and prefixes that a load balancer has in these subnets, or in all, as nouns. */
export const describeIpv6 = ({ ipv6 = {} }: BalancerExtras = {}, subnets: string[] = Object.keys(ipv6)): string[] =>
  subnets
    .map((subnet) => ipv6[subnet] ?? {})
    .flatMap(({ address, sourceNatPrefix }) => [
      address && `the IPv6 address ${address}`,
      sourceNatPrefix && `the source NAT prefix ${sourceNatPrefix}`,
    ])
    .filter(isDefined);

export const describeBalancerExtras = (extras: BalancerExtras = {}): string[] =>
  [
    extras.exemptsPrivateLink && 'the exemption of PrivateLink traffic from its security groups',
    extras.sourceNat && 'the source NAT for IPv6',
    extras.ipamPool && `the IPAM pool ${extras.ipamPool}`,
    extras.customerOwnedPool && `the address pool ${extras.customerOwnedPool}`,
    ...describeIpv6(extras),
  ].filter(isDefined);

export const describeGroupExtras = ({ extras }: TargetGroupFields): string[] =>
  extras?.controlPort ? [`the target control port ${extras.controlPort}`] : [];
