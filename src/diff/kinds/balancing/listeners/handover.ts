/**
 * Moves traffic between target groups without a gap. AWS checks a group's targets only while a listener names it, so a
 * new group is first parked: added at weight 0 beside the groups that serve. It gets traffic once it is healthy.
 */

import { isDefined, sortBy, sumBy } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import {
  activeGroupsOf,
  type Forward,
  forwardsOf,
  groupsNamedBy,
  isHttp,
  type ListenerAction,
  MOST_GROUPS_AN_ACTION,
  type Protocol,
} from '../../../../model/kinds/balancing/listeners.js';
import { isUnused } from '../../../../model/kinds/balancing/targets.js';
import type { Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import { attachmentSlot, checksRunning } from '../keys.js';
import { hostOf } from '../senders.js';
import { ownPoolsOf } from '../targets/attachments.js';
import { groupsGettingTraffic, isServing, notDrainingIn, serves, targetsIn } from '../targets/health.js';
import { balancersOf, changeMembers, isNetworkGroup, registryWithId } from '../targets/registry.js';
import { healthGates } from '../targets/targets.js';

/** What happens to the action of one listener or rule. */
export interface ActionChange {
  /** The listener's present protocol. */
  protocol: Protocol;
  /** Undefined for an action that is being created. */
  existing?: ListenerAction | undefined;
  /** Undefined for an action that is being deleted. */
  wanted?: ListenerAction | undefined;
  /** What the action is set to in between, if any group is parked in it. */
  parked?: Forward;
  /** The action is someone else's, so nothing can be parked in it. */
  isOthers?: boolean;
}

const groupsSentTo = (actions: ListenerAction[]): Id[] => [...new Set(actions.flatMap(activeGroupsOf))];

function shareOf(group: Id, action: ListenerAction | undefined): number {
  const forward = action ? forwardsOf(action) : [];
  const own = forward.find(({ targetGroup }) => targetGroup === group)?.weight;
  return own ? own / sumBy(forward, ({ weight }) => weight) : 0;
}

/** Whether a network load balancer checks a group at weight 0 is not documented, so its targets have to tell. */
function isLeftUnchecked(group: Id, scope: Scope): boolean {
  if (!isNetworkGroup(group, scope) || !scope.graph.index(groupsGettingTraffic).has(group)) return false;
  const found = targetsIn(group, scope);
  return found.length > 0 && found.every(isUnused);
}

/** Comes before any wait for the parked group's health, which would take far longer to fail. */
function awaitChecks(group: Id, steps: Drafter): void {
  const relations = { stage: 'verify' as const, uses: [checksRunning(group)], readies: [checksRunning(group)] };
  steps.wait(`wait until AWS checks ${steps.label(group)}`, 'checked', { registry: group }, relations);
}

/**
 * Auto Scaling never registers a member again that someone has deregistered. Where that has emptied a target group which
 * is about to get traffic, the wait for its health could not end.
 */
function registerLostMembers(group: Id, steps: Drafter): void {
  const members = ownPoolsOf(group, steps)
    .flatMap(({ current }) => (current?.fields.targetGroups.includes(group) ? current.facts.members : []))
    .flatMap(({ id, state }) => (state === 'InService' ? [{ id }] : []));
  const registry = members.length > 0 && targetsIn(group, steps).length === 0 && registryWithId(group, steps);
  if (!registry || steps.drafts.some(({ touches }) => touches?.includes(group))) return;
  changeMembers('register', members, registry, steps, () => ({ stage: 'join', touches: [group] }));
}

/** Follows which target groups one load balancer's actions name, while their steps are drafted. */
export class Handover {
  /** The groups that get traffic now. */
  readonly #active: Set<Id>;
  /** The groups that AWS checks before any action switches, the parked ones included. */
  readonly #checkedEarly: Set<Id>;
  /** The groups that stay named until every action has been changed. */
  readonly #anchored: Set<Id>;
  /** The groups that AWS checks once the steps that are drafted so far have run. */
  readonly #checked: Set<Id>;
  /** The groups that are parked already, and that AWS does not check there. */
  readonly #unchecked: Set<Id>;

  /** The groups that a guest has checked through a probe, since it may not park them in others' actions. */
  readonly probed: Id[] = [];

  constructor(
    changes: ActionChange[],
    /** The groups of new listeners, which are made first. */
    ofNewListeners: Id[],
    private readonly steps: Drafter,
    private readonly mayProbe: boolean,
  ) {
    const namedBy = (action?: ListenerAction) => (action ? groupsNamedBy(action) : []);
    this.#active = new Set(changes.flatMap(({ existing }) => (existing ? activeGroupsOf(existing) : [])));
    const named = changes.flatMap(({ existing }) => namedBy(existing));
    this.#unchecked = new Set(named.filter((group) => !this.#active.has(group) && isLeftUnchecked(group, steps)));
    this.#checked = new Set(named.filter((group) => !this.#unchecked.has(group)));
    this.#checkedEarly = new Set([...this.#checked, ...ofNewListeners]);
    const lasting = changes.flatMap(({ existing, wanted }) =>
      namedBy(existing).filter((group) => !wanted || namedBy(wanted).includes(group)),
    );
    this.#anchored = new Set([...lasting, ...ofNewListeners]);
  }

  /** The groups that these actions send to and that get no traffic yet. */
  withoutTraffic(actions: ListenerAction[]): Id[] {
    return groupsSentTo(actions).filter((group) => !this.#active.has(group));
  }

  /** The groups without traffic, and those that have lost all their targets, which the plan registers again. */
  withoutTrafficOrTargets(actions: ListenerAction[]): Id[] {
    const isRefilled = (group: Id) =>
      Boolean(this.steps.graph.withId<'TargetGroup'>(group)?.wanted?.targets?.length) &&
      notDrainingIn(group, this.steps).length === 0;
    return groupsSentTo(actions).filter((group) => !this.#active.has(group) || isRefilled(group));
  }

  /** Getting traffic is no proof of health: it may come from a test port, or from a run that stopped half way. */
  #isUnproven(group: Id): boolean {
    return !this.#active.has(group) || !isServing(group, this.steps);
  }

  /** Relations for a step that sends `to` the requests which `sources` answer now. Parks the groups that need it. */
  takeOver(sources: ActionChange[], to: ListenerAction): Relations {
    const gains = (group: Id) => sources.some(({ existing }) => shareOf(group, existing) < shareOf(group, to));
    const unproven = activeGroupsOf(to).filter((group) => gains(group) && this.#isUnproven(group));
    const serving =
      unproven.length > 0 ? sources.filter(({ existing }) => existing && serves(existing, this.steps)) : [];
    if (serving.length === 0) return {};
    for (const group of unproven) registerLostMembers(group, this.steps);
    const parks = (group: Id) => !this.#unchecked.has(group) && serving.some((change) => this.#park(change, group));
    const uncheckable = unproven.filter(
      (group) => !this.#checkedEarly.has(group) && !parks(group) && !this.#probe(group),
    );
    if (uncheckable.length === 0) return { gatedBy: healthGates(unproven, this.steps) };
    const names = uncheckable.map((group) => this.steps.label(group)).join(' and ');
    return {
      hazards: {
        downtime: `AWS cannot check ${names} beside the group that serves now, so traffic switches unchecked`,
      },
    };
  }

  /** Groups that trade places would each be unnamed for a moment and lose their health, so they are parked first. */
  anchor(change: ActionChange): void {
    const { existing, wanted } = change;
    if (!existing || !wanted) return;
    const arriving = activeGroupsOf(wanted).filter((group) => this.#active.has(group) && !this.#anchored.has(group));
    for (const group of arriving) this.#park(change, group);
  }

  /** Relations for a step that sets an action. Call it in the order in which the steps run. */
  naming(action: ListenerAction): Relations {
    const first = groupsNamedBy(action).filter((group) => !this.#checked.has(group));
    for (const group of first) this.#checked.add(group);
    const elsewhere = first.flatMap((group) =>
      balancersOf(group, this.steps).map((balancer) => attachmentSlot(balancer, group)),
    );
    return { readies: first.map(checksRunning), occupies: elsewhere };
  }

  #probe(group: Id): boolean {
    if (!this.mayProbe) return false;
    this.probed.push(group);
    this.#checkedEarly.add(group);
    return true;
  }

  /** Returns false where AWS would refuse the group beside those that the action has. */
  #park(change: ActionChange, group: Id): boolean {
    const host = change.parked ?? change.existing;
    if (change.isOthers || !host || !('forward' in host) || host.forward.length >= MOST_GROUPS_AN_ACTION) return false;
    const referents = [...groupsNamedBy(host), group].map((id) => this.steps.withId('TargetGroup', id));
    const groups = referents.flatMap((one) => [one?.fields, one?.live?.fields].filter(isDefined));
    const kinds = groups.map((one) => (isHttp(one.protocol) ? one.protocolVersion : one.protocol));
    if (new Set(kinds).size > 1) return false;

    const forward = sortBy([...host.forward, { targetGroup: group, weight: 0 }], ({ targetGroup }) => targetGroup);
    // AWS takes several groups, one of them sticky, only if the action is sticky too.
    const isSticky = groups.some((one) => one.stickiness);
    if (isSticky && change.protocol === 'tls') return false;
    const briefly = isHttp(change.protocol) ? 1 : true;
    change.parked = { forward, stickiness: host.stickiness ?? (isSticky ? briefly : undefined) };
    if (!isHttp(change.protocol) && !this.#checkedEarly.has(group)) awaitChecks(group, this.steps);
    this.#checkedEarly.add(group);
    this.#anchored.add(group);
    return true;
  }
}

/** Relations for a step that removes these actions: it releases their target groups, but for those that `kept` names. */
export function releasingGroups(actions: ListenerAction[], steps: Drafter, kept?: ListenerAction): Relations {
  const releases = actions.flatMap(groupsNamedBy).filter((group) => !(kept && groupsNamedBy(kept).includes(group)));
  // To AWS it is the load balancer that holds a guest's groups.
  const host = hostOf(steps);
  return { releases, frees: releases.map((group) => attachmentSlot(host ?? steps.id, group)), onBehalfOf: host };
}
