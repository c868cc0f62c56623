/** A guest's rules in the picture of the network, where they are part of the host's listener. */

import { orNothing, sortBy, sortedSet, without } from '../../../../model/collections.js';
import { loginPortsOf } from '../../../../model/kinds/balancing/forwarding.js';
import {
  activeGroupsBehind,
  activeGroupsOf,
  type ListenerRule,
  withTheirRules,
} from '../../../../model/kinds/balancing/listeners.js';
import type { Network } from '../../../../model/network.js';
import type { Visit } from './visit.js';

const groupsOf = (rules: ListenerRule[]) => rules.flatMap(({ action }) => activeGroupsOf(action));

export function drawRules(network: Network, { host, listener }: Visit, wanted: ListenerRule[]): void {
  const balancer = network.balancers[host.id];
  if (!balancer) return;
  const ofOthers = { ...listener, rules: listener.others.filter(({ isLeaving }) => !isLeaving) };
  const staying = activeGroupsBehind([ofOthers]);
  // A first sketch has no listeners. Drawing this one is what gets the others read.
  const drawn = balancer.listeners.find(({ port }) => port === listener.port);
  const before = (drawn?.forwards ?? []).map(({ registry }) => registry);
  const groups = sortedSet([...without(before, without(groupsOf(listener.rules), staying)), ...groupsOf(wanted)]);
  const leavingPorts = without(loginPortsOf(listener.rules), loginPortsOf(withTheirRules([ofOthers])));
  const loginPorts = new Set([...without(drawn?.loginPorts ?? [], leavingPorts), ...loginPortsOf(wanted)]);
  const redrawn = {
    protocols: ['tcp' as const],
    port: listener.port,
    forwards: groups.map((registry) => ({ registry })),
    loginPorts: orNothing(sortBy(loginPorts, Number)),
  };
  const listeners = drawn
    ? balancer.listeners.map((one) => (one === drawn ? redrawn : one))
    : [...balancer.listeners, redrawn];
  network.balancers[host.id] = { ...balancer, listeners };
}
