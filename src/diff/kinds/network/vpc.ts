import { vpc as model } from '../../../model/kinds/network/vpc.js';
import { writeSettings } from '../../../model/setting.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { drawVpc } from './drawing.js';
import { guardDutyEviction } from './guardduty.js';

export const vpc: KindDiff<'Vpc'> = {
  ownership: ec2Tags,

  resolve: () => ({}),

  create(wanted, steps) {
    const input = { ...writeSettings(model.fields, wanted), TagSpecifications: tagSpecifications(steps.tags, 'vpc') };
    steps.create('ec2:CreateVpc', input);
    return {};
  },

  delete({ id }, steps) {
    for (const acl of steps.check('customAcls', id) ?? []) {
      const fix = 'Delete that first, or leave the VPC in AWS with lifecycle.onRemove: retain.';
      steps.refuse('', `${id} has to go, but is still used by network ACL ${acl}.`, fix);
    }
    steps.delete('ec2:DeleteVpc', { VpcId: id });
  },

  eviction: guardDutyEviction,

  draw: drawVpc,
};
