import type { IpAddressType, LoadBalancerTypeEnum } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Attributes } from '../../model/attributes.js';
import { chunks, sortedSet } from '../../model/collections.js';
import type { Fields, Spec } from '../../model/kinds/index.js';
import { actionsOf, groupsFedBy, groupsFedThrough } from '../../model/listeners.js';
import { internetOf } from '../../model/snapshot.js';
import { toAwsTags } from '../../model/tags.js';
import { asAttributes, diffAttributes, givenAttributes, inheritAttributes } from '../balancers/attributes.js';
import { openTargets } from '../balancers/openings.js';
import { elasticIpsOf, moveSubnets, subnetInput } from '../balancers/subnet-moves.js';
import { diffSubnets, resolveSubnets, showSubnets } from '../balancers/subnets.js';
import { checkWiring, frontGroup, groupsOfBalancer, hasAllowFrom, opensTargets } from '../balancers/wiring.js';
import type { Draft } from '../draft.js';
import type { Drafter } from '../drafter.js';
import type { KindDiff } from '../kind.js';
import { isServing, lettingGo } from '../listeners/handover.js';
import { resolveListeners } from '../listeners/resolve.js';
import { diffListeners } from '../listeners/steps.js';
import { showListeners } from '../listeners/text.js';
import { orDefaultGroup, swapGroups } from '../rules/group-swap.js';
import { healthOf, serves } from '../targets/health.js';
import { lagOfListeners } from '../targets/settling.js';

type Balancer = Fields<'LoadBalancer'>;

const MOST_ATTRIBUTES_A_CALL = 20;

const ATTRIBUTE_DEFAULTS = {
  'client_keep_alive.seconds': '3600',
  'dns_record.client_routing_policy': 'any_availability_zone',
  'routing.http.desync_mitigation_mode': 'defensive',
  'routing.http.xff_header_processing.mode': 'append',
  'routing.http2.enabled': 'true',
  'secondary_ips.auto_assigned.per_subnet': '0',
};

const hasFrontGroup = (spec: Spec<'LoadBalancer'>) =>
  hasAllowFrom(spec) && !(spec.type === 'network' && spec.securityGroups?.length === 0);

/** The attributes that AWS gives a new load balancer. */
const innateSettings = (type: string) => ({
  crossZone: type === 'network' ? false : undefined,
  idleTimeout: type === 'network' ? undefined : 60,
  accessLogs: undefined,
  deletionProtection: false,
  attributes: undefined,
});

const attributesOf = ({ accessLogs, ...balancer }: Balancer): Attributes =>
  asAttributes({
    ...balancer.attributes,
    'load_balancing.cross_zone.enabled': balancer.crossZone,
    'idle_timeout.timeout_seconds': balancer.idleTimeout,
    'deletion_protection.enabled': balancer.deletionProtection,
    'access_logs.s3.enabled': accessLogs !== undefined,
    'access_logs.s3.bucket': accessLogs?.bucket,
    'access_logs.s3.prefix': accessLogs?.prefix,
  });

function awaitActive(steps: Drafter<'LoadBalancer'>): Draft | undefined {
  if (steps.live && steps.live.facts.state !== 'provisioning') return undefined;
  const keep = steps.live ? undefined : 'required';
  return steps.wait('wait until it is active', 'balancerActive', { balancer: steps.id }, { stage: 'join', keep });
}

