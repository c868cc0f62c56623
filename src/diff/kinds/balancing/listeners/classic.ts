/** A Classic load balancer's listeners. */

import type { Listener } from '@aws-sdk/client-elastic-load-balancing';
import type { Id } from '../../../../model/id.js';
import {
  type ClassicFields,
  type ClassicListener,
  isEncrypted,
} from '../../../../model/kinds/balancing/classic-load-balancer.js';
import { isHttp } from '../../../../model/kinds/balancing/listeners.js';
import type { Drafter } from '../../../contract/drafter.js';
import { defineSlot } from '../../../contract/keys.js';
import { diffSet } from '../../../sets/diff-set.js';
import { diffClassicListeners } from '../../../sets/listeners.js';
import { checksRunning, portSlot, targetsHealthy } from '../keys.js';
import { isServing } from '../targets/health.js';
import { classicNameOf } from '../targets/registry.js';
import { Policies, stickinessOn } from './classic-policies.js';
import { quotaFor } from './quotas.js';

type Steps = Drafter<'ClassicLoadBalancer'>;

const MOST_LISTENERS = 100;

export const toAwsListener = (listener: ClassicListener): Listener => ({
  LoadBalancerPort: listener.port,
  Protocol: listener.protocol.toUpperCase(),
  InstancePort: listener.instancePort,
  InstanceProtocol: listener.instanceProtocol.toUpperCase(),
  SSLCertificateId: listener.certificate,
});

/** Listeners that share an instance port must agree on encrypting it. */
const backendSlot = defineSlot<[balancer: Id, instancePort: number, isEncrypted: boolean]>('instance port', 3);

export function changeClassicListeners(existing: ClassicFields, wanted: ClassicFields, steps: Steps): void {
  const LoadBalancerName = classicNameOf(steps.id);
  const drafted = steps.fromNow();
  const policies = new Policies(steps);
  const { added, removed, kept, reopened } = diffClassicListeners(existing.listeners, wanted.listeners);
  const proxied = diffSet(existing.proxyProtocol, wanted.proxyProtocol);
  // A backend that expects the header gets it from its first connection to its last.
  const prepared = [...new Set([...proxied.added, ...policies.unauthenticatedPorts(wanted.listeners)])].map((port) => {
    const summary = proxied.added.includes(port)
      ? `turn the proxy protocol on for port ${port}`
      : `authenticate the instances on port ${port}`;
    const isProxied = [...existing.proxyProtocol, ...wanted.proxyProtocol].includes(port);
    return policies.setOnBackend(summary, port, isProxied, wanted.listeners);
  });
  // Where the old and the new listeners do not fit side by side, the old ones go first.
  const excess = quotaFor('listeners', MOST_LISTENERS, existing.listeners.length, wanted.listeners.length, steps);
  const isFull = excess(existing.listeners.length + added.length - reopened.size) > 0;

  const deletions = removed.map((listener) => {
    const { port, instancePort, instanceProtocol } = listener;
    const hasClients = isServing(steps.id, steps);
    const returns = reopened.get(port);
    const lost = returns && isHttp(returns.protocol) ? [] : stickinessOn(listener, steps.live);
    const reason = returns
      ? `closes port ${port} for a moment: AWS cannot change a Classic listener`
      : `closes port ${port}, which serves traffic`;
    return steps.call(
      `delete listener ${port}`,
      'elb:DeleteLoadBalancerListeners',
      { LoadBalancerName, LoadBalancerPorts: [port] },
      {
        stage: isFull ? undefined : returns ? 'switch' : 'leave',
        after: prepared,
        gatedBy: hasClients && !returns && !isFull && added.length > 0 ? [targetsHealthy(steps.id)] : [],
        frees: [portSlot(steps.id, port), backendSlot(steps.id, instancePort, isEncrypted(instanceProtocol))],
        drops: lost.map((name) => `the policy ${name} of listener ${port}`),
        hazards: { downtime: hasClients && reason },
      },
    );
  });
  for (const listener of added) {
    const { port, instancePort, instanceProtocol } = listener;
    const returns = reopened.has(port);
    const created = steps.call(
      `create listener ${port}`,
      'elb:CreateLoadBalancerListeners',
      { LoadBalancerName, Listeners: [toAwsListener(listener)] },
      {
        stage: returns ? 'switch' : 'join',
        after: isFull ? [...prepared, ...deletions] : prepared,
        readies: returns ? [] : [checksRunning(steps.id)],
        occupies: [portSlot(steps.id, port), backendSlot(steps.id, instancePort, !isEncrypted(instanceProtocol))],
      },
    );
    policies.setOnListener(listener, created);
  }
  for (const pair of kept) {
    const { port, certificate } = pair.wanted;
    if (pair.existing.certificate !== certificate) {
      const input = { LoadBalancerName, LoadBalancerPort: port, SSLCertificateId: certificate };
      steps.call(`change the certificate of listener ${port}`, 'elb:SetLoadBalancerListenerSSLCertificate', input);
    }
    policies.updateListener(pair.existing, pair.wanted);
    // Listeners that are left as found may lack a policy, and a successor's then keep the one that AWS gives them.
    if (pair.existing.sslPolicy && !pair.wanted.sslPolicy) steps.needsNoStep('listeners');
  }

  for (const port of proxied.removed)
    policies.setOnBackend(`turn the proxy protocol off for port ${port}`, port, false, wanted.listeners, [
      ...deletions,
      ...prepared,
    ]);
  for (const pair of proxied.kept) policies.keepOnBackend(pair.wanted);
  policies.deleteUnused(drafted());
}
