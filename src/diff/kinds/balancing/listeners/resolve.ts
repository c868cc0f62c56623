/** A load balancer's listeners in normal form, checked against the target groups that they name. */
import { repeats, sortBy } from '../../../../model/collections.js';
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
import type { Graph } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { checkListener } from './checks.js';

const GROUP_PROTOCOLS: Record<Protocol, Protocol[]> = {
  tcp: ['tcp', 'tcp_udp'],
  tls: ['tcp', 'tls'],
  udp: ['udp', 'tcp_udp'],
  tcp_udp: ['tcp_udp'],
  http: ['http', 'https'],
  https: ['http', 'https'],
};

/** The first load balancer to name each group, by the group's address or id. */
const firstNamers = (_: Graph) => new Map<string, string>();

function resolveGroup(reference: Reference<'TargetGroup'>, protocol: Protocol, vpc: string, scope: Scope): string {
  const group = scope.one(reference);
  const { id, fields, live, node } = group;
  if (!fields) return id;
  const name = scope.label(id);
  scope.requireInVpc(vpc, [group], reference.at);
  if (!GROUP_PROTOCOLS[protocol].includes(fields.protocol)) {
    const fix = `Give the group the protocol ${GROUP_PROTOCOLS[protocol].join(' or ')}.`;
    scope.refuse(
      reference.at,
      `A ${protocol} listener cannot forward to ${name}, which speaks ${fields.protocol}.`,
      fix,
    );
  } else if (protocol === 'http' && fields.protocolVersion !== 'http1') {
    scope.refuse(
      reference.at,
      `${name} speaks ${fields.protocolVersion}, which AWS serves only over https.`,
      'Use an https listener.',
    );
  }

  const namers = scope.graph.memo(firstNamers);
  const key = node?.address ?? id;
  if (!namers.has(key)) namers.set(key, scope.node.address);
  const rival = live?.facts.balancers.find((balancer) => !scope.graph.withId(balancer)) ?? namers.get(key);
  if (rival !== scope.node.address) {
    scope.refuse(
      reference.at,
      `${name} already serves ${rival}, and a group can serve only one.`,
      'Declare a second group.',
    );
  }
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

export function resolveListeners(spec: Spec<'LoadBalancer'>, vpc: string, scope: Scope<'LoadBalancer'>): Listener[] {
  const listeners = spec.listeners.map((listener): Listener => {
    const protocol = protocolOf(listener, spec.type);
    const resolve = (action: ListenerAction<Reference<'TargetGroup'>>): ListenerAction => {
      if (!('forward' in action)) return action;
      const forward = action.forward.map(({ targetGroup, weight }) => ({
        targetGroup: resolveGroup(targetGroup, protocol, vpc, scope),
        weight: action.forward.length === 1 ? 1 : weight,
      }));
      for (const [{ targetGroup }, index] of repeats(forward, (to) => to.targetGroup)) {
        if (targetGroup)
          scope.refuse(
            action.forward[index]?.targetGroup.at ?? '',
            'This group is listed twice.',
            'Add up its weights.',
          );
      }
      const stickiness = action.stickiness && (isHttp(protocol) ? action.stickiness : true);
      const resolved = {
        forward: sortBy(forward, ({ targetGroup }) => targetGroup),
        stickiness: stickiness || undefined,
      };
      if (forward.length > 1) checkSharing(resolved, protocol, action.forward[0]?.targetGroup.at ?? '', scope);
      return resolved;
    };
    return {
      port: listener.port,
      protocol,
      certificates: certificateOrder(listener.certificates),
      sslPolicy: isSecure(protocol) ? (listener.sslPolicy ?? DEFAULT_SSL_POLICY) : undefined,
      action: resolve(listener.action),
      rules: listener.rules.map((rule) => ({ ...rule, action: resolve(rule.action) })),
    };
  });
  for (const [index, listener] of listeners.entries()) checkListener(listener, `/spec/listeners/${index}`, spec, scope);
  return sortBy(listeners, ({ port }) => port);
}
