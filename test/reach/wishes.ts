/** Whether something in the sandbox still asks for a path: a listener, or a rule at one end that names the other. */
import { containsAddress, containsBlock, isIpv6 } from '../../src/sandbox/cidr.js';
import { blocksIn } from '../../src/sandbox/ec2/prefix-list-references.js';
import { rulesOf } from '../support/delivery.js';

/** A block that holds a machine's whole VPC does not name that machine. */
function names(state, { peer }, { eni, address }) {
  const { cidr, ipv6Cidr = cidr } = state.vpcs[eni?.vpcId] ?? {};
  const isNarrow = (block) => !eni || !(containsBlock(block, cidr) || containsBlock(block, ipv6Cidr));
  return (
    eni?.groupIds.includes(peer) ||
    blocksIn(state, peer).some((block) => containsAddress(block, address) && isNarrow(block))
  );
}

const carries = ({ protocol, fromPort, toPort }, flow) =>
  protocol === '-1' || (protocol === flow.protocol && fromPort <= flow.port && flow.port <= toPort);

/** A machine reaches a public load balancer over IPv4 by way of the internet, where no rule knows it by name. */
export const isByInternet = ({ from, to, nodes }) =>
  Boolean(from.eni) && !isIpv6(from.address) && (nodes?.[0] ?? to).balancer?.scheme === 'internet-facing';

/** Whether a load balancer's rules name a client's group. */
export const isInvitedByName = (state, { from, nodes }) =>
  rulesOf(state, nodes[0].eni.groupIds, false).some(({ peer }) => from.eni.groupIds.includes(peer));

export function isWanted(state, row, flow) {
  if (isByInternet(row)) return false;
  const { from, to, through, nodes, legs } = row;
  const asks = (end, isEgress, other, some = flow) =>
    rulesOf(state, end.eni?.groupIds ?? [], isEgress).some((rule) => carries(rule, some) && names(state, rule, other));
  const listens = (end, some) =>
    end.balancer.listeners.some(
      ({ port, protocol }) =>
        port === some.port && (some.protocol === 'udp' ? protocol.endsWith('UDP') : protocol !== 'UDP'),
    );
  const invites = (node, some) =>
    listens(node, some) &&
    (asks(node, false, from, some) || asks(from, true, node, some) || (!from.eni && node.eni.groupIds.length === 0));
  const requests = legs?.filter(
    ({ listener, backend }) => listener.protocol === flow.protocol && backend.port === flow.port,
  );

  if (through) return requests.some(({ listener, backend }) => backend.preservesClient && invites(nodes[0], listener));
  if (from.balancer)
    return (
      requests.some(({ backend }) => !backend.preservesClient) ||
      legs.some(({ backend }) => flow.protocol === 'tcp' && backend.checkPort === flow.port)
    );
  return to.balancer ? invites(to, flow) : asks(to, false, from) || asks(from, true, to);
}
