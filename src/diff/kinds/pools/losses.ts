/** What a pool has that no manifest describes, and that a plan takes from it. Each is a noun, for the plan to show. */

import { differs } from '../../../model/json.js';
import { describeAutomation, SCHEDULE_NAMES } from '../../../model/kinds/pools/pool-extras.js';
import { describeExtras, lostSettings, settingLines } from '../../../model/kinds/pools/template-extras.js';
import { isRecorded } from '../../../model/ownership.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import { settingPart } from '../../../model/setting.js';
import type { Scope } from '../../contract/scope.js';
import { hookPart, ownPartOf } from './hooks.js';
import { carriedMix } from './mix.js';
import { observePolicies } from './policies.js';
import { type Pool, type PoolFields, poolNameIn } from './pool.js';
import { observeSchedules } from './schedules.js';
import { launchedBy, ownTemplate, settingsOf } from './versions.js';

function lostWithTemplate(pool: Pool, { launchTemplate }: PoolFields, scope: Scope): string[] {
  const current = pool.fields.launchTemplate;
  const latest = ownTemplate(current.id, scope)?.live?.facts.latestVersion;
  // What a new version loses of the latest one shows in the template's own change.
  const movesOn = isPlaceholder(launchTemplate.version) && current.id === launchTemplate.id;
  if (!differs(current, launchTemplate) || (movesOn && current.version === String(latest))) return [];
  const [before, after] = [launchedBy(pool, scope), settingsOf(launchTemplate, scope)];
  return before && after ? lostSettings(describeExtras(before.extras), describeExtras(after.extras)) : [];
}

/** The extras that go once the pool, or its successor, launches what is wanted. */
export const lostAtLaunch = (pool: Pool, wanted: PoolFields, scope: Scope): string[] => [
  ...lostWithTemplate(pool, wanted, scope),
  ...lostSettings(settingLines(pool.facts.extras?.mix), settingLines(carriedMix(pool, wanted.mix))),
];

function lostHooks(pool: Pool, wanted: PoolFields, scope: Scope): string[] {
  return (scope.check('hooks', poolNameIn(pool)) ?? []).flatMap((hook) => {
    const given = wanted.hooks.find(({ name }) => name === hook.name);
    if (given) {
      const own = ownPartOf(hook, given, pool);
      return own.notify !== hook.notify || own.metadata !== hook.metadata
        ? `the notification of the hook ${hook.name}`
        : [];
    }
    return isRecorded(pool.tags, hookPart(hook)) ? [] : `the hook ${hook.name}`;
  });
}

/** What others have switched on, and no manifest gives or gave. */
function lostSwitches({ fields, tags }: Pool, { node }: Scope): string[] {
  const { suspend = [], metrics, warmPool, serviceRole } = fields;
  const nouns = {
    suspend: suspend.map((name) => `the suspension of ${name}`),
    metrics: metrics ? ['the collection of group metrics'] : [],
    warmPool: warmPool ? ['the warm pool'] : [],
    serviceRole: serviceRole ? [`the service-linked role ${serviceRole}`] : [],
  };
  const isOurs = (name: string) => node.givenSettings.includes(name) || isRecorded(tags, settingPart(name));
  return Object.entries(nouns).flatMap(([name, some]) => (isOurs(name) ? [] : some));
}

/** Automation is bound to the old pool's name or ARN, and much of it takes permissions that trueup does not ask for. */
export function lostBySuccessor(predecessor: Pool, wanted: PoolFields, scope: Scope): string[] {
  const { facts } = predecessor;
  return [
    ...describeAutomation(
      facts.extras,
      observePolicies(predecessor, wanted.scaling.policies) ?? [],
      observeSchedules(predecessor, wanted.schedules),
    ),
    ...lostSwitches(predecessor, scope),
    ...Object.values(SCHEDULE_NAMES).flatMap((name) => lostEndOf(name, predecessor)),
    ...lostHooks(predecessor, wanted, scope),
    ...(scope.check('notifications', poolNameIn(predecessor)) ?? []).map((topic) => `the notifications to ${topic}`),
    ...lostAtLaunch(predecessor, wanted, scope),
  ];
}

/** trueup writes a turndown's action whole, and with no end. */
export function lostEndOf(action: string, pool: Pool | undefined): string[] {
  const end = pool?.facts.extras?.schedules?.find(({ name }) => name === action)?.end;
  return end ? [`the end of the scheduled action ${action}, ${end}`] : [];
}
