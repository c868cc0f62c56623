import { containsAddress } from './cidr.js';
import { rowsOf } from './data.js';
import { blocksIn } from './ec2/prefix-list-references.js';
import type { SandboxState } from './state.js';

/** One end of a connection. */
export interface Endpoint {
  privateIp: string;
  groupIds: readonly string[];
}

export interface Flow {
  protocol: 'tcp' | 'udp';
  port: number;
}

/** Whether `own`'s security groups let the flow in from, or out to, `peer`. With no group nothing is filtered. */
export function allows(
  state: SandboxState,
  own: Endpoint,
  direction: 'ingress' | 'egress',
  peer: Endpoint,
  { protocol, port }: Flow,
): boolean {
  if (own.groupIds.length === 0) return true;
  return rowsOf(state.securityGroups, own.groupIds).some((group) =>
    rowsOf(state.securityGroupRules, group.ruleIds).some(
      (rule) =>
        rule.egress === (direction === 'egress') &&
        (rule.protocol === '-1' || (rule.protocol === protocol && rule.fromPort <= port && port <= rule.toPort)) &&
        (peer.groupIds.includes(rule.peer) ||
          blocksIn(state, rule.peer).some((block) => containsAddress(block, peer.privateIp))),
    ),
  );
}

export function connects(state: SandboxState, from: Endpoint, to: Endpoint, flow: Flow): boolean {
  return allows(state, from, 'egress', to, flow) && allows(state, to, 'ingress', from, flow);
}
