/** Where a load balancer sends what, for the picture of the network. The stack's own has been read already. */
import { groupBy, groupByEach, remembered } from '../../../model/collections.js';
import { type Id, isIdOf } from '../../../model/id.js';
import * as drawn from '../../../model/kinds/balancing/forwarding.js';
import { activeGroupsBehind } from '../../../model/kinds/balancing/listeners.js';
import { isDraining } from '../../../model/kinds/balancing/targets.js';
import type { Answer } from '../../../model/snapshot.js';
import { type Found, listWhole, type Reader, type Reading } from '../../reader.js';
import { autoScalingGroup } from '../pools/auto-scaling-group.js';
import { classicLoadBalancer } from './classic-load-balancer.js';
import { loadBalancer } from './load-balancer.js';
import { targetGroup } from './target-group.js';

type Balancing = 'LoadBalancer' | 'ClassicLoadBalancer' | 'TargetGroup';

const byId = remembered((all: { id: Id }[]) => groupBy(all, ({ id }) => id));
const byHeld = remembered((pools: Found<'AutoScalingGroup'>[]) => groupByEach(pools, ({ holds }) => holds));

async function readInFull<K extends Balancing>(reader: Reader<K>, id: Id, reading: Reading) {
  const listed = byId(await listWhole(reader, reading)).get(id) as Found<K>[] | undefined;
  const [found] = listed ? ((await reader.complete?.(reading, listed)) ?? listed) : [];
  return found;
}

/** The members of attached pools are left out, since the picture has them through their pools. */
async function readOwnTargets(
  reader: Reader<'TargetGroup' | 'ClassicLoadBalancer'>['health'],
  id: Id,
  reading: Reading,
) {
  const [all = [], pools] = await Promise.all([reader?.(reading, id), listWhole(autoScalingGroup, reading)]);
  const members = new Set<string>(
    byHeld(pools)
      .get(id)
      ?.flatMap(({ facts }) => facts.members.map((one) => one.id)),
  );
  return all
    .filter((one) => !isDraining(one) && !members.has(one.id))
    .map(({ id, port }) => ({ id, port: port || undefined }));
}

export async function readForwarding(id: Id, reading: Reading): Promise<Answer<'forwarding'>> {
  if (isIdOf('ClassicLoadBalancer', id)) {
    const { fields } = (await readInFull(classicLoadBalancer, id, reading)) ?? {};
    if (!fields) return null;
    const targets = await readOwnTargets(classicLoadBalancer.health, id, reading);
    return {
      balancer: drawn.classicBalancer(id, fields),
      registries: { [id]: drawn.classicRegistry(fields, targets) },
    };
  }
  const { fields } = (await readInFull(loadBalancer, id, reading)) ?? {};
  if (!fields) return null;
  const registries = activeGroupsBehind(fields.listeners).map(async (group) => {
    const [found, targets] = await Promise.all([
      readInFull(targetGroup, group, reading),
      readOwnTargets(targetGroup.health, group, reading),
    ]);
    return found ? [[group, drawn.registry(found.fields, targets)]] : [];
  });
  return { balancer: drawn.balancer(fields), registries: Object.fromEntries((await Promise.all(registries)).flat()) };
}

export async function readHealthCheck(id: Id, reading: Reading): Promise<Answer<'healthCheck'>> {
  if (isIdOf('ClassicLoadBalancer', id)) {
    const { fields } = (await readInFull(classicLoadBalancer, id, reading)) ?? {};
    return fields?.vpc ? { vpc: fields.vpc, balancers: [id], registry: drawn.classicRegistry(fields, []) } : null;
  }
  const { fields, facts } = (await readInFull(targetGroup, id, reading)) ?? {};
  return fields?.vpc && facts
    ? { vpc: fields.vpc, balancers: facts.balancers, registry: drawn.registry(fields, []) }
    : null;
}
