/** How an application load balancer splits its requests among target groups, now or at any time in the past. */
import type { Action, ForwardActionConfig, RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import { canonical, sum, type Table } from '../data.js';
import type { Routing } from '../node-state.js';

/** The part of some requests that each target group gets, by ARN. */
export type Shares = Table<number>;

const forwardIn = (actions: Action[]): ForwardActionConfig | undefined =>
  actions.find(({ ForwardConfig }) => ForwardConfig)?.ForwardConfig;

/** For how many milliseconds these actions keep a client with the target group that it first met. */
export function pinTimeOf(actions: Action[]): number {
  const { Enabled, DurationSeconds = 0 } = forwardIn(actions)?.TargetGroupStickinessConfig ?? {};
  return Enabled ? 1000 * DurationSeconds : 0;
}

function weightsOf(actions: Action[]): Shares {
  const tuples = forwardIn(actions)?.TargetGroups ?? [];
  const total = sum(tuples.map(({ Weight = 1 }) => Weight));
  return Object.fromEntries(tuples.map(({ TargetGroupArn, Weight = 1 }) => [TargetGroupArn, Weight && Weight / total]));
}

/** No name under `.invalid` resolves (RFC 2606), so a rule for such hosts alone gets no request. */
const canMatch = ({ conditions }: { conditions: RuleCondition[] }): boolean =>
  !conditions.some(
    ({ HostHeaderConfig: hosts }) => hosts?.Values?.length && hosts.Values.every((one) => one.endsWith('.invalid')),
  );

/** The actions of each listener and rule that forwards, by a key that outlasts a change of those actions. */
function routesOf({ listeners }: Routing): Map<string, Action[]> {
  const routes = listeners.flatMap(({ port, defaultActions, rules }) =>
    [{ conditions: [], actions: defaultActions }, ...rules.filter(canMatch)].map(
      ({ conditions, actions }) => [canonical([port, conditions]), actions] as const,
    ),
  );
  return new Map(routes.filter(([, actions]) => forwardIn(actions)));
}

export const groupsIn = (routing: Routing): string[] =>
  [...routesOf(routing).values()].flatMap((actions) => Object.keys(weightsOf(actions)));

/**
 * Under stickiness, clients got their pins evenly over the last `pinTime`, by the weights of that moment. A pin holds
 * while its group stays in the action, even at weight 0. Everyone else follows the present weights.
 */
function sharesOfRoute(newestFirst: Routing[], route: string, actions: Action[], time: number): Shares {
  const [weights, pinTime] = [weightsOf(actions), pinTimeOf(actions)];
  if (pinTime === 0) return weights;
  const pinned: Shares = {};
  let staying = Object.keys(weights);
  for (const [index, routing] of newestFirst.entries()) {
    const then = routesOf(routing).get(route) ?? [];
    const start = Math.max(newestFirst[index + 1]?.until ?? -Infinity, time - pinTime);
    const end = Math.min(routing.until ?? time, time);
    if (end < start || pinTimeOf(then) === 0) break;
    const given = weightsOf(then);
    staying = staying.filter((arn) => arn in given);
    for (const arn of staying) pinned[arn] = (pinned[arn] ?? 0) + ((given[arn] ?? 0) * (end - start)) / pinTime;
  }
  const free = 1 - sum(Object.values(pinned));
  return Object.fromEntries(Object.entries(weights).map(([arn, share]) => [arn, (pinned[arn] ?? 0) + free * share]));
}

/** The split of each listener and rule that forwards. The nodes keep to an old version for as long as they may. */
export function sharesAt(routings: Routing[], time: number): Shares[] {
  const index = routings.findIndex(({ until = Infinity }) => time < until);
  const inForce = routings[index];
  if (!inForce) return [];
  const newestFirst = routings.slice(0, index + 1).reverse();
  return [...routesOf(inForce)].map(([route, actions]) => sharesOfRoute(newestFirst, route, actions, time));
}
