/** Which entrances a plan's `downtime` names. A hazard on anything else is no excuse for losing a request. */
import { machineOf } from '../../src/sandbox/health.js';
import { routingKey } from '../../src/sandbox/nodes.js';
import { nodesFor, routeTableOf } from './delivery.js';
import { balancerOf, forwardsOf } from './losses.js';

const addressOf = (row) => {
  const tag = row?.tags?.['trueup:address'];
  return tag?.value ?? tag;
};

const addressesOf = (rows) => rows.flatMap((row) => addressOf(row) ?? []);

/**
 * The addresses of what every request of an entrance, or of a part of them, depends on. A machine or a pool counts only where no
 * other stands beside it: with two, a plan has to keep one serving.
 */
export function addressesBehind(state, entrance): string[] {
  const balancer = balancerOf(state, entrance);
  const forwards = balancer && forwardsOf(state, balancer, state.routings[routingKey(balancer)].at(-1), entrance);
  if (!forwards) return [];
  const groups = (ids) => ids.map((id) => state.securityGroups[id]);
  const ownerOf = (instance) => state.autoScalingGroups[instance?.tags['aws:autoscaling:groupName']] ?? instance;
  const inner = [];
  const behind = forwards.flatMap(({ key, registry }) => {
    const machines = (state.services[key] ?? [])
      .filter((service) => !service.until && nodesFor(balancer, service).length > 0)
      .flatMap((service) => machineOf(state, balancer.vpcId, service) ?? []);
    const owners = new Set(machines.map(({ instance }) => ownerOf(instance)));
    // A load balancer that is a target brings all that its own requests depend on.
    inner.push(...(state.services[key] ?? []).filter(({ id }) => state.loadBalancers[id]));
    return [
      registry,
      ...machines.flatMap(({ endpoint }) => groups(endpoint.groupIds)),
      ...(owners.size === 1 ? owners : []),
    ];
  });
  const subnets = balancer.nodes.flatMap(({ subnetId }) => [state.subnets[subnetId], routeTableOf(state, subnetId)]);
  const further = inner.flatMap(({ id, port }) =>
    addressesBehind(state, { ...entrance, balancer: state.loadBalancers[id].name, port }),
  );
  return [...addressesOf([balancer, ...groups(balancer.groupIds), ...subnets, ...behind]), ...further];
}

/** A load balancer's reason that names listeners' ports speaks of those alone. */
function isAbout({ address, reasons }, { port }) {
  if (!/^(Classic)?LoadBalancer\//.test(address)) return true;
  return reasons.downtime.split('; ').some((reason) => {
    const named = /^(?:closes )?port (\d+)/.exec(reason)?.[1];
    return !named || Number(named) === port;
  });
}

export function isExcused(entrance, addresses: Set<string>, plans): boolean {
  const formerAddress = ({ fields }) => fields.find(({ name }) => name === 'address')?.before;
  return plans
    .flatMap(({ changes }) => changes)
    .filter((change) => change.hazards.includes('downtime') && isAbout(change, entrance))
    .some((change) => addresses.has(change.address) || addresses.has(formerAddress(change)));
}
