/** Asks the sandbox's packet walk about every pair of parties. */
import { backendsOf, interfaceOf, walkFromNode, walkThrough, walkToNode } from '../../src/sandbox/packets/balancers.js';
import { walkIn, walkOut, walkWithin } from '../../src/sandbox/packets/walk.js';
import { FLOWS, OUTSIDE, OUTSIDE_V6 } from './dice.js';

export const ANSWERS = ['no', 'unknown', 'yes'];
export const best = (answers) => ANSWERS[Math.max(0, ...answers.map((answer) => ANSWERS.indexOf(answer)))];

const ADDRESS_TAG = 'trueup:address';

/** `party` is the address in the stack, or else what `nameOf` calls the id or the name of a stranger's resource. */
function endsIn(state, nameOf) {
  const endAt = (party, eni) => ({ party, eni, address: eni.privateIp, zone: eni.zone });
  const machines = Object.values(state.instances)
    .filter((instance) => instance.state === 'running')
    .map(({ id, tags, interfaceIds }) => {
      const party = tags['aws:autoscaling:groupName'] ? 'AutoScalingGroup/app' : (tags[ADDRESS_TAG] ?? nameOf(id));
      return endAt(party, state.networkInterfaces[interfaceIds[0]]);
    });
  const nodes = [...Object.values(state.loadBalancers), ...Object.values(state.classicLoadBalancers)].flatMap(
    (balancer) =>
      balancer.nodes.map((node) => {
        const party = balancer.tags[ADDRESS_TAG] ?? nameOf(balancer.arn ?? `loadbalancer/${balancer.name}`);
        return { ...endAt(party, state.networkInterfaces[node.interfaceId]), balancer, node };
      }),
  );
  const hasIpv6 = Object.values(state.vpcs).some(({ ipv6Cidr }) => ipv6Cidr);
  const outside = [...OUTSIDE, ...(hasIpv6 ? OUTSIDE_V6 : [])].map((address) => ({ party: address, address }));
  return { machines, nodes, outside };
}

function direct(state, from, to, flow) {
  if (to.balancer) return walkToNode(state, from.eni ?? from.address, to.balancer, to.node, flow);
  if (!from.eni) return walkIn(state, from.address, to.eni, flow);
  if (to.eni) return walkWithin(state, from.eni, to.eni, flow);
  return !to.address.includes(':') ? walkOut(state, from.eni, to.address, flow) : 'no';
}

/** Each way in which a load balancer's listeners lead to a machine. */
const legsTo = (state, balancer, { eni }) =>
  FLOWS.flatMap((listener) => backendsOf(state, balancer, listener).map((backend) => ({ listener, backend }))).filter(
    ({ backend }) => interfaceOf(state, balancer, backend) === eni,
  );

const endsOn =
  ({ protocol, port }) =>
  (leg) =>
    leg.listener.protocol === protocol && leg.backend.port === port;

/** What a node opens in its own name: health checks, and requests that do not keep their client's address. */
function fromNode(state, { balancer, node, address }, legs, flow) {
  const checks = legs.filter(({ backend }) => flow.protocol === 'tcp' && backend.checkPort === flow.port);
  const requests = legs.filter(endsOn(flow)).filter(({ backend }) => !backend.preservesClient);
  return best([
    ...checks.map(({ backend }) => walkFromNode(state, balancer, node, backend)),
    ...requests.map(({ backend }) => walkFromNode(state, balancer, node, backend, { ...flow, client: address })),
  ]);
}

/** A list of `{ from, to, through?, answers }`, with one answer for each of `FLOWS`. */
export function walkEverything(state, nameOf) {
  const { machines, nodes, outside } = endsIn(state, nameOf);
  const clients = [...machines, ...outside];
  const rows = [];
  const add = (ends, answer) => rows.push({ ...ends, answers: FLOWS.map(answer) });
  for (const from of clients)
    for (const to of [...clients, ...nodes])
      if (from !== to && (from.eni || to.eni)) add({ from, to }, (flow) => direct(state, from, to, flow));

  for (const balancer of new Set(nodes.map((end) => end.balancer))) {
    const own = nodes.filter((end) => end.balancer === balancer);
    for (const to of machines) {
      const legs = legsTo(state, balancer, to);
      for (const from of own) add({ from, to }, (flow) => fromNode(state, from, legs, flow));
      const ways = own.flatMap(({ node }) => legs.map((leg) => ({ ...leg, node })));
      for (const from of clients) {
        const walk = ({ node, backend, listener }) =>
          walkThrough(state, from.eni ?? from.address, balancer, node, backend, listener);
        const ends = { from, to, through: own[0].party, nodes: own, legs };
        if (from !== to) add(ends, (flow) => best(ways.filter(endsOn(flow)).map(walk)));
      }
    }
  }
  return rows;
}

export const describeRow = ({ from, to, through }, { protocol, port }) =>
  `${[from, to].map(({ party, address }) => (party === address ? party : `${party} (${address})`)).join(' → ')}` +
  `${through ? ` through ${through}` : ''} on ${protocol} ${port}`;
