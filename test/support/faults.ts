/** What goes wrong around a run: calls that fail, and changes made by hand. */
import { awsError } from '../../src/sandbox/index.js';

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

/** Edits a security group by hand. */
export const openPort = ({ sandbox }, GroupId, port, action = 'AuthorizeSecurityGroupIngress') =>
  sandbox.call('ec2', action, {
    GroupId,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp: '10.9.0.0/16' }] }],
  });
