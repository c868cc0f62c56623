import { orNothing } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import { isOutsideMix, type Member, machinesOf } from '../../../model/kinds/pools/auto-scaling-group.js';
import type { Hook } from '../../../model/kinds/pools/hooks.js';
import type { Launch, Mix } from '../../../model/kinds/pools/mix.js';
import { describeAutomation } from '../../../model/kinds/pools/pool-extras.js';
import { settingLines } from '../../../model/kinds/pools/template-extras.js';
import { turndownIn } from '../../../model/kinds/pools/turndown.js';
import type { Resource } from '../../../model/snapshot.js';
import type { SpecWriter, Writing } from '../writer.js';
import { describedPolicies, scalingOf, schedulesOf } from './scaling.js';

type Pool = Resource<'AutoScalingGroup'>;

/** The version that a manifest which names the template would pin. */
function pinnedVersion({ id }: Launch, writing: Writing): string {
  const template = writing.find('LaunchTemplate', id);
  const isOwn = writing.imported('LaunchTemplate').some((one) => one === template);
  return String(template?.facts[isOwn ? 'latestVersion' : 'defaultVersion']);
}

/** A type's template is given only where every such version is the one that trueup would pin. */
function mixOf({ types, weights, templates = {}, ...mix }: Mix, writing: Writing) {
  const arePinned = Object.values(templates).every((launch) => launch.version === pinnedVersion(launch, writing));
  if (!arePinned) writing.mention('The templates of single types stay, at other versions than trueup would pin.');
  const entries = types.map((type) => {
    const [weight, launch] = [weights?.[type], arePinned ? templates[type] : undefined];
    return weight || launch ? { type, weight, launchTemplate: launch && writing.refer(launch.id) } : type;
  });
  return { types: entries, ...mix };
}

/** Adoption changes nothing, so it neither moves a pool to another version nor replaces its members. */
function launchOf({ fields: { launchTemplate: launch, mix }, facts }: Pool, writing: Writing) {
  const pinned = pinnedVersion(launch, writing);
  const isPinned = launch.version === pinned;
  if (!isPinned)
    writing.leave('launchTemplate', `It launches version ${launch.version}, and trueup would pin version ${pinned}.`);
  const isStale = (member: Member) =>
    differs(member.launch, mix?.templates?.[member.type ?? ''] ?? launch) || isOutsideMix(member, mix);
  const hasStale = isPinned && machinesOf(facts).some(isStale);
  if (hasStale) writing.mention('Some members differ from the template. Remove "rollout: false" to replace them.');
  const rollout = hasStale ? false : undefined;
  return { launchTemplate: writing.refer(launch.id), mix: mix && mixOf(mix, writing), rollout };
}

/** A manifest gives a hook's target only with its role. */
function hookOf({ notify, notifyAs, ...hook }: Hook, { mention }: Writing) {
  if (notify && !notifyAs)
    mention(`A manifest cannot describe the target of the hook ${hook.name}, which has no role.`);
  return notify && notifyAs ? { ...hook, notify, notifyAs } : hook;
}

function mentionExtras(pool: Pool, writing: Writing): void {
  const { extras } = pool.facts;
  for (const noun of describeAutomation(extras, describedPolicies(pool, writing), schedulesOf(pool)))
    writing.mention(`A manifest cannot describe ${noun}.`);
  const { settings, mix, healthChecks: HealthCheckType, deletionProtection: DeletionProtection } = extras ?? {};
  const lines = settingLines({ ...settings, ...mix, HealthCheckType, DeletionProtection });
  if (lines.length > 0) writing.mention(`A manifest has no field for ${lines.join(', ')}; they stay.`);
}

export const autoScalingGroup: SpecWriter<'AutoScalingGroup'> = (pool, writing) => {
  const { id, fields, facts, tags } = pool;
  const { refer, inventory } = writing;
  const launch = launchOf(pool, writing);
  mentionExtras(pool, writing);
  const { down, up } = fields.turndown;
  const { min, max } = (facts.isTurnedDown && (turndownIn(tags) ?? up)) || fields.size;
  const [scaling, schedules] = [scalingOf(pool, writing), orNothing(schedulesOf(pool))];
  const isResized = schedules || Object.values(scaling).some(Boolean);
  const raisesMax = describedPolicies(pool, writing).some(
    ({ form }) => form?.type === 'predictive' && form.maxBuffer !== undefined,
  );
  const turndown = { size: down?.max, down: down?.cron, up: up?.cron, timeZone: (down ?? up)?.timeZone };
  return {
    ...launch,
    subnets: fields.subnets.map(refer).sort(),
    size: min === max && !isResized ? min : { min, max },
    targetGroups: fields.targetGroups.map(refer).sort(),
    classicLoadBalancers: fields.classicLoadBalancers.map(refer).sort(),
    healthCheck: fields.healthCheck,
    scaling,
    schedules,
    hooks: inventory.hooks.get(id)?.map((hook) => hookOf(hook, writing)),
    turndown: raisesMax && !down && !up ? false : turndown,
  };
};
