/** Refuses what AWS would not let one instance do or have. */
import type { Id } from '../../../model/id.js';
import type { InstanceFields } from '../../../model/kinds/machines/instance.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Tags } from '../../../model/tags.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { othersTagsOf } from '../../contract/tags.js';
import { checkNewAddresses } from '../network/private-addresses.js';
import { checkLaunch, checkTypes, typeNamed } from './launchable.js';
import { changesWhileStopped } from './stopped-changes.js';

type Steps = Drafter<'Instance'>;

/** Stop protection keeps an instance from being terminated too. */
export function checkUnprotected({ id }: Resource<'Instance'>, action: 'stop' | 'terminate', scope: Scope): void {
  const { stop, termination } = scope.check('protections', id) ?? {};
  const inTheWay = [...(termination && action === 'terminate' ? ['termination'] : []), ...(stop ? ['stop'] : [])];
  for (const protection of inTheWay) {
    scope.refuse(
      '',
      `${id} has ${protection} protection, and this plan would stop or terminate it.`,
      `To go ahead, first apply it unchanged but for "${protection}Protection: false", or run: aws ec2 modify-instance-attribute --instance-id ${id} --no-disable-api-${protection}`,
    );
  }
}

export function checkAddressCount(id: Id, count: number, type: string, at: string, scope: Scope): void {
  const most = typeNamed(type, scope)?.mostAddressesPerInterface;
  if (!most || count <= most) return;
  const cause = `${scope.label(id)} would have ${count} addresses, and an interface of ${type} takes ${most}.`;
  scope.refuse(at, cause, 'Choose a larger type, or fewer addresses.');
}

/** `others` counts the interfaces that someone else attached. */
function checkInterfacesFit({ type, networkInterfaces }: InstanceFields, others: number, steps: Steps): void {
  const most = typeNamed(type, steps)?.mostInterfaces;
  const count = 1 + networkInterfaces.filter(({ index }) => index > 0).length + others;
  if (most && count > most) {
    const cause = `It would have ${count} network interfaces, and ${type} takes ${most}.`;
    steps.refuse('/spec/type', cause, 'Choose a larger type, or fewer interfaces.');
  }
  for (const id of networkInterfaces.flatMap((one) => one.id ?? [])) {
    const secondaries = steps.withId('NetworkInterface', id)?.fields?.secondaryIps ?? [];
    checkAddressCount(id, 1 + secondaries.length, type, '/spec/type', steps);
  }
}

export function checkTagsFitMetadata(tags: Tags, steps: Scope): void {
  const unfit = Object.keys(tags).filter((key) => /[^\w+=,.@:-]|^(\.\.?|_index)$/.test(key));
  if (unfit.length === 0) return;
  const cause = `AWS shows tags only if their keys are made of letters, digits and _+=,.@:-, unlike ${unfit.sort().join(' and ')}.`;
  steps.refuse('/spec/imds/tags', cause, 'Rename those tags, or turn this off.');
}

export function checkNewInstance(wanted: InstanceFields, steps: Steps): void {
  const zone = steps.withId('Subnet', wanted.subnet)?.fields?.zone;
  checkLaunch(wanted, steps, { zones: zone ? [zone] : [] });
  checkInterfacesFit(wanted, 0, steps);
  const at = steps.node.declared?.spec.networkInterfaces ? '/spec/networkInterfaces' : '/spec/privateIp';
  checkNewAddresses([wanted, ...wanted.networkInterfaces], at, steps);
  if (wanted.imds.tags) checkTagsFitMetadata(steps.tags, steps);
}

export function checkChangedInstance(
  live: Resource<'Instance'>,
  existing: InstanceFields,
  wanted: InstanceFields,
  steps: Steps,
): void {
  if (wanted.imds.tags) checkTagsFitMetadata({ ...othersTagsOf(live.tags), ...steps.tags }, steps);
  const isRetyped = existing.type !== wanted.type;
  if (changesWhileStopped(existing, wanted).length > 0)
    checkTypes(wanted, steps, { zones: [live.facts.zone], mayHaveEna: true });
  const known = existing.networkInterfaces;
  const gainsInterface = wanted.networkInterfaces.some(({ id }) => id && !known.some((one) => one.id === id));
  if (!isRetyped && !gainsInterface) return;
  const others = live.facts.interfaces.filter(({ index }) => index > 0 && !known.some((one) => one.index === index));
  checkInterfacesFit(wanted, others.length, steps);
}
