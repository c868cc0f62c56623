/** Where a load balancer sends what, for the picture of the network. The stack's own has been read already. */
import { groupBy, groupByEach, remembered } from '../../../model/collections.js';
import { type Id, isIdOf } from '../../../model/id.js';
import * as drawn from '../../../model/kinds/balancing/forwarding.js';
import { activeGroupsBehind } from '../../../model/kinds/balancing/listeners.js';
import { isDraining } from '../../../model/kinds/balancing/targets.js';
import type { Answer } from '../../../model/snapshot.js';
import { type Found, listWhole, partyNameOf, type Reader, type Reading } from '../../reader.js';
import { autoScalingGroup } from '../pools/auto-scaling-group.js';
import { classicLoadBalancer, untaggedClassics } from './classic-load-balancer.js';
import { loadBalancer, untaggedBalancers } from './load-balancer.js';
import { targetGroup, untaggedGroups } from './target-group.js';

type Balancing = 'LoadBalancer' | 'ClassicLoadBalancer' | 'TargetGroup';

const byId = remembered((all: { id: Id }[]) => groupBy(all, ({ id }) => id));
const byHeld = remembered((pools: Found<'AutoScalingGroup'>[]) => groupByEach(pools, ({ holds }) => holds));

const READERS: { [K in Balancing]: [untagged: Pick<Reader<K>, 'list'>, reader: Reader<K>] } = {
  LoadBalancer: [untaggedBalancers, loadBalancer],
  ClassicLoadBalancer: [untaggedClassics, classicLoadBalancer],
  TargetGroup: [untaggedGroups, targetGroup],
};

async function readInFull<K extends Balancing>(kind: K, id: Id, reading: Reading) {
  const [untagged, reader] = READERS[kind];
  const listed = byId(await listWhole(untagged, reading)).get(id) as Found<K>[] | undefined;
  const [found] = listed ? ((await reader.complete?.(reading, listed)) ?? listed) : [];
  return found;
}

async function nameOf(kind: Balancing, id: Id, reading: Reading): Promise<string | undefined> {
  const [found] = (await READERS[kind][1].among?.(reading, (key) => key === id)) ?? [];
  return found && partyNameOf(found.tags, reading);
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
    const { fields } = (await readInFull('ClassicLoadBalancer', id, reading)) ?? {};
    if (!fields) return null;
    const targets = await readOwnTargets(classicLoadBalancer.health, id, reading);
    return {
      name: await nameOf('ClassicLoadBalancer', id, reading),
      balancer: drawn.classicBalancer(id, fields),
      registries: { [id]: drawn.classicRegistry(fields, targets) },
    };
  }
  const { fields } = (await readInFull('LoadBalancer', id, reading)) ?? {};
  if (!fields) return null;
  const registries = activeGroupsBehind(fields.listeners).map(async (group) => {
    const [found, targets] = await Promise.all([
      readInFull('TargetGroup', group, reading),
      readOwnTargets(targetGroup.health, group, reading),
    ]);
    return found ? [[group, drawn.registry(found.fields, targets)]] : [];
  });
  const [name, found] = await Promise.all([nameOf('LoadBalancer', id, reading), Promise.all(registries)]);
  return { name, balancer: drawn.balancer(fields), registries: Object.fromEntries(found.flat()) };
}

export async function readHealthCheck(id: Id, reading: Reading): Promise<Answer<'healthCheck'>> {
  if (isIdOf('ClassicLoadBalancer', id)) {
    const { fields } = (await readInFull('ClassicLoadBalancer', id, reading)) ?? {};
    return fields?.vpc ? { vpc: fields.vpc, balancers: [id], registry: drawn.classicRegistry(fields, []) } : null;
  }
  const { fields, facts } = (await readInFull('TargetGroup', id, reading)) ?? {};
  return fields?.vpc && facts
    ? { vpc: fields.vpc, balancers: facts.balancers, registry: drawn.registry(fields, []) }
    : null;
}
