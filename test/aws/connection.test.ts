import { once as event } from 'node:events';
import { createServer } from 'node:http';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Aws } from '../../src/aws/aws.js';
import { awsError } from '../../src/sandbox/index.js';
import { Account } from '../support/account.js';
import { SEALED_ENV } from '../support/command.js';
import { once } from '../support/faults.js';
import { network } from '../support/stack.js';

const test = suite('the connection to AWS');

for (const code of [
  'PriorRequestNotComplete',
  'ThrottledException',
  'RequestThrottled',
  'RequestThrottledException',
  'TooManyRequestsException',
]) {
  test(`a read and a write that are throttled with ${code} are sent again`, async () => {
    const account = new Account();
    for (const action of ['DescribeVpcs', 'CreateVpc'])
      once(account, action, () => Promise.reject(awsError('ec2', code, 'Slow down.')));
    const { writes } = await account.apply(network);
    assert.equal(
      writes.filter(({ action }) => action === 'CreateVpc').map(({ error }) => error),
      [code, undefined],
    );
  });
}

test('a bucket in another region is read and written there', async () => {
  const requests = [];
  const server = createServer((request, response) => {
    const region = /\/([\w-]+)\/s3\/aws4_request/.exec(request.headers.authorization)[1];
    requests.push(`${request.method} ${region}`);
    const isHome = region === 'eu-west-1';
    response.writeHead(isHome ? 200 : 301, { 'x-amz-bucket-region': 'eu-west-1', connection: 'close' });
    request.resume().on('end', () => response.end(isHome ? '' : '<Error><Code>PermanentRedirect</Code></Error>'));
  });
  await event(server.listen(0, '127.0.0.1'), 'listening');
  const { env } = process;
  process.env = { ...SEALED_ENV, AWS_ENDPOINT_URL: `http://127.0.0.1:${server.address().port}` };
  try {
    const aws = await Aws.connect({ region: 'us-east-1' });
    await aws.call('s3:HeadObject', { Bucket: 'scripts', Key: 'boot' });
    await aws.call('s3:PutObject', { Bucket: 'scripts', Key: 'boot', Body: 'true' });
  } finally {
    process.env = env;
    server.close();
  }
  assert.equal(requests, ['HEAD us-east-1', 'HEAD eu-west-1', 'PUT us-east-1', 'PUT eu-west-1']);
});

test.run();
