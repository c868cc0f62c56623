import { differs, valueAt } from '../../../model/json.js';
import { settingsOfKind } from '../../../model/kinds/index.js';
import {
  FIELDS_IN_EXTRAS,
  fieldsInExtras,
  readFields,
  removeFields,
  replaceFields,
} from '../../../model/kinds/pools/fields-in-extras.js';
import { describeExtras, lostSettings } from '../../../model/kinds/pools/template-extras.js';
import type { TemplateFields } from '../../../model/kinds/pools/template-fields.js';
import type { Resource } from '../../../model/snapshot.js';
import { unless } from '../../write.js';
import type { SpecWriter, Writing } from '../writer.js';
import { machineOf } from './machines.js';

/** The fields among the extras that the template has, but for those that a new version would then say otherwise. */
function fieldsToWrite({ fields, facts: { extras } }: Resource<'LaunchTemplate'>) {
  const found = readFields(FIELDS_IN_EXTRAS, extras, fields);
  const lines = describeExtras(extras);
  return fieldsInExtras((name, field) => {
    const rewritten = describeExtras(replaceFields({ field }, extras, found));
    return valueAt(found, name) !== undefined && lostSettings(lines, rewritten).length === 0;
  });
}

/** The console and Terraform write out some of what an instance has anyway. */
const INSTANCE_DEFAULTS = new Map(settingsOfKind('Instance').map(([name, { aws }]) => [name, aws.awsDefault]));

const interfacesOf = ({ networkInterfaces, securityGroups: usual }: TemplateFields, { refer }: Writing) =>
  networkInterfaces?.map(({ deviceIndex, securityGroups, ...one }, place) => ({
    ...one,
    deviceIndex: unless(deviceIndex, place),
    securityGroups: unless(securityGroups, usual)?.map(refer).sort(),
  }));

export const launchTemplate: SpecWriter<'LaunchTemplate'> = (template, writing) => {
  const { fields, facts } = template;
  const described = fieldsToWrite(template);
  const extras = describeExtras(removeFields(described, facts.extras));
  if (extras.length > 0) writing.mention(`A manifest has no field for ${extras.join(', ')}; new versions keep them.`);
  if (fields.disks.some(({ type, deleteOnTermination }) => !type || deleteOnTermination === undefined)) {
    writing.leave('disks', "A disk leaves its type or its deletion to the image, and a manifest's disks set both.");
  }
  const unusual = fieldsInExtras(
    (name, { read }) => name in described && differs(read(facts.extras), INSTANCE_DEFAULTS.get(name)),
  );
  const { persistentSpot, ...given } = readFields<Partial<TemplateFields>>(unusual, facts.extras, {});
  return {
    ...given,
    ...machineOf({ ...fields, persistentSpot }, writing),
    securityGroups: unless(fields.securityGroups.map(writing.refer).sort(), []),
    networkInterfaces: interfacesOf({ ...fields, ...given }, writing),
  };
};
