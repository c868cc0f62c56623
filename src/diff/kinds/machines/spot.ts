/** An instance's persistent spot request, which would launch another instance unless it is cancelled first. */
import type { InstanceFields } from '../../../model/kinds/machines/instance.js';
import { PERSISTENT_PART, type SpotRequest } from '../../../model/kinds/machines/spot.js';
import { isRecorded, STACK_TAG } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';

type Instance = Resource<'Instance'>;

/** A new request may not be listed yet, and then the instance's tags tell. */
function requestOf({ facts, tags }: Instance, scope: Scope): SpotRequest {
  const found = facts.spotRequest && scope.check('spotRequest', facts.spotRequest);
  return found || { isStanding: isRecorded(tags, PERSISTENT_PART), isInterrupted: false };
}

/** Undefined where the request is left as found, which takes no read. */
const wantsPersistence = ({ tags }: Instance, { persistentSpot }: InstanceFields) =>
  persistentSpot ?? (isRecorded(tags, PERSISTENT_PART) ? false : undefined);

export function observeSpot(live: Instance, wanted: InstanceFields, scope: Scope): Partial<InstanceFields> {
  if (!live.fields.spot || wantsPersistence(live, wanted) === undefined) return {};
  const { isStanding, isInterrupted } = requestOf(live, scope);
  return { persistentSpot: isStanding, ...(isInterrupted && { state: wanted.state }) };
}

export function needsOtherRequest(live: Instance, wanted: InstanceFields, scope: Scope): boolean {
  const { persistentSpot } = observeSpot(live, wanted, scope);
  return persistentSpot !== undefined && persistentSpot !== wantsPersistence(live, wanted);
}

export const requestLeftBehind = (live: Instance, wanted: InstanceFields, scope: Scope): string[] =>
  wantsPersistence(live, wanted) === undefined && requestOf(live, scope).isStanding
    ? ['its persistent spot request']
    : [];

/** The role may cancel only requests that carry the stack's name, so a renamed stack retags its own. */
export function tendRequest(live: Instance, wanted: InstanceFields, steps: Drafter): void {
  const id = live.facts.spotRequest;
  if (!id || !wanted.persistentSpot) return;
  const { isInterrupted, stack } = requestOf(live, steps);
  if (isInterrupted) steps.warn(`AWS has interrupted ${live.id}, and starts it again once it has capacity.`);
  const { name, renamedFrom } = steps.graph.desired.stack;
  if (stack && stack === renamedFrom)
    steps.call('tag its spot request', 'ec2:CreateTags', { Resources: [id], Tags: toAwsTags({ [STACK_TAG]: name }) });
}

/** Cancelling terminates an instance that is stopped, so `relations` have to be those of its termination. */
export function cancelRequest(live: Instance, steps: Drafter, relations: Relations): Draft | undefined {
  const id = live.facts.spotRequest;
  const { isStanding, instance = live.id } = requestOf(live, steps);
  if (!id || !isStanding) return undefined;
  if (instance !== live.id)
    steps.warn(`Its spot request has launched ${instance} in place of ${live.id}. Terminate that once this has run.`);
  const input = { SpotInstanceRequestIds: [id] };
  return steps.call('cancel its spot request', 'ec2:CancelSpotInstanceRequests', input, relations);
}
