import { repeats, sortBy } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import {
  certificateOrder,
  DEFAULT_SSL_POLICY,
  type Forward,
  isHttp,
  isSecure,
  type Listener,
  type ListenerAction,
  type Protocol,
} from '../../../../model/kinds/balancing/listeners.js';
import { protocolOf } from '../../../../model/kinds/balancing/load-balancer.js';
import type { Spec } from '../../../../model/kinds/index.js';
import type { Reference } from '../../../../model/reference.js';
import { defineSlot } from '../../../contract/keys.js';
import type { Scope } from '../../../contract/scope.js';
import { resolveCertificate } from '../../certificates/listeners.js';
import { othersBalancerOf } from '../senders.js';
import { checkListener } from './checks.js';

const GROUP_PROTOCOLS: Record<Protocol, Protocol[]> = {
  tcp: ['tcp', 'tcp_udp'],
  tls: ['tcp', 'tls'],
  udp: ['udp', 'tcp_udp'],
  tcp_udp: ['tcp_udp'],
  http: ['http', 'https'],
  https: ['http', 'https'],
};

/** A target group serves one load balancer. A group of the stack's own goes by its address, since its id may change. */
const groupSlot = defineSlot<[addressOrId: string]>('target group');

/** The listener that an action is for. */
interface Site {
  protocol: Protocol;
  vpc: Id;
  /** For a guest: the load balancer. */
  host?: Id;
}

function resolveGroup(reference: Reference<'TargetGroup'>, { protocol, vpc, host }: Site, scope: Scope): Id {
  const group = scope.one(reference);
  const { id, fields, node } = group;
  if (!fields) return id;
  const name = scope.label(id);
  const { at } = reference;
  scope.requireInVpc(vpc, [group], at);
  if (fields.targetType === 'lambda' && !isHttp(protocol)) {
    scope.refuse(at, `A ${protocol} listener cannot forward to the function in ${name}.`, 'Use type: application.');
  } else if (!GROUP_PROTOCOLS[protocol].includes(fields.protocol)) {
    const fix = `Give the group the protocol ${GROUP_PROTOCOLS[protocol].join(' or ')}.`;
    scope.refuse(at, `A ${protocol} listener cannot forward to ${name}, which speaks ${fields.protocol}.`, fix);
  } else if (fields.targetType === 'alb' && protocol !== 'tcp') {
    scope.refuse(at, `A ${protocol} listener cannot forward to the load balancer in ${name}.`, 'Use a tcp listener.');
  } else if (protocol === 'http' && fields.protocolVersion !== 'http1') {
    scope.refuse(
      at,
      `${name} speaks ${fields.protocolVersion}, which AWS serves only over https.`,
      'Use an https listener.',
    );
  }

  const isTakenBy = (rival: string) => `${name} already serves ${rival}, and a group can serve only one.`;
  const stranger = othersBalancerOf(group, scope.graph);
  if (stranger && stranger !== host) scope.refuse(at, isTakenBy(stranger), 'Declare a second group.');
  else scope.claim(groupSlot(node?.address ?? id), at, isTakenBy, 'Declare a second group.', host);
  return id;
}

function checkSharing({ forward, stickiness }: Forward, protocol: Protocol, at: string, scope: Scope): void {
  const groups = forward.flatMap(({ targetGroup }) => scope.withId('TargetGroup', targetGroup) ?? []);
  if (protocol === 'tls' && new Set(groups.flatMap(({ fields }) => fields?.protocol ?? [])).size > 1) {
    scope.refuse(at, 'A tls listener cannot share traffic between tcp and tls groups.', 'Give them one protocol.');
  }
  const sticky = groups.find(({ fields }) => fields?.stickiness);
  if (sticky && !stickiness) {
    const cause = `${scope.label(sticky.id)} is sticky, so AWS needs the choice among these groups to be sticky too.`;
    const fix =
      protocol === 'tls'
        ? 'A tls listener cannot be sticky, so remove the stickiness of the group.'
        : 'Add stickiness, in seconds, beside forward.';
    scope.refuse(at, cause, fix);
  }
}

export function resolveAction(
  action: ListenerAction<Reference<'TargetGroup'>>,
  site: Site,
  scope: Scope,
): ListenerAction {
  const { protocol } = site;
  if (!('forward' in action)) return action;
  const groups = action.forward.map(({ targetGroup, weight }) => ({
    id: resolveGroup(targetGroup, site, scope),
    at: targetGroup.at,
    weight,
  }));
  for (const [{ id, at }] of repeats(groups, (group) => group.id))
    if (id) scope.refuse(at, 'This group is listed twice.', 'Add up its weights.');
  const [first, second] = groups;
  const resolved: Forward = {
    forward: sortBy(groups, ({ id }) => id).map(({ id, weight }) => ({ targetGroup: id, weight: second ? weight : 1 })),
    stickiness: isHttp(protocol) || !action.stickiness ? action.stickiness : true,
  };
  if (first && second) checkSharing(resolved, protocol, first.at, scope);
  return resolved;
}

export function resolveListeners(spec: Spec<'LoadBalancer'>, vpc: Id, scope: Scope<'LoadBalancer'>): Listener[] {
  const listeners = spec.listeners.map((listener, index): Listener => {
    const at = `/spec/listeners/${index}/certificates`;
    const protocol = protocolOf(listener, spec.type);
    return {
      port: listener.port,
      protocol,
      certificates: certificateOrder(listener.certificates.map((choice) => resolveCertificate(choice, at, scope))),
      sslPolicy: isSecure(protocol) ? (listener.sslPolicy ?? DEFAULT_SSL_POLICY) : undefined,
      action: resolveAction(listener.action, { protocol, vpc }, scope),
      settings: listener.settings,
      rules: listener.rules.map((rule) => ({ ...rule, action: resolveAction(rule.action, { protocol, vpc }, scope) })),
    };
  });
  for (const [index, listener] of listeners.entries()) checkListener(listener, `/spec/listeners/${index}`, spec, scope);
  return sortBy(listeners, ({ port }) => port);
}
