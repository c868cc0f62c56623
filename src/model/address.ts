/** Every kind, each after the kinds it is usually built on. Plans list changes in this order. */
export const KIND_NAMES = [
  'Vpc',
  'InternetGateway',
  'EgressOnlyGateway',
  'RouteTable',
  'RouteSet',
  'NetworkAcl',
  'Subnet',
  'PrefixList',
  'SecurityGroup',
  'SecurityGroupRules',
  'ElasticIp',
  'NatGateway',
  'VpcEndpoint',
  'NetworkInterface',
  'FlowLog',
  'Role',
  'LaunchTemplate',
  'Instance',
  'Volume',
  'Certificate',
  'TargetGroup',
  'LoadBalancer',
  'ClassicLoadBalancer',
  'ListenerRules',
  'AutoScalingGroup',
  'Alarm',
  'DnsRecord',
] as const;

export type Kind = (typeof KIND_NAMES)[number];

export const API_VERSION = 'trueup/v1';

export const NAME_PATTERN = '^[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?$';

export const addressOf = (kind: Kind | 'Stack' | 'Access', name: string): string => `${kind}/${name}`;

export const nameOf = (address: string): string => address.slice(address.indexOf('/') + 1);

export const isKind = (text: unknown): text is Kind => KIND_NAMES.some((kind) => kind === text);

const RANKS = new Map<string | undefined, number>(KIND_NAMES.map((kind, rank) => [kind, rank]));

export function compareAddresses(left: string, right: string): number {
  const rank = (address: string) => RANKS.get(address.split('/', 1)[0]) ?? -1;
  return rank(left) - rank(right) || Number(left > right) - Number(left < right);
}
