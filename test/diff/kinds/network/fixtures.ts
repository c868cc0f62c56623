import { running } from '../../../support/account.js';
import { Stack } from '../../../support/stack.js';

export const ec2 = ({ sandbox }, action, input = {}) => sandbox.call('ec2', action, input);

/** The writes of an apply, without those that only keep tags or the stack's note. */
export const actionsOf = ({ calls }) =>
  calls.map((call) => call.replace(/^\w+:/, '')).filter((action) => !/Tags$|LaunchTemplate$/.test(action));

export const machine = { image: 'ami-12c6146b', type: 't3.micro' };

/** A machine with no way out, in the first of two subnets. */
export const site = Stack.named('shop', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.0.0.0/16' })
  .with('RouteTable/inner')
  .with('Subnet/a', { cidr: '10.0.1.0/24', zone: 'us-east-1a', routeTable: 'inner' })
  .with('Subnet/b', { cidr: '10.0.2.0/24', zone: 'us-east-1b', routeTable: 'inner' })
  .with('SecurityGroup/app')
  .with('Instance/app', { ...machine, subnet: 'a', securityGroups: ['app'] });

export { running };

export const pathsOf = (paths) => paths.map(({ from, to, protocol, ports }) => `${from} → ${to} ${protocol} ${ports}`);

/** The first reply to each of these calls is lost. */
export function loseReplies({ sandbox }, pattern) {
  const lost = new Set();
  sandbox.intercept(async ({ action, input }, proceed) => {
    const reply = await proceed();
    const key = action + JSON.stringify(input);
    if (!pattern.test(action) || lost.delete(key)) return reply;
    lost.add(key);
    throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
  });
}
