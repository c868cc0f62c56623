/** Deletes a load balancer of either generation, once its successor's targets are healthy. */

import { sortedSet, without } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { guardsIn } from '../../../../model/kinds/balancing/balancer-extras.js';
import { inEffect } from '../../../../model/kinds/balancing/listener-settings.js';
import { actionsOf, type Listener, withTheirRules } from '../../../../model/kinds/balancing/listeners.js';
import { DELETION_PROTECTION } from '../../../../model/kinds/balancing/load-balancer.js';
import { isHealthy } from '../../../../model/kinds/balancing/targets.js';
import type { Resource } from '../../../../model/snapshot.js';
import { toAwsTags } from '../../../../model/tags.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { afterNamesLeave, handsOverByName } from '../../dns/balancers.js';
import { targetsHealthy } from '../keys.js';
import { type Losses, passOnListeners, showLosses } from '../listeners/extras.js';
import { releasingGroups } from '../listeners/handover.js';
import { hostListeners } from '../listeners/host.js';
import { hasClients } from '../listeners/live.js';
import { showOthersGoing } from '../listeners/neighbours.js';
import { groupsTakingOver, targetsIn } from '../targets/health.js';
import { detachPools } from '../targets/members.js';
import { classicNameOf } from '../targets/registry.js';
import type { Balancer } from '../targets/settling.js';
import { leavingFronts } from './fronts.js';
import { lostWebAcl } from './web-acl.js';

type Steps = Drafter<'LoadBalancer'>;

/** Only a dual-stack network load balancer can have rules, and no manifest can give it any. */
const lostNetworkRules = ({ fields, facts }: Resource<'LoadBalancer'>, steps: Steps): string[] =>
  Object.entries(fields.type === 'network' && fields.ipAddressType !== 'ipv4' ? facts.listeners : {}).flatMap(
    ([port, { arn }]) =>
      (steps.check('rulePriorities', arn) ?? []).map((priority) => `rule ${priority} of listener ${port}`),
  );

/** With no state file, what a successor takes over is known only from its predecessor and from the running plan. */
function warnOfGap(listeners: Listener[], steps: Steps): void {
  const guards = sortedSet(
    withTheirRules(listeners).flatMap((one) =>
      without(guardsIn(inEffect(one)), guardsIn(inEffect({ settings: one.settings }))),
    ),
  );
  if (guards.length === 0) return;
  const cause = `It goes before its successor can take its awsName. If the apply stops in between, the next will not know of`;
  steps.warn(`${cause} ${guards.join(' and ')}. Another awsName avoids that.`);
}

/** What a network or application load balancer has that its successor will lack. */
function lossesOfPredecessor(live: Resource<'LoadBalancer'>, steps: Steps): Losses {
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
    exposures: [...exposures, ...acl.map((noun) => `its successor lacks ${noun}, since webAcl does not name it`)],
  };
}

function refuseIfPublished({ id, fields, facts }: Resource<'LoadBalancer'>, steps: Steps): void {
  const services = fields.type === 'network' ? (steps.check('endpointServices', id) ?? []) : [];
  if (services.length === 0) return;
  const cause = `This plan would delete ${facts.dnsName}, which AWS refuses while the endpoint service ${services.join(' and ')} uses it.`;
  steps.refuse('/spec', cause, 'Take it out of that service first.');
}

/** Only a manifest that says `deletionProtection: false` lifts it. */
function liftProtection({ id, fields, facts }: Resource<'LoadBalancer'>, steps: Steps): Draft | undefined {
  if (!fields.deletionProtection) return undefined;
  if (steps.node.declared?.spec.deletionProtection === false) {
    const input = { LoadBalancerArn: id, Attributes: toAwsTags({ [DELETION_PROTECTION]: 'false' }) };
    return steps.call('lift deletion protection', 'elbv2:ModifyLoadBalancerAttributes', input);
  }
  const cause = `This plan would delete ${facts.dnsName}, which has deletion protection.`;
  steps.refuse('/spec/deletionProtection', cause, 'To go ahead, apply it with "deletionProtection: false".');
  return undefined;
}

/** What depends on a load balancer that is to go. */
interface Use {
  isServing: boolean;
  /** The registries that take over from it. */
  successors: Id[];
  isNameInUse?: boolean;
}

/** Relations for a delete call. It waits for its successor's health, and until the stack's names have left it. */
function cuttingOff(live: Balancer, { isServing, successors, isNameInUse = true }: Use, steps: Drafter): Relations {
  const { dnsName } = live.facts;
  const keepsClients = handsOverByName(live, steps);
  return {
    stage: 'leave',
    gatedBy: [...(isServing ? successors.map(targetsHealthy) : []), ...afterNamesLeave(live.id, steps)],
    hazards: {
      downtime: isServing && !keepsClients && `clients of ${dnsName} are cut off`,
      'address-change': isNameInUse && `${dnsName} goes away`,
    },
  };
}

/** A load balancer's interfaces outlast it for a while. Their description is all that ties them to it. */
function awaitInterfaces(arn: Id, deleted: Draft, steps: Drafter): void {
  const values = [`ELB ${arn.split(':loadbalancer/')[1]}`];
  steps.wait('wait for its interfaces to go', 'interfacesGone', { by: 'description', values }, { after: [deleted] });
}

export function deleteBalancer(live: Resource<'LoadBalancer'>, steps: Steps): void {
  const { id, fields } = live;
  const { wanted, current, predecessor } = steps.node;
  refuseIfPublished(live, steps);
  const unprotected = liftProtection(live, steps);
  const successors = groupsTakingOver(live, wanted?.listeners ?? [], steps);
  // Beside the current load balancer, one that never had a listener has had no clients.
  const isNameInUse = fields.listeners.length > 0 || !current;
  const relations = {
    ...cuttingOff(live, { isServing: hasClients(fields.listeners, steps), successors, isNameInUse }, steps),
    ...releasingGroups(fields.listeners.flatMap(actionsOf), steps),
    ...(fields.type === 'application' &&
      leavingFronts(
        fields.listeners.map(({ port }) => port),
        steps,
      )),
    after: [unprotected],
  };
  const deleted = steps.call('delete', 'elbv2:DeleteLoadBalancer', { LoadBalancerArn: id }, relations);
  showOthersGoing(deleted, hostListeners(live, wanted?.listeners ?? [], steps));
  if (live === predecessor) showLosses(deleted, lossesOfPredecessor(live, steps));
  awaitInterfaces(id, deleted, steps);
}

export function deleteClassicBalancer(
  live: Resource<'ClassicLoadBalancer'>,
  steps: Drafter<'ClassicLoadBalancer'>,
): void {
  const { id } = live;
  detachPools(live, steps);
  const targets = targetsIn(id, steps);
  const relations = {
    ...cuttingOff(live, { isServing: targets.some(isHealthy), successors: [steps.node.id] }, steps),
    deletes: [id],
    releases: targets.map((target) => target.id),
  };
  const deleted = steps.call('delete', 'elb:DeleteLoadBalancer', { LoadBalancerName: classicNameOf(id) }, relations);
  awaitInterfaces(id, deleted, steps);
}
