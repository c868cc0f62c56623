import { differs } from '../../../model/json.js';
import type { FieldName } from '../../../model/kinds/index.js';
import { TEMPLATE_FIELDS } from '../../../model/kinds/machines/machine.js';
import { locationOf } from '../../../model/kinds/machines/user-data.js';
import { notesOf } from '../../../model/ownership.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { otherImageLookup, resolveMachine, showMachine, sourceMachine } from '../machines/machine.js';
import { folderFor, removeUserData, storeUserData } from '../machines/user-data.js';
import { instanceGroupOf } from './kops.js';
import { checkVersion } from './template-checks.js';
import { lostExtras, templateData } from './template-data.js';
import { latestVersionSlot, nextVersionOf, observeTemplate } from './versions.js';

/** A new version says every field again. */
const VERSIONED = ['imageLookup', ...Object.keys(TEMPLATE_FIELDS)] as FieldName<'LaunchTemplate'>[];

export const launchTemplate: KindDiff<'LaunchTemplate'> = {
  ownership: ec2Tags,

  resolve(spec, scope) {
    const instanceGroup = spec.copyFrom && !spec.userData ? instanceGroupOf(scope) : undefined;
    return resolveMachine(
      spec,
      spec.copyFrom && sourceMachine({ ...spec.copyFrom, instanceGroup }, '/spec/copyFrom', scope),
      scope,
    );
  },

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
    steps.create('ec2:CreateLaunchTemplate', {
      LaunchTemplateName: steps.awsName,
      LaunchTemplateData: templateData(wanted, steps),
      TagSpecifications: tagSpecifications(steps.tags, 'launch-template'),
    });
    return {};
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
      occupies: [latestVersionSlot(id)],
      drops: lostExtras(live, wanted),
      releases: existing.securityGroups.filter((group) => !wanted.securityGroups.includes(group)),
    };
    steps.changing(VERSIONED, () => steps.call('add a version', 'ec2:CreateLaunchTemplateVersion', input, relations));
  },

  delete(live, steps) {
    removeUserData(live, steps, { deletes: [live.id] });
    steps.delete('ec2:DeleteLaunchTemplate', { LaunchTemplateId: live.id });
  },

  reason: otherImageLookup,

  show: showMachine,
};
