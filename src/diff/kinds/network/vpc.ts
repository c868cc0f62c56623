import type { KindDiff } from '../../contract/kind.js';
import { tagSpecifications } from '../../contract/tags.js';

export const vpc: KindDiff<'Vpc'> = {
  resolve: ({ cidr, dnsHostnames }) => ({ cidr, dnsHostnames }),

  create({ cidr }, steps) {
    const input = { CidrBlock: cidr, TagSpecifications: tagSpecifications(steps.tags, 'vpc') };
    steps.call('create', 'ec2:CreateVpc', input, { produces: steps.id });
    return { cidr, dnsHostnames: false };
  },

  update(existing, { dnsHostnames }, steps) {
    if (existing.dnsHostnames === dnsHostnames) return;
    const input = { VpcId: steps.id, EnableDnsHostnames: { Value: dnsHostnames } };
    steps.call(`turn DNS host names ${dnsHostnames ? 'on' : 'off'}`, 'ec2:ModifyVpcAttribute', input, {
      readies: [steps.id],
    });
  },

  delete({ id }, steps) {
    for (const acl of steps.check('customAcls', id) ?? []) {
      const fix = 'Delete that first, or leave the VPC in AWS with lifecycle.onRemove: retain.';
      steps.refuse('', `${id} has to go, but is still used by network ACL ${acl}.`, fix);
    }
    steps.call('delete', 'ec2:DeleteVpc', { VpcId: id }, { deletes: [id] });
  },
};
