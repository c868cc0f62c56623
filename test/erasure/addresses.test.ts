import { Stack } from '../support/stack.js';
import { dropped, ec2, tag } from './ec2.js';
import { testErasure } from './harness.js';

const describe = (sandbox, id) => ({
  ...ec2(sandbox, 'DescribeAddresses', { AllocationIds: [id] }).Addresses[0],
  ...ec2(sandbox, 'DescribeAddressesAttribute', { AllocationIds: [id], Attribute: 'domain-name' }).Addresses[0],
});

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
]);
