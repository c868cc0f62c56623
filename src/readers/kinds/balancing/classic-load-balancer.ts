import type { HealthCheck, ListenerDescription, PolicyDescription } from '@aws-sdk/client-elastic-load-balancing';
import { listBy } from '../../../aws/filters.js';
import { type Listed, listHealth, listSubnets } from '../../../aws/listings.js';
import { having } from '../../../aws/replies.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import { asId, type Id } from '../../../model/id.js';
import {
  CLASSIC_ATTRIBUTES,
  CLASSIC_SETTINGS,
  type ClassicHealthCheck,
  type ClassicListener,
  type ClassicPolicies,
  type ClassicPolicy,
  classicName,
  DESYNC_MODE_KEY,
  usualInstanceProtocol,
} from '../../../model/kinds/balancing/classic-load-balancer.js';
import { certificatesOn, PREDEFINED_POLICY_PREFIX } from '../../../model/kinds/balancing/listeners.js';
import { UNKNOWN_ZONE } from '../../../model/kinds/balancing/load-balancer.js';
import { readSettings } from '../../../model/setting.js';
import { internetOf } from '../../../model/snapshot.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { listClassicBalancers, readTagsInBatches, withTagsApart } from './listings.js';

type AwsBalancer = Listed<typeof listClassicBalancers>;

function toHealthCheck(found: HealthCheck | undefined): ClassicHealthCheck | undefined {
  const [, protocol, port, path] = found?.Target?.match(/^(\w+):(\d+)(.*)$/) ?? [];
  if (!protocol) return undefined;
  const check = having(found, 'Interval', 'Timeout', 'HealthyThreshold', 'UnhealthyThreshold');
  return {
    protocol: protocol.toLowerCase(),
    port: Number(port),
    path: path || undefined,
    interval: check.Interval,
    timeout: check.Timeout,
    healthyThreshold: check.HealthyThreshold,
    unhealthyThreshold: check.UnhealthyThreshold,
  };
}

function toListener({ Listener }: ListenerDescription): ClassicListener {
  const found = having(Listener, 'LoadBalancerPort', 'Protocol', 'InstancePort');
  const protocol = found.Protocol.toLowerCase();
  return {
    port: found.LoadBalancerPort,
    protocol,
    instancePort: found.InstancePort,
    instanceProtocol: found.InstanceProtocol?.toLowerCase() ?? usualInstanceProtocol(protocol),
    certificate: found.SSLCertificateId?.startsWith('arn:') ? found.SSLCertificateId : undefined,
  };
}

function toBalancer(found: AwsBalancer): Found<'ClassicLoadBalancer'> {
  const { VPCId, Instances = [], ListenerDescriptions = [], BackendServerDescriptions = [] } = found;
  const [subnets, securityGroups] = [(found.Subnets ?? []).map(asId), (found.SecurityGroups ?? []).map(asId)];
  const settings = readSettings(CLASSIC_SETTINGS, found);
  const listeners = sortBy(ListenerDescriptions.map(toListener), ({ port }) => port);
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
    tags: {},
    fields: {
      vpc: VPCId,
      ...settings,
      subnets: sortedSet(subnets).map((subnet) => ({ subnet, zone: UNKNOWN_ZONE })),
      listeners,
      securityGroups: sortedSet(securityGroups),
      instances: sortedSet(Instances.flatMap(({ InstanceId }) => InstanceId ?? [])).map((id) => ({ id })),
      healthCheck: toHealthCheck(found.HealthCheck),
      proxyProtocol: [],
    },
    facts: { dnsName: found.DNSName, hostedZoneId: found.CanonicalHostedZoneNameID, policies },
    holds: [
      ...subnets,
      ...securityGroups,
      ...certificatesOn(listeners),
      ...(settings.scheme === 'internal' ? [] : [internetOf(VPCId)]),
    ],
    createdAt: found.CreatedTime?.toISOString(),
  };
}

/** AWS reads back what was left unset as these, such as a cipher that is off or a cookie with no expiry. */
const UNSET = ['false', '0'];

