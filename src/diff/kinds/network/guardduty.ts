/** What GuardDuty put into a subnet or a VPC goes when that does. It is not the stack's, so its removal is data-loss. */
import { groupBy, sortedSet } from '../../../model/collections.js';
import type { Holder } from '../../../model/snapshot.js';
import { type Draft, relate } from '../../contract/draft.js';
import type { Hold } from '../../contract/kind.js';

/** The holder is an interface of GuardDuty's endpoint, the endpoint itself or its group. */
interface GuardDutyHold extends Hold {
  part: NonNullable<Holder['guardDuty']>;
}

type Holds = [GuardDutyHold, ...GuardDutyHold[]];

/** The call, and the wait that the deletions follow. */
function removeEndpoint(holds: Holds, drafts: Draft[]): [Draft, Draft] {
  const [{ part, deletion }] = holds;
  const { address, subject } = deletion;
  const inSubnets = holds.filter(({ held }) => held !== part.vpc);
  const subnets = sortedSet(inSubnets.map(({ held }) => held));
  const isWhole = part.subnets?.every((subnet) => subnets.includes(subnet));
  const name = `GuardDuty's endpoint ${part.id}`;
  const removal: Draft = {
    address,
    subject,
    summary: isWhole ? `delete ${name}` : `take ${name} out of ${subnets.join(', ')}`,
    work: isWhole
      ? { call: 'ec2:DeleteVpcEndpoints', input: { VpcEndpointIds: [part.id] } }
      : { call: 'ec2:ModifyVpcEndpoint', input: { VpcEndpointId: part.id, RemoveSubnetIds: subnets } },
    // The removal then waits for whatever else is in these subnets, which stays monitored to the end.
    deletes: subnets,
    hazards: { 'data-loss': `removes ${name}, which is not the stack's` },
  };
  const values = sortedSet(inSubnets.flatMap(({ holder }) => holder.ids));
  const wait: Draft = {
    address,
    subject,
    summary: "wait for GuardDuty's interfaces to go",
    work: { wait: 'interfacesGone', input: { by: 'network-interface-id', values } },
    after: [removal],
    releases: [part.vpc],
  };
  // The wait cannot release the subnets instead: the removal deletes them too, and would have to follow its own wait.
  for (const draft of drafts) if (draft.deletes?.some((id) => subnets.includes(id))) relate(draft, { after: [wait] });
  return [removal, wait];
}

function removeGroup([{ part, deletion }]: Holds, drafts: Draft[]): Draft {
  const name = `GuardDuty's security group ${part.id}`;
  return {
    address: deletion.address,
    subject: deletion.subject,
    summary: `delete ${name}`,
    work: { call: 'ec2:DeleteSecurityGroup', input: { GroupId: part.id } },
    // Once the subnets have gone, no interface has the group, not even one that an earlier run left lingering.
    after: drafts.filter(({ releases }) => releases?.includes(part.vpc)),
    releases: [part.vpc],
    hazards: { 'data-loss': `removes ${name}, which is not the stack's` },
  };
}

function removeGuardDuty(all: Hold[], drafts: Draft[]): Draft[] {
  const holds = all.flatMap((hold) => (hold.holder.guardDuty ? [{ ...hold, part: hold.holder.guardDuty }] : []));
  const parts = [...groupBy(holds, ({ part }) => part.id).values()];
  const endpoints = parts.filter(([{ part }]) => part.subnets).flatMap((some) => removeEndpoint(some, drafts));
  const groups = parts.filter(([{ part }]) => !part.subnets);
  return [...endpoints, ...groups.map((some) => removeGroup(some, [...drafts, ...endpoints]))];
}

export const guardDutyEviction = {
  applies: ({ holder: { guardDuty: part }, held }: Hold) => [part?.vpc, ...(part?.subnets ?? [])].includes(held),
  draft: removeGuardDuty,
};
