/** The ends of connections in a sandbox. Each has a `party`, which is what a plan of the stack `shop` would call it. */
import { addressesDown } from '../../src/sandbox/cidr.js';
import { ipv6EndOf } from '../../src/sandbox/packets/balancers.js';
import { overIpv6 } from '../../src/sandbox/packets/walk.js';

function partyOf({ tags }, otherwise) {
  const [stack, address] = ['trueup:stack', 'trueup:address'].map((key) => tags[key]?.value ?? tags[key]);
  if (!stack) return otherwise;
  return stack.endsWith('shop') ? address : `${address} of "${stack}"`;
}

const endAt = (party, eni, more = {}) => ({
  party,
  eni,
  address: eni.privateIp,
  zone: eni.zone,
  vpcId: eni.vpcId,
  ...more,
});

/** One end for each interface of a running machine, and for each of its IPv6 addresses. */
export function machinesIn(state) {
  const running = Object.values(state.instances).filter((instance) => instance.state === 'running');
  return running.flatMap((instance) => {
    const pool = state.autoScalingGroups[instance.tags['aws:autoscaling:groupName']];
    const party = pool ? partyOf(pool, `Auto Scaling group ${pool.name}`) : partyOf(instance, instance.id);
    return instance.interfaceIds
      .map((id) => state.networkInterfaces[id])
      .flatMap((eni) => [eni, ...(eni.ipv6Addresses ?? []).map((address) => overIpv6(eni, address))])
      .map((eni) => endAt(party, eni, { isPooled: Boolean(pool) }));
  });
}

/** An endpoint's interfaces only answer. */
export const endpointsIn = (state) =>
  Object.values(state.vpcEndpoints)
    .filter(({ type, state: phase }) => type === 'Interface' && phase === 'available')
    .flatMap((endpoint) =>
      endpoint.interfaceIds.map((id) => endAt(partyOf(endpoint, endpoint.id), state.networkInterfaces[id])),
    );

export function nodesIn(state) {
  return [...Object.values(state.loadBalancers), ...Object.values(state.classicLoadBalancers)].flatMap((balancer) => {
    const party = partyOf(balancer, `load balancer ${balancer.name}`);
    return balancer.nodes.flatMap((node) =>
      [state.networkInterfaces[node.interfaceId], ipv6EndOf(state, balancer, node) ?? []]
        .flat()
        .map((eni) => endAt(party, eni, { balancer, node })),
    );
  });
}

export function outsidersOf(state, { outside, outsideIpv6 }) {
  const hasIpv6 = Object.values(state.vpcs).some(({ ipv6Cidr }) => ipv6Cidr);
  return [...outside, ...(hasIpv6 ? outsideIpv6 : [])].map((address) => ({ party: address, address }));
}

/** In each subnet, an address that nobody has. It stands for whoever may get one. */
export const newcomersIn = ({ subnets }) =>
  Object.values(subnets).map(({ cidr, vpcId }) => {
    const [address] = addressesDown(cidr, 128, 128);
    return { party: address, address, vpcId };
  });
