/** The paths into listeners that `lifecycle.ignore` leaves as found, for what another tool moves. */

import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import {
  forwardsOf,
  isSecure,
  type Listener,
  type ListenerAction,
  type ListenerRule,
} from '../../../../model/kinds/balancing/listeners.js';
import type { Scope } from '../../../contract/scope.js';

/**
 * A target group's successor takes over its weight, and a group that is new to the action gets none. Where that leaves no
 * weight at all, the manifest's apply.
 */
function withFoundWeights(wanted: ListenerAction, found: ListenerAction | undefined, { graph }: Scope): ListenerAction {
  if (!found || !('forward' in wanted) || wanted.forward.length === 1) return wanted;
  const weightOf = (group: Id) =>
    Math.max(
      0,
      ...forwardsOf(found).flatMap(({ targetGroup, weight }) =>
        (graph.withId(targetGroup)?.id ?? targetGroup) === group ? weight : [],
      ),
    );
  const forward = wanted.forward.map(({ targetGroup }) => ({ targetGroup, weight: weightOf(targetGroup) }));
  return forward.some(({ weight }) => weight > 0) ? { ...wanted, forward } : wanted;
}

export const rulesWithFoundWeights = (wanted: ListenerRule[], found: ListenerRule[], scope: Scope): ListenerRule[] =>
  wanted.map((rule) => {
    const match = found.find(({ conditions }) => !differs(conditions, rule.conditions));
    return { ...rule, action: withFoundWeights(rule.action, match?.action, scope) };
  });

/** A listener that is not there yet is made as its manifest says. */
export const listenersIgnoring = (paths: string[], wanted: Listener[], found: Listener[], scope: Scope): Listener[] =>
  wanted.map((listener) => {
    const match = found.find(({ port }) => port === listener.port);
    if (!match) return listener;
    const ignores = (path: string) => paths.includes(`listeners.${path}`);
    const keepsCertificates = ignores('certificates') && isSecure(listener.protocol) && isSecure(match.protocol);
    return {
      ...listener,
      ...(keepsCertificates && { certificates: match.certificates }),
      ...(ignores('forward.weight') && { action: withFoundWeights(listener.action, match.action, scope) }),
      ...(ignores('rules.forward.weight') && { rules: rulesWithFoundWeights(listener.rules, match.rules, scope) }),
      ...(ignores('rules') && { rules: match.rules }),
    };
  });
