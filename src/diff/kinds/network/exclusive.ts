/** Elastic IPs and network interfaces, which one resource has at a time. */
import type { Id } from '../../../model/id.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Reference } from '../../../model/reference.js';
import { type Holder, internetOf, isResourceOf, type Resource } from '../../../model/snapshot.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import { defineSlot } from '../../contract/keys.js';
import type { Referent } from '../../contract/references.js';
import type { Scope } from '../../contract/scope.js';
import { requireGateway } from './requirements.js';

const heldByTheStack = (graph: Graph) =>
  new Set(graph.nodes.flatMap(({ candidates }) => candidates.flatMap(({ holds }) => holds)));

/** What AWS is still removing from an Elastic IP, such as the last interface of a deleted load balancer. */
export function lingeringOn({ id, facts }: Resource<'ElasticIp'>, graph: Graph): Holder[] {
  if (!facts.user || graph.index(heldByTheStack).has(id)) return [];
  return graph.inquiry.ask('holders', id)?.filter(({ isGoing }) => isGoing) ?? [];
}

const useOf = defineSlot<[addressOrId: string]>('the use of');

/** Refuses an Elastic IP or an interface that another resource wants too, or that a stranger has as its `user`. */
export function claimExclusive({ id, node, live }: Referent, user: string | undefined, at: string, scope: Scope): Id {
  const { graph } = scope;
  const name = scope.label(id);
  if (id) scope.claim(useOf(node?.address ?? id), at, (rival) => `${rival} uses ${name} too.`, 'Give each its own.');
  const isLingering = () => live && isResourceOf(live, 'ElasticIp') && lingeringOn(live, graph).length > 0;
  if (user && !graph.index(heldByTheStack).has(id) && !isLingering())
    scope.refuse(at, `${name} is in use by ${user}, which is not this stack's.`, 'Free it there first.');
  return id;
}

export function resolveAddress(reference: Reference<'ElasticIp'> | undefined, scope: Scope): Id | undefined {
  if (!reference) return undefined;
  const address = scope.maybe(reference);
  return address && claimExclusive(address, address.live?.facts.user, reference.at, scope);
}

/** Records that trueup gave an instance or an interface its Elastic IP. */
export const ADDRESS_PART = 'elasticIp';

type Addressed = Resource<'Instance' | 'NetworkInterface'>;

/** The resource's Elastic IP, unless someone else associated it. */
export function observeAddress({ fields, tags }: Addressed, wanted: Addressed['fields'], { graph }: Scope) {
  const isOurs = wanted.elasticIp || isRecorded(tags, ADDRESS_PART) || graph.withId(fields.elasticIp);
  return isOurs ? fields.elasticIp : undefined;
}

/** An Elastic IP that someone else associated, as a noun: a successor will lack it. */
export function othersAddress(live: Addressed, wanted: Addressed['fields'], scope: Scope): string[] {
  return live.fields.elasticIp && !observeAddress(live, wanted, scope) ? [`the Elastic IP ${live.facts.publicIp}`] : [];
}

interface AddressChange {
  existing: Id | undefined;
  wanted: Id | undefined;
  association: Id | undefined;
  vpc: Id;
  holder: { InstanceId: Id } | { NetworkInterfaceId: Id };
}

/** Returns the step that takes the wanted address. */
export function moveAddress(
  { existing, wanted, association, vpc, holder }: AddressChange,
  steps: Drafter,
  after?: Draft,
): Draft | undefined {
  if (existing === wanted) return undefined;
  const dropped = existing
    ? steps.call(
        `give up ${steps.label(existing)}`,
        'ec2:DisassociateAddress',
        { AssociationId: association },
        {
          after: [after],
          // An account has few Elastic IPs, so the old one stays until the new one has been allocated.
          uses: wanted ? [wanted] : [],
          releases: [existing, internetOf(vpc)],
          hazards: {
            'address-change': `loses ${steps.withId('ElasticIp', existing)?.live?.facts.publicIp ?? existing}`,
          },
        },
      )
    : undefined;
  if (!wanted) return undefined;
  requireGateway(vpc, steps);
  return steps.call(
    `take ${steps.label(wanted)}`,
    'ec2:AssociateAddress',
    { AllocationId: wanted, ...holder, AllowReassociation: false },
    {
      stage: 'join',
      after: [dropped, after],
      uses: [internetOf(vpc)],
      takes: [wanted],
    },
  );
}
