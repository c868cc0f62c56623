import type { CreateVpcEndpointRequest, VpcEndpoint } from '@aws-sdk/client-ec2';
import { ipAddress } from '../../cidr.js';
import { keyOfValue } from '../../collections.js';
import { asId, type Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { decoded, defaulted, optional, required } from '../../schema.js';
import { settingsIn } from '../../setting.js';
import { anyOf, list, matching, object, oneOf, oneOrMany } from '../../values.js';
import type { SubnetMapping } from '../balancing/load-balancer.js';
import { STATEMENT_FIELDS, type Statement } from '../identity/statements.js';
import { type Peer, peer, portRange, type RuleSpec, type Traffic } from '../security/rules.js';

/** With AWS's word for each. */
export const ENDPOINT_TYPES = {
  gateway: 'Gateway',
  interface: 'Interface',
  'gateway-load-balancer': 'GatewayLoadBalancer',
} as const;

export interface VpcEndpointFields {
  vpc: Id;
  /** The full name. */
  service: string;
  /** Someone else's may be of a type that no manifest can give. */
  type: string;
  routeTables: Id[];
  subnets: SubnetMapping[];
  securityGroups: Id[];
  privateDns: boolean | 'inbound-only';
  policy: Statement[];
}

export interface VpcEndpointFacts {
  state: string;
  interfaces: { id: Id; subnet?: Id }[];
  dnsName?: string | undefined;
  /** An AWS service made it, and alone may change it. */
  isManaged?: true | undefined;
  /** Its settings that no manifest describes, as nouns. */
  extras: string[];
}

/** What a service offers to the endpoints of one type. */
export interface EndpointOffer {
  type: string;
  zones: string[];
  takesPolicy: boolean;
  hasPrivateDns: boolean;
}

export const FULL_ACCESS: Statement[] = [{ effect: 'allow', actions: ['*'], resources: ['*'], principals: ['*'] }];

const ownPrefix = (region: string) => `com.amazonaws.${region}.`;

export const fullServiceName = (service: string, region: string): string =>
  /^(com|cn|aws)\./.test(service) ? service : ownPrefix(region) + service;

export const shortServiceName = (service: string): string =>
  service.replace(/^com\.amazonaws\.[a-z]{2,4}(-[a-z]+)+-\d\./, '');

export const endpointTypeOf = (found: string | undefined): string => keyOfValue(ENDPOINT_TYPES, found) ?? String(found);

export const usualType = ({ routeTables }: { routeTables: unknown[] }) =>
  routeTables.length > 0 ? 'gateway' : 'interface';

/** DynamoDB has no private DNS name, and someone's own service may have none. */
export const usualPrivateDns = (type: string, service: string): boolean =>
  type === 'interface' && !/(^|\.)(dynamodb|vpce-svc-\w+)$/.test(service);

/** An interface's description is all that ties it to its endpoint. */
export function endpointDescribedAs(description: string | undefined): Id | undefined {
  const id = description?.match(/^VPC Endpoint Interface (vpce-\w+)$/)?.[1];
  return id ? asId(id) : undefined;
}

/** What `allowFrom` opens in the endpoint's own group. */
export function ruleOfEndpoint(spec: {
  allowFrom?: Peer[] | undefined;
  ports?: Omit<Traffic, 'protocol'>[] | undefined;
}): RuleSpec {
  const { allowFrom = [], ports = [{ fromPort: 443, toPort: 443 }] } = spec;
  return { traffic: ports.map((range) => ({ protocol: 'tcp', ...range })), peers: allowFrom, description: '' };
}

const subnet = decoded(
  anyOf(
    reference('Subnet'),
    object({
      subnet: required(reference('Subnet'), 'The subnet.'),
      privateIp: optional(ipAddress, 'A fixed address in it.'),
    }),
  ),
  (given) => ('subnet' in given ? given : { subnet: given }),
);

const statement = object({
  ...STATEMENT_FIELDS,
  principals: defaulted(
    oneOrMany(matching('^(\\*|\\d{12}|arn:.+)$', 'an account, an ARN or "*"'), { minItems: 1 }),
    '*',
    'Whom it is about.',
  ),
});

/** The fields that only some types have. */
const FIELDS_BY_TYPE: Record<string, string[]> = {
  gateway: ['routeTables', 'policy'],
  interface: ['subnets', 'allowFrom', 'ports', 'securityGroups', 'privateDns', 'policy'],
  'gateway-load-balancer': ['subnets'],
};

const setting = settingsIn<VpcEndpoint, CreateVpcEndpointRequest>();

export const vpcEndpoint = defineKind<VpcEndpointFields, VpcEndpointFacts>()({
  summary: "A private way from a VPC to a service of AWS's, or of someone else's.",
  ownedBy: { tags: 'ec2', type: 'vpc-endpoint' },
  optionalService: 'vpc-endpoints',
  inVpc: 'needed',
  fields: {
    service: required(
      matching('^[a-z0-9][a-z0-9.-]*$', 'a service such as ecr.api'),
      "One of AWS's in this region, such as `s3` or `ecr.api`, or a full name.",
      { change: 'replace' },
    ),
    type: optional(
      oneOf('gateway', 'interface', 'gateway-load-balancer'),
      'By default `gateway` with `routeTables`, and else `interface`. A firewall has the third.',
      { change: 'replace' },
    ),
    routeTables: defaulted(oneOrMany(reference('RouteTable')), [], 'The tables that get a route to the service.'),
    subnets: defaulted(oneOrMany(subnet), [], 'Where it has interfaces: one subnet a zone.'),
    allowFrom: optional(oneOrMany(peer), 'Who may connect. It gives the endpoint a security group of its own.'),
    ports: optional(oneOrMany(portRange, { minItems: 1 }), 'The TCP ports that `allowFrom` opens; by default 443.'),
    securityGroups: defaulted(
      oneOrMany(reference('SecurityGroup')),
      [],
      "More groups. With none at all, it has the VPC's default group.",
    ),
    privateDns: optional(
      oneOf(true, false, 'inbound-only'),
      "Whether the service's usual name leads here, by default so for AWS's services. `inbound-only` is for S3.",
    ),
    ipAddressType: setting(defaulted(oneOf('ipv4', 'dualstack'), 'ipv4', 'Its addresses.'), {
      at: 'IpAddressType',
      awsDefault: 'ipv4',
    }),
    policy: optional(
      list(statement, { minItems: 1 }),
      'What may be done through it; by default everything. In a condition, `Vpc/NAME` stands for that id.',
    ),
  },
  check(spec, refuse) {
    const { type = usualType(spec), service, subnets, privateDns } = spec;
    for (const [field, value] of Object.entries(spec)) {
      const isGiven = Array.isArray(value) ? value.length > 0 : value !== undefined;
      const types = Object.keys(FIELDS_BY_TYPE).filter((one) => FIELDS_BY_TYPE[one]?.includes(field));
      if (isGiven && types.length > 0 && !types.includes(type))
        refuse(`/spec/${field}`, `An endpoint of the type ${type} has no ${field}.`, `Remove it, or use ${types[0]}.`);
    }
    if (!spec.type && type === 'interface' && subnets.length === 0)
      refuse('/spec', 'It is in no table and no subnet.', 'Give routeTables or subnets.');
    if (spec.ports && !spec.allowFrom) refuse('/spec/ports', 'These are open to nobody.', 'Give allowFrom.');
    if (privateDns === 'inbound-only' && shortServiceName(service) !== 's3')
      refuse('/spec/privateDns', 'Only S3 can keep its name to inbound resolvers.', 'Use true or false.');
  },
  status: ({ service, type }, { state, dnsName }) => ({ state, service, type, dnsName }),
});
