/** A subnet's IPv6 range. */
import { canonicalCidr, cidrContains, cidrsOverlap, isCidr } from '../../../model/cidr.js';
import type { Id } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import { IPV6, ipv6In, ipv6Of, isStaying, numberedRange } from '../../../model/kinds/network/ranges.js';
import { entriesOf } from '../../../model/network.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import type { Resource } from '../../../model/snapshot.js';
import { completing, type Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { retireesOf } from '../../contract/graph.js';
import { defineSlot } from '../../contract/keys.js';
import type { Scope } from '../../contract/scope.js';
import { changeSettings } from '../../contract/settings.js';
import { subnetsHaveIpv6 } from './keys.js';
import { awaitJoining, newAssociation, removeRange } from './range-steps.js';
import { hasIpv6, ipv6StemOf } from './vpc-ranges.js';

type Subnet = Fields<'Subnet'>;
type Steps = Drafter<'Subnet'>;

const AT = '/spec/ipv6';

const rangeSlot = defineSlot<[cidr: string]>('the IPv6 range');

/** The first number is 0, so a plain test of truth will not do. */
const isRange = (ipv6: Subnet['ipv6']): ipv6 is number | string => ipv6 !== undefined && ipv6 !== false;

/** In the form in which the manifest gives it. */
export function observeIpv6({ fields, facts }: Resource<'Subnet'>, { ipv6 }: Subnet): Subnet['ipv6'] {
  if (ipv6 === undefined) return undefined;
  return (typeof ipv6 === 'string' ? ipv6In(facts.associations)?.cidr : fields.ipv6) ?? false;
}

/** Once the plan has run. Undefined for a subnet that is not the stack's, or whose range is left as found. */
function getsIpv6(subnet: Id, scope: Scope): boolean | undefined {
  const { node, fields } = scope.withId('Subnet', subnet) ?? {};
  if (node && fields?.ipv6 !== undefined) return isRange(fields.ipv6);
  return isPlaceholder(subnet) ? false : undefined;
}

/** For what is to have IPv6 addresses in a subnet. */
export function requireIpv6(subnet: Id, at: string, scope: Scope): void {
  if ((getsIpv6(subnet, scope) ?? scope.check('subnetRoom', subnet)?.hasIpv6) === false)
    scope.refuse(at, `${scope.label(subnet)} has no IPv6 range.`, 'Give the subnet one, with its field ipv6.');
}

/** The range as a call takes it, which holds a placeholder until AWS has picked the VPC's. */
function rangeFor(given: number | string, vpc: Id, steps: Steps): string | undefined {
  const network = steps.withId('Vpc', vpc);
  const stem = ipv6StemOf(network);
  const wholes = (network?.live?.facts.associations ?? []).flatMap(({ cidr }) => cidr ?? []);
  if (typeof given === 'string' && wholes.some((whole) => cidrContains(whole, given))) return given;
  if (typeof given === 'string') steps.refuse(AT, `${given} is outside ${steps.label(vpc)}.`, 'Give a number instead.');
  else if (!stem) steps.refuse(AT, `${steps.label(vpc)} has no /56 to count in.`, 'Give the range itself.');
  else return isPlaceholder(stem) ? numberedRange(stem, given) : canonicalCidr(numberedRange(stem, given));
  return undefined;
}

/** The retirees that have the range. Any other subnet that keeps it is an error. */
function retireesInTheWay(range: string, vpc: Id, steps: Steps): Id[] {
  const { graph } = steps;
  const subnets = isCidr(range) ? entriesOf(steps.check('network', vpc)?.subnets ?? {}) : [];
  for (const [id, { ranges }] of subnets) {
    const taken = ranges.find((one) => cidrsOverlap(one, range));
    const node = graph.withId<'Subnet'>(id);
    const isKept = !node || (node.id === id && node.wanted?.ipv6 === undefined);
    if (taken && isKept) steps.refuse(AT, `${steps.label(id)} has ${taken}.`, 'Choose a free one.');
  }
  const hasIt = ({ facts }: Resource<'Subnet'>) => facts.associations?.some(({ cidr }) => cidr === range);
  return graph
    .nodesOf('Subnet')
    .flatMap(retireesOf)
    .filter(hasIt)
    .map(({ id }) => id);
}

function addRange(given: number | string, vpc: Id, steps: Steps, after: Draft[]): Draft | undefined {
  const range = rangeFor(given, vpc, steps);
  if (!range) return undefined;
  const produces = newAssociation(steps.node, IPV6);
  const retirees = retireesInTheWay(range, vpc, steps);
  const ifStuck = {
    at: AT,
    cause: `${retirees.join(', ')} has ${range}, and is in use until this subnet is ready.`,
    fix: 'Give it a free number, and take this one in a second apply if you need it.',
  };
  const call = steps.call(
    `take the IPv6 range ${given}`,
    'ec2:AssociateSubnetCidrBlock',
    { SubnetId: steps.id, Ipv6CidrBlock: range },
    {
      produces,
      after,
      uses: [ipv6Of(vpc)],
      occupies: [rangeSlot(range), ...retirees],
      ifStuck: retirees.length > 0 ? ifStuck : undefined,
    },
  );
  return awaitJoining(produces, IPV6, steps, {
    ...completing(call),
    readies: [subnetsHaveIpv6(steps.graph.desired.stack.name)],
  });
}

function checkIpv6({ vpc, ipv6, assignIpv6 }: Subnet, steps: Steps): boolean {
  if (assignIpv6 && !(ipv6 === undefined ? ipv6In(steps.live?.facts.associations) : isRange(ipv6)))
    steps.refuse('/spec/assignIpv6', 'It has no IPv6 range to assign from.', 'Give ipv6.');
  if (!isRange(ipv6)) return true;
  steps.claim(rangeSlot(`${ipv6} of ${vpc}`), AT, (rival) => `${rival} has this IPv6 range too.`, 'Give each its own.');
  if (hasIpv6(steps.withId('Vpc', vpc))) return true;
  steps.refuse(AT, `${steps.label(vpc)} has no IPv6 range.`, 'Give the VPC ipv6: true.');
  return false;
}

export function changeIpv6(existing: Subnet, wanted: Subnet, steps: Steps): void {
  if (!checkIpv6(wanted, steps)) return;
  const { vpc, ipv6, assignIpv6 } = wanted;
  const found = steps.live?.facts.associations ?? [];
  const isChanging = existing.ipv6 !== ipv6;
  // AWS lets no range go while the subnet assigns addresses from it.
  const stopped =
    isChanging && steps.live?.fields.assignIpv6
      ? steps.call(
          'turn IPv6 addresses off',
          'ec2:ModifySubnetAttribute',
          { SubnetId: steps.id, AssignIpv6AddressOnCreation: { Value: false } },
          { drops: assignIpv6 === undefined ? ['IPv6 addresses for new interfaces'] : [] },
        )
      : undefined;
  const joined = steps.changing('ipv6', () => {
    const ends = found
      .filter((one) => isChanging || !isStaying(one))
      .map((one) =>
        removeRange(one, steps, { releases: [ipv6Of(vpc)], frees: [rangeSlot(String(one.cidr))] }, stopped),
      );
    if (isChanging) return isRange(ipv6) ? addRange(ipv6, vpc, steps, ends) : undefined;
    const joining = found.find(({ state }) => state === 'associating');
    return (
      joining && awaitJoining(joining.id, IPV6, steps, { readies: [subnetsHaveIpv6(steps.graph.desired.stack.name)] })
    );
  });
  changeSettings(stopped ? { ...existing, assignIpv6: false } : existing, wanted, steps, { after: [joined] }, [
    'assignIpv6',
  ]);
  if (stopped) steps.needsNoStep('assignIpv6');
}
