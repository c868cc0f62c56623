import type { Id } from '../../../../model/id.js';
import type { Drafter } from '../../../contract/drafter.js';
import { ownPoolsOf } from './attachments.js';
import { targetsIn } from './health.js';
import { changeMembers, registryWithId } from './registry.js';

/**
 * Auto Scaling never registers a member again that someone has deregistered. Where that has emptied a target group which
 * is about to get traffic, the wait for its health could not end.
 */
export function registerLostMembers(group: Id, steps: Drafter): void {
  const members = ownPoolsOf(group, steps)
    .flatMap(({ current }) => (current?.fields.targetGroups.includes(group) ? current.facts.members : []))
    .flatMap(({ id, state }) => (state === 'InService' ? [{ id }] : []));
  const registry = members.length > 0 && targetsIn(group, steps).length === 0 && registryWithId(group, steps);
  if (!registry || steps.drafts.some(({ touches }) => touches?.includes(group))) return;
  changeMembers('register', members, registry, steps, () => ({ stage: 'join', touches: [group] }));
}
