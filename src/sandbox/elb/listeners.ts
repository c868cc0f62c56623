import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import { type Actions, action, need } from '../action.js';
import { DEFAULT_SSL_POLICY } from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { canonical } from '../data.js';
import { checkRange, invalid, misconfigured, refuse } from '../errors.js';
import { checkCertificate } from '../identities.js';
import { predefinedPolicy } from './policies.js';
import { findClassic, findListener, isSecure } from './resources.js';
import type { ClassicListener, ClassicLoadBalancer } from './state.js';

function readListener(cloud: Cloud, given: Elb.Listener): ClassicListener {
  const protocol = need(given.Protocol, 'Protocol').toUpperCase();
  const isHttp = protocol.startsWith('HTTP');
  const instanceProtocol = given.InstanceProtocol?.toUpperCase() ?? (isHttp ? 'HTTP' : 'TCP');
  for (const each of [protocol, instanceProtocol]) {
    if (!['HTTP', 'HTTPS', 'TCP', 'SSL'].includes(each))
      refuse('UnsupportedProtocol', `The protocol '${each}' is not supported`);
  }
  if (isHttp !== instanceProtocol.startsWith('HTTP'))
    invalid('The front and back protocols must both be HTTP or HTTPS, or both TCP or SSL');
  const port = need(given.LoadBalancerPort, 'LoadBalancerPort');
  const instancePort = need(given.InstancePort, 'InstancePort');
  checkRange('LoadBalancerPort', port, 1, 65535);
  checkRange('InstancePort', instancePort, 1, 65535);
  const certificate = given.SSLCertificateId;
  if (isSecure(protocol) !== Boolean(certificate))
    invalid('Secure listeners need an SSLCertificateId, and others take none');
  if (certificate) checkCertificate(cloud, certificate);
  return {
    port,
    protocol,
    instancePort,
    instanceProtocol,
    certificate,
    policyNames: certificate ? [DEFAULT_SSL_POLICY] : [],
  };
}

/** The listeners that result from adding some. One that is there already is left as it is. */
export function withListeners(cloud: Cloud, current: ClassicListener[], added: Elb.Listener[]): ClassicListener[] {
  if (added.length === 0) invalid('At least one listener must be specified');
  const listeners = [...current];
  for (const listener of added.map((given) => readListener(cloud, given))) {
    const existing = listeners.find(({ port }) => port === listener.port);
    if (existing && canonical({ ...existing, policyNames: listener.policyNames }) !== canonical(listener)) {
      refuse('DuplicateListener', `A listener already exists for port ${listener.port}, with different settings`);
    }
    const sharers = listeners.filter(({ instancePort }) => instancePort === listener.instancePort);
    if (sharers.some(({ instanceProtocol }) => isSecure(instanceProtocol) !== isSecure(listener.instanceProtocol))) {
      misconfigured(`Listeners that share instance port ${listener.instancePort} must agree on whether it is secure`);
    }
    if (!existing) listeners.push(listener);
  }
  return listeners.length > 100 ? misconfigured('A load balancer can have at most 100 listeners') : listeners;
}

export function setListeners(balancer: ClassicLoadBalancer, listeners: ClassicListener[]): void {
  balancer.listeners = listeners;
  if (listeners.some(({ policyNames }) => policyNames.includes(DEFAULT_SSL_POLICY))) {
    balancer.policies[DEFAULT_SSL_POLICY] ??= predefinedPolicy(DEFAULT_SSL_POLICY);
  }
}

export const listenerActions = {
  CreateLoadBalancerListeners: action(['LoadBalancerName!', 'Listeners!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    setListeners(balancer, withListeners(cloud, balancer.listeners, input.Listeners));
  }),

  DeleteLoadBalancerListeners: action(['LoadBalancerName!', 'LoadBalancerPorts!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    balancer.listeners = balancer.listeners.filter(({ port }) => !input.LoadBalancerPorts.includes(port));
  }),

  SetLoadBalancerListenerSSLCertificate: action(
    ['LoadBalancerName!', 'LoadBalancerPort!', 'SSLCertificateId!'],
    (cloud, input) => {
      const listener = findListener(findClassic(cloud, input.LoadBalancerName), input.LoadBalancerPort);
      if (!isSecure(listener.protocol)) misconfigured(`A ${listener.protocol} listener takes no certificate`);
      checkCertificate(cloud, input.SSLCertificateId);
      listener.certificate = input.SSLCertificateId;
    },
  ),
} satisfies Actions<Elb.ElasticLoadBalancing>;
