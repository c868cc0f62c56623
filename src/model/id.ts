import { KIND_NAMES, type Kind } from './address.js';

/**
 * What AWS knows a resource by, or a placeholder for that. Plain text is no `Id`, so neither an empty string nor a
 * misspelt key can pass for one.
 */
export type Id = string & { readonly brand: 'Id' };

/** For the few places where an id enters other than in a reply: a manifest, a tag, or a name that serves as an id. */
export const asId = (text: string) => text as Id;

/** Stands in for an id while a question is open, or once a reference has been refused. No plan ever holds it. */
export const BLANK = asId('');

/** `none` is for a kind that a manifest cannot refer to by id. */
type IdForm = { prefix: string } | { arn: RegExp } | { path: RegExp } | 'none';

const ID_FORMS: Record<Kind, IdForm> = {
  Vpc: { prefix: 'vpc' },
  InternetGateway: { prefix: 'igw' },
  RouteTable: { prefix: 'rtb' },
  RouteSet: 'none',
  EgressOnlyGateway: { prefix: 'eigw' },
  NetworkAcl: { prefix: 'acl' },
  VpcEndpoint: { prefix: 'vpce' },
  FlowLog: { prefix: 'fl' },
  Subnet: { prefix: 'subnet' },
  PrefixList: { prefix: 'pl' },
  SecurityGroup: { prefix: 'sg' },
  SecurityGroupRules: 'none',
  ElasticIp: { prefix: 'eipalloc' },
  NatGateway: { prefix: 'nat' },
  NetworkInterface: { prefix: 'eni' },
  Role: { arn: /^arn:[^:]*:iam:.*:role\// },
  LaunchTemplate: { prefix: 'lt' },
  Instance: { prefix: 'i' },
  Volume: { prefix: 'vol' },
  Certificate: { arn: /^arn:[^:]+:acm:[^:]*:[^:]*:certificate\// },
  TargetGroup: { arn: /^arn:.*:targetgroup\// },
  LoadBalancer: { arn: /^arn:.*:loadbalancer\/(app|net)\// },
  ClassicLoadBalancer: { arn: /^arn:.*:loadbalancer\/[^/]+$/ },
  ListenerRules: 'none',
  AutoScalingGroup: 'none',
  Alarm: { arn: /^arn:[^:]+:cloudwatch:[^:]*:[^:]*:alarm:/ },
  // A hosted zone, a name, a type and any set identifier.
  DnsRecord: { path: /^Z[A-Z0-9]+\/[^/]+\/[A-Z]+(\/|$)/ },
};

/** Of what manifests name and no kind describes. */
const OTHER_PREFIXES = ['ami', 'tgw', 'pcx', 'snap'];

const prefixOf = (text: string) => /^([a-z]+)-([0-9a-f]{8}|[0-9a-f]{17})$/.exec(text)?.[1];

export function isIdOf(kind: Kind, text: string): boolean {
  const form = ID_FORMS[kind];
  if (form === 'none') return false;
  return 'prefix' in form ? form.prefix === prefixOf(text) : ('arn' in form ? form.arn : form.path).test(text);
}

/** Undefined for a placeholder, and for any other id that has no kind's form. */
export const kindOfId = (text: string): Kind | undefined => KIND_NAMES.find((kind) => isIdOf(kind, text));

/** Whether a manifest means an id by this text, and not a name. */
export const looksLikeId = (text: string): boolean =>
  text.startsWith('arn:') || kindOfId(text) !== undefined || OTHER_PREFIXES.some((one) => one === prefixOf(text));

/** Also for one that a plan has yet to create. */
export const isPrefixList = (text: string): text is Id => /^(pl-|<new:PrefixList\/)/.test(text);
