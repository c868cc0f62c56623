/** Elastic IPs and network interfaces, which one resource has at a time. */

import type { Id } from '../../../model/id.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Reference } from '../../../model/reference.js';
import { type Holder, internetOf, isResourceOf, type Resource } from '../../../model/snapshot.js';
import { type Draft, type Relations, relate } from '../../contract/draft.js';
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

type AddressSteps = Drafter<'Instance' | 'NetworkInterface'>;

/** How a call names an instance, or one of its interfaces. */
export type Addressee = { InstanceId: Id } | { NetworkInterfaceId: Id };

export function giveUpAddress(address: Id, steps: AddressSteps, relations: Relations): Draft {
  const input = { AssociationId: steps.live?.facts.addressAssociation };
  const draft = steps.call(`give up ${steps.label(address)}`, 'ec2:DisassociateAddress', input, relations);
  return relate(draft, { releases: [address] });
}

/** Returns the step that takes the wanted address. */
export function moveAddress(
  existing: Id | undefined,
  { elasticIp: wanted, vpc }: Addressed['fields'],
  holder: Addressee,
  steps: AddressSteps,
  after?: Draft,
): Draft | undefined {
  if (existing === wanted) return undefined;
  const dropped = existing
    ? giveUpAddress(existing, steps, {
        after: [after],
        // An account has few Elastic IPs, so the old one stays until the new one has been allocated.
        uses: wanted ? [wanted] : [],
        releases: [internetOf(vpc)],
        hazards: { 'address-change': `loses ${steps.withId('ElasticIp', existing)?.live?.facts.publicIp ?? existing}` },
      })
    : undefined;
  if (!wanted) return undefined;
  requireGateway(vpc, steps);
  const input = { AllocationId: wanted, ...holder, AllowReassociation: false };
  const relations: Relations = { stage: 'join', after: [dropped, after], uses: [internetOf(vpc)], takes: [wanted] };
  return steps.call(`take ${steps.label(wanted)}`, 'ec2:AssociateAddress', input, relations);
}
