/** Elastic IPs and network interfaces, which one resource has at a time. */
import { isDefined } from '../../../model/collections.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Reference } from '../../../model/reference.js';
import { type Holder, internetOf, type Resource } from '../../../model/snapshot.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import type { Referent } from '../../contract/references.js';
import type { Scope } from '../../contract/scope.js';
import { requireGateway } from './requirements.js';

const heldByTheStack = (graph: Graph) =>
  new Set(graph.nodes.flatMap(({ candidates }) => candidates.flatMap(({ holds }) => holds)));

/** The load balancer that had an address may be gone already, with nothing left of it but an interface. */
export function lingeringOn(id: string, graph: Graph): Holder[] {
  const [live] = id.startsWith('eipalloc-') ? (graph.inquiry.resources<'ElasticIp'>([id]) ?? []) : [];
  if (!live?.facts.user || graph.memo(heldByTheStack).has(id)) return [];
  return graph.inquiry.ask('holders', id)?.filter(({ isGoing }) => isGoing) ?? [];
}

/** The first resource to want each, by its address or id. */
const firstClaimants = (_: Graph) => new Map<string, string>();

/** Refuses one that another resource wants too, or that a stranger has: it is never taken away. */
export function claim({ id, node }: Referent, user: string | undefined, at: string, scope: Scope): string {
  const claimants = scope.graph.memo(firstClaimants);
  const key = node?.address ?? id;
  if (id && !claimants.has(key)) claimants.set(key, scope.node.address);
  const rival = claimants.get(key) ?? scope.node.address;
  if (rival !== scope.node.address) {
    scope.refuse(at, `${rival} uses ${scope.label(id)} too.`, 'Give each its own.');
  } else if (user && !scope.graph.memo(heldByTheStack).has(id) && lingeringOn(id, scope.graph).length === 0) {
    scope.refuse(at, `${scope.label(id)} is in use by ${user}, which is not this stack's.`, 'Free it there first.');
  }
  return id;
}

export function resolveAddress(reference: Reference<'ElasticIp'> | undefined, scope: Scope): string | undefined {
  const address = scope.maybe(reference);
  return address && claim(address, address.live?.facts.user, reference?.at ?? '', scope);
}

/** A private address is one interface's at a time. */
export const addressSlots = (vpc: string, addresses: (string | undefined)[]): string[] =>
  addresses.filter(isDefined).map((address) => `${vpc} ${address}`);

export const ADDRESS_PART = 'elasticIp';

type Addressed = Resource<'Instance' | 'NetworkInterface'>;

/** The Elastic IP that it has, unless someone else gave it that. */
export function observeAddress({ fields, tags }: Addressed, wanted: Addressed['fields'], { graph }: Scope) {
  const isOurs = wanted.elasticIp || isRecorded(tags, ADDRESS_PART) || graph.withId(fields.elasticIp ?? '');
  return isOurs ? fields.elasticIp : undefined;
}

export function othersAddress(live: Addressed, wanted: Addressed['fields'], scope: Scope): string[] {
  return live.fields.elasticIp && !observeAddress(live, wanted, scope) ? [`the Elastic IP ${live.facts.publicIp}`] : [];
}

interface AddressChange {
  existing: string | undefined;
  wanted: string | undefined;
  association: string | undefined;
  vpc: string;
  holder: { InstanceId: string } | { NetworkInterfaceId: string };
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
          // Accounts have few addresses, so the next one may not be had.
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
