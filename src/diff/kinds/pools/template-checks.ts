/** What a plan checks before it writes a version of a launch template. AWS stores any body, and fails only at launch. */

import type { Machine } from '../../../model/kinds/machines/machine.js';
import { describeExtras } from '../../../model/kinds/pools/template-extras.js';
import type { Drafter } from '../../contract/drafter.js';
import { continuedIn } from '../../contract/graph.js';
import { checkLaunch } from '../machines/launchable.js';
import { carriedExtras, describeUnmanaged } from './template-data.js';

type Steps = Drafter<'LaunchTemplate'>;

function checkNetwork(wanted: Machine, steps: Steps): void {
  const { NetworkInterfaces = [], SecurityGroups = [] } = carriedExtras(continuedIn(steps.node), wanted);
  if (wanted.publicIp && NetworkInterfaces.some(({ DeviceIndex }) => DeviceIndex)) {
    const cause = 'The template has several network interfaces, and AWS gives such a machine no public address.';
    steps.refuse('/spec/publicIp', cause, 'Remove publicIp.');
  }
  if (wanted.publicIp !== undefined && SecurityGroups.length > 0) {
    const cause = `The template gives security groups by name (${SecurityGroups.join(', ')}), which AWS does not take beside publicIp.`;
    steps.refuse('/spec/publicIp', cause, 'List them in securityGroups.');
  }
}

function warnOfUncopied(wanted: Machine, steps: Steps): void {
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

export function checkVersion(wanted: Machine, steps: Steps): void {
  checkLaunch(wanted, steps);
  checkNetwork(wanted, steps);
  warnOfUncopied(wanted, steps);
  warnOfFollowers(steps);
}
