import { ipv6In } from '../../../model/kinds/network/ranges.js';
import { vpc as model } from '../../../model/kinds/network/vpc.js';
import { writeSettings } from '../../../model/setting.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { drawVpc } from './drawing.js';
import { ownFlowLog } from './flow-log.js';
import { guardDutyEviction } from './guardduty.js';
import { changeVpcRanges } from './vpc-ranges.js';

export const vpc: KindDiff<'Vpc'> = {
  sharing: 'network',
  ownership: ec2Tags,

  companions: ownFlowLog,

  resolve: ({ secondaryCidrs }) => ({ secondaryCidrs: secondaryCidrs?.toSorted() }),

  observe: ({ fields }, wanted) => ({
    ...fields,
    secondaryCidrs: wanted.secondaryCidrs && (fields.secondaryCidrs ?? []),
    ipv6: wanted.ipv6 === undefined ? undefined : (fields.ipv6 ?? false),
  }),

  leftBehind({ facts }, { ipv6 }) {
    const range = ipv6In(facts.associations)?.cidr;
    return ipv6 && range ? [`its IPv6 range, ${range}`] : [];
  },

  create(wanted, steps) {
    const input = { ...writeSettings(model.fields, wanted), TagSpecifications: tagSpecifications(steps.tags, 'vpc') };
    steps.create('ec2:CreateVpc', input);
    return {};
  },

  update: (_, wanted, steps) => changeVpcRanges(wanted, steps),

  delete({ id }, steps) {
    for (const acl of steps.check('customAcls', id)?.filter((one) => !steps.graph.withId(one)) ?? []) {
      const fix = 'Delete that first, or leave the VPC in AWS with lifecycle.onRemove: retain.';
      steps.refuse('', `${id} has to go, but is still used by network ACL ${acl}.`, fix);
    }
    steps.delete('ec2:DeleteVpc', { VpcId: id });
  },

  eviction: guardDutyEviction,

  draw: drawVpc,
};
