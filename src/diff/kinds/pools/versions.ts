/** Which version of its template a pool launches, and what that version says. */
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import type { Launch } from '../../../model/kinds/pools/mix.js';
import { describeExtras, type LaunchSettings } from '../../../model/kinds/pools/template-extras.js';
import type { TemplateFields } from '../../../model/kinds/pools/template-fields.js';
import { isPlaceholder, placeholder } from '../../../model/placeholder.js';
import type { Resource } from '../../../model/snapshot.js';
import { defineSlot } from '../../contract/keys.js';
import type { Referent } from '../../contract/references.js';
import type { Scope } from '../../contract/scope.js';
import { observeIdentity } from '../identity/users.js';
import { machineOf } from '../machines/machine.js';
import { isDelivered } from '../machines/user-data.js';
import { launchesOf, type Pool, type PoolFields, recordedGoal } from './pool.js';
import { carriedExtras, withManagedSettings } from './template-data.js';

type Template = Resource<'LaunchTemplate'>;

export const nextVersionOf = (address: string): Id => placeholder(`${address}:version`);

/** A pool that follows a template's `$Latest` holds this slot, since it would launch a new version unasked. */
export const latestVersionSlot = defineSlot('latest version');

export const isAlias = ({ version }: Launch): boolean => version.startsWith('$');

export function observeTemplate(live: Template, wanted: TemplateFields, scope: Scope): TemplateFields {
  const fields = withManagedSettings(live, wanted);
  const isSame = wanted.userData && isDelivered(fields.userData, wanted.userData, live, scope);
  return {
    ...fields,
    // Another lookup that finds the same image needs no new version.
    imageLookup: fields.image === wanted.image ? wanted.imageLookup : fields.imageLookup,
    ...observeIdentity(fields, wanted, scope.graph),
    userData: isSame ? wanted.userData : fields.userData,
  };
}

/** Undefined for someone else's template, so that asking costs no read. */
export const ownTemplate = (id: Id, scope: Scope) => scope.graph.withId(id) && scope.withId('LaunchTemplate', id);

/** Undefined if that version is gone or cannot be read. The latest of the stack's own takes no read. */
export function settingsOf({ id, version }: Launch, scope: Scope): LaunchSettings | undefined {
  const { node, live, fields } = ownTemplate(id, scope) ?? {};
  if (node && fields && (isPlaceholder(id) || isPlaceholder(version)))
    return { machine: fields, extras: carriedExtras(live ?? node.predecessor, fields) };
  if (node && live && ['$Latest', String(live.facts.latestVersion)].includes(version))
    return { machine: withManagedSettings(live, fields ?? live.fields), extras: live.facts.extras };
  return scope.check('launchSettings', { from: 'launchTemplate', name: id, version }) ?? undefined;
}

export function launchedBy({ fields, facts }: Pool, scope: Scope): LaunchSettings | undefined {
  const name = facts.launchConfiguration;
  if (!name) return settingsOf(fields.launchTemplate, scope);
  return scope.check('launchSettings', { from: 'launchConfiguration', name }) ?? undefined;
}

export function launchedMachine({ launchTemplate }: PoolFields, scope: Scope): TemplateFields | undefined {
  const template = scope.withId('LaunchTemplate', launchTemplate.id);
  return template && machineOf(template, scope);
}

function saysTheSame(launch: Launch, live: Template, wanted: TemplateFields, scope: Scope): boolean {
  const found = settingsOf(launch, scope);
  if (!found) return false;
  const older = { ...live, fields: found.machine, facts: { ...live.facts, extras: found.extras } };
  if (differs(observeTemplate(older, wanted, scope), wanted)) return false;
  return !differs(describeExtras(found.extras), describeExtras(carriedExtras(live, wanted)));
}

/** The version to launch: the latest of the stack's own, as it will be, and the default of any other. */
export function launchFrom({ id, node, live, fields }: Referent<'LaunchTemplate'>, scope: Scope): Launch {
  if (!live) return { id, version: '1' };
  if (!node) return { id, version: String(live.facts.defaultVersion) };
  const isChanging = fields && differs(observeTemplate(live, fields, scope), fields);
  return { id, version: isChanging ? nextVersionOf(node.address) : String(live.facts.latestVersion) };
}

/** A pool keeps an older version that says the same, as after a rollback, or its members would be replaced for nothing. */
export function poolLaunchFrom(template: Referent<'LaunchTemplate'>, scope: Scope<'AutoScalingGroup'>): Launch {
  const { node, live, fields } = template;
  const pools = scope.node.candidates.filter(({ isGoing }) => !isGoing);
  const isKept = (pinned: Launch | undefined) => {
    const isOlder = node && live && pinned?.id === live.id && Number(pinned.version) < live.facts.latestVersion;
    return isOlder && fields && saysTheSame(pinned, live, fields, scope);
  };
  const kept = pools
    .flatMap((pool) => [pool.fields, recordedGoal(pool)])
    .flatMap((goal) => (goal ? launchesOf(goal) : []))
    .find(isKept);
  return kept ?? launchFrom(template, scope);
}

/** Whether the pool keeps a version older than the latest, which a rollout may still be heading for. */
export function keepsOlderVersion({ launchTemplate: { id, version } }: PoolFields, scope: Scope): boolean {
  return Number(version) < (ownTemplate(id, scope)?.live?.facts.latestVersion ?? 0);
}
