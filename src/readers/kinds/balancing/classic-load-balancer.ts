import type { HealthCheck, PolicyDescription } from '@aws-sdk/client-elastic-load-balancing';
import { listBy } from '../../../aws/filters.js';
import { listHealth, listSubnets } from '../../../aws/listings.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import {
  type ClassicHealthCheck,
  type ClassicPolicies,
  type ClassicPolicy,
  classicName,
  DESYNC_MODE_KEY,
} from '../../../model/kinds/balancing/classic-load-balancer.js';
import { PREDEFINED_POLICY_PREFIX } from '../../../model/kinds/balancing/listeners.js';
import { DEFAULT_IDLE_TIMEOUT } from '../../../model/kinds/balancing/load-balancer.js';
import { internetOf } from '../../../model/snapshot.js';
import type { Tags } from '../../../model/tags.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { listClassicBalancers, readTagsInBatches } from './listings.js';

const DEFAULT_DRAINING_SECONDS = 300;

type Listed = Awaited<ReturnType<typeof listClassicBalancers>>[number];

function toHealthCheck(check: HealthCheck | undefined): ClassicHealthCheck | undefined {
  const [, protocol, port, path] = /^(\w+):(\d+)(.*)$/.exec(check?.Target ?? '') ?? [];
  if (!check || !protocol) return undefined;
  return {
    protocol: protocol.toLowerCase(),
    port: Number(port),
    path: path || undefined,
    interval: check.Interval ?? 0,
    timeout: check.Timeout ?? 0,
    healthyThreshold: check.HealthyThreshold ?? 0,
    unhealthyThreshold: check.UnhealthyThreshold ?? 0,
  };
}

function toBalancer(found: Listed, tags: Tags): Found<'ClassicLoadBalancer'> {
  const {
    VPCId = '',
    Subnets = [],
    SecurityGroups = [],
    ListenerDescriptions = [],
    BackendServerDescriptions = [],
  } = found;
  const scheme = found.Scheme === 'internal' ? 'internal' : 'internet-facing';
  const listeners = ListenerDescriptions.map(({ Listener }) => ({
    port: Listener?.LoadBalancerPort ?? 0,
    protocol: Listener?.Protocol?.toLowerCase() ?? '',
    instancePort: Listener?.InstancePort ?? 0,
    instanceProtocol: Listener?.InstanceProtocol?.toLowerCase() ?? '',
    certificate: Listener?.SSLCertificateId?.startsWith('arn:') ? Listener.SSLCertificateId : undefined,
  }));
  const policies: ClassicPolicies = {
    defined: {},
    onListeners: Object.fromEntries(
      ListenerDescriptions.map((one) => [one.Listener?.LoadBalancerPort, sortedSet(one.PolicyNames ?? [])]),
    ),
    onBackends: Object.fromEntries(
      BackendServerDescriptions.map((one) => [one.InstancePort, sortedSet(one.PolicyNames ?? [])]),
    ),
  };
  for (const name of found.Policies?.OtherPolicies ?? []) policies.defined[name] = { type: 'other' };
  return {
    id: found.arn,
    awsName: found.LoadBalancerName,
    tags,
    fields: {
      vpc: VPCId,
      scheme,
      subnets: sortedSet(Subnets).map((subnet) => ({ subnet, zone: '' })),
      listeners: sortBy(listeners, ({ port }) => port),
      securityGroups: sortedSet(SecurityGroups),
      instances: sortedSet((found.Instances ?? []).map(({ InstanceId = '' }) => InstanceId)).map((id) => ({ id })),
      healthCheck: toHealthCheck(found.HealthCheck),
      proxyProtocol: [],
    },
    facts: { dnsName: found.DNSName ?? '', hostedZoneId: found.CanonicalHostedZoneNameID ?? '', policies },
    holds: [...Subnets, ...SecurityGroups, ...(scheme === 'internal' ? [] : [internetOf(VPCId)])],
    createdAt: found.CreatedTime?.toISOString(),
  };
}

/** AWS reads back what was left unset as these, such as a cipher that is off or a cookie with no expiry. */
const UNSET = ['', 'false', '0'];

