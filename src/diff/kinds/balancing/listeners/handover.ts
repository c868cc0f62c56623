/**
 * Moves traffic between target groups without a gap. AWS checks a group's targets only while a listener names it, so a
 * cold group is first parked at weight 0 beside the groups that serve, and gets traffic once it is healthy.
 */

import { isDefined, sortBy } from '../../../../model/collections.js';
import {
  activeGroupsOf,
  type Forward,
  forwardsOf,
  groupsNamedBy,
  isHttp,
  type ListenerAction,
  type Protocol,
} from '../../../../model/kinds/balancing/listeners.js';
import { isUnused } from '../../../../model/kinds/balancing/targets.js';
import type { Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import { attachmentSlot, checksPassed, checksRunning, targetsHealthy } from '../keys.js';
import { groupsGettingTraffic, isHealthy, serves, targetsIn } from '../targets/health.js';
import { registerLostMembers } from '../targets/lost-members.js';
import { isNetworkGroup, secondsToPass } from '../targets/registry.js';
import { healthWaitRelations } from '../targets/settling.js';

const MOST_GROUPS_AN_ACTION = 5;

/** A listener's or a rule's action on one load balancer. */
export interface ActionChange {
  /** The listener's, as it is now. */
  protocol: Protocol;
  /** Undefined for one that is being created. */
  existing?: ListenerAction | undefined;
  /** Undefined for one that is being deleted. */
  wanted?: ListenerAction | undefined;
  /** What it is set to in between, if any group is parked in it. */
  parked?: Forward;
}

function shareOf(group: string, action: ListenerAction | undefined): number {
  const forward = action ? forwardsOf(action) : [];
  const own = forward.find(({ targetGroup }) => targetGroup === group)?.weight;
  return own ? own / forward.reduce((sum, { weight }) => sum + weight, 0) : 0;
}

export const isServing = (group: string, scope: Scope): boolean => targetsIn(group, scope).some(isHealthy);

/** Whether a network load balancer checks a group at weight 0 is not documented, so its targets have to tell. */
function isLeftUnchecked(group: string, scope: Scope): boolean {
  if (!isNetworkGroup(group, scope) || !scope.graph.index(groupsGettingTraffic).has(group)) return false;
  const found = targetsIn(group, scope);
  return found.length > 0 && found.every(isUnused);
}

/** Comes before any wait for the parked group's health, which would take far longer to fail. */
function awaitChecks(group: string, steps: Drafter): void {
  const relations = { stage: 'verify' as const, uses: [checksRunning(group)], readies: [checksRunning(group)] };
  steps.wait(`wait until AWS checks ${steps.label(group)}`, 'checked', { registry: group }, relations);
}

export class Handover {
  readonly #fed: Set<string>;
  readonly #named: Set<string>;
  /** The groups that stay named until every action has been changed. */
  readonly #anchored: Set<string>;
  readonly #listened: Set<string>;
  /** The groups that are parked already, and that AWS does not check there. */
  readonly #unchecked: Set<string>;

  constructor(
    slots: ActionChange[],
    /** The groups of new listeners, which are made first. */
    fresh: string[],
    private readonly steps: Drafter,
  ) {
    const namedBy = (action?: ListenerAction) => (action ? groupsNamedBy(action) : []);
    this.#fed = new Set(slots.flatMap(({ existing }) => (existing ? activeGroupsOf(existing) : [])));
    const named = slots.flatMap(({ existing }) => namedBy(existing));
    this.#unchecked = new Set(named.filter((group) => !this.#fed.has(group) && isLeftUnchecked(group, steps)));
    this.#listened = new Set(named.filter((group) => !this.#unchecked.has(group)));
    this.#named = new Set([...this.#listened, ...fresh]);
    const lasting = slots.flatMap(({ existing, wanted }) =>
      namedBy(existing).filter((group) => !wanted || namedBy(wanted).includes(group)),
    );
    this.#anchored = new Set([...lasting, ...fresh]);
  }

  /** The groups that these actions feed and that get no traffic yet. */
  withoutTraffic(actions: ListenerAction[]): string[] {
    return [...new Set(actions.flatMap(activeGroupsOf))].filter((group) => !this.#fed.has(group));
  }

  /** Getting traffic is no proof of health: it may come from a test port, or from a run that stopped half way. */
  isCold(group: string): boolean {
    return !this.#fed.has(group) || !isServing(group, this.steps);
  }

  /** For a step that sends `to` the requests that `sources` answer now. Parks what it has to. */
  takeOver(sources: ActionChange[], to: ListenerAction): Relations {
    const gains = (group: string) => sources.some(({ existing }) => shareOf(group, existing) < shareOf(group, to));
    const cold = activeGroupsOf(to).filter((group) => gains(group) && this.isCold(group));
    const serving = cold.length > 0 ? sources.filter(({ existing }) => existing && serves(existing, this.steps)) : [];
    if (serving.length === 0) return {};
    for (const group of cold) registerLostMembers(group, this.steps);
    const parks = (group: string) => !this.#unchecked.has(group) && serving.some((slot) => this.#park(slot, group));
    const blind = cold.filter((group) => !this.#named.has(group) && !parks(group));
    if (blind.length === 0) return { gatedBy: healthGates(cold, this.steps) };
    const names = blind.map((group) => this.steps.label(group)).join(' and ');
    return {
      hazards: {
        downtime: `AWS cannot check ${names} beside the group that serves now, so traffic switches unchecked`,
      },
    };
  }

  /** Groups that trade places would each be unnamed for a moment, and lose their health. */
  anchor(slot: ActionChange): void {
    const { existing, wanted } = slot;
    if (!existing || !wanted) return;
    const arriving = activeGroupsOf(wanted).filter((group) => this.#fed.has(group) && !this.#anchored.has(group));
    for (const group of arriving) this.#park(slot, group);
  }

  /** For a step that sets an action, in the order in which the steps run. */
  naming(action: ListenerAction): Relations {
    const first = groupsNamedBy(action).filter((group) => !this.#listened.has(group));
    for (const group of first) this.#listened.add(group);
    const elsewhere = first.flatMap((group) =>
      (this.steps.withId('TargetGroup', group)?.live?.facts.balancers ?? []).map((balancer) =>
        attachmentSlot(balancer, group),
      ),
    );
    return { readies: first.map(checksRunning), occupies: elsewhere };
  }

  #park(slot: ActionChange, group: string): boolean {
    const host = slot.parked ?? slot.existing;
    if (!host || !('forward' in host) || host.forward.length >= MOST_GROUPS_AN_ACTION) return false;
    const referents = [...groupsNamedBy(host), group].map((id) => this.steps.withId('TargetGroup', id));
    const groups = referents.flatMap((one) => [one?.fields, one?.live?.fields].filter(isDefined));
    const kinds = groups.map((one) => (isHttp(one.protocol) ? one.protocolVersion : one.protocol));
    if (new Set(kinds).size > 1) return false;

    const forward = sortBy([...host.forward, { targetGroup: group, weight: 0 }], ({ targetGroup }) => targetGroup);
    // AWS takes several groups, one of them sticky, only if the action is sticky too.
    const isSticky = groups.some((one) => one.stickiness);
    if (isSticky && slot.protocol === 'tls') return false;
    const briefly = isHttp(slot.protocol) ? 1 : true;
    slot.parked = { forward, stickiness: host.stickiness ?? (isSticky ? briefly : undefined) };
    if (!isHttp(slot.protocol) && !this.#named.has(group)) awaitChecks(group, this.steps);
    this.#named.add(group);
    this.#anchored.add(group);
    return true;
  }
}

/** What a step that relies on these groups is gated by. The stack's own groups wait for their health themselves. */
export function healthGates(groups: string[], steps: Drafter): string[] {
  for (const group of groups.filter((one) => !steps.graph.withId(one))) {
    if (steps.drafts.some(({ readies }) => readies?.includes(targetsHealthy(group)))) continue;
    steps.wait(
      `wait for healthy targets in ${group}`,
      'healthy',
      { registry: group, within: secondsToPass(group, steps) },
      {
        ...healthWaitRelations(group, steps),
        readies: [targetsHealthy(group), checksPassed(group)],
      },
    );
  }
  return groups.map(targetsHealthy);
}

/** For a step after which these actions are gone. */
export function releasingGroups(actions: ListenerAction[], steps: Drafter, kept?: ListenerAction): Relations {
  const releases = actions.flatMap(groupsNamedBy).filter((group) => !(kept && groupsNamedBy(kept).includes(group)));
  return { releases, frees: releases.map((group) => attachmentSlot(steps.id, group)) };
}
