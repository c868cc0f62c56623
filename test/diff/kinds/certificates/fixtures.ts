import { Stack } from '../../../support/stack.js';
import { balancer, service } from '../dns/fixtures.js';

export const SITE = 'Certificate/site';

/** A stack of one certificate. */
export const alone = Stack.named('shop').with(SITE, { domains: 'shop.example.com' });

export const https = (certificates) => ({
  listeners: [{ port: 443, protocol: 'https', certificates, forward: 'app' }],
});

export const secured = service.with(SITE, { domains: 'shop.example.com' }).with('LoadBalancer/front', https('site'));

export const automatic = service.with('LoadBalancer/front', https('auto'));

/** Another stack, whose load balancer stands in the subnets of `service`. */
export const neighbour = (certificates) =>
  Stack.named('blog', { vpc: { tags: { 'trueup:stack': 'shop' } } }).with(
    'LoadBalancer/blog',
    balancer({
      subnets: { tags: { 'trueup:stack': 'shop' } },
      listeners: [{ port: 443, protocol: 'https', certificates, respond: { status: 200 } }],
    }),
  );

/** The default certificate and then the others, on each listener of the load balancer at this address. */
export const servedBy = ({ sandbox: { state } }, address = 'LoadBalancer/front') =>
  [...Object.values(state.loadBalancers), ...Object.values(state.classicLoadBalancers)]
    .filter(({ tags }) => tags['trueup:address'] === address)
    .flatMap(({ listeners }) => listeners)
    .flatMap((one) => [one.certificate ?? one.defaultCertificate ?? [], one.extraCertificates ?? []].flat());
