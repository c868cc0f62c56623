import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { compileFilters } from '../filters.js';
import { LISTING, pageOf } from './listing.js';
import { all, find, insert } from './resources.js';
import type { DhcpOptions } from './state.js';

/** The set that AWS gives every new VPC of the region. */
export const REGIONAL_DHCP_OPTIONS = 'dopt-0a1b2c3d';

function regionalOptions({ state: { region } }: Cloud): DhcpOptions {
  const domain = region === 'us-east-1' ? 'ec2.internal' : `${region}.compute.internal`;
  const values = { 'domain-name': [domain], 'domain-name-servers': ['AmazonProvidedDNS'] };
  return { id: REGIONAL_DHCP_OPTIONS, values, tags: {} };
}

const render = ({ id, values }: DhcpOptions): Ec2.DhcpOptions => ({
  DhcpOptionsId: id,
  DhcpConfigurations: Object.entries(values).map(([Key, texts]) => ({
    Key,
    Values: texts.map((Value) => ({ Value })),
  })),
});

export const dhcpActions = {
  CreateDhcpOptions: action(['DhcpConfigurations!'], (cloud, input) => {
    const values = Object.fromEntries(input.DhcpConfigurations.map(({ Key, Values = [] }) => [Key, Values]));
    return { DhcpOptions: render(insert(cloud, 'dhcpOptions', { values, tags: {} })) };
  }),

  AssociateDhcpOptions: action(['DhcpOptionsId!', 'VpcId!'], (cloud, { DhcpOptionsId, VpcId }) => {
    // `default` stands for no options at all.
    const id = DhcpOptionsId === 'default' ? DhcpOptionsId : find(cloud, 'dhcpOptions', DhcpOptionsId).id;
    find(cloud, 'vpcs', VpcId).dhcpOptionsId = id;
  }),

  DescribeDhcpOptions: action(LISTING, (cloud, input) => {
    const passes = compileFilters<DhcpOptions>(input.Filters, { 'dhcp-options-id': ({ id }) => id });
    const sets = [regionalOptions(cloud), ...all(cloud, 'dhcpOptions')].filter(passes);
    const page = pageOf(cloud, sets, ({ id }) => id, input);
    return { DhcpOptions: page.items.map(render), NextToken: page.token };
  }),
} satisfies Actions<Ec2.EC2>;
