import { chunks, orNothing } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import { withAttributes } from '../../../model/kinds/balancing/attribute-fields.js';
import { balancerAttributes } from '../../../model/kinds/balancing/attribute-tables.js';
import { describeBalancerExtras, describeIpv6 } from '../../../model/kinds/balancing/balancer-extras.js';
import { certificatesOn, targetGroupsIn } from '../../../model/kinds/balancing/listeners.js';
import { loadBalancer as model } from '../../../model/kinds/balancing/load-balancer.js';
import { type Fields, fieldTable, type Spec } from '../../../model/kinds/index.js';
import { writeSettings } from '../../../model/setting.js';
import { internetOf } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import { type Draft, isCall, type Relations, relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { elbv2Tags } from '../../contract/ownership.js';
import { diffSet } from '../../sets/diff-set.js';
import { swapsOnlyZone } from '../../sets/subnets.js';
import { autoCertificate, certificatesSought, orderAroundCertificates } from '../certificates/listeners.js';
import { orderAroundNames, ownAliasRecords } from '../dns/balancers.js';
import { ipv6RangesOf } from '../network/keys.js';
import { orDefaultGroup, swapGroups } from '../security/group-swap.js';
import { attributesToSet, checkAttributeKeys, givenAttributes, splitAttributes } from './attributes.js';
import { deleteBalancer } from './balancers/deletion.js';
import { openWayToProviders } from './balancers/egress.js';
import { inheritExtras, poolInput, privateLinkInput } from './balancers/extras.js';
import { openTargets } from './balancers/openings.js';
import { checkPlacement } from './balancers/placement.js';
import { elasticIpsOf, moveSubnets, subnetInput } from './balancers/subnet-moves.js';
import { resolveSubnets, showSubnets } from './balancers/subnets.js';
import { setWebAcl } from './balancers/web-acl.js';
import { hasAllowFrom, ownGroup, resolveGroups } from './balancers/wiring.js';
import { drawBalancer } from './drawing.js';
import { requireLocal } from './foreign-arns.js';
import { balancerActive } from './keys.js';
import { passOnListeners } from './listeners/extras.js';
import { hostListeners, listenerParts, observeListeners, withClaimedCertificates } from './listeners/host.js';
import { listenersIgnoring } from './listeners/ignored.js';
import { resolveListeners } from './listeners/resolve.js';
import { forgetSettings } from './listeners/setting-steps.js';
import { changeListeners, comparable } from './listeners/steps.js';
import { showListeners } from './listeners/text.js';
import { isIpv6Group } from './targets/families.js';

type Balancer = Fields<'LoadBalancer'>;
type Steps = Drafter<'LoadBalancer'>;

const MOST_ATTRIBUTES_A_CALL = 20;

/** A network load balancer can have no group at all, which `securityGroups: []` asks for. */
const hasOwnGroup = (spec: Spec<'LoadBalancer'>) =>
  hasAllowFrom(spec) && !(spec.type === 'network' && spec.securityGroups?.length === 0);

const passOnAttributes = (predecessor: Balancer, successor: Balancer) =>
  splitAttributes(predecessor.attributes, balancerAttributes(predecessor), balancerAttributes(successor));

/** AWS picks a private address where none is given. */
const observeSubnets = ({ subnets }: Balancer, wanted: Balancer) =>
  subnets.map(({ privateIp, ...mapping }) =>
    wanted.subnets.some((one) => one.zone === mapping.zone && one.privateIp) ? { ...mapping, privateIp } : mapping,
  );

function awaitActive(steps: Steps): Draft | undefined {
  if (steps.live && steps.live.facts.state !== 'provisioning') return undefined;
  const keep = steps.live ? undefined : 'required';
  return steps.wait(
    'wait until it is active',
    'balancerActive',
    { balancer: steps.id },
    { stage: 'join', keep, readies: [balancerActive(steps.id)] },
  );
}

const hasIpv6Targets = ({ listeners }: Balancer, steps: Steps) =>
  listeners.flatMap(targetGroupsIn).some((id) => isIpv6Group(id, steps));

function setAddressType(existing: Balancer, wanted: Balancer, steps: Steps, after: Relations['after']): Draft {
  const IpAddressType = wanted.ipAddressType;
  if (IpAddressType === 'ipv4' && existing.extras?.sourceNat) {
    steps.refuse('/spec/ipAddressType', 'It uses source NAT, which needs IPv6.', 'Turn that off in AWS first.');
  }
  if (IpAddressType === 'ipv4' && hasIpv6Targets(existing, steps)) {
    const cause = 'It still sends to IPv6 targets, which it would cut off before the IPv4 ones are healthy.';
    steps.refuse('/spec/ipAddressType', cause, 'Move it to IPv4 targets first, in an apply of its own.');
  }
  const input = { LoadBalancerArn: steps.id, IpAddressType };
  return steps.call(`serve ${IpAddressType}`, 'elbv2:SetIpAddressType', input, {
    after,
    ...(IpAddressType === 'ipv4'
      ? { releases: ipv6RangesOf(existing.subnets) }
      : { uses: ipv6RangesOf(wanted.subnets) }),
    drops: IpAddressType === 'ipv4' ? describeIpv6(existing.extras) : [],
    hazards: { 'address-change': IpAddressType !== 'dualstack' && `keeps only the addresses of ${IpAddressType}` },
  });
}

/**
 * While a load balancer has IPv6 addresses, each of its subnets needs an IPv6 range. So it gives those addresses up
 * before it moves, and gets them afterwards. Returns the step that changes the address type, if any does.
 */
function moveAddresses(existing: Balancer, wanted: Balancer, steps: Steps): Draft | undefined {
  const active = awaitActive(steps);
  const move = (ready?: Draft) => steps.changing('subnets', () => moveSubnets(existing, wanted, steps, ready));
  const retype = (after: Relations['after']) =>
    existing.ipAddressType === wanted.ipAddressType
      ? undefined
      : steps.changing('ipAddressType', () => setAddressType(existing, wanted, steps, after));
  if (wanted.ipAddressType !== 'ipv4') return retype(move(active));
  const retyped = retype([active]);
  move(retyped ?? active);
  return retyped;
}

/** Every call repeats the exemption of PrivateLink traffic, so that it is not reset. No create call can give it. */
function setSecurityGroups(existing: Balancer, wanted: Balancer, steps: Steps): void {
  const extras = wanted.extras?.exemptsPrivateLink ? wanted.extras : existing.extras;
  const set = (summary: string, SecurityGroups: Id[] | undefined, relations: Relations) => {
    const input = { LoadBalancerArn: steps.id, SecurityGroups, ...privateLinkInput(extras) };
    return steps.call(summary, 'elbv2:SetSecurityGroups', input, relations);
  };
  if (differs(existing.securityGroups, wanted.securityGroups))
    swapGroups(existing.securityGroups ?? [], wanted.securityGroups ?? [], steps, set);
  else if (extras?.exemptsPrivateLink && !existing.extras?.exemptsPrivateLink)
    set('exempt PrivateLink traffic', wanted.securityGroups, { stage: 'open' });
}

function setAttributes(existing: Balancer, wanted: Balancer, steps: Steps, retyped: Draft | undefined): void {
  const changed = attributesToSet(existing, wanted, steps);
  // AWS takes the keys under ipv6 only once the load balancer has such addresses.
  const needsIpv6 = retyped && changed.some(({ Key }) => Key.startsWith('ipv6.'));
  const relations: Relations = needsIpv6 ? { after: [retyped] } : { stage: 'join' };
  for (const Attributes of chunks(changed, MOST_ATTRIBUTES_A_CALL)) {
    const input = { LoadBalancerArn: steps.id, Attributes };
    steps.call('set attributes', 'elbv2:ModifyLoadBalancerAttributes', input, relations);
  }
}

export const loadBalancer: KindDiff<'LoadBalancer'> = {
  uses: certificatesSought,
  ownership: {
    ...elbv2Tags,
    release(live, steps) {
      const forgotten = hostListeners(live, live.fields.listeners, steps).flatMap((listener) =>
        [listener, ...listener.rules].map((holder) => forgetSettings(holder, listener.port, steps)),
      );
      const released = elbv2Tags.release(live, steps);
      return released && relate(released, { after: forgotten });
    },
  },
  uncompared: ['extras'],

  companions: (declared) => [
    ...(hasOwnGroup(declared.spec) ? [ownGroup(declared)] : []),
    ...ownAliasRecords(declared),
    ...autoCertificate(declared),
  ],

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
    requireLocal(spec.webAcl, '/spec/webAcl', scope);
    if (attributes) checkAttributeKeys(attributes, balancerAttributes(spec), scope);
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

  observe: (live, wanted, scope) => ({
    ...live.fields,
    subnets: observeSubnets(live.fields, wanted),
    listeners: observeListeners(live, wanted.listeners, scope),
    attributes:
      wanted.attributes && givenAttributes(live.fields.attributes, wanted.attributes, balancerAttributes(live.fields)),
  }),

  ignoring: (paths, wanted, found, scope) => ({
    ...wanted,
    listeners: listenersIgnoring(paths, wanted.listeners, found.listeners, scope),
  }),

  parts: ({ listeners }, scope) => listenerParts(listeners, scope),

  forces(live, wanted) {
    if (wanted.type !== 'network' || live.fields.type !== 'network') return [];
    return [
      // A network load balancer has security groups from its creation on, or never.
      ...(!live.fields.securityGroups?.length !== !wanted.securityGroups?.length ? ['securityGroups'] : []),
      ...(swapsOnlyZone(observeSubnets(live.fields, wanted), wanted.subnets) ? ['subnets'] : []),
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

  openings: (wanted, scope) => [...openTargets(wanted, scope), ...openWayToProviders(wanted, scope)],

  create(wanted, steps) {
    const input = {
      Name: steps.awsName,
      ...writeSettings(model.fields, wanted),
      ...subnetInput(wanted.subnets, wanted.extras),
      ...poolInput(wanted.extras),
      SecurityGroups: orNothing(wanted.securityGroups ?? []),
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
    const webAcl = wanted.webAcl && false;
    return { ...withAttributes(fieldTable('LoadBalancer'), wanted), webAcl, listeners: [], extras: undefined };
  },

  update(existing, wanted, steps) {
    checkPlacement(wanted, steps.live?.fields, steps);
    const retyped = moveAddresses(existing, wanted, steps);
    steps.changing('securityGroups', () => setSecurityGroups(existing, wanted, steps));
    setAttributes(existing, wanted, steps, retyped);
    const associated = steps.changing('webAcl', () => setWebAcl(existing, wanted, steps));
    const listeners = steps.live ? hostListeners(steps.live, wanted.listeners, steps) : [];
    const drafted = steps.fromNow();
    const goal = withClaimedCertificates(wanted.listeners, listeners);
    steps.changing('listeners', () => changeListeners(listeners, goal, steps));
    for (const call of drafted().filter(isCall))
      relate(call, { after: [associated, hasIpv6Targets(wanted, steps) ? retyped : undefined] });
    const found = certificatesOn(steps.live?.fields.listeners ?? []);
    orderAroundCertificates(drafted(), found, certificatesOn(goal));
    orderAroundNames(drafted(), steps.id, steps);
    if (!differs(comparable(existing.listeners), comparable(wanted.listeners))) steps.needsNoStep('listeners');
  },

  delete: deleteBalancer,

  show: ({ subnets, listeners }) => ({ subnets: showSubnets(subnets), ...showListeners(listeners) }),
  hidden: ['vpc', 'listeners'],
  ordered: / rules$/,

  draw: drawBalancer,
};
