import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import { toPairs } from '../data.js';
import { refuse, unsupported } from '../errors.js';
import { LISTING, list } from './listing.js';
import { createOnce, find, insert, inVpc } from './resources.js';
import type { EgressOnlyGateway } from './state.js';
import { tagsOnCreate } from './tags.js';

const render = ({ id, vpcId, tags }: EgressOnlyGateway): Ec2.EgressOnlyInternetGateway => ({
  EgressOnlyInternetGatewayId: id,
  Attachments: [{ VpcId: vpcId, State: 'attached' }],
  Tags: toPairs(tags),
});

export const egressOnlyGatewayActions = {
  CreateEgressOnlyInternetGateway: action(['VpcId!', 'ClientToken', 'TagSpecifications'], (cloud, input) => {
    const gateway = createOnce(cloud, 'egressOnlyGateways', input, () => {
      const { id: vpcId } = find(cloud, 'vpcs', input.VpcId);
      if (inVpc(cloud, 'egressOnlyGateways', vpcId).length > 0)
        refuse('EgressOnlyInternetGatewayLimitExceeded', `${vpcId} has an egress-only internet gateway already.`);
      return insert(cloud, 'egressOnlyGateways', { vpcId, tags: tagsOnCreate('egressOnlyGateways', input) });
    });
    return { EgressOnlyInternetGateway: render(gateway), ClientToken: input.ClientToken };
  }),

  DescribeEgressOnlyInternetGateways: action([...LISTING, 'EgressOnlyInternetGatewayIds'], (cloud, input) => {
    if (input.Filters?.some(({ Name }) => !Name?.startsWith('tag'))) unsupported('filters here, but those on tags');
    const page = list(cloud, 'egressOnlyGateways', input, { ids: input.EgressOnlyInternetGatewayIds, most: 255 });
    return { EgressOnlyInternetGateways: page.items.map(render), NextToken: page.token };
  }),

  /** Routes to the gateway stay, as blackholes. */
  DeleteEgressOnlyInternetGateway: action(['EgressOnlyInternetGatewayId!'], (cloud, input) => {
    delete cloud.state.egressOnlyGateways[find(cloud, 'egressOnlyGateways', input.EgressOnlyInternetGatewayId).id];
    return { ReturnCode: true };
  }),
} satisfies Actions<Ec2.EC2>;
