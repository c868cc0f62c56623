/** An application load balancer as the target of a network one. */

import type { Id } from '../../../../model/id.js';
import { groupsNamedBy } from '../../../../model/kinds/balancing/listeners.js';
import { isBalancer, type Target } from '../../../../model/kinds/balancing/targets.js';
import type { Fields } from '../../../../model/kinds/index.js';
import type { Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import { targetedPort } from '../keys.js';
import { wantedSenders } from '../senders.js';

type Group = Pick<Fields<'TargetGroup'>, 'port' | 'healthCheck'>;

/** Only a full read has the listeners of someone else's. */
const balancerWithId = (key: Id, { graph }: Scope) => {
  const own = graph.withId<'LoadBalancer'>(key);
  return own
    ? graph.wantedBy(own)
    : graph.inquiry.find<'LoadBalancer', 'full'>('full', { kind: 'LoadBalancer', key })[0]?.fields;
};

export function checkBalancerTarget(target: Target, group: Group, scope: Scope): void {
  const { id, port = group.port } = target;
  const { type, listeners } = balancerWithId(id, scope) ?? {};
  if (!listeners) return;
  const { protocol, port: checked } = group.healthCheck;
  const checkPort = checked === 'traffic-port' ? port : checked;
  const name = scope.label(id);
  if (type !== 'application') {
    scope.refuse('/spec/targets', `${name} is a ${type} load balancer.`, 'Only an application one can be a target.');
  } else if (!listeners.some((one) => one.port === port)) {
    scope.refuse('/spec/targets', `${name} has no listener on port ${port}.`, 'Add one, or change the port.');
  } else if (!listeners.some((one) => one.port === checkPort && one.protocol === protocol)) {
    scope.warn(`Its health check will fail: ${name} has no ${protocol} listener on port ${checkPort}.`);
  }
}

/** For a step that closes these ports of the load balancer, which AWS refuses while a target group has it on one. */
export function leavingFronts(ports: number[], steps: Drafter): Pick<Relations, 'occupies'> {
  const { id, graph } = steps;
  const fronts = (steps.check('groupsInFront', id) ?? []).filter(({ port }) => ports.includes(port));
  for (const { group, port } of fronts) {
    const wanted = graph.withId<'TargetGroup'>(group)?.wanted;
    const isDropped = wanted?.targets?.every((target) => target.id !== id || (target.port ?? wanted.port) !== port);
    if (isDropped || graph.isRetiring(group)) continue;
    const cause = `Listener ${port} has to go, which AWS refuses while it is a target of ${steps.label(group)}.`;
    steps.refuse('/spec/listeners', cause, 'Take it out of that group first.');
  }
  return { occupies: ports.map((port) => targetedPort(id, port)) };
}

/** Counts the stack's own, since only those can be known without more reads. */
export function checkFrontCount({ targets = [] }: Fields<'TargetGroup'>, scope: Scope): void {
  for (const { id } of targets.filter((target) => isBalancer(target.id))) {
    const hasIt = (group: Id) =>
      scope.graph.withId<'TargetGroup'>(group)?.wanted?.targets?.some((one) => one.id === id);
    const { length } = wantedSenders(scope.graph).filter(({ actions }) => actions.flatMap(groupsNamedBy).some(hasIt));
    const cause = `${scope.label(id)} would be behind ${length} network load balancers, and AWS allows two.`;
    if (length > 2) scope.refuse('/spec/targets', cause, 'Give one of them several listeners.');
  }
}
