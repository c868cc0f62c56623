import { applyStack } from '../../../../src/workflows/apply.js';
import { Account } from '../../../support/account.js';
import { listenerOn, rulesOn } from '../balancing/by-hand.js';
import { ANY, certificate, front, group, guest, LB, machines, portsBehind } from '../balancing/fixtures.js';

export const RULES = 'ListenerRules/app';
export const SHARED = { tags: { shared: 'yes' } };

/** The host's listeners, each with these fields. Whatever no rule takes goes to port 8000. */
export const listeners = (spec = {}) => [
  { port: 80, forward: 'site', ...spec },
  { port: 443, protocol: 'https', certificates: [certificate('site')], forward: 'site', ...spec },
];

export const host = machines
  .with('Subnet/public-a', { tags: { tier: 'public', place: 'a' } })
  .with('TargetGroup/site', group(8000))
  .with(LB, { type: 'application', ...front, ...SHARED, listeners: listeners() });

export const hostWith = (spec) => host.with(LB, { listeners: listeners(spec) });

/** A team whose one machine answers on `port`, for the requests that `conditions` match. */
export const team = (name, port, conditions = { hosts: [`${name}.example.com`] }) =>
  guest(name)
    .with('SecurityGroup/app')
    .with('Instance/app', {
      image: 'ami-12c6146b',
      type: 't3.micro',
      subnet: { tags: { place: 'a' } },
      securityGroups: ['app'],
    })
    .with('TargetGroup/app', group(port, { targets: ['app'] }))
    .with(RULES, { loadBalancer: SHARED, port: 443, rules: [{ ...conditions, forward: 'app' }] });

export const blog = team('blog', 8001);
export const wiki = team('wiki', 8002);

const accounts = new Map();

/** An account, for this test alone, in which these stacks have run for long. */
export async function hosting(...stacks) {
  const key = stacks.map(({ text }) => text).join();
  if (!accounts.has(key)) {
    const account = stacks.length > 1 ? await hosting(...stacks.slice(0, -1)) : new Account();
    await account.apply(stacks.at(-1), ANY);
    account.sandbox.advance(1000);
    accounts.set(key, account);
  }
  return accounts.get(key).copy();
}

/** The target port that answers a request such as `blog.example.com/api`. */
export function answering(account, url, port = 443) {
  const [, name, path] = /^([^/]*)(.*)$/.exec(url);
  return portsBehind(account, port, { host: name, path: path || '/' }).join();
}

/** The stack that owns each rule of the listener, in order. */
export const ownersOn = ({ sandbox }, port = 443) =>
  rulesOn(sandbox, port).map(({ tags }) => tags['trueup:stack'] ?? 'nobody');

/** A person's rule, which answers 418. */
export function addRule({ sandbox }, Priority, { hosts, paths }) {
  const Conditions = [
    ...(hosts ? [{ Field: 'host-header', HostHeaderConfig: { Values: hosts } }] : []),
    ...(paths ? [{ Field: 'path-pattern', PathPatternConfig: { Values: paths } }] : []),
  ];
  const Actions = [{ Type: 'fixed-response', FixedResponseConfig: { StatusCode: '418' } }];
  sandbox.call('elbv2', 'CreateRule', { ListenerArn: listenerOn(sandbox, 443).arn, Priority, Conditions, Actions });
}

/** Applies stacks side by side. None writes to the listener before all have planned. Gives each one's outcome. */
export function applyTogether(account, ...runs) {
  const waiting = [];
  const review = () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) === runs.length) for (const release of waiting) release();
    });
  return Promise.all(
    runs.map(async ({ stack, ...options }) => {
      const session = await account.sessionInRole(stack);
      return (await applyStack(session, { review, retries: false, ...options })).outcome;
    }),
  );
}
