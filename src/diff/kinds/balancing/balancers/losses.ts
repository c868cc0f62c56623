/** What a network or application load balancer has that its successor will lack. */

import { sortedSet } from '../../../../model/collections.js';
import { guardsIn } from '../../../../model/kinds/balancing/balancer-extras.js';
import type { Listener } from '../../../../model/kinds/balancing/listeners.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Drafter } from '../../../contract/drafter.js';
import { type Losses, passOnListeners } from '../listeners/extras.js';

type Steps = Drafter<'LoadBalancer'>;

/** trueup has no permission to associate a web ACL, since that would also let it swap one for a weaker. */
function lostWebAcl({ id, fields }: Resource<'LoadBalancer'>, steps: Steps): string[] {
  const acl = fields.type === 'application' && steps.check('webAcl', id);
  const { current } = steps.node;
  const hasItsOwn = acl && current?.fields.type === 'application' && steps.check('webAcl', current.id);
  return acl && !hasItsOwn ? [`the web ACL ${acl}`] : [];
}

/** Only a dual-stack network load balancer can have rules, and no manifest can give it any. */
const lostNetworkRules = ({ fields, facts }: Resource<'LoadBalancer'>, steps: Steps): string[] =>
  Object.entries(fields.type === 'network' && fields.ipAddressType !== 'ipv4' ? facts.listeners : {}).flatMap(
    ([port, { arn }]) =>
      (steps.check('rulePriorities', arn) ?? []).map((priority) => `rule ${priority} of listener ${port}`),
  );

/** With no state file, what a successor takes over is known only from its predecessor and from the running plan. */
function warnOfGap(listeners: Listener[], steps: Steps): void {
  const guards = sortedSet(listeners.flatMap((one) => [one, ...one.rules]).flatMap(({ extras }) => guardsIn(extras)));
  if (guards.length === 0) return;
  const cause = `It goes before its successor can take its awsName. If the apply stops in between, the next will not know of`;
  steps.warn(`${cause} ${guards.join(' and ')}. Another awsName avoids that.`);
}

export function lossesOfPredecessor(live: Resource<'LoadBalancer'>, steps: Steps): Losses {
  const { listeners, drops, exposures } = passOnListeners(live, steps.node.wanted?.listeners ?? [], steps);
  if (steps.graph.holdsWantedName(live.id)) warnOfGap(listeners, steps);
  const acl = lostWebAcl(live, steps);
  const units = steps.check('reservedCapacity', live.id);
  return {
    drops: [
      ...drops,
      ...acl,
      ...lostNetworkRules(live, steps),
      ...(units ? [`the reserved capacity of ${units} units`] : []),
    ],
    exposures: [...exposures, ...acl.map((noun) => `its successor lacks ${noun} until you associate it`)],
  };
}
