/** A load balancer's listeners and rules as they are in AWS, each with its ARN. */

import { listenerAttributes } from '../../../../model/kinds/balancing/attribute-tables.js';
import { unusualAttributes } from '../../../../model/kinds/balancing/attributes.js';
import {
  actionsOf,
  type Listener,
  type LiveListener,
  type LiveRule,
} from '../../../../model/kinds/balancing/listeners.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Scope } from '../../../contract/scope.js';
import { othersTagsOf } from '../../../contract/tags.js';
import { findOrigins, type Origins } from '../../../sets/listener-rules.js';
import { serves } from '../targets/health.js';

/** As if all their rules were the load balancer's own. */
export function liveListeners({ fields, facts }: Resource<'LoadBalancer'>): LiveListener[] {
  return fields.listeners.flatMap((listener) => {
    const ids = facts.listeners[listener.port];
    if (!ids) return [];
    const rules = listener.rules.flatMap((rule, index) => (ids.rules[index] ? { ...rule, ...ids.rules[index] } : []));
    return { ...listener, ...ids, rules, others: [], claims: [] };
  });
}

/** Whether any action of these listeners sends traffic to a healthy target. */
export const hasClients = (listeners: Listener[], scope: Scope): boolean =>
  listeners.flatMap(actionsOf).some((action) => serves(action, scope));

/** Which live rule each wanted one comes from. A target group and its successor have one address, so count as one. */
export const originsOf = (existing: LiveListener, wanted: Listener, { graph }: Scope, isShortOfRoom = false): Origins =>
  findOrigins(existing.rules, wanted.rules, { isShortOfRoom, nameOf: (id) => graph.withId(id)?.address ?? id });

/** Tags take a read of their own, which is worth making only for what is about to go. */
export const withTags = <T extends LiveRule | LiveListener>(one: T, scope: Scope): T => ({
  ...one,
  extras: { ...one.extras, tags: othersTagsOf(scope.check('listenerTags', one.arn) ?? {}) },
});

/** Adds the listener's attributes and tags, and the tags of its rules. */
export function inFull(listener: LiveListener, scope: Scope): LiveListener {
  const attributes = unusualAttributes(scope.check('listenerAttributes', listener.arn), listenerAttributes(listener));
  const rules = listener.rules.map((rule) => withTags(rule, scope));
  return withTags({ ...listener, rules, extras: { ...listener.extras, attributes } }, scope);
}
