import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../src/executors/services/index.js';
import { write } from '../../src/executors/write.js';
import { WRITES } from '../../src/model/iam/writes.js';
import { settingCalls } from '../../src/model/kinds/index.js';

const test = suite('what the executor knows of a write');

const writeAnswered = (reply) => write({ call: async () => reply }, 'ec2:DeleteVpcEndpoints', {});

test("every granted write and every setting's call says how it is resent", () => {
  for (const call of [...WRITES.flatMap(({ calls }) => calls), ...settingCalls()])
    assert.ok(policyFor(call).resend, call);
});

test('a write whose name says that it deletes is marked as a deletion, if any error counts as done', () => {
  for (const call of WRITES.flatMap(({ calls }) => calls)) {
    const { isDeletion = false, done } = policyFor(call);
    assert.is(isDeletion, call.includes(':Delete') && done !== undefined, call);
  }
});

test('a write that says nothing of being resent is an error', () => {
  assert.throws(() => policyFor('ec2:CreateVpnGateway'), /ec2:CreateVpnGateway has no entry/);
});

for (const key of ['Unsuccessful', 'UnsuccessfulInstanceCreditSpecifications']) {
  test(`a reply that lists a failure under ${key} fails with its code and message`, async () => {
    const reply = { [key]: [{ Error: { Code: 'InvalidState', Message: 'It is busy.' } }] };
    const error = await writeAnswered(reply).catch((thrown) => thrown);
    assert.equal([error.code, error.isUncertain], ['InvalidState', false]);
    assert.match(error.message, 'failed with InvalidState: It is busy.');
  });
}

test('a reply whose list of failures is empty succeeds', async () => {
  assert.equal(await writeAnswered({ Unsuccessful: [] }), { Unsuccessful: [] });
});

test.run();
