import type { IpAddressType, LoadBalancerTypeEnum } from '@aws-sdk/client-elastic-load-balancing-v2';
import { sortedSet } from '../../../model/collections.js';
import { withAttributes } from '../../../model/kinds/balancing/attribute-fields.js';
import { balancerAttributes } from '../../../model/kinds/balancing/attribute-tables.js';
import { describeBalancerExtras } from '../../../model/kinds/balancing/balancer-extras.js';
import { actionsOf, activeGroupsBehind, activeGroupsOf } from '../../../model/kinds/balancing/listeners.js';
import { DELETION_PROTECTION } from '../../../model/kinds/balancing/load-balancer.js';
import { type Fields, fieldTable, type Spec } from '../../../model/kinds/index.js';
import { internetOf } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft } from '../../contract/draft.js';
import type { KindDiff } from '../../contract/kind.js';
import { elbv2Tags } from '../../contract/ownership.js';
import { diffSet } from '../../sets/diff-set.js';
import { orDefaultGroup } from '../security/group-swap.js';
import { checkAttributeKeys, givenAttributes, splitAttributes } from './attributes.js';
import { lossesOfPredecessor, refuseIfPublished } from './balancers/departure.js';
import { inheritExtras, poolInput } from './balancers/extras.js';
import { openTargets } from './balancers/openings.js';
import { checkPlacement } from './balancers/placement.js';
import { moveAddresses, setAttributes, setSecurityGroups } from './balancers/settings.js';
import { elasticIpsOf, subnetInput } from './balancers/subnet-moves.js';
import { diffSubnets, resolveSubnets, showSubnets } from './balancers/subnets.js';
import { checkWiring, frontGroup, groupsOfBalancer, hasAllowFrom, opensTargets } from './balancers/wiring.js';
import { targetsHealthy } from './keys.js';
import { passOnListeners, showLosses } from './listeners/extras.js';
import { isServing, releasingGroups } from './listeners/handover.js';
import { resolveListeners } from './listeners/resolve.js';
import { diffListeners } from './listeners/steps.js';
import { showListeners } from './listeners/text.js';
import { serves } from './targets/health.js';
import { lagOfListeners } from './targets/settling.js';

type Balancer = Fields<'LoadBalancer'>;

const hasFrontGroup = (spec: Spec<'LoadBalancer'>) =>
  hasAllowFrom(spec) && !(spec.type === 'network' && spec.securityGroups?.length === 0);

const passOnAttributes = (predecessor: Balancer, successor: Balancer) =>
  splitAttributes(predecessor.attributes, balancerAttributes(predecessor), balancerAttributes(successor));

export const loadBalancer: KindDiff<'LoadBalancer'> = {
  ownership: elbv2Tags,
  isUnchecked: true,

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
    checkAttributeKeys(attributes, balancerAttributes(spec), scope);
    return {
      vpc,
      type,
      scheme,
      subnets,
      listeners: resolveListeners(spec, vpc, scope),
      securityGroups: isNetwork ? groups : orDefaultGroup(groups, vpc, scope),
      ipAddressType,
      // An application load balancer always spreads over zones, and has no attribute for it.
      ...(!isNetwork && { crossZone: undefined }),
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
    attributes: givenAttributes(fields.attributes, wanted.attributes, balancerAttributes(fields)),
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

  inherit: (predecessor, wanted, scope) => ({
    ...wanted,
    listeners: passOnListeners(predecessor, wanted.listeners, scope).listeners,
    attributes: { ...passOnAttributes(predecessor.fields, wanted).inherited, ...wanted.attributes },
    extras: inheritExtras(predecessor.fields, wanted),
  }),

  leftBehind({ fields }, { node: { wanted } }) {
    if (!wanted) return [];
    const extras = diffSet(describeBalancerExtras(fields.extras), describeBalancerExtras(wanted.extras));
    return [...passOnAttributes(fields, wanted).lost, ...extras.removed];
  },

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
      ...subnetInput(wanted.subnets, wanted.extras),
      ...poolInput(wanted.extras),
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
    return { ...withAttributes(fieldTable('LoadBalancer'), wanted), listeners: [], extras: undefined };
  },

  update(existing, wanted, steps) {
    checkPlacement(wanted, steps.live?.fields, steps);
    moveAddresses(existing, wanted, steps);
    setSecurityGroups(existing, wanted, steps);
    setAttributes(existing, wanted, steps);
    const start = steps.drafts.length;
    diffListeners(wanted.listeners, steps);
    const diverting = steps.drafts.slice(start).filter(({ stage }) => stage === 'switch' || stage === 'leave');
    const lags = steps.live && diverting.length > 0 ? lagOfListeners(steps.live, wanted, steps) : undefined;
    for (const draft of diverting) draft.lags = lags;
  },

  delete(live, steps) {
    const { id, fields, facts } = live;
    refuseIfPublished(live, steps);
    const { wanted, declared } = steps.node;
    const LoadBalancerArn = id;
    let unprotected: Draft | undefined;
    if (fields.deletionProtection && declared?.spec.deletionProtection === false) {
      const Attributes = toAwsTags({ [DELETION_PROTECTION]: 'false' });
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
    const idle = actions.flatMap(activeGroupsOf).filter((group) => !isServing(group, steps));
    const heirs = activeGroupsBehind(wanted?.listeners ?? []);
    const successors = heirs.filter((heir) => !idle.some((group) => steps.graph.withId(group)?.id === heir));
    // A double that never had a listener has had no clients.
    const isKnown = fields.listeners.length > 0 || !steps.node.current;
    const deleted = steps.call(
      'delete',
      'elbv2:DeleteLoadBalancer',
      { LoadBalancerArn },
      {
        stage: 'leave',
        after: [unprotected],
        gatedBy: hasClients ? successors.map(targetsHealthy) : [],
        ...releasingGroups(actions, steps),
        hazards: {
          downtime: hasClients && `clients of ${facts.dnsName} are cut off`,
          'address-change': isKnown && `${facts.dnsName} goes away`,
        },
      },
    );
    if (live === steps.node.predecessor) showLosses(deleted, lossesOfPredecessor(live, steps));
    const values = [`ELB ${id.split(':loadbalancer/')[1]}`];
    steps.wait('wait for its interfaces to go', 'interfacesGone', { by: 'description', values }, { after: [deleted] });
  },

  show: ({ subnets, listeners }) => ({
    vpc: undefined,
    extras: undefined,
    subnets: showSubnets(subnets),
    listeners: undefined,
    ...showListeners(listeners),
  }),
  ordered: / rules$/,
};
