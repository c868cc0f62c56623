/** The listeners and rules in which a canary gets its share of the traffic. */
import { without } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import {
  type Forward,
  groupsNamedBy,
  isHttp,
  type LiveListener,
  type LiveRule,
  MOST_GROUPS_AN_ACTION,
} from '../../../../model/kinds/balancing/listeners.js';
import type { Graph, Node } from '../../../contract/graph.js';
import { Scope } from '../../../contract/scope.js';
import { allToStable, divided, type Succession, sendsTo, shareIn } from '../../../sets/weights.js';
import { visit } from '../../balancing/guests/visit.js';
import { liveListeners } from '../../balancing/listeners/live.js';
import { ruleName } from '../../balancing/listeners/text.js';

/** AWS takes a sticky group beside another only in a sticky action. This is the least that it can be. */
const BRIEFLY = 1;

interface Site {
  /** The load balancer or the `ListenerRules` that has it. */
  sender: Node;
  balancer: Id;
  listener: LiveListener;
  /** Undefined for the listener's own action. */
  rule?: LiveRule;
}

export interface Place extends Site {
  /** As it is now. */
  action: Forward;
  groups: Succession;
  /** For how long the target group keeps a client on one target, if it does. */
  sessionSeconds: number | undefined;
}

/** Every action that the stack has, and whose load balancer stays. */
function sites(graph: Graph): Site[] {
  const own = graph.declaredOf('LoadBalancer').flatMap((sender) =>
    (sender.current ? liveListeners(sender.current) : []).flatMap((listener) => {
      const site = { sender, balancer: sender.id, listener };
      return [site, ...listener.rules.map((rule) => ({ ...site, rule }))];
    }),
  );
  const guests = graph.declaredOf('ListenerRules').flatMap((sender) => {
    const found = sender.current && visit(sender.current.fields, sender.current, new Scope(graph, sender));
    return found?.listener.rules.map((rule) => ({ sender, balancer: found.host.id, listener: found.listener, rule }));
  });
  return [...own, ...guests.flatMap((site) => site ?? [])];
}

export function placesOf(groups: Succession, scope: Scope): Place[] {
  const both = [groups.stable, groups.next].flatMap((id) => scope.withId('TargetGroup', id)?.fields ?? []);
  const sessionSeconds = both.findLast(({ stickiness }) => stickiness)?.stickiness?.duration;
  return scope.graph.index(sites).flatMap((site) => {
    const { action } = site.rule ?? site.listener;
    return 'forward' in action && sendsTo(action.forward, groups) ? { ...site, action, groups, sessionSeconds } : [];
  });
}

/** Why weights cannot give the successor this share here, if they cannot. */
export function obstacleIn({ action, groups, listener }: Place, share: number | undefined, scope: Scope) {
  const [stable, next] = [groups.stable, groups.next].map((id) => scope.withId('TargetGroup', id)?.fields);
  const others = without(groupsNamedBy(action), groups.family);
  const changing = others.find((id) => scope.graph.isRetiring(id));
  const where = `listener ${listener.port}`;
  if (!isHttp(listener.protocol) || stable?.protocolVersion !== next?.protocolVersion)
    return `${where} cannot send to the old and the new target group at once`;
  if (changing) return `${where} shares its requests with ${scope.label(changing)}, which goes too`;
  if (others.length + 2 > MOST_GROUPS_AN_ACTION) return `${where} has no room for another target group`;
  const isTooFine = share && shareIn(divided(action.forward, groups, share), groups) === 0;
  return isTooFine ? `the weights of ${where} are too far apart to make ${share}% of` : undefined;
}

/** Once both sides get traffic, a client with a session stays on one of them. */
export function actionAt({ action, groups, sessionSeconds }: Place, share: number): Forward {
  const isOwn = !sessionSeconds || (action.stickiness !== undefined && action.stickiness !== BRIEFLY);
  const forSessions = share > 0 ? sessionSeconds : BRIEFLY;
  return { forward: divided(action.forward, groups, share), stickiness: isOwn ? action.stickiness : forSessions };
}

/** Whether AWS checks the successor here, and no canary that was given up still gets traffic. */
export function isParked({ action, groups }: Place): boolean {
  const named = groupsNamedBy(action);
  const abandoned = without(groups.family, [groups.stable, groups.next]);
  return named.includes(groups.next) && !abandoned.some((group) => named.includes(group));
}

/** The action as it was before any canary. */
export function actionBefore({ action, groups }: Place): Forward {
  const isUntouched = without(groups.family, [groups.stable]).every((id) => !groupsNamedBy(action).includes(id));
  const forward = allToStable(action.forward, groups);
  return isUntouched ? action : { forward, stickiness: forward.length > 1 ? action.stickiness : undefined };
}

export const nameOfPlace = ({ listener: { port }, rule }: Place): string =>
  rule ? ruleName(rule, port) : `listener ${port}`;
