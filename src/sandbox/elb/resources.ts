import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import { refuse } from '../errors.js';
import type { ClassicListener, ClassicLoadBalancer } from './state.js';

export const lagKey = (name: string): string => `classic ${name}`;

export function findClassic(cloud: Cloud, name: string): ClassicLoadBalancer {
  const balancer = lookup(cloud.state.classicLoadBalancers, name);
  return balancer && cloud.sees(lagKey(name))
    ? balancer
    : refuse('LoadBalancerNotFound', `There is no ACTIVE Load Balancer named '${name}'`);
}

export function findListener(balancer: ClassicLoadBalancer, port: number): ClassicListener {
  return (
    balancer.listeners.find((listener) => listener.port === port) ??
    refuse('ListenerNotFound', `There is no listener on port ${port}`)
  );
}

export const isSecure = (protocol: string): boolean => protocol === 'HTTPS' || protocol === 'SSL';
