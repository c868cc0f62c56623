import { defineKind } from '../../kind.js';
import { decoded, optional } from '../../schema.js';
import { oneFieldOf, text } from '../../values.js';
import { checkMachine, type MachineSource } from '../machines/machine.js';
import { userDataDoubts } from '../machines/user-data-doubts.js';
import type { TemplateExtras } from './template-extras.js';
import { ALL_TEMPLATE_FIELDS, type TemplateFields } from './template-fields.js';
import { checkInterfaces } from './template-interfaces.js';

export interface LaunchTemplateFacts {
  latestVersion: number;
  defaultVersion: number;
  /** What its latest version says beyond the machine fields, as AWS gives it. A new version says it again. */
  extras: TemplateExtras;
  /** The metadata options that its latest version leaves to the image and the account. */
  unsetImds?: string[] | undefined;
}

const awsName = optional(text({ minLength: 1 }), 'Its name in AWS.');

const source = decoded(
  oneFieldOf(
    { autoScalingGroup: awsName, launchConfiguration: awsName, launchTemplate: awsName },
    { cause: 'There is exactly one source.', fix: 'Give autoScalingGroup, launchConfiguration or launchTemplate.' },
  ),
  ([from, name]): MachineSource => ({ from, name }),
);

export const launchTemplate = defineKind<TemplateFields, LaunchTemplateFacts>()({
  summary: 'What the members of a pool are. A change adds a version.',
  ownedBy: { tags: 'ec2', type: 'launch-template' },
  inVpc: 'implied',
  awsName: {
    pattern: '^(?!trueup-lock-)[A-Za-z0-9()./_-]{3,}$',
    title: 'at least 3 letters, digits and ()./_-, not starting with "trueup-lock-"',
    longest: 128,
    uniqueIn: 'region',
  },
  fields: {
    ...ALL_TEMPLATE_FIELDS,
    copyFrom: optional(source, 'The machine fields that are omitted here follow this, whenever it changes.', {
      change: 'uncompared',
    }),
  },
  check(spec, refuse) {
    checkMachine(spec, spec.copyFrom, 'copyFrom', refuse);
    checkInterfaces(spec.networkInterfaces ?? [], refuse);
    const tagged = spec.disks?.findIndex(({ tags }) => tags) ?? -1;
    if (tagged >= 0)
      refuse(`/spec/disks/${tagged}/tags`, "AWS tags all of a template's disks alike.", 'Use launchTags.volumes.');
  },
  warnings: userDataDoubts,
  status: ({ image, type }, { latestVersion }) => ({ version: latestVersion, image, type }),
});
