import { defineKind } from '../../kind.js';
import { decoded, InvalidValue, object, optional, text } from '../../schema.js';
import { checkMachine, type Machine, type MachineSource, machineFields } from '../machines/machine.js';
import { userDataDoubts } from '../machines/user-data-doubts.js';
import type { TemplateExtras } from './template-extras.js';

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
  object({ autoScalingGroup: awsName, launchConfiguration: awsName, launchTemplate: awsName }),
  (given) => {
    const [[from, name] = [], second] = Object.entries(given);
    if (name && !second) return { from, name } as MachineSource;
    throw new InvalidValue(
      'There is exactly one source.',
      'Give autoScalingGroup, launchConfiguration or launchTemplate.',
    );
  },
);

export const launchTemplate = defineKind<Machine, LaunchTemplateFacts>()({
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
    ...machineFields({ fixed: {}, stopped: {} }),
    copyFrom: optional(source, 'The machine fields that are omitted here follow this, whenever it changes.', {
      change: 'uncompared',
    }),
  },
  check: (spec, refuse) => checkMachine(spec, spec.copyFrom, 'copyFrom', refuse),
  warnings: userDataDoubts,
  status: ({ image, type }, { latestVersion }) => ({ version: latestVersion, image, type }),
});
