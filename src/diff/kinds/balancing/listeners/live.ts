/** A load balancer's listeners and rules as they are in AWS, each with its ARN. */
import { LISTENER_ATTRIBUTES } from '../../../../model/kinds/balancing/attribute-tables.js';
import { unusualAttributes } from '../../../../model/kinds/balancing/attributes.js';
import type { Listener, ListenerRule } from '../../../../model/kinds/balancing/listeners.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Scope } from '../../../contract/scope.js';

export type LiveRule = ListenerRule & { arn: string; priority: number };

export interface LiveListener extends Listener {
  arn: string;
  rules: LiveRule[];
  /** The list beside the default certificate, which may hold that one too. */
  extraCertificates: string[];
}

export function liveListeners({ fields, facts }: Resource<'LoadBalancer'>): LiveListener[] {
  return fields.listeners.map((listener) => {
    const { arn = '', rules = [], extraCertificates = [] } = facts.listeners[listener.port] ?? {};
    const withId = (rule: ListenerRule, index: number) => ({ ...rule, arn: '', priority: 0, ...rules[index] });
    return { ...listener, arn, extraCertificates, rules: listener.rules.map(withId) };
  });
}

/** Tags take a read of their own, which is worth making only for what is about to go. */
export const withTags = <T extends LiveRule | LiveListener>(one: T, scope: Scope): T => ({
  ...one,
  extras: { ...one.extras, tags: scope.check('listenerTags', one.arn) },
});

/** With its attributes and its tags, and those of its rules. */
export function inFull(listener: LiveListener, scope: Scope): LiveListener {
  const attributes = unusualAttributes(scope.check('listenerAttributes', listener.arn), LISTENER_ATTRIBUTES);
  const rules = listener.rules.map((rule) => withTags(rule, scope));
  return withTags({ ...listener, rules, extras: { ...listener.extras, attributes } }, scope);
}

/** For a call that sets the action of a rule or, with no rule, the listener's own. */
export const holderOf = (listener: LiveListener, rule?: LiveRule) => ({
  listener: listener.arn,
  rule: rule?.arn,
  protocol: listener.protocol,
  extras: (rule ?? listener).extras,
});
