import { without } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { differs, valueAt } from '../../../model/json.js';
import type { FieldName, Spec } from '../../../model/kinds/index.js';
import { locationOf } from '../../../model/kinds/machines/user-data.js';
import { PARTS_IN_EXTRAS } from '../../../model/kinds/pools/fields-in-extras.js';
import { describeExtras } from '../../../model/kinds/pools/template-extras.js';
import { ALL_TEMPLATE_FIELDS, type TemplateFields } from '../../../model/kinds/pools/template-fields.js';
import {
  groupsOnInterfaces,
  inOrderOfPlace,
  isPrimary,
  type TemplateInterface,
} from '../../../model/kinds/pools/template-interfaces.js';
import { notesOf } from '../../../model/ownership.js';
import type { Drafter } from '../../contract/drafter.js';
import { continuedIn } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { settingPart } from '../../contract/settings.js';
import { tagSpecifications } from '../../contract/tags.js';
import { ignoringIdentity, rolesLeftBy } from '../identity/users.js';
import { checkTagsFitMetadata } from '../machines/instance-checks.js';
import { checkLaunch } from '../machines/launchable.js';
import { ignoringSpot, otherImageLookup, resolveMachine, showMachine, sourceMachine } from '../machines/machine.js';
import { folderFor, removeUserData, storeUserData } from '../machines/user-data.js';
import { subnetsHaveIpv6 } from '../network/keys.js';
import { instanceGroupOf } from './kops.js';
import { carriedExtras, describeUnmanaged, lostExtras, templateData } from './template-data.js';
import { latestVersionSlot, nextVersionOf, observeTemplate } from './versions.js';

/** A new version says every field again. */
const VERSIONED = [
  'imageLookup',
  'persistentSpot',
  ...Object.keys(ALL_TEMPLATE_FIELDS),
] as FieldName<'LaunchTemplate'>[];

type Steps = Drafter<'LaunchTemplate'>;

function resolveInterfaces(
  given: NonNullable<Spec<'LaunchTemplate'>['networkInterfaces']>,
  groups: Id[],
  scope: Scope,
) {
  const interfaces = given.map(({ securityGroups, ...one }, index) => ({
    ...one,
    deviceIndex: one.deviceIndex ?? index,
    securityGroups: index === 0 ? undefined : securityGroups ? scope.ids(securityGroups) : groups,
  }));
  return inOrderOfPlace(interfaces);
}

const groupsOf = ({ securityGroups, networkInterfaces }: TemplateFields) => [
  ...securityGroups,
  ...groupsOnInterfaces(networkInterfaces),
];

function describeInterface(one: TemplateInterface): string {
  const { card, deviceIndex, type, description, securityGroups = [] } = one;
  const traits = [type, isPrimary(one) && 'primary', ...securityGroups, description && `"${description}"`];
  return `${card > 0 ? `card ${card}, ` : ''}${deviceIndex}: ${traits.filter(Boolean).join(', ')}`;
}

function checkLaunchTags({ launchTags = {}, spot, imds }: TemplateFields, steps: Steps): void {
  if (imds.tags) checkTagsFitMetadata(launchTags.instances ?? {}, steps);
  if (launchTags.spotRequests && !spot) {
    const cause = 'AWS fails a launch that has tags for a spot request and makes none.';
    steps.refuse('/spec/launchTags/spotRequests', cause, 'Remove them, or add spot.');
  }
}

function checkNetwork(wanted: TemplateFields, steps: Steps): void {
  const { NetworkInterfaces = [], SecurityGroups = [] } = carriedExtras(continuedIn(steps.node), wanted);
  if (wanted.publicIp && NetworkInterfaces.some((one) => one.DeviceIndex || one.NetworkCardIndex)) {
    const cause = 'The template has several network interfaces, and AWS gives such a machine no public address.';
    steps.refuse('/spec/publicIp', cause, 'Remove publicIp.');
  }
  if (wanted.publicIp !== undefined && SecurityGroups.length > 0) {
    const cause = `The template gives security groups by name (${SecurityGroups.join(', ')}), which AWS does not take beside publicIp.`;
    steps.refuse('/spec/publicIp', cause, 'List them in securityGroups.');
  }
}

function warnOfUncopied(wanted: TemplateFields, steps: Steps): void {
  const source = steps.node.declared?.spec.copyFrom;
  if (!source) return;
  const template = continuedIn(steps.node);
  const present = describeExtras(carriedExtras(template, wanted));
  const theirs = describeUnmanaged(steps.check('launchSettings', source)?.extras ?? {}, template, wanted);
  const missing = theirs.filter((line) => !present.includes(line));
  if (missing.length > 0) steps.warn(`copyFrom takes only the machine fields, and not ${missing.join(', ')}.`);
}

