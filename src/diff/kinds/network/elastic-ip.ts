import { elasticIp as model } from '../../../model/kinds/network/elastic-ip.js';
import { writeSettings } from '../../../model/setting.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { lingeringOn } from './exclusive.js';

export const elasticIp: KindDiff<'ElasticIp'> = {
  ownership: ec2Tags,

  resolve: () => ({}),

  create(wanted, steps) {
    const input = {
      ...writeSettings(model.fields, wanted),
      Domain: 'vpc' as const,
      TagSpecifications: tagSpecifications(steps.tags, 'elastic-ip'),
    };
    steps.call('allocate', 'ec2:AllocateAddress', input, { produces: steps.id, readies: [steps.id] });
    return {};
  },

  lingeringOn,

  delete({ id, facts: { publicIp = id, user } }, steps) {
    const name = steps.check('reverseDns', id);
    if (name) {
      const fix = `To go ahead, first run: aws ec2 reset-address-attribute --allocation-id ${id} --attribute domain-name`;
      steps.refuse('', `${publicIp} has to go, but AWS keeps it for its reverse DNS record, ${name}.`, fix);
    }
    // A lost reply can leave a second address, which nobody has come to rely on.
    const isUnusedDuplicate = steps.node.current && !steps.node.predecessor && !user;
    const hazards = { 'address-change': !isUnusedDuplicate && `releases ${publicIp}` };
    steps.call('release', 'ec2:ReleaseAddress', { AllocationId: id }, { deletes: [id], hazards });
  },
};
