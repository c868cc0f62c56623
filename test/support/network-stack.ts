import { awsError } from '../../src/sandbox/index.js';
import { firstService } from './stack.js';

export const moved = firstService.with('TargetGroup/web', { port: 9090 });
export const counts = ({ sandbox }) =>
  Object.entries(sandbox.inventory()).map(([kind, all]) => `${kind} ${Object.keys(all).length}`);
export const locksIn = ({ sandbox }) => sandbox.call('ec2', 'DescribeLaunchTemplates', {}).LaunchTemplates;
export const lostReply = () => Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
export const denial = () => awsError('ec2', 'UnauthorizedOperation', 'You are not authorized.');

/** Runs `handle` in place of the first such call. */
export function once({ sandbox }, name, handle) {
  const stop = sandbox.intercept((call, proceed) => {
    if (call.action !== name) return proceed();
    stop();
    return handle(proceed, call);
  });
}