function toPolicy(found: PolicyDescription): ClassicPolicy {
  const { PolicyName, PolicyTypeName, PolicyAttributeDescriptions = [] } = having(found, 'PolicyTypeName');
  const attributes = PolicyAttributeDescriptions.flatMap(({ AttributeName, AttributeValue }): [string, string][] =>
    AttributeName && AttributeValue ? [[AttributeName, AttributeValue]] : [],
  );
  const setting = (name: string) => attributes.find(([key]) => key === name)?.[1];
  const given = attributes.filter(([, value]) => !UNSET.includes(value));
  const recipe = { typeName: PolicyTypeName, attributes: sortBy(given, String) };
  if (PolicyTypeName === 'SSLNegotiationPolicyType') {
    const basedOn = setting('Reference-Security-Policy');
    return basedOn || PolicyName?.startsWith(PREDEFINED_POLICY_PREFIX)
      ? { type: 'ssl', basedOn }
      : { type: 'ssl', recipe };
  }
  const proxy = setting('ProxyProtocol')?.toLowerCase();
  return proxy ? { type: proxy === 'true' ? 'proxy' : 'other' } : { type: 'other', recipe };
}

async function completeOne({ aws }: Reading, balancer: Found<'ClassicLoadBalancer'>, zoneOf: Promise<Map<Id, string>>) {
  const { awsName: LoadBalancerName, fields, facts } = balancer;
  const { onListeners, onBackends } = facts.policies;
  const hasPolicies = [facts.policies.defined, ...Object.values(onListeners), ...Object.values(onBackends)].some(
    (names) => Object.keys(names).length > 0,
  );
  const [{ LoadBalancerAttributes: attributes = {} }, described, zones] = await Promise.all([
    aws.call('elb:DescribeLoadBalancerAttributes', { LoadBalancerName }),
    hasPolicies ? aws.call('elb:DescribeLoadBalancerPolicies', { LoadBalancerName }) : undefined,
    zoneOf,
  ]);
  const defined: ClassicPolicies['defined'] = Object.fromEntries(
    (described?.PolicyDescriptions ?? []).map((one) => [one.PolicyName, toPolicy(one)]),
  );
  const ofType = (type: string, names: string[] = []) => names.find((name) => defined[name]?.type === type);
  const logs = attributes.AccessLog;
  const desyncMode = attributes.AdditionalAttributes?.find(({ Key }) => Key === DESYNC_MODE_KEY)?.Value;
  return {
    ...balancer,
    fields: {
      ...fields,
      subnets: sortBy(
        fields.subnets.map(({ subnet }) => ({ subnet, zone: zones.get(subnet) ?? UNKNOWN_ZONE })),
        ({ zone }) => zone,
      ),
      listeners: fields.listeners.map((listener) => {
        const name = ofType('ssl', onListeners[listener.port]);
        return { ...listener, sslPolicy: name && (defined[name]?.basedOn ?? name) };
      }),
      proxyProtocol: Object.entries(onBackends).flatMap(([port, names]) =>
        ofType('proxy', names) ? [Number(port)] : [],
      ),
      ...readSettings(CLASSIC_ATTRIBUTES, attributes),
      accessLogs: logs?.Enabled
        ? {
            bucket: having(logs, 'S3BucketName').S3BucketName,
            prefix: logs.S3BucketPrefix ?? '',
            interval: (logs.EmitInterval ?? 60) * 60,
          }
        : undefined,
      desyncMode: desyncMode === 'defensive' ? undefined : desyncMode,
    },
    facts: { ...facts, policies: { ...facts.policies, defined } },
  };
}

const readTags = ({ aws }: Reading, ids: Id[]) =>
  readTagsInBatches(ids, async (batch) => {
    const { TagDescriptions = [] } = await aws.call('elb:DescribeTags', { LoadBalancerNames: batch.map(classicName) });
    const tags = new Map(TagDescriptions.map(({ LoadBalancerName, Tags }) => [LoadBalancerName, Tags]));
    return batch.map((id) => [id, tags.get(classicName(id))]);
  });

export const untaggedClassics = {
  list: async (reading: Reading) => (await listClassicBalancers(reading)).map(toBalancer),
};

export const classicLoadBalancer: Reader<'ClassicLoadBalancer'> = {
  ...withTagsApart(untaggedClassics, readTags),

  complete(reading, balancers) {
    const ids = balancers.flatMap(({ fields }) => fields.subnets.map(({ subnet }) => subnet));
    const zones = listBy('subnet-id', ids, (filters) => listSubnets(reading.aws, filters)).then(
      (subnets) => new Map(subnets.map(({ SubnetId, AvailabilityZone }) => [SubnetId, AvailabilityZone])),
    );
    return Promise.all(balancers.map((balancer) => completeOne(reading, balancer, zones)));
  },

  health: ({ aws }, id) => listHealth(aws, id),
};
