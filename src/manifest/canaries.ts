/** Refuses a `rollout.canary` that the rest of the stack leaves no safe way to carry out. */
import { addressOf } from '../model/address.js';
import { groupByEach } from '../model/collections.js';
import { type Declared, isOfKind } from '../model/desired.js';
import { isHttp } from '../model/kinds/balancing/listeners.js';
import { canaryIn } from '../model/kinds/pools/rollout.js';
import type { Refuse } from '../model/problem.js';
import { referencesIn } from '../model/reference.js';

const AT = '/spec/rollout/canary';
const USE_REFRESH = 'Remove canary, and guard the instance refresh with rollout.alarms.';

type Obstacle = [cause: string, fix: string];

function obstaclesToReplacing({ address, spec }: Declared): Obstacle[] {
  const cause = `A canary makes a second ${address}`;
  if (spec.awsName) return [[`${cause}, which cannot have the same awsName.`, 'Remove its awsName.']];
  return spec.lifecycle.protect
    ? [[`${cause} and deletes the first, which is protected.`, 'Remove its lifecycle.protect.']]
    : [];
}

function obstaclesInPool(pool: Declared<'AutoScalingGroup'>): Obstacle[] {
  const { kops, classicLoadBalancers, targetGroups } = pool.spec;
  if (kops) return [['kOps knows an instance group by its name, so there cannot be two.', USE_REFRESH]];
  if (classicLoadBalancers.length > 0) return [['A Classic load balancer has no weights.', USE_REFRESH]];
  if (targetGroups.length === 0)
    return [['A canary moves traffic between target groups, and the pool has none.', USE_REFRESH]];
  if (targetGroups.some((group) => !('name' in group)))
    return [
      [
        "A canary makes a second of each target group, so those have to be the stack's own.",
        'Declare them, and give their names.',
      ],
    ];
  return obstaclesToReplacing(pool);
}

function obstaclesInGroup(group: Declared<'TargetGroup'>, others: Declared[]): Obstacle[] {
  const { address, spec } = group;
  if (spec.protocol && !isHttp(spec.protocol))
    return [[`${address} is for a network load balancer, which counts neither errors nor latency.`, USE_REFRESH]];
  const sharing =
    others.find(({ kind }) => kind === 'AutoScalingGroup')?.address ?? (spec.targets?.length && 'its own targets');
  if (sharing)
    return [
      [
        `${address} also has ${sharing}, whose answers would count as the canary's.`,
        'Give the pool a target group of its own.',
      ],
    ];
  const deaf = others.find((sender) =>
    sender.spec.lifecycle.ignore.some((path) => /^(listeners|rules)\b(?!\.cert)/.test(path)),
  );
  if (deaf)
    return [
      [
        `${deaf.address} leaves weights or rules to another tool, and a canary has to move them.`,
        'Take them out of its lifecycle.ignore.',
      ],
    ];
  return obstaclesToReplacing(group);
}

export function checkCanaries(
  resources: Declared[],
  refuse: (pool: string, ...problem: Parameters<Refuse>) => void,
): void {
  const pools = resources.filter((one) => isOfKind(one, 'AutoScalingGroup')).filter(({ spec }) => canaryIn(spec));
  if (pools.length === 0) return;
  const users = groupByEach(resources, ({ spec }) =>
    referencesIn(spec).flatMap((to) => ('name' in to ? addressOf(to.refersTo, to.name) : [])),
  );
  const groups = resources.filter((one) => isOfKind(one, 'TargetGroup'));
  for (const pool of pools) {
    const inGroups = groups.flatMap((group) => {
      const all = users.get(group.address) ?? [];
      return all.includes(pool)
        ? obstaclesInGroup(
            group,
            all.filter((one) => one !== pool),
          )
        : [];
    });
    for (const [cause, fix] of [...obstaclesInPool(pool), ...inGroups]) refuse(pool.address, AT, cause, fix);
  }
}
