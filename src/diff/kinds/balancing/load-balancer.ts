import { differs } from '../../../model/json.js';
import { withAttributes } from '../../../model/kinds/balancing/attribute-fields.js';
import { balancerAttributes } from '../../../model/kinds/balancing/attribute-tables.js';
import { describeBalancerExtras } from '../../../model/kinds/balancing/balancer-extras.js';
import { loadBalancer as model } from '../../../model/kinds/balancing/load-balancer.js';
import { type Fields, fieldTable, type Spec } from '../../../model/kinds/index.js';
import { writeSettings } from '../../../model/setting.js';
import { internetOf, type Resource } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { KindDiff } from '../../contract/kind.js';
import { elbv2Tags } from '../../contract/ownership.js';
import { diffSet } from '../../sets/diff-set.js';
import { swapsOnlyZone } from '../../sets/subnets.js';
import { orDefaultGroup } from '../security/group-swap.js';
import { checkAttributeKeys, givenAttributes, splitAttributes } from './attributes.js';
import { deleteBalancer } from './balancers/deletion.js';
import { inheritExtras, poolInput } from './balancers/extras.js';
import { openTargets } from './balancers/openings.js';
import { checkPlacement } from './balancers/placement.js';
import { moveAddresses, setAttributes, setSecurityGroups } from './balancers/settings.js';
import { elasticIpsOf, subnetInput } from './balancers/subnet-moves.js';
import { resolveSubnets, showSubnets } from './balancers/subnets.js';
import { hasAllowFrom, ownGroup, resolveGroups } from './balancers/wiring.js';
import { passOnListeners } from './listeners/extras.js';
import { resolveListeners } from './listeners/resolve.js';
import { changeListeners, comparable } from './listeners/steps.js';
import { showListeners } from './listeners/text.js';
import { lagOfListeners } from './targets/settling.js';

type Balancer = Fields<'LoadBalancer'>;

/** A network load balancer can have no group at all, which `securityGroups: []` asks for. */
const hasOwnGroup = (spec: Spec<'LoadBalancer'>) =>
  hasAllowFrom(spec) && !(spec.type === 'network' && spec.securityGroups?.length === 0);

const passOnAttributes = (predecessor: Balancer, successor: Balancer) =>
  splitAttributes(predecessor.attributes, balancerAttributes(predecessor), balancerAttributes(successor));

const observe = ({ fields }: Resource<'LoadBalancer'>, wanted: Balancer): Balancer => ({
  ...fields,
  // AWS picks a private address where none is given.
  subnets: fields.subnets.map(({ privateIp, ...mapping }) =>
    wanted.subnets.some((one) => one.zone === mapping.zone && one.privateIp) ? { ...mapping, privateIp } : mapping,
  ),
  attributes: givenAttributes(fields.attributes, wanted.attributes, balancerAttributes(fields)),
});

export const loadBalancer: KindDiff<'LoadBalancer'> = {
  ownership: elbv2Tags,
  uncompared: ['extras'],

  companions: (declared) => (hasOwnGroup(declared.spec) ? [ownGroup(declared)] : []),

  resolve(spec, scope) {
    const { type, accessLogs, deletionProtection, attributes } = spec;
    const isNetwork = type === 'network';
    const { vpc, subnets } = resolveSubnets(spec.subnets, scope);
    if (!isNetwork && subnets.length === 1) {
      scope.refuse(
        '/spec/subnets',
        'An application load balancer needs subnets in two zones.',
        'Add one in another zone.',
      );
    }
    const groups = resolveGroups(spec, vpc, scope);
    checkAttributeKeys(attributes, balancerAttributes(spec), scope);
    return {
      vpc,
      subnets,
      listeners: resolveListeners(spec, vpc, scope),
      securityGroups: isNetwork ? groups : orDefaultGroup(groups, vpc, scope),
      // An application load balancer always spreads over zones, and has no attribute for it.
      ...(!isNetwork && { crossZone: undefined }),
      accessLogs,
      deletionProtection,
      attributes,
    };
  },

  observe,

  forces(live, wanted) {
    if (wanted.type !== 'network' || live.fields.type !== 'network') return [];
    const existing = observe(live, wanted);
    return [
      // A network load balancer has security groups from its creation on, or never.
      ...(!existing.securityGroups?.length !== !wanted.securityGroups?.length ? ['securityGroups'] : []),
      ...(swapsOnlyZone(existing.subnets, wanted.subnets) ? ['subnets'] : []),
    ];
  },

  inherit: (predecessor, wanted, scope) => ({
    ...wanted,
    listeners: passOnListeners(predecessor, wanted.listeners, scope).listeners,
    attributes: { ...passOnAttributes(predecessor.fields, wanted).inherited, ...wanted.attributes },
    extras: inheritExtras(predecessor.fields, wanted),
  }),

  leftBehind: ({ fields }, wanted) => [
    ...passOnAttributes(fields, wanted).lost,
    ...diffSet(describeBalancerExtras(fields.extras), describeBalancerExtras(wanted.extras)).removed,
  ],

  openings: openTargets,

  create(wanted, steps) {
    const input = {
      Name: steps.awsName,
      ...writeSettings(model.fields, wanted),
      ...subnetInput(wanted.subnets, wanted.extras),
      ...poolInput(wanted.extras),
      SecurityGroups: wanted.securityGroups?.length ? wanted.securityGroups : undefined,
      Tags: toAwsTags(steps.tags),
    };
    const addresses = new Set(wanted.subnets.flatMap(({ privateIp }) => privateIp ?? []));
    const inTheWay = steps.node.candidates.filter(({ fields }) =>
      fields.subnets.some(({ privateIp }) => privateIp && addresses.has(privateIp)),
    );
    steps.create('elbv2:CreateLoadBalancer', input, {
      uses: wanted.scheme === 'internet-facing' ? [internetOf(wanted.vpc)] : [],
      takes: elasticIpsOf(wanted.subnets),
      occupies: inTheWay.map(({ id }) => id),
    });
    return { ...withAttributes(fieldTable('LoadBalancer'), wanted), listeners: [], extras: undefined };
  },

  update(existing, wanted, steps) {
    checkPlacement(wanted, steps.live?.fields, steps);
    const retyped = moveAddresses(existing, wanted, steps);
    steps.changing('securityGroups', () => setSecurityGroups(existing, wanted, steps));
    setAttributes(existing, wanted, steps, retyped);
    const start = steps.drafts.length;
    steps.changing('listeners', () => changeListeners(wanted.listeners, steps));
    if (!differs(comparable(existing.listeners), comparable(wanted.listeners))) steps.needsNoStep('listeners');
    const diverting = steps.drafts.slice(start).filter(({ stage }) => stage === 'switch' || stage === 'leave');
    const lags = steps.live && diverting.length > 0 ? lagOfListeners(steps.live, wanted, steps) : undefined;
    for (const draft of diverting) draft.lags = lags;
  },

  delete: deleteBalancer,

  show: ({ subnets, listeners }) => ({ subnets: showSubnets(subnets), ...showListeners(listeners) }),
  hidden: ['vpc', 'listeners'],
  ordered: / rules$/,
};
