/** Refuses a machine that AWS would not launch, before anything is taken out of service for it. */

import { refuseClashes } from '../../../model/kinds/machines/clashes.js';
import { type Disk, slotOf } from '../../../model/kinds/machines/disks.js';
import { MACHINE_FIELDS, type Machine } from '../../../model/kinds/machines/machine.js';
import { familyOf, type Image, type InstanceType } from '../../../model/kinds/machines/offerings.js';
import type { TemplateInterface } from '../../../model/kinds/pools/template-interfaces.js';
import { CHECK_REGION, didYouMean, type Refuse } from '../../../model/problem.js';
import { refuseMisfits } from '../../../model/setting.js';
import type { Scope } from '../../contract/scope.js';
import { checkInterfacesOfType, checkOptionsFit, checkPlacementGroup, checkReservation } from './option-checks.js';
import { checkVolume } from './volume-limits.js';

interface Launch {
  /** By default the machine's own type. */
  types?: string[] | undefined;
  zones?: string[] | undefined;
  /** Where every problem points, for a manifest that takes the machine from elsewhere. */
  at?: string | undefined;
  /** For an instance that exists, and so may have been given drivers that its image lacks. */
  mayHaveEna?: boolean;
  /** Those that a template gives. */
  interfaces?: TemplateInterface[] | undefined;
}

/** A template that trueup did not write may name its image by a parameter, which AWS resolves at each launch. */
export const imageWithId = (id: string, scope: Scope): Image | null | undefined =>
  id.startsWith('ami-') ? scope.check('image', id) : undefined;

export const typeNamed = (type: string, scope: Scope): InstanceType | undefined =>
  scope.check('instanceFamily', familyOf(type))?.[type];

function checkImageRuns(id: string, name: string, type: InstanceType, launch: Launch, scope: Scope): void {
  const { at = '/spec/type', mayHaveEna } = launch;
  const { architecture, bootMode, hasEna } = imageWithId(id, scope) ?? {};
  const fix = 'Choose an image and a type that go together.';
  if (architecture && !type.architectures.includes(architecture))
    scope.refuse(at, `The image ${id} is for ${architecture}, and ${name} is ${type.architectures.join(' or ')}.`, fix);
  else if (bootMode && type.bootModes.length > 0 && !type.bootModes.includes(bootMode))
    scope.refuse(at, `The image ${id} boots by ${bootMode}, which ${name} cannot.`, fix);
  else if (hasEna === false && type.needsEna && !mayHaveEna)
    scope.refuse(at, `The image ${id} lacks the ENA network driver, which ${name} needs.`, fix);
}

/** A pool launches what it can where it can, so it is refused only if none of its types is in any of its zones. */
function checkOffered(types: string[], zones: string[], at: string, scope: Scope): void {
  const gaps = types.flatMap((name) => {
    const offered = typeNamed(name, scope)?.zones ?? zones;
    const missing = zones.filter((zone) => !offered.includes(zone));
    return missing.length > 0
      ? [{ offered, missing, text: `AWS does not offer ${name} in ${missing.join(' or ')}.` }]
      : [];
  });
  const cannotSucceed = gaps.length === types.length && gaps.every(({ missing }) => missing.length === zones.length);
  for (const { offered, text } of gaps) {
    const otherZones = offered.length > 0 ? `, or a subnet in ${offered.join(', ')}` : '';
    if (cannotSucceed) scope.refuse(at, text, `Choose another type${otherZones}.`);
    else scope.warn(text);
  }
}

/** Checks what both a change of type and a launch need. */
export function checkTypes(machine: Machine, scope: Scope, launch: Launch = {}): void {
  const { types = machine.type ? [machine.type] : [], zones = [], at = '/spec/type' } = launch;
  const refuse: Refuse = (own, ...why) => scope.refuse(launch.at ?? own, ...why);
  for (const name of types) {
    refuseMisfits(MACHINE_FIELDS, { ...machine, type: name }, refuse);
    const family = scope.check('instanceFamily', familyOf(name));
    const type = family?.[name];
    if (family && !type) {
      const cause = `There is no instance type ${name} in ${scope.graph.inquiry.snapshot.region}.`;
      scope.refuse(at, cause, didYouMean(name, Object.keys(family)) ?? CHECK_REGION);
    }
    if (!type) continue;
    checkImageRuns(machine.image, name, type, launch, scope);
    if (machine.spot && !type.takesSpot)
      refuse('/spec/spot', `AWS has no spot instances of ${name}.`, 'Change one of the two.');
    checkOptionsFit(machine, name, type, refuse);
    if (launch.interfaces) checkInterfacesOfType(launch.interfaces, name, type, refuse);
  }
  const place = { types: new Map(types.map((name) => [name, typeNamed(name, scope)])), zones };
  refuseClashes(machine, refuse);
  checkPlacementGroup(machine, place, scope, refuse);
  checkReservation(machine, place, scope, refuse);
  checkOffered(types, zones, at, scope);
}

export function checkLaunch(machine: Machine, scope: Scope, launch: Launch = {}): void {
  const at = (field: keyof Machine) => launch.at ?? `/spec/${field}`;
  const { keyName, disks } = machine;
  const image = imageWithId(machine.image, scope);
  if (image === null) scope.refuse(at('image'), `There is no image ${machine.image}.`, CHECK_REGION);
  if (image && image.state !== 'available')
    scope.refuse(at('image'), `The image ${machine.image} is ${image.state}.`, 'Use one that is available.');
  if (keyName && scope.check('keyPair', keyName) === false)
    scope.refuse(at('keyName'), `There is no key pair "${keyName}".`, CHECK_REGION);
  checkTypes(machine, scope, launch);
  const isEncryptedRoot = ({ device, encrypted, kmsKey }: Disk) => device === 'root' && (encrypted || kmsKey);
  if (machine.hibernation && ![...disks, ...(image?.disks ?? [])].some(isEncryptedRoot))
    scope.warn(
      'Hibernation takes an encrypted root disk. Unless the account encrypts by default, no launch will succeed.',
    );

  for (const disk of disks) {
    const size = image?.disks.find(({ device }) => slotOf(device) === slotOf(disk.device))?.size;
    const source = size ? { name: `the image ${machine.image}`, size } : undefined;
    checkVolume(disk, { noun: `The disk ${disk.device}`, at: at('disks'), source }, scope);
  }
}
