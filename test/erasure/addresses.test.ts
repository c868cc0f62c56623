import { Stack } from '../support/stack.js';
import { dropped, ec2, tag } from './ec2.js';
import { testErasure } from './harness.js';

const describe = (sandbox, id) => ({
  ...ec2(sandbox, 'DescribeAddresses', { AllocationIds: [id] }).Addresses[0],
  ...ec2(sandbox, 'DescribeAddressesAttribute', { AllocationIds: [id], Attribute: 'domain-name' }).Addresses[0],
});

const berlin = { cidr: '192.0.2.0/24', description: 'Berlin' };

testErasure('addresses', [
  {
    address: 'ElasticIp/front',
    stack: Stack.named('shop').with('ElasticIp/other'),
    furnish(sandbox) {
      const { AllocationId: adopt } = ec2(sandbox, 'AllocateAddress', { PublicIpv4Pool: 'ipv4pool-ec2-0123' });
      tag(sandbox, adopt);
      return this.stack.with('ElasticIp/front', { lifecycle: { adopt } });
    },
    describe,
    renewed: /^PublicIp /,
    shown: [dropped(/^PublicIpv4Pool/, 'its place in the address pool ipv4pool-ec2-0123')],
  },
  {
    title: 'an address with a reverse DNS record',
    address: 'ElasticIp/mail',
    stack: Stack.named('shop').with('ElasticIp/mail'),
    furnish(sandbox, AllocationId) {
      ec2(sandbox, 'ModifyAddressAttribute', { AllocationId, DomainName: 'mail.example.com' });
    },
    describe,
    edits: { '--replace': { stack: (stack) => stack, refused: /its reverse DNS record, mail.example.com/ } },
  },
  {
    address: 'PrefixList/offices',
    stack: Stack.named('shop').with('PrefixList/offices', { entries: [berlin], maxEntries: 5 }),
    furnish: (sandbox, id) => void tag(sandbox, id),
    describe(sandbox, PrefixListId) {
      const [{ Version, State, ...list }] = ec2(sandbox, 'DescribeManagedPrefixLists', {
        PrefixListIds: [PrefixListId],
      }).PrefixLists;
      return { ...list, Entries: ec2(sandbox, 'GetManagedPrefixListEntries', { PrefixListId }).Entries };
    },
    renewed: /^PrefixListName /,
    edits: {
      entries: [
        { to: [berlin, '198.51.100.0/24'], changes: /198\.51/ },
        { to: ['2001:db8::/32'], changes: /^(Entries|AddressFamily)/ },
      ],
      maxEntries: { to: 2, changes: /^MaxEntries/ },
      awsName: { to: 'offices', changes: /^PrefixListName/ },
    },
  },
]);