function toPolicy({
  PolicyName,
  PolicyTypeName = '',
  PolicyAttributeDescriptions = [],
}: PolicyDescription): ClassicPolicy {
  const attributes = PolicyAttributeDescriptions.map(
    ({ AttributeName = '', AttributeValue = '' }): [string, string] => [AttributeName, AttributeValue],
  );
  const setting = (name: string) => attributes.find(([key]) => key === name)?.[1];
  const recipe = {
    typeName: PolicyTypeName,
    attributes: sortBy(
      attributes.filter(([, value]) => !UNSET.includes(value)),
      String,
    ),
  };
  if (PolicyTypeName === 'SSLNegotiationPolicyType') {
    const basedOn = setting('Reference-Security-Policy');
    return basedOn || PolicyName?.startsWith(PREDEFINED_POLICY_PREFIX)
      ? { type: 'ssl', basedOn }
      : { type: 'ssl', recipe };
  }
  const proxy = setting('ProxyProtocol')?.toLowerCase();
  return proxy ? { type: proxy === 'true' ? 'proxy' : 'other' } : { type: 'other', recipe };
}

async function completeOne(
  { aws }: Reading,
  balancer: Found<'ClassicLoadBalancer'>,
  zoneOf: Promise<Map<unknown, string>>,
) {
  const { awsName: LoadBalancerName, fields, facts } = balancer;
  const { onListeners, onBackends } = facts.policies;
  const hasPolicies = [facts.policies.defined, ...Object.values(onListeners), ...Object.values(onBackends)].some(
    (names) => Object.keys(names).length > 0,
  );
  const [{ LoadBalancerAttributes: attributes }, described, zones] = await Promise.all([
    aws.call('elb:DescribeLoadBalancerAttributes', { LoadBalancerName }),
    hasPolicies ? aws.call('elb:DescribeLoadBalancerPolicies', { LoadBalancerName }) : undefined,
    zoneOf,
  ]);
  const defined: ClassicPolicies['defined'] = Object.fromEntries(
    (described?.PolicyDescriptions ?? []).map((one) => [one.PolicyName, toPolicy(one)]),
  );
  const ofType = (type: string, names: string[] = []) => names.find((name) => defined[name]?.type === type);
  const { AccessLog: logs, ConnectionDraining: draining } = attributes ?? {};
  const desyncMode = attributes?.AdditionalAttributes?.find(({ Key }) => Key === DESYNC_MODE_KEY)?.Value;
  return {
    ...balancer,
    fields: {
      ...fields,
      subnets: sortBy(
        fields.subnets.map(({ subnet }) => ({ subnet, zone: zones.get(subnet) ?? '' })),
        ({ zone }) => zone,
      ),
      listeners: fields.listeners.map((listener) => {
        const name = ofType('ssl', onListeners[listener.port]);
        return { ...listener, sslPolicy: name && (defined[name]?.basedOn ?? name) };
      }),
      proxyProtocol: Object.entries(onBackends).flatMap(([port, names]) =>
        ofType('proxy', names) ? [Number(port)] : [],
      ),
      crossZone: attributes?.CrossZoneLoadBalancing?.Enabled ?? false,
      idleTimeout: attributes?.ConnectionSettings?.IdleTimeout ?? DEFAULT_IDLE_TIMEOUT,
      connectionDraining: draining?.Enabled ? (draining.Timeout ?? DEFAULT_DRAINING_SECONDS) : 0,
      accessLogs: logs?.Enabled
        ? {
            bucket: logs.S3BucketName ?? '',
            prefix: logs.S3BucketPrefix ?? '',
            interval: (logs.EmitInterval ?? 60) * 60,
          }
        : undefined,
      desyncMode: desyncMode === 'defensive' ? undefined : desyncMode,
    },
    facts: { ...facts, policies: { ...facts.policies, defined } },
  };
}

export const classicLoadBalancer: Reader<'ClassicLoadBalancer'> = {
  async list(reading) {
    const balancers = await listClassicBalancers(reading);
    const tagsByName = await readTagsInBatches(
      balancers.map(({ arn }) => classicName(arn)),
      async (LoadBalancerNames) => {
        const { TagDescriptions = [] } = await reading.aws.call('elb:DescribeTags', { LoadBalancerNames });
        return LoadBalancerNames.map((name) => [
          name,
          TagDescriptions.find((one) => one.LoadBalancerName === name)?.Tags,
        ]);
      },
    );
    return balancers.flatMap((found) => {
      const tags = tagsByName.get(classicName(found.arn));
      return tags ? [toBalancer(found, tags)] : [];
    });
  },

  complete(reading, balancers) {
    const ids = balancers.flatMap(({ fields }) => fields.subnets.map(({ subnet }) => subnet));
    const zones = listBy('subnet-id', ids, (filters) => listSubnets(reading.aws, filters)).then(
      (subnets) => new Map(subnets.map(({ SubnetId, AvailabilityZone = '' }) => [SubnetId, AvailabilityZone])),
    );
    return Promise.all(balancers.map((balancer) => completeOne(reading, balancer, zones)));
  },

  health: ({ aws }, id) => listHealth(aws, id),
};
