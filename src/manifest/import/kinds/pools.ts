import { describeAutomation } from '../../../model/kinds/pools/pool-extras.js';
import { describeExtras, settingLines } from '../../../model/kinds/pools/template-extras.js';
import { turndownIn } from '../../../model/kinds/pools/turndown.js';
import { unless } from '../../write.js';
import type { SpecWriter } from '../writer.js';
import { machineOf } from './machines.js';

export const launchTemplate: SpecWriter<'LaunchTemplate'> = ({ fields, facts }, writing) => {
  const extras = describeExtras(facts.extras);
  if (extras.length > 0) writing.mention(`A manifest has no field for ${extras.join(', ')}; new versions keep them.`);
  if (fields.disks.some(({ type, deleteOnTermination }) => !type || deleteOnTermination === undefined)) {
    writing.leave('disks', "A disk leaves its type or its deletion to the image, and a manifest's disks set both.");
  }
  return { ...machineOf(fields, writing), securityGroups: unless(fields.securityGroups.map(writing.refer).sort(), []) };
};

export const autoScalingGroup: SpecWriter<'AutoScalingGroup'> = ({ id, fields, facts, tags }, writing) => {
  const { refer, leave, mention, imported, inventory } = writing;
  const { launchTemplate: launch, healthCheck, scaling, mix, capacityRebalance, turndown } = fields;
  const template = writing.find('LaunchTemplate', launch.id);
  const isOwn = imported('LaunchTemplate').some((one) => one === template);
  const pinned = String(template?.facts[isOwn ? 'latestVersion' : 'defaultVersion']);
  const isPinned = launch.version === pinned;
  if (!isPinned)
    leave('launchTemplate', `It launches version ${launch.version}, and trueup would pin version ${pinned}.`);
  const hasStale =
    isPinned &&
    facts.members.some(
      (member) => unless(member.launch, launch) || (mix?.types.length && !mix.types.includes(member.type)),
    );
  if (hasStale) mention('Some members differ from the template. Remove "rollout: false" to replace them.');

  const hooks = inventory.hooks.get(id) ?? [];
  const notifying = hooks.filter(({ notifies }) => notifies).map(({ name }) => `the notifying hook ${name}`);
  for (const noun of [...describeAutomation(facts.extras), ...notifying].sort())
    mention(`A manifest cannot describe ${noun}.`);
  const { settings, mix: mixExtras, healthChecks: HealthCheckType, deletionProtection } = facts.extras ?? {};
  const extras = settingLines({ ...settings, ...mixExtras, HealthCheckType, DeletionProtection: deletionProtection });
  if (extras.length > 0) mention(`A manifest has no field for ${extras.join(', ')}; they stay.`);

  const { down, up } = turndown;
  const { min, max } = (facts.isTurnedDown && (turndownIn(tags) ?? up)) || fields.size;
  return {
    launchTemplate: refer(launch.id),
    subnets: fields.subnets.map(refer).sort(),
    size: min === max ? min : { min, max },
    targetGroups: fields.targetGroups.map(refer).sort(),
    classicLoadBalancers: fields.classicLoadBalancers.map(refer).sort(),
    healthCheck,
    scaling: { cpu: scaling.cpu, requestsPerTarget: scaling.requestsPerTarget },
    mix,
    capacityRebalance,
    hooks: hooks.filter(({ notifies }) => !notifies),
    rollout: hasStale ? false : undefined,
    turndown: { size: down?.max, down: down?.cron, up: up?.cron, timeZone: (down ?? up)?.timeZone },
  };
};
