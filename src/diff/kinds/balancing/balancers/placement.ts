/** What AWS asks of the network that a load balancer is put into. Only what the plan changes is checked. */

import { cidrContains } from '../../../../model/cidr.js';
import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import type { SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import { isPlaceholder } from '../../../../model/placeholder.js';
import { retireesOf } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { requireIpv6 } from '../../network/subnet-ipv6.js';
import { rangeOf } from './subnets.js';

/** A Classic load balancer has neither a type nor an address type. */
interface Placed {
  vpc: Id;
  scheme: string;
  subnets: SubnetMapping[];
  securityGroups?: Id[] | undefined;
  type?: string;
  ipAddressType?: string;
}

const LONGEST_PREFIX = 27;
const FEWEST_FREE_ADDRESSES = 8;
const MOST_SECURITY_GROUPS = 5;

const hasIpv6 = (balancer?: Placed) => (balancer?.ipAddressType ?? 'ipv4') !== 'ipv4';

const roomIn = (subnet: Id, scope: Scope) => (isPlaceholder(subnet) ? undefined : scope.check('subnetRoom', subnet));

/** An application or Classic load balancer scales by taking more addresses. */
function checkRoom(subnet: Id, cidr: string, scope: Scope): void {
  const name = scope.label(subnet);
  if (Number(cidr.split('/')[1]) > LONGEST_PREFIX)
    scope.warn(`${name} is ${cidr}. AWS asks for a /${LONGEST_PREFIX} or more, and may refuse it.`);
  const free = roomIn(subnet, scope)?.freeAddresses ?? FEWEST_FREE_ADDRESSES;
  if (free >= FEWEST_FREE_ADDRESSES) return;
  const cause = `${name} has ${free} free addresses, and AWS needs ${FEWEST_FREE_ADDRESSES}.`;
  const maySpareSome = scope.graph.nodes.flatMap(retireesOf).some(({ holds }) => holds.includes(subnet));
  if (maySpareSome) scope.warn(cause);
  else scope.refuse('/spec/subnets', cause, 'Free some, or use another subnet.');
}

function checkGateway(vpc: Id, scope: Scope): void {
  const gateways = scope.graph.declaredOf('InternetGateway');
  if (gateways.some(({ wanted }) => wanted?.vpc === vpc)) return;
  if (!isPlaceholder(vpc) && scope.check('hasInternetGateway', vpc) !== false) return;
  const cause = `It is to be internet-facing, and ${scope.label(vpc)} has no internet gateway.`;
  scope.refuse('/spec/scheme', cause, 'Declare an InternetGateway, or use the scheme internal.');
}

export function checkPlacement(wanted: Placed, live: Placed | undefined, scope: Scope): void {
  if (!live && wanted.scheme === 'internet-facing') checkGateway(wanted.vpc, scope);
  const groups = wanted.securityGroups ?? [];
  if (groups.length > MOST_SECURITY_GROUPS && differs(live?.securityGroups, groups)) {
    const cause = `It would have ${groups.length} security groups, and AWS allows ${MOST_SECURITY_GROUPS}.`;
    scope.refuse('/spec/securityGroups', cause, 'List fewer: allowFrom adds one, and a lookup may find several.');
  }

  for (const { subnet, privateIp } of wanted.subnets) {
    const cidr = rangeOf(subnet, scope);
    const name = scope.label(subnet);
    const isJoining = !live?.subnets.some((one) => one.subnet === subnet);
    if (cidr && isJoining && wanted.type !== 'network') checkRoom(subnet, cidr, scope);
    if (cidr && privateIp && !cidrContains(cidr, privateIp))
      scope.refuse('/spec/subnets', `${privateIp} is not in ${name}, which is ${cidr}.`, 'Give an address in it.');

    if (hasIpv6(wanted) && (isJoining || !hasIpv6(live))) requireIpv6(subnet, '/spec/ipAddressType', scope);
  }
}
