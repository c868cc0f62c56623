/** Refuses a change to a pool that AWS would refuse, or would accept and then never carry out. */

import type { LaunchTemplateOverrides } from '@aws-sdk/client-auto-scaling';
import { sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import { rolloutIn } from '../../../model/kinds/pools/rollout.js';
import type { LaunchSettings } from '../../../model/kinds/pools/template-extras.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import { continuedIn } from '../../contract/graph.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { GIVE_PRIMARY_IPV6, isDeclaredIpv6 } from '../balancing/targets/families.js';
import { checkLaunch, checkTypes } from '../machines/launchable.js';
import { requireIpv6 } from '../network/subnet-ipv6.js';
import { detailsGivenIn, overridesOf } from './mix.js';
import type { Pool, PoolFields, Steps } from './pool.js';
import { checkMoments } from './schedules.js';
import { launchedBy, launchedMachine, settingsOf } from './versions.js';

const TEMPLATE = '/spec/launchTemplate';
const TYPES = '/spec/mix/types';
const MOST_ATTACHMENTS_OF_A_KIND = 50;

/** What a template may say for a single instance, and not for the members of a group. */
function unfitForPools({ extras }: LaunchSettings): string[] {
  const { SecurityGroups, NetworkInterfaces = [], InstanceMarketOptions } = extras;
  return [
    SecurityGroups?.length && 'security groups given by name',
    NetworkInterfaces.some((one) => one.PrivateIpAddress || one.PrivateIpAddresses?.length) &&
      'a fixed private address',
    InstanceMarketOptions?.SpotOptions?.SpotInstanceType === 'persistent' && 'a persistent spot request',
  ].flatMap((trait) => trait || []);
}

function checkTemplate(settings: LaunchSettings, wanted: PoolFields, steps: Steps): void {
  const { machine, extras } = settings;
  const pool = continuedIn(steps.node);
  const unfit = unfitForPools(settings);
  const before = pool && unfit.length > 0 ? launchedBy(pool, steps) : undefined;
  // A trait that the pool already launches with is one that AWS accepts.
  for (const trait of unfit.filter((one) => !before || !unfitForPools(before).includes(one)))
    steps.refuse(TEMPLATE, `A group cannot launch from a template with ${trait}.`, 'Add a version without that.');
  const hasType = machine.type || extras.InstanceRequirements || wanted.mix;
  if (!machine.image || !hasType)
    steps.refuse(TEMPLATE, `The template has no ${machine.image ? 'instance type' : 'image'}.`, 'Give it one.');
  const isReadable = (id: Id) => steps.graph.withId(id) || steps.check('id', { kind: 'SecurityGroup', id });
  for (const id of machine.securityGroups.filter(isReadable)) {
    const group = steps.withId('SecurityGroup', id);
    if (!group)
      steps.refuse(TEMPLATE, `The template names the security group ${id}, which is gone.`, 'Give it another.');
    else if (wanted.vpc) steps.requireInVpc(wanted.vpc, [group], TEMPLATE);
  }
  if (wanted.mix && machine.spot) {
    const fix = 'Remove spot from the template, and set spotPercent.';
    steps.refuse('/spec/mix', 'AWS takes no mix with a template that asks for spot.', fix);
  }
}

function checkWarmPool(machine: LaunchSettings['machine'] | undefined, { warmPool, mix }: PoolFields, steps: Steps) {
  if (!warmPool || !(machine?.spot || mix?.spotPercent || mix?.weights)) return;
  const cause = 'The group has a warm pool, and AWS allows no spot members or weights beside one.';
  steps.refuse(machine?.spot ? TEMPLATE : '/spec/mix', cause, 'Give "warmPool: false", or do without those.');
}

function checkMachines({ machine }: LaunchSettings, wanted: PoolFields, steps: Steps): void {
  const { launchTemplate, mix, subnets } = wanted;
  const zones = sortedSet(subnets.flatMap((id) => steps.withId('Subnet', id)?.fields?.zone ?? []));
  if (machine.ipv6Addresses) for (const subnet of subnets) requireIpv6(subnet, '/spec/subnets', steps);
  // A type with a template of its own may run another image.
  const types = (mix ? overridesOf(mix, continuedIn(steps.node)) : []).flatMap((one) =>
    one.LaunchTemplateSpecification ? [] : (one.InstanceType ?? []),
  );
  // A version that this plan writes is checked with its template, but for the zones and the mix.
  const check = isPlaceholder(launchTemplate.id) || isPlaceholder(launchTemplate.version) ? checkTypes : checkLaunch;
  if (!mix?.types.length) check(machine, steps, { zones, at: TEMPLATE });
  else if (types.length > 0) check(machine, steps, { types, zones, at: TYPES });
  if (!detailsGivenIn(steps.node.declared?.spec.mix).includes('templates')) return;
  for (const [type, launch] of Object.entries(mix?.templates ?? {})) {
    const own = launch.id ? settingsOf(launch, steps)?.machine : undefined;
    if (!own) continue;
    checkTypes(own, steps, { types: [type], zones, at: TYPES });
    if (own.spot) steps.refuse(TYPES, `The template of ${type} asks for spot.`, 'Remove that, and set spotPercent.');
    const cause = `The template of ${type} has other security groups than the group's, by which trueup opens and judges access.`;
    if (differs(own.securityGroups, machine.securityGroups)) steps.refuse(TYPES, cause, 'Give both the same ones.');
  }
}

const picksByRequirements = (overrides: LaunchTemplateOverrides[]) => overrides.some((one) => one.InstanceRequirements);

function checkMix({ mix }: PoolFields, steps: Steps): void {
  const pool = continuedIn(steps.node);
  const Overrides = mix ? overridesOf(mix, pool) : [];
  const isWeighted = Overrides.some(({ WeightedCapacity }) => WeightedCapacity);
  const unweighted = Overrides.filter(({ WeightedCapacity }) => !WeightedCapacity).flatMap(
    (one) => one.InstanceType ?? [],
  );
  if (isWeighted && unweighted.length > 0) {
    const cause = `The group's types have weights in AWS, and there is none for ${unweighted.join(', ')}.`;
    steps.refuse(TYPES, cause, 'Give each type as {type, weight}.');
  }
  const hasRequirements = picksByRequirements(Overrides);
  if (hasRequirements && mix?.strategy === 'capacity-optimized-prioritized') {
    const cause = 'The group picks its types by requirements, so they have no order to prioritize.';
    steps.refuse('/spec/mix/strategy', cause, 'Choose another strategy, or list the types.');
  }
}

/** A template that trueup did not write may have requirements of its own. */
function checkSizeUnit({ extras }: LaunchSettings, existing: PoolFields, wanted: PoolFields, steps: Steps): void {
  const { sizeIn = 'units' } = wanted;
  if (sizeIn === 'units' || extras.InstanceRequirements) return;
  const hasRequirements = ({ mix }: PoolFields) =>
    mix && picksByRequirements(overridesOf(mix, continuedIn(steps.node)));
  const cause = `The group's size is in ${sizeIn}, which AWS allows only while it picks its types by requirements.`;
  if (!hasRequirements(wanted)) steps.refuse('/spec/mix', cause, 'Give mix.requirements, or "sizeIn: units".');
  else if (existing.sizeIn !== sizeIn && !hasRequirements(existing))
    steps.refuse('/spec/sizeIn', cause, 'Apply mix.requirements first, and sizeIn afterwards.');
}

/** AWS accepts a pool with a tag that the instance metadata cannot hold, and then fails every launch. */
function checkTagsFitMetadata({ machine }: LaunchSettings, steps: Steps): void {
  const { extras } = continuedIn(steps.node)?.facts ?? {};
  const keys = Object.keys({ ...steps.live?.tags, ...steps.tags }).filter((key) => !/^(aws|trueup):/.test(key));
  const unfit = keys.find((key) => /[^\w+=,.@:-]/.test(key) && !extras?.unpropagatedTags?.includes(key));
  if (!machine.imds.tags || !unfit) return;
  const cause = `Its template shows tags in the instance metadata, which cannot hold the key "${unfit}".`;
  steps.refuse('/spec/tags', cause, 'Keep to letters, digits and _+=,.@:- in keys, or turn imds.tags off.');
}

/** A member that cannot be registered is terminated, and so is each one after it. */
function checkIpv6Targets(wanted: PoolFields, steps: Steps): void {
  const group = wanted.targetGroups.find((id) => isDeclaredIpv6(id, steps));
  if (!group || !steps.graph.withId(wanted.launchTemplate.id) || launchedMachine(wanted, steps)?.primaryIpv6) return;
  const cause = `Its template gives no primary IPv6 address, which a target of ${steps.label(group)} needs.`;
  steps.refuse(TEMPLATE, cause, `Give the template ${GIVE_PRIMARY_IPV6}.`);
}

export function checkPool(existing: PoolFields, wanted: PoolFields, steps: Steps): void {
  for (const field of ['targetGroups', 'classicLoadBalancers'] as const) {
    if (wanted[field].length > MOST_ATTACHMENTS_OF_A_KIND)
      steps.refuse(`/spec/${field}`, `AWS allows a group ${MOST_ATTACHMENTS_OF_A_KIND} of these.`, 'Remove some.');
  }
  checkMoments(existing, wanted, steps);
  checkIpv6Targets(wanted, steps);
  const { live, tags } = steps;
  const launchesAnew =
    !live ||
    (['launchTemplate', 'mix', 'subnets', 'sizeIn', 'warmPool'] as const).some((one) =>
      differs(existing[one], wanted[one]),
    );
  const hasNewTags = Object.keys(tags).some((key) => !live?.tags[key] && !key.startsWith('trueup:'));
  const settings = (launchesAnew || hasNewTags) && wanted.launchTemplate.id && settingsOf(wanted.launchTemplate, steps);
  if (settings) checkTagsFitMetadata(settings, steps);
  if (!launchesAnew) return;
  checkMix(wanted, steps);
  checkWarmPool(settings ? settings.machine : undefined, wanted, steps);
  if (!settings) return;
  checkTemplate(settings, wanted, steps);
  checkSizeUnit(settings, existing, wanted, steps);
  checkMachines(settings, wanted, steps);
}

export function checkRollout({ fields, facts }: Pool, wanted: PoolFields, steps: Steps): void {
  const isBalanced = registriesOf(wanted).length > 0;
  const needed = ['Launch', 'Terminate', 'InstanceRefresh', ...(isBalanced ? ['AddToLoadBalancer'] : [])];
  const suspended = needed.filter((name) => fields.suspend?.includes(name) && wanted.suspend?.includes(name));
  if (suspended.length > 0) {
    const cause = `A rollout needs what is suspended on this group: ${suspended.join(', ')}.`;
    steps.refuse('/spec/rollout', cause, 'Leave that out of suspend, resume it in AWS, or set "rollout: false".');
  }
  const { alsoReplace = [] } = rolloutIn(steps.node.declared?.spec);
  const guarded = facts.members.filter(
    ({ isProtected, state }) =>
      (isProtected && !alsoReplace.includes('protected')) || (state === 'Standby' && !alsoReplace.includes('standby')),
  );
  if (guarded.length > 0) {
    const ids = guarded.map(({ id }) => id).join(', ');
    steps.warn(`AWS replaces no member that is protected or in standby, and gives up after an hour: ${ids}.`);
  }
}

export function checkDeletable({ awsName, facts }: Pool, steps: Steps): void {
  const protection = facts.extras?.deletionProtection;
  if (!protection) return;
  const cause = `This plan would delete ${awsName}, whose deletion protection is ${protection}.`;
  steps.refuse('', cause, 'Turn that off in AWS first.');
}
