/** Asks the sandbox's packet walk about every pair of ends. */
import { containsAddress, isIpv6 } from '../../src/sandbox/cidr.js';
import {
  backendsOf,
  sendsTo,
  walkFromNode,
  walkThrough,
  walkToNode,
  walkToProvider,
} from '../../src/sandbox/packets/balancers.js';
import { interfaceAt } from '../../src/sandbox/packets/nodes.js';
import { walkIn, walkOut, walkWithin } from '../../src/sandbox/packets/walk.js';
import { endpointsIn, machinesIn, newcomersIn, nodesIn, outsidersOf } from './ends.js';

export const best = (answers) => ['yes', 'unknown'].find((answer) => answers.includes(answer)) ?? 'no';

/** No VPC here is peered with another. Whoever has an address in a VPC does not get it from a public name. */
function canMeet(from, to) {
  if (from.vpcId && !from.eni && to.balancer?.scheme === 'internet-facing') return false;
  // A pool's member also stands for the next one in its subnet.
  return (from !== to || from.isPooled) && (!from.vpcId || !to.vpcId || from.vpcId === to.vpcId);
}

function direct(state, from, to, flow) {
  if (to.balancer) return walkToNode(state, from.eni ?? from.address, to.balancer, to.node, flow);
  if (!from.eni) return walkIn(state, from.address, to.eni, flow);
  return to.eni ? walkWithin(state, from.eni, to.eni, flow) : walkOut(state, from.eni, to.address, flow);
}

/** From another VPC. A route through an appliance may lead there, unless the address lies within this one's range. */
function across(state, { eni, address }, to, flow) {
  const isOutsider = !eni && !to.balancer && !containsAddress(state.vpcs[to.vpcId].cidr, address);
  return isOutsider ? walkIn(state, address, to.eni, flow) : 'no';
}

const endsOn = (flow) => (leg) => leg.listener.protocol === flow.protocol && leg.backend.port === flow.port;

/** What a node opens in its own name: health checks, and requests that do not keep their client's address. */
function fromNode(state, { balancer, node, address }, legs, flow) {
  const checks = legs.filter(({ backend }) => flow.protocol === 'tcp' && backend.checkPort === flow.port);
  const requests = legs.filter(endsOn(flow)).filter(({ backend }) => !backend.preservesClient);
  return [
    ...checks.map(({ backend }) => walkFromNode(state, balancer, node, backend)),
    ...requests.map(({ backend }) => walkFromNode(state, balancer, node, backend, { ...flow, client: address })),
  ];
}

/** `tries` has, for each flow, the answer of each node that sends it. */
const answered = (tries) => ({ tries, answers: tries.map(best) });

const bestIfAny = (answers) => (answers.length > 0 ? [best(answers)] : []);

/** From the nodes of one load balancer to each server, and from each client through them. */
function rowsBehind(state, nodes, clients, servers, flows) {
  const [{ balancer, party: through }] = nodes;
  const all = flows.flatMap((listener) =>
    backendsOf(state, balancer, listener).map((backend) => ({ listener, backend })),
  );
  const callers = clients.filter((from) => canMeet(from, nodes[0]));
  return servers
    .filter((to) => canMeet(nodes[0], to))
    .flatMap((to) => {
      const legs = all.filter(
        ({ backend }) => (interfaceAt(state, balancer.vpcId, backend)?.privateIp ?? backend.id) === to.address,
      );
      const legsOf = ({ node }) => legs.filter(({ backend }) => sendsTo(node, backend));
      const sent = nodes.map((from) => {
        const toProvider = (flow) => walkToProvider(state, balancer, from.node, to.address, flow) ?? [];
        const tries = flows.map((flow) =>
          bestIfAny(fromNode(state, from, legsOf(from), flow).concat(toProvider(flow))),
        );
        return { from, to, legs: legsOf(from), ...answered(tries) };
      });
      const ways = flows.map((flow) =>
        nodes.map((end) =>
          legsOf(end)
            .filter(endsOn(flow))
            .map((leg) => ({ ...leg, node: end.node })),
        ),
      );
      const forwarded = callers
        .filter((from) => from.party !== to.party && (to.eni || legs.length > 0))
        .map((from) => {
          const walk = ({ node, backend, listener }) =>
            walkThrough(state, from.eni ?? from.address, balancer, node, backend, listener);
          const tries = ways.map((byNode) => byNode.flatMap((some) => bestIfAny(some.map(walk))));
          return { from, to, through, nodes, legs, ...answered(tries) };
        });
      return [...sent, ...forwarded];
    });
}

/** Gives `rows` of `{ from, to, through?, answers }`, with one answer for each of `flows`. */
export function walkEverything(state, probes) {
  const { flows } = probes;
  const [machines, nodes, outsiders] = [machinesIn(state), nodesIn(state), outsidersOf(state, probes)];
  const endpoints = endpointsIn(state);
  const clients = [...machines, ...outsiders, ...newcomersIn(state)];
  const rows = clients.flatMap((from) =>
    [...machines, ...nodes, ...endpoints, ...(from.eni ? outsiders : [])]
      .filter((to) => isIpv6(from.address) === isIpv6(to.address) && canMeet(from, to))
      .map((to) => ({ from, to, answers: flows.map((flow) => direct(state, from, to, flow)) })),
  );
  // What moves to another VPC is shut to the clients that it leaves behind, unless they come by way of the internet.
  for (const to of [...machines, ...nodes.filter(({ balancer }) => balancer.scheme === 'internal')])
    for (const from of clients.filter(({ vpcId }) => vpcId && vpcId !== to.vpcId))
      if (isIpv6(from.address) === isIpv6(to.address))
        rows.push({ from, to, answers: flows.map((flow) => across(state, from, to, flow)) });
  for (const balancer of new Set(nodes.map((end) => end.balancer)))
    for (const family of [false, true]) {
      const isOfFamily = ({ address }) => isIpv6(address) === family;
      const own = nodes.filter((end) => end.balancer === balancer && isOfFamily(end));
      const behind = balancer.type === 'network' ? nodes.filter((end) => end.balancer.type === 'application') : [];
      if (own.length > 0)
        rows.push(...rowsBehind(state, own, clients, [...machines, ...behind, ...outsiders].filter(isOfFamily), flows));
    }
  return { rows, flows };
}

export const describeRow = ({ from, to, through }, { protocol, port }) =>
  `${[from, to].map(({ party, address }) => (party === address ? party : `${party} (${address})`)).join(' → ')}` +
  `${through ? ` through ${through}` : ''} on ${protocol} ${port}`;
