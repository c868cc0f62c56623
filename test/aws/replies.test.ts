import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Aws } from '../../src/aws/aws.js';
import { systemClock } from '../../src/aws/clock.js';
import { listSubnets } from '../../src/aws/listings.js';
import { having } from '../../src/aws/replies.js';

const test = suite('the check of a reply');

const answering = (reply) =>
  Aws.connect({
    emulator: {
      region: 'us-east-1',
      clock: systemClock,
      attach: (_, client) => Object.assign(client, { send: async () => reply }),
    },
  });

test('passes values that are there, however empty', () => {
  const item = { Port: 0, IsDefault: false, Description: '' };
  assert.is(having(item, 'Port', 'IsDefault', 'Description'), item);
});

test('names each key that is missing', () => {
  assert.throws(
    () => having({ VpcId: 'vpc-1', State: null }, 'VpcId', 'CidrBlock', 'State'),
    /lacks CidrBlock and State\./,
  );
  assert.throws(() => having(undefined, 'VpcId'), /lacks VpcId\./);
});

test('lists a subnet that has no IPv4 range', async () => {
  const Subnets = [{ SubnetId: 'subnet-1', VpcId: 'vpc-1', AvailabilityZone: 'us-east-1a' }];
  assert.equal(await listSubnets(await answering({ Subnets }), []), Subnets);
});

test('fails a listing whose item has no id', async () => {
  const aws = await answering({ Subnets: [{ VpcId: 'vpc-1', AvailabilityZone: 'us-east-1a' }] });
  const error = await listSubnets(aws, []).catch((thrown) => thrown);
  assert.is(error.message, "AWS's reply lacks SubnetId.");
});

test.run();
