import { differs } from '../../../model/json.js';
import { isOutsideMix, type LiveHook } from '../../../model/kinds/pools/auto-scaling-group.js';
import { describeAutomation, type PoolExtras } from '../../../model/kinds/pools/pool-extras.js';
import { settingLines } from '../../../model/kinds/pools/template-extras.js';
import { turndownIn } from '../../../model/kinds/pools/turndown.js';
import type { Resource } from '../../../model/snapshot.js';
import type { SpecWriter, Writing } from '../writer.js';

type Pool = Resource<'AutoScalingGroup'>;

/** Adoption changes nothing, so it neither moves a pool to another version nor replaces its members. */
function launchOf({ fields: { launchTemplate: launch, mix }, facts }: Pool, writing: Writing) {
  const template = writing.find('LaunchTemplate', launch.id);
  const isOwn = writing.imported('LaunchTemplate').some((one) => one === template);
  const pinned = String(template?.facts[isOwn ? 'latestVersion' : 'defaultVersion']);
  const isPinned = launch.version === pinned;
  if (!isPinned)
    writing.leave('launchTemplate', `It launches version ${launch.version}, and trueup would pin version ${pinned}.`);
  const hasStale =
    isPinned && facts.members.some((member) => differs(member.launch, launch) || isOutsideMix(member, mix));
  if (hasStale) writing.mention('Some members differ from the template. Remove "rollout: false" to replace them.');
  return { launchTemplate: writing.refer(launch.id), mix, rollout: hasStale ? false : undefined };
}

function mentionExtras(extras: PoolExtras | undefined, hooks: LiveHook[], { mention }: Writing): void {
  const notifying = hooks.filter(({ notifies }) => notifies).map(({ name }) => `the notifying hook ${name}`);
  for (const noun of [...describeAutomation(extras), ...notifying].sort())
    mention(`A manifest cannot describe ${noun}.`);
  const { settings, mix, healthChecks: HealthCheckType, deletionProtection: DeletionProtection } = extras ?? {};
  const lines = settingLines({ ...settings, ...mix, HealthCheckType, DeletionProtection });
  if (lines.length > 0) mention(`A manifest has no field for ${lines.join(', ')}; they stay.`);
}

export const autoScalingGroup: SpecWriter<'AutoScalingGroup'> = (pool, writing) => {
  const { id, fields, facts, tags } = pool;
  const { refer, inventory } = writing;
  const launch = launchOf(pool, writing);
  const hooks = inventory.hooks.get(id) ?? [];
  mentionExtras(facts.extras, hooks, writing);
  const { down, up } = fields.turndown;
  const { min, max } = (facts.isTurnedDown && (turndownIn(tags) ?? up)) || fields.size;
  return {
    ...launch,
    subnets: fields.subnets.map(refer).sort(),
    size: min === max ? min : { min, max },
    targetGroups: fields.targetGroups.map(refer).sort(),
    classicLoadBalancers: fields.classicLoadBalancers.map(refer).sort(),
    healthCheck: fields.healthCheck,
    scaling: { cpu: fields.scaling.cpu, requestsPerTarget: fields.scaling.requestsPerTarget },
    hooks: hooks.filter(({ notifies }) => !notifies),
    turndown: { size: down?.max, down: down?.cron, up: up?.cron, timeZone: (down ?? up)?.timeZone },
  };
};
