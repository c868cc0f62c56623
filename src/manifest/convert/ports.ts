/** A Service's ports, and which of them end TLS. */

import type { Path } from '../pointers.js';
import { unless } from '../write.js';
import type { Controller } from './controller.js';
import { annotation, type KubeObject } from './kube-object.js';

export interface ServicePort {
  at: Path;
  name: string | undefined;
  port: number;
  nodePort: number;
  protocol: string;
  /** Empty unless the load balancer ends TLS. The first is the default. */
  certificates: string[];
}

export const endsTls = ({ certificates }: ServicePort): boolean => certificates.length > 0;

/** Stands for a fix until the whole input is read, and one command can be given for all Services. */
export const ASK_THE_CLUSTER = 'Ask the cluster.';

function plainPortsOf(service: KubeObject, protocols: string[]): ServicePort[] {
  return service.list(['spec', 'ports']).flatMap((at) => {
    const port = service.integer([...at, 'port']);
    const nodePort = service.integer([...at, 'nodePort']);
    const protocol = service.choice([...at, 'protocol'], 'TCP', 'UDP', 'SCTP')?.toLowerCase() ?? 'tcp';
    if (service.at([...at, 'port']) === undefined) service.refuse(at, 'This has no port.', 'Add one.');
    if (port === undefined) return [];
    const leaveOut = (reason: string, fix?: string) =>
      service.warn(at, `Port ${port} is left out: ${reason}.`, fix) ?? [];
    if (!protocols.includes(protocol)) return leaveOut(`this type of load balancer has no ${protocol.toUpperCase()}`);
    if (nodePort) return [{ at, name: service.text([...at, 'name']), port, nodePort, protocol, certificates: [] }];
    const isAllocated = service.flag(['spec', 'allocateLoadBalancerNodePorts']) ?? true;
    return leaveOut(
      'it has no nodePort',
      isAllocated ? ASK_THE_CLUSTER : 'Set one: allocateLoadBalancerNodePorts is off.',
    );
  });
}

/** The ports that can be carried over, among these protocols. */
export function portsOf(service: KubeObject, protocols: string[], controller: Controller): ServicePort[] {
  const ports = plainPortsOf(service, protocols);
  const certificates = service.words(annotation('ssl-cert'));
  if (certificates.some((one) => !one.startsWith('arn:')))
    service.refuse(
      annotation('ssl-cert'),
      'ssl-cert must be the ARN of a certificate.',
      'Give the ARN from ACM or IAM.',
    );
  if (certificates.length === 0 || ports.length === 0) return ports;

  const chosen = service.words(annotation('ssl-ports'));
  const isNamed = ({ protocol, port, name }: ServicePort, word: string) =>
    protocol === 'tcp' && [String(port), name, controller === 'cloud provider' && '*'].includes(word);
  const isSecure = (one: ServicePort) =>
    chosen.length === 0 ? one.protocol === 'tcp' : chosen.some((word) => isNamed(one, word));
  const unmatched = chosen.filter((word) => !ports.some((one) => isNamed(one, word)));
  if (!ports.some(isSecure)) {
    service.warn(
      annotation('ssl-cert'),
      'ssl-cert is not carried over: no TCP port is left for it.',
      'Check ssl-ports.',
    );
  } else if (unmatched.length > 0) {
    service.warn(
      annotation('ssl-ports'),
      `In ssl-ports, ${unmatched.join(', ')} is not carried over: it is no TCP port here.`,
    );
  }
  return ports.map((one) => (isSecure(one) ? { ...one, certificates } : one));
}

export const backendOf = (service: KubeObject) =>
  service.choice(annotation('backend-protocol'), 'http', 'https', 'ssl', 'tcp') ?? 'tcp';

export function sslPolicyOf(service: KubeObject, ports: ServicePort[], usual: string): string | undefined {
  if (!ports.some(endsTls)) return undefined;
  const policy = service.text(annotation('ssl-negotiation-policy'));
  if (policy) return unless(policy, usual);
  const cause = `With no SSL policy given, it gets ${usual}, which is stricter than AWS's default.`;
  return service.warn(annotation('ssl-cert'), cause, 'Set sslPolicy if you have clients older than TLS 1.2.');
}
