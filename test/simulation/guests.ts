/** Shared listeners: the host of a simulated stack that visits, the guest of one that hosts, and the checks of both. */
import { isDeepStrictEqual } from 'node:util';
import { Stack } from '../support/stack.js';
import { Broken } from './promises.js';
import { certificate, theirs } from './stacks.js';

const targets = (port) => ({
  protocol: 'http',
  port,
  targets: [theirs('machine')],
  healthCheck: { interval: 10, healthyThreshold: 2 },
  deregistrationDelay: 5,
});

const sharedBalancer = (name) => {
  const routing = { rules: [{ paths: '/status', respond: { status: 200 } }], forward: name };
  return {
    type: 'application',
    subnets: [...'abc'].map(theirs),
    allowFrom: ['10.0.0.0/8'],
    listeners: [
      { port: 80, ...routing },
      { port: 443, protocol: 'https', certificates: certificate('3'), ...routing },
    ],
    ...theirs(name),
  };
};

const forEachHost = (name, add) => ['first', 'second'].reduce(add, Stack.named(name, { vpc: theirs('vpc') }));

/** Two load balancers, and another guest that claims a certificate which the simulated stack may claim too. */
export const HOSTS = [
  forEachHost('portal', (stack, host) =>
    stack.with(`TargetGroup/${host}`, targets(8090)).with(`LoadBalancer/${host}`, sharedBalancer(host)),
  ),
  forEachHost('news', (stack, host) =>
    stack.with(`ListenerRules/${host}`, {
      loadBalancer: theirs(host),
      port: 443,
      certificates: certificate('2'),
      rules: [{ hosts: '*.example.com', paths: '/news/*', respond: { status: 200 } }],
    }),
  ),
];

const GUEST = 'forum';

/** It has a rule on each listener of `host`. It admits a range and no group, so it holds nothing of its host's. */
export function guestOf(host) {
  const start = Stack.named(GUEST, { vpc: theirs('vpc') })
    .with('TargetGroup/forum', targets(8090))
    .with('SecurityGroupRules/forum', { group: theirs('group'), ingress: [{ ports: 8090, from: ['10.9.0.0/16'] }] });
  return (host.spec('LoadBalancer/front')?.listeners ?? []).reduce(
    (stack, { port, protocol }) =>
      stack.with(`ListenerRules/on-${port}`, {
        loadBalancer: { tags: { 'trueup:address': 'LoadBalancer/front' } },
        port,
        certificates: protocol === 'https' ? certificate('2') : [],
        openTargets: false,
        rules: [{ hosts: 'forum.example', forward: 'forum' }],
      }),
    start,
  );
}

/** Each listener that has rules of this stack, with those rules in order. */
function listenersUsedBy(stack, { state }) {
  return Object.values(state.loadBalancers)
    .flatMap(({ listeners, tags }) => listeners.map((listener) => ({ ...listener, host: tags.stranger })))
    .map(({ rules, ...listener }) => ({
      ...listener,
      rules: rules
        .filter(({ tags }) => tags['trueup:stack'] === stack)
        .sort((left, right) => left.priority - right.priority),
    }))
    .filter(({ rules }) => rules.length > 0);
}

const hasCertificate = ({ defaultCertificate, extraCertificates }, arn) =>
  [defaultCertificate, ...extraCertificates].includes(arn);

/** What the guest has on its host's listeners. */
export const heldByGuest = (sandbox) =>
  structuredClone(listenersUsedBy(GUEST, sandbox)).map((listener) => ({
    port: listener.port,
    rules: listener.rules,
    isCertified: hasCertificate(listener, certificate('2')),
  }));

/** A guest loses nothing unless one of the plans names it as cut off. */
export function checkGuestSpared(before, sandbox, plans) {
  const now = heldByGuest(sandbox);
  const downtime = plans.flatMap(({ changes }) => changes.map(({ reasons }) => reasons.downtime)).join();
  for (const held of before) {
    const isNamed = downtime.includes(`ListenerRules/on-${held.port} of the stack "${GUEST}"`);
    if (!isNamed && !now.some((one) => isDeepStrictEqual(one, held)))
      throw new Broken('a guest is not spared', JSON.stringify({ held, now }), plans.at(-1));
  }
}

/** The stack has its declared rules, in order and on their listeners, and no others. Their certificates are there. */
export function checkOwnRules(sandbox, { desired }) {
  const lineOf = (address, host, port, values) => [address, host, port, ...values.toSorted()].join(' ');
  const byAddress = (lines) => lines.toSorted((left, right) => left.split(' ')[0].localeCompare(right.split(' ')[0]));
  const listeners = listenersUsedBy(desired.stack.name, sandbox);
  const guests = desired.resources.filter(({ kind }) => kind === 'ListenerRules');
  const declared = guests.flatMap(({ address, spec: { loadBalancer, port, rules } }) =>
    rules.map(({ conditions: { hosts = [], paths = [] } }) =>
      lineOf(address, loadBalancer.tags.stranger, port, [...hosts, ...paths]),
    ),
  );
  const found = listeners.flatMap(({ host, port, rules }) =>
    rules.map(({ tags, conditions }) => {
      const values = conditions.flatMap((one) => (one.HostHeaderConfig ?? one.PathPatternConfig)?.Values ?? []);
      return lineOf(tags['trueup:address'], host, port, values);
    }),
  );
  if (!isDeepStrictEqual(byAddress(found), byAddress(declared)))
    throw new Broken("a guest's rules are not as declared", JSON.stringify({ found, declared }));
  for (const { port, certificates } of guests.map(({ spec }) => spec))
    if (!certificates.every((arn) => listeners.some((one) => one.port === port && hasCertificate(one, arn))))
      throw new Broken("a guest's certificate is missing");
}
