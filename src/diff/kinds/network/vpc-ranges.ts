/** A VPC's secondary ranges, and its IPv6 range. */
import { cidrsOverlap } from '../../../model/cidr.js';
import { without } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import {
  IPV6,
  ipv6In,
  isStaying,
  type RangeAssociation,
  rangeIn,
  stemOf,
} from '../../../model/kinds/network/ranges.js';
import { outputOf, placeholder } from '../../../model/placeholder.js';
import { completing, type Draft, type Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Node } from '../../contract/graph.js';
import type { Referent } from '../../contract/references.js';
import { groupsExpectIpv6 } from './keys.js';
import { awaitJoining, describeRange, newAssociation, removeRange } from './range-steps.js';

type Steps = Drafter<'Vpc'>;

/** AWS's default, with the first range. */
const RANGE_QUOTA = 5;

/** Once the plan has run. */
export const hasIpv6 = (vpc: Referent<'Vpc'> | undefined): boolean =>
  vpc?.fields?.ipv6 ?? vpc?.live?.facts.hasIpv6 ?? false;

/** Whether this plan gives IPv6 to a VPC that exists. */
export const gainsIpv6 = (vpc: Referent<'Vpc'> | undefined): boolean =>
  Boolean(vpc?.node && vpc.live && vpc.fields?.ipv6 && !ipv6In(vpc.live.facts.associations));

const newIpv6Range = ({ address }: Node): Id => placeholder(`${address}/${IPV6}`);

/** What the /64 ranges of the VPC's subnets start with. Undefined unless it has a /56 or more. */
export function ipv6StemOf(vpc: Referent<'Vpc'> | undefined): string | undefined {
  const { cidr, state } = ipv6In(vpc?.live?.facts.associations) ?? {};
  if (cidr && state === 'associated') return Number(cidr.split('/')[1]) <= 56 ? stemOf(cidr) : undefined;
  return vpc?.node && outputOf(newIpv6Range(vpc.node), 'stem');
}

const awaitRange = (association: Id, range: string, steps: Steps, relations?: Relations) =>
  awaitJoining(association, range, steps, {
    ...relations,
    ...(range === IPV6 && { produces: newIpv6Range(steps.node) }),
  });

function addRange(range: string, steps: Steps, after: Draft[]): void {
  const produces = newAssociation(steps.node, range);
  const input = { VpcId: steps.id, ...(range === IPV6 ? { AmazonProvidedIpv6CidrBlock: true } : { CidrBlock: range }) };
  const uses = range === IPV6 ? [groupsExpectIpv6(steps.id)] : [];
  const summary = `take ${range === IPV6 ? 'an' : 'the'} ${describeRange(range)}`;
  const call = steps.call(summary, 'ec2:AssociateVpcCidrBlock', input, { produces, after, uses });
  awaitRange(produces, range, steps, completing(call));
}

/** With no `wanted`, the ranges stay as they are. `room` is how many the VPC can have at once. */
function changeRanges(found: RangeAssociation[], wanted: string[] | undefined, room: number, steps: Steps): void {
  const staying = found.filter((one) => isStaying(one) && (wanted?.includes(one.range) ?? true));
  const ends = without(found, staying).map((one) => ({
    range: one.range,
    end: removeRange(one, steps, { frees: [rangeIn(steps.id, one.range)] }),
  }));
  for (const { id, range, state } of staying) if (state === 'associating') awaitRange(id, range, steps);
  const added = without(
    wanted ?? [],
    staying.map(({ range }) => range),
  );
  for (const [index, range] of added.entries()) {
    const isFull = found.length + index >= room;
    const inTheWay = ends.filter((old) => isFull || range === IPV6 || cidrsOverlap(old.range, range));
    addRange(
      range,
      steps,
      inTheWay.map(({ end }) => end),
    );
  }
}

export function changeVpcRanges({ secondaryCidrs, ipv6 }: Fields<'Vpc'>, steps: Steps): void {
  const found = steps.live?.facts.associations ?? [];
  const secondary = found.filter(({ range }) => range !== IPV6);
  const count = secondaryCidrs?.length ?? 0;
  if (count >= RANGE_QUOTA && count > secondary.length)
    steps.warn(`${count + 1} IPv4 ranges are more than AWS's default quota of ${RANGE_QUOTA} a VPC.`);
  steps.changing('secondaryCidrs', () =>
    changeRanges(secondary, secondaryCidrs, Math.max(RANGE_QUOTA - 1, count), steps),
  );
  const wanted = ipv6 === undefined ? undefined : ipv6 ? [IPV6] : [];
  steps.changing('ipv6', () => changeRanges(without(found, secondary), wanted, 1, steps));
}
