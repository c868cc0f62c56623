import { Cloud } from './cloud.js';
import { copy, type Table } from './data.js';
import { everyTarget, unchecked } from './health.js';
import type { SandboxState } from './state.js';
import { SECONDS } from './timings.js';
import { passTime } from './transitions.js';

/** Resources by table and id. */
export type Inventory = Table<Table<unknown>>;

/** Drops what changes with time alone, and what only records the past. */
function forgetHistory(state: SandboxState): void {
  for (const target of everyTarget(state)) target.health = unchecked();
  Object.assign(state, { routings: undefined, services: undefined });
  for (const alarm of Object.values(state.alarms)) Object.assign(alarm, { state: undefined, recent: undefined });
  for (const prefixList of Object.values(state.prefixLists))
    Object.assign(prefixList, { state: undefined, stateMessage: undefined, versions: prefixList.versions.slice(-1) });
  for (const owner of [...Object.values(state.vpcs), ...Object.values(state.subnets)]) delete owner.associations;
  for (const template of Object.values(state.launchTemplates))
    template.versions = template.versions.filter(({ isDeleted }) => !isDeleted);
  for (const certificate of Object.values(state.certificates)) certificate.users = {};
  for (const zone of Object.values(state.hostedZones)) zone.changes = [];
  for (const group of Object.values(state.autoScalingGroups)) {
    Object.assign(group, { reconcileAt: undefined, retryAt: undefined, activities: [], refreshes: [] });
    for (const scheduled of Object.values(group.scheduledActions)) if (scheduled.recurrence) scheduled.startAt = 0;
  }
}

/** What the account holds once everything under way has finished, so that what is being deleted does not count. */
export function inventoryOf(current: SandboxState): Inventory {
  const state = copy(current);
  state.transitions = state.transitions.filter(({ kind }) => kind !== 'scheduledActionsRun');
  passTime(new Cloud(state, {}), state.now + 2 * SECONDS.listedAfterDeletion * 1000);
  forgetHistory(state);
  const { account, region, now, idCounter, transitions, lagging, clientTokens, hooks, targetGroupArns, ...tables } =
    state;
  return copy(tables);
}
