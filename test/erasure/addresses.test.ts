import { Stack } from '../support/stack.js';
import { testErasure } from './harness.js';

testErasure('addresses', [
  {
    address: 'ElasticIp/front',
    stack: Stack.named('shop').with('ElasticIp/front'),
    furnish(sandbox, id) {
      sandbox.call('ec2', 'CreateTags', { Resources: [id], Tags: [{ Key: 'cost-centre', Value: '42' }] });
    },
    describe: (sandbox, id) => sandbox.call('ec2', 'DescribeAddresses', { AllocationIds: [id] }).Addresses[0],
    renewed: /^PublicIp /,
  },
]);
