import { Account } from '../../../support/account.js';
import { recordsIn } from '../../../support/dns.js';
import { network, Stack } from '../../../support/stack.js';

/** A stack of records alone. */
export const bare = Stack.named('shop');

export const www = bare.with('DnsRecord/www', { name: 'www.example.com', type: 'A', values: '192.0.2.1' });

const subnets = ['public-a', 'public-b'];

export const balancer = (spec = {}) => ({
  type: 'application',
  scheme: 'internet-facing',
  subnets,
  allowFrom: ['0.0.0.0/0'],
  listeners: [{ port: 80, forward: 'app' }],
  ...spec,
});

export const group = { protocol: 'http', port: 8080, targets: ['app'], deregistrationDelay: 10 };

export const service = network
  .with('SecurityGroup/app')
  .with('Instance/app', { image: 'ami-12c6146b', type: 't3.micro', subnet: 'public-a', securityGroups: ['app'] })
  .with('TargetGroup/app', group)
  .with('LoadBalancer/front', balancer({ dns: ['shop.example.com'] }));

const accounts = new Map();

/** An account in which the stack has run for so long that no cache remembers anything else, for this test alone. */
export async function settled(stack) {
  const started = async () => {
    const account = await Account.running(stack);
    account.sandbox.advance(1000);
    return account;
  };
  if (!accounts.has(stack)) accounts.set(stack, started());
  return (await accounts.get(stack)).copy();
}

export const withoutMarkers = ({ sandbox }, zone?) => recordsIn(sandbox, zone).filter((line) => !/^_owner/.test(line));

export const dnsNameOf = ({ sandbox: { state } }, address) =>
  [...Object.values(state.loadBalancers), ...Object.values(state.classicLoadBalancers)].find(
    ({ tags }) => tags['trueup:address'] === address,
  ).dnsName;

/** Each batch of an apply, as one line for each change. */
export const batchesOf = ({ writes }) =>
  writes
    .filter(({ service }) => service === 'route53')
    .map(({ input }) =>
      input.ChangeBatch.Changes.map(({ Action, ResourceRecordSet: { Name, Type } }) =>
        [Action, Type, Name.replace(/\.$/, '')].join(' '),
      ),
    );