/** The stack's own pools are pinned first. Anyone else's take a new version unasked. */
function warnOfFollowers(steps: Steps): void {
  const { live, graph } = steps;
  const users = live && graph.inquiry.resources<'AutoScalingGroup'>(steps.check('pools', live.id));
  for (const { id, awsName, fields } of users ?? []) {
    if (fields.launchTemplate.version === '$Latest' && !graph.withId(id))
      steps.warn(`The Auto Scaling group ${awsName} follows $Latest, and will launch the new version too.`);
  }
}

/** AWS stores any body of a version, and fails only at launch. */
function checkVersion(wanted: TemplateFields, steps: Steps): void {
  checkLaunch(wanted, steps, { interfaces: wanted.networkInterfaces });
  checkLaunchTags(wanted, steps);
  checkNetwork(wanted, steps);
  warnOfUncopied(wanted, steps);
  warnOfFollowers(steps);
}

const rangesNeededBy = ({ ipv6Addresses }: TemplateFields, { graph }: Scope) =>
  ipv6Addresses ? [subnetsHaveIpv6(graph.desired.stack.name)] : [];

export const launchTemplate: KindDiff<'LaunchTemplate'> = {
  ownership: ec2Tags,

  expand: (declared) => ignoringSpot(ignoringIdentity(declared)),

  resolve(spec, scope) {
    const instanceGroup = spec.copyFrom && !spec.userData ? instanceGroupOf(scope) : undefined;
    const machine = resolveMachine(
      spec,
      spec.copyFrom && sourceMachine({ ...spec.copyFrom, instanceGroup }, '/spec/copyFrom', scope),
      scope,
    );
    const given = spec.networkInterfaces;
    return given ? { ...machine, networkInterfaces: resolveInterfaces(given, machine.securityGroups, scope) } : machine;
  },

  parts: (wanted) =>
    Object.keys(PARTS_IN_EXTRAS)
      .filter((name) => valueAt(wanted, name) !== undefined)
      .map(settingPart),

  observe: observeTemplate,

  leftBehind: (predecessor, wanted) => [
    ...lostExtras(predecessor, wanted),
    ...(predecessor.facts.latestVersion > 1 ? [`the versions before ${predecessor.facts.latestVersion}`] : []),
  ],

  // Older versions still fetch from the old place, which only this template's tags remember.
  forces({ tags }, { userData }) {
    const folder = notesOf(tags).s3;
    return folder && userData?.s3 && locationOf(folder) !== userData.s3 ? ['userData'] : [];
  },

  // The lookup is noted with the image that it found, since the tag is written before the version that has that image.
  notes: ({ image, imageLookup, userData }, scope) => ({
    image: imageLookup && `${imageLookup}.${image}`,
    s3: folderFor(userData, scope, scope.node.current),
  }),

  create(wanted, steps) {
    checkVersion(wanted, steps);
    const input = {
      LaunchTemplateName: steps.awsName,
      LaunchTemplateData: templateData(wanted, steps),
      TagSpecifications: tagSpecifications(steps.tags, 'launch-template'),
    };
    steps.create('ec2:CreateLaunchTemplate', input, { gatedBy: rangesNeededBy(wanted, steps) });
    return { ipv6Addresses: wanted.ipv6Addresses, primaryIpv6: wanted.primaryIpv6 };
  },

  update(existing, wanted, steps) {
    const { id, live, node } = steps;
    const stored = storeUserData(wanted.userData, steps, { after: live ? [] : [...steps.drafts], readies: [id] });
    if (!live || !differs(existing, wanted)) return;
    checkVersion(wanted, steps);
    const input = {
      LaunchTemplateId: id,
      // Makes the client token differ from that of an older version with the same content.
      VersionDescription: `trueup, after version ${live.facts.latestVersion}`,
      LaunchTemplateData: templateData(wanted, steps),
    };
    const relations = {
      produces: nextVersionOf(node.address),
      after: [stored],
      gatedBy: rangesNeededBy(wanted, steps),
      occupies: [latestVersionSlot(id)],
      drops: lostExtras(live, wanted),
      releases: [...without(groupsOf(existing), groupsOf(wanted)), ...rolesLeftBy(wanted, steps.graph)],
    };
    steps.changing(VERSIONED, () => steps.call('add a version', 'ec2:CreateLaunchTemplateVersion', input, relations));
  },

  delete(live, steps) {
    removeUserData(live, steps, { deletes: [live.id] });
    steps.delete('ec2:DeleteLaunchTemplate', { LaunchTemplateId: live.id });
  },

  reason: otherImageLookup,

  show: (fields) => ({ ...showMachine(fields), networkInterfaces: fields.networkInterfaces?.map(describeInterface) }),
  ordered: /^instanceStores$/,
};