export const loadBalancer: KindDiff<'LoadBalancer'> = {
  companions: (declared) => (hasFrontGroup(declared.spec) ? [frontGroup(declared)] : []),

  resolve(spec, scope) {
    const { type, scheme, accessLogs, ipAddressType, deletionProtection, attributes } = spec;
    const isNetwork = type === 'network';
    const { vpc, subnets } = resolveSubnets(spec.subnets, scope);
    if (!isNetwork && subnets.length === 1) {
      scope.refuse(
        '/spec/subnets',
        'An application load balancer needs subnets in two zones.',
        'Add one in another zone.',
      );
    }
    checkWiring(spec, vpc, scope);
    const groups = sortedSet(groupsOfBalancer(spec, scope));
    const innate = innateSettings(type);
    return {
      vpc,
      type,
      scheme,
      subnets,
      listeners: resolveListeners(spec, vpc, scope),
      securityGroups: isNetwork ? groups : orDefaultGroup(groups, vpc, scope),
      ipAddressType,
      crossZone: isNetwork ? (spec.crossZone ?? innate.crossZone) : undefined,
      idleTimeout: spec.idleTimeout ?? innate.idleTimeout,
      accessLogs,
      deletionProtection,
      attributes,
    };
  },

  observe: ({ fields }, wanted) => ({
    ...fields,
    // AWS picks a private address where none is given.
    subnets: fields.subnets.map(({ privateIp, ...mapping }) =>
      wanted.subnets.some((one) => one.zone === mapping.zone && one.privateIp) ? { ...mapping, privateIp } : mapping,
    ),
    attributes: givenAttributes(fields.attributes, wanted.attributes),
  }),

  forces(live, wanted, scope) {
    if (wanted.type !== 'network' || live.fields.type !== 'network') return [];
    const existing = loadBalancer.observe?.(live, wanted, scope) ?? live.fields;
    const { added, swapped } = diffSubnets(existing.subnets, wanted.subnets);
    return [
      // It has security groups from birth or never, and cannot leave its only zone in order to return to it.
      ...(!existing.securityGroups?.length !== !wanted.securityGroups?.length ? ['securityGroups'] : []),
      ...(swapped.length > 0 && existing.subnets.length + added.length === 1 ? ['subnets'] : []),
    ];
  },

  inherit: ({ fields }, wanted) =>
    fields.type === wanted.type
      ? {
          ...wanted,
          attributes: inheritAttributes(fields.attributes, wanted.attributes, {
            ...ATTRIBUTE_DEFAULTS,
            'ipv6.deny_all_igw_traffic': String(fields.scheme === 'internal'),
          }),
        }
      : wanted,

  openings(wanted, scope) {
    const spec = scope.node.declared?.spec;
    return spec && opensTargets(spec) ? openTargets(spec, wanted, scope) : [];
  },

  create(wanted, steps) {
    const input = {
      Name: steps.awsName,
      Type: wanted.type as LoadBalancerTypeEnum,
      Scheme: wanted.scheme,
      IpAddressType: wanted.ipAddressType as IpAddressType,
      ...subnetInput(wanted.subnets),
      SecurityGroups: wanted.securityGroups?.length ? wanted.securityGroups : undefined,
      Tags: toAwsTags(steps.tags),
    };
    const addresses = new Set(wanted.subnets.flatMap(({ privateIp }) => privateIp ?? []));
    const inTheWay = steps.node.candidates.filter(({ fields }) =>
      fields.subnets.some(({ privateIp = '' }) => addresses.has(privateIp)),
    );
    steps.call('create', 'elbv2:CreateLoadBalancer', input, {
      produces: steps.id,
      uses: wanted.scheme === 'internet-facing' ? [internetOf(wanted.vpc)] : [],
      takes: elasticIpsOf(wanted.subnets),
      occupies: inTheWay.map(({ id }) => id),
    });
    return { ...wanted, ...innateSettings(wanted.type), listeners: [] };
  },

  update(existing, wanted, steps) {
    const LoadBalancerArn = steps.id;
    moveSubnets(existing, wanted, steps, awaitActive(steps));
    swapGroups(
      existing.securityGroups ?? [],
      wanted.securityGroups ?? [],
      steps,
      (summary, SecurityGroups, relations) =>
        steps.call(summary, 'elbv2:SetSecurityGroups', { LoadBalancerArn, SecurityGroups }, relations),
    );
    if (existing.ipAddressType !== wanted.ipAddressType) {
      const IpAddressType = wanted.ipAddressType as IpAddressType;
      const after = steps.drafts.filter(({ work }) => 'call' in work && work.call === 'elbv2:SetSubnets');
      const hazards = {
        'address-change': IpAddressType !== 'dualstack' && `keeps only the addresses of ${IpAddressType}`,
      };
      steps.call(
        `serve ${IpAddressType}`,
        'elbv2:SetIpAddressType',
        { LoadBalancerArn, IpAddressType },
        { after, hazards },
      );
    }
    const changed = diffAttributes(attributesOf(existing), attributesOf(wanted), ['access_logs.']);
    for (const Attributes of chunks(changed, MOST_ATTRIBUTES_A_CALL)) {
      steps.call(
        'set attributes',
        'elbv2:ModifyLoadBalancerAttributes',
        { LoadBalancerArn, Attributes },
        { stage: 'join' },
      );
    }
    const start = steps.drafts.length;
    diffListeners(existing.listeners, wanted.listeners, steps);
    const diverting = steps.drafts.slice(start).filter(({ stage }) => stage === 'switch' || stage === 'leave');
    if (steps.live) for (const draft of diverting) draft.lags = lagOfListeners(steps.live, wanted, steps);
  },

  delete({ id, fields, facts }, steps) {
    const { wanted, declared } = steps.node;
    const LoadBalancerArn = id;
    let unprotected: Draft | undefined;
    if (fields.deletionProtection && declared?.spec.deletionProtection === false) {
      const Attributes = toAwsTags({ 'deletion_protection.enabled': 'false' });
      unprotected = steps.call('lift deletion protection', 'elbv2:ModifyLoadBalancerAttributes', {
        LoadBalancerArn,
        Attributes,
      });
    } else if (fields.deletionProtection) {
      const fix = 'To go ahead, apply it with "deletionProtection: false".';
      steps.refuse(
        '/spec/deletionProtection',
        `This plan would delete ${facts.dnsName}, which has deletion protection.`,
        fix,
      );
    }

    const actions = fields.listeners.flatMap(actionsOf);
    const hasClients = actions.some((action) => serves(action, steps));
    // A group that serves nobody now must not hold up the replacement for good.
    const idle = actions.flatMap(groupsFedBy).filter((group) => !isServing(group, steps));
    const heirs = groupsFedThrough(wanted?.listeners ?? []);
    const successors = heirs.filter((heir) => !idle.some((group) => steps.graph.withId(group)?.id === heir));
    // A double that never had a listener has had no clients.
    const isKnown = fields.listeners.length > 0 || !steps.node.keeper;
    const deleted = steps.call(
      'delete',
      'elbv2:DeleteLoadBalancer',
      { LoadBalancerArn },
      {
        stage: 'leave',
        after: [unprotected],
        gatedBy: hasClients ? successors.map(healthOf) : [],
        ...lettingGo(actions, steps),
        hazards: {
          downtime: hasClients && `clients of ${facts.dnsName} are cut off`,
          'address-change': isKnown && `${facts.dnsName} goes away`,
        },
      },
    );
    const values = [`ELB ${id.split(':loadbalancer/')[1]}`];
    steps.wait('wait for its interfaces to go', 'interfacesGone', { by: 'description', values }, { after: [deleted] });
  },

  show: ({ subnets, listeners }) => ({
    vpc: undefined,
    subnets: showSubnets(subnets),
    listeners: undefined,
    ...showListeners(listeners),
  }),
  ordered: / rules$/,
};
