/** Who uses a certificate. ACM goes on naming a load balancer that has let go, so each is asked for its listeners. */
import { describeCertificate, usersIn } from '../../aws/acm.js';
import { type Id, isIdOf } from '../../model/id.js';
import { describeOwner, ownerOf } from '../../model/ownership.js';
import { classicLoadBalancer } from '../kinds/balancing/classic-load-balancer.js';
import { loadBalancer } from '../kinds/balancing/load-balancer.js';
import type { Found, Reading } from '../reader.js';
import { type Holding, idsOf, type Search } from './search.js';

type Balancer = Found<'LoadBalancer'> | Found<'ClassicLoadBalancer'>;

/** Undefined if it is gone. */
async function readBalancer(arn: Id, reading: Reading): Promise<Balancer | undefined> {
  const isIt = (key: string) => key === arn;
  if (isIdOf('ClassicLoadBalancer', arn)) return (await classicLoadBalancer.among?.(reading, isIt))?.[0];
  const listed = (await loadBalancer.among?.(reading, isIt)) ?? [];
  return (await loadBalancer.complete?.(reading, listed))?.[0];
}

async function holdingBy(user: Id, certificate: Id, reading: Reading): Promise<Holding[]> {
  const isBalancer = user.startsWith(await reading.aws.arn('elasticloadbalancing', 'loadbalancer/'));
  if (!isBalancer) return [{ ids: [user], description: user, holds: [certificate] }];
  const balancer = await readBalancer(user, reading);
  if (!balancer?.holds.includes(certificate)) return [];
  const owner = ownerOf(balancer.tags);
  const whose = owner ? ` (${describeOwner(owner)})` : '';
  return [{ ids: [user], description: `the load balancer ${balancer.awsName}${whose}`, holds: [certificate] }];
}

export const certificateUsers: Search = async (ids, reading) => {
  const reads = idsOf('Certificate', ids).map(async (id) => {
    const users = usersIn(await describeCertificate(reading.aws, id));
    return (await Promise.all(users.map((user) => holdingBy(user, id, reading)))).flat();
  });
  return (await Promise.all(reads)).flat();
};
