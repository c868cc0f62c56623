import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { cachedAnswers, EXAMPLE_ZONE_ID, finalAnswers, Sandbox, servedAnswers } from '../../src/sandbox/index.js';
import { addZone, aliasSet, changeRecords, recordSet, recordsIn } from '../support/dns.js';

const test = suite('Route 53 in the sandbox');

const www = (...values) => recordSet('www.example.com', 'A', values);
const asked = { name: 'www.example.com', type: 'A' };

test('a batch is all or nothing, and a deletion repeats every value', () => {
  const sandbox = new Sandbox();
  changeRecords(sandbox, { CREATE: [www('192.0.2.1', '192.0.2.2')] });
  const before = recordsIn(sandbox);
  const other = recordSet('api.example.com', 'A', ['192.0.2.9']);
  assert.throws(() => changeRecords(sandbox, { CREATE: [other, www('192.0.2.3')] }), /already exists/);
  assert.throws(() => changeRecords(sandbox, { DELETE: [www('192.0.2.1')] }), /do not match/);
  assert.throws(() => changeRecords(sandbox, { DELETE: [other] }), /not found/);
  assert.equal(recordsIn(sandbox), before);
  changeRecords(sandbox, { DELETE: [www('192.0.2.2', '192.0.2.1')], CREATE: [www('192.0.2.3')] });
  assert.equal(recordsIn(sandbox), ['www.example.com. A 192.0.2.3']);
});

for (const [what, sets, error] of [
  ['a CNAME beside another record', [www('192.0.2.1'), recordSet('www.example.com', 'CNAME', ['a.b'])], /conflicts/],
  ['a CNAME at the apex', [recordSet('example.com', 'CNAME', ['a.b'])], /apex/],
  ['a name outside the zone', [recordSet('a-example.com', 'A', ['192.0.2.1'])], /not permitted in zone/],
  ['text without quotes', [recordSet('example.com', 'TXT', ['v=spf1'])], /Invalid Resource Record/],
  ['a string of 256 characters', [recordSet('example.com', 'TXT', [`"${'x'.repeat(256)}"`])], /Invalid Resource/],
  ['an alias with a TTL', [{ ...aliasSet('example.com', 'a.us-east-1.elb.amazonaws.com'), TTL: 60 }], /exactly one/],
  ['a weight with no identifier', [{ ...www('192.0.2.1'), Weight: 1 }], /SetIdentifier/],
  ['mixed policies', [www('192.0.2.1'), { ...www('192.0.2.2'), Weight: 1, SetIdentifier: 'a' }], /routing policy/],
  ['two TTLs', [1, 2].map((TTL) => ({ ...www('192.0.2.1'), TTL, Weight: 1, SetIdentifier: `${TTL}` })), /same TTL/],
]) {
  test(`refuses ${what}`, () => assert.throws(() => changeRecords(new Sandbox(), { CREATE: sets }), error));
}

test('names read back escaped and in order of reversed labels, from a position', () => {
  const sandbox = new Sandbox();
  const names = ['B.example.com.', '*.example.com', 'z.a.example.com'];
  changeRecords(sandbox, { CREATE: names.map((name) => recordSet(name, 'A', ['192.0.2.1'])) });
  const list = (input) =>
    sandbox.call('route53', 'ListResourceRecordSets', { HostedZoneId: EXAMPLE_ZONE_ID, ...input });
  const namesFrom = (StartRecordName) => list({ StartRecordName }).ResourceRecordSets.map(({ Name }) => Name);
  assert.equal(namesFrom('*.example.com'), ['\\052.example.com.', 'z.a.example.com.', 'b.example.com.']);
  assert.equal(namesFrom('aa.example.com'), ['b.example.com.']);
  assert.is(list({ MaxItems: 3 }).NextRecordName, 'z.a.example.com.');
});

test('an old answer is served until the change is in sync, and cached for its TTL after that', () => {
  const sandbox = new Sandbox();
  changeRecords(sandbox, { CREATE: [www('192.0.2.1')] });
  sandbox.advance(959);
  assert.equal(cachedAnswers(sandbox.state, asked), [{ type: 'A', values: ['192.0.2.1'] }, {}]);
  sandbox.advance(1);
  const { Id } = changeRecords(sandbox, { DELETE: [www('192.0.2.1')], CREATE: [www('192.0.2.2')] });
  const after = (seconds) => {
    sandbox.advance(seconds);
    const counts = [finalAnswers, servedAnswers, cachedAnswers].map((some) => some(sandbox.state, asked).length);
    return [sandbox.call('route53', 'GetChange', { Id }).ChangeInfo.Status, ...counts].join(' ');
  };
  assert.equal([59, 1, 299, 1].map(after), ['PENDING 1 2 2', 'INSYNC 1 1 2', 'INSYNC 1 1 2', 'INSYNC 1 1 1']);
});

test('a record beneath a name stops a wildcard answering for it', () => {
  const sandbox = new Sandbox();
  changeRecords(sandbox, { CREATE: [recordSet('*.example.com', 'A', ['192.0.2.1'])] });
  assert.equal(finalAnswers(sandbox.state, asked), [{ type: 'A', values: ['192.0.2.1'] }]);
  changeRecords(sandbox, { CREATE: [recordSet('_owner.a.www.example.com', 'TXT', ['"x"'])] });
  assert.equal(finalAnswers(sandbox.state, asked), [{}]);
});

test('in its VPC a private zone answers, with no fallback to the public one', () => {
  const sandbox = new Sandbox();
  const vpcId = sandbox.call('ec2', 'CreateVpc', { CidrBlock: '10.0.0.0/16' }).Vpc.VpcId;
  addZone(sandbox, 'example.com', vpcId);
  changeRecords(sandbox, { CREATE: [www('192.0.2.1')] });
  assert.equal(finalAnswers(sandbox.state, { ...asked, vpcId }), [{}]);
  assert.equal(finalAnswers(sandbox.state, asked), [{ type: 'A', values: ['192.0.2.1'] }]);
});

test('a sandbox that was saved with no zones has example.com', () => {
  const saved = new Sandbox().toJSON();
  delete saved.state.hostedZones;
  const { HostedZones } = Sandbox.fromJSON(saved).call('route53', 'ListHostedZones', {});
  assert.equal(
    HostedZones.map(({ Name }) => Name),
    ['example.com.'],
  );
});

test.run();
