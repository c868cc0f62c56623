/** Prefix lists, for what they count against a quota. An id that the sandbox does not know is a list of one entry. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { action, type Given } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import { LISTING, list } from './listing.js';
import { insert } from './resources.js';
import type { PrefixList } from './state.js';

export const prefixListWithId = (cloud: Cloud, id: string): PrefixList | undefined =>
  lookup(cloud.state.prefixLists, id);

const render = (cloud: Cloud, { id, name, family, maxEntries }: PrefixList): Ec2.ManagedPrefixList => ({
  PrefixListId: id,
  PrefixListName: name,
  AddressFamily: family,
  MaxEntries: maxEntries,
  OwnerId: cloud.state.account,
  State: 'create-complete',
});

export const prefixListActions = {
  CreateManagedPrefixList: action(
    ['PrefixListName!', 'AddressFamily!', 'MaxEntries!'],
    (cloud, input: Given<Ec2.CreateManagedPrefixListRequest>) => {
      const { PrefixListName: name, AddressFamily: family, MaxEntries: maxEntries } = input;
      return { PrefixList: render(cloud, insert(cloud, 'prefixLists', { name, family, maxEntries, tags: {} })) };
    },
  ),

  DescribeManagedPrefixLists: action(LISTING, (cloud, input: Ec2.DescribeManagedPrefixListsRequest) => {
    const page = list(cloud, 'prefixLists', input, { ids: undefined, least: 1, most: 100 });
    return { PrefixLists: page.items.map((one) => render(cloud, one)), NextToken: page.token };
  }),
};
