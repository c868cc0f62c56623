/** AWS lets a sticky target group share an action with others only if that action is sticky too. */
import { actionsOf, groupsNamedBy, type Listener } from '../../../../model/kinds/balancing/listeners.js';
import type { Draft } from '../../../contract/draft.js';
import { mayTurnSticky } from '../keys.js';

/** Whichever of the `drafts` changes such an action, its groups may turn sticky once all of them are done. */
export function readyForStickiness(existing: Listener[], drafts: Draft[]): void {
  const states = existing
    .flatMap(actionsOf)
    .filter((action) => 'forward' in action && action.forward.length > 1 && !action.stickiness)
    .flatMap(groupsNamedBy)
    .map(mayTurnSticky);
  for (const draft of drafts) draft.readies = [...(draft.readies ?? []), ...states];
}
