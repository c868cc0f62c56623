import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { awsError, EXAMPLE_ZONE_ID, finalAnswers, Sandbox } from '../../../../src/sandbox/index.js';
import { planOffline, takeSnapshot } from '../../../../src/workflows/snapshot.js';
import { Account, changesOf } from '../../../support/account.js';
import { addZone, aliasSet, changeRecords, recordSet, recordsIn, setsIn } from '../../../support/dns.js';
import { network, Stack } from '../../../support/stack.js';
import { bare, batchesOf, settled, withoutMarkers, www } from './fixtures.js';

const test = suite('DNS records');

const MARKER = '_owner.a.www.example.com. TXT "trueup/1 us-east-1 shop DnsRecord/www"';
const edited = (spec) => www.with('DnsRecord/www', spec);
const recordChanges = (plan) => changesOf(plan).filter((line) => line.includes('DnsRecord/'));
const isBatch = ({ action }) => action === 'ChangeResourceRecordSets';

/** Runs `meddle` once, just before the apply's first batch. */
function beforeBatch({ sandbox }, meddle) {
  const stop = sandbox.intercept((call, proceed) => {
    if (!isBatch(call)) return proceed();
    stop();
    return meddle(proceed) ?? proceed();
  });
}

test('a record and its marker come and go in one batch, and the apply ends once the name resolves', async () => {
  const account = new Account();
  const before = account.sandbox.inventory();
  const applied = await account.apply(www);
  assert.equal(batchesOf(applied), [['CREATE A www.example.com', 'CREATE TXT _owner.a.www.example.com']]);
  assert.equal(recordsIn(account.sandbox), [MARKER, 'www.example.com. A 192.0.2.1']);
  assert.ok(account.sandbox.state.hostedZones[EXAMPLE_ZONE_ID].changes[0].inSyncAt <= account.sandbox.clock.now());

  const removed = await account.apply(bare, { allow: ['address-change'] });
  assert.equal(batchesOf(removed), [['DELETE A www.example.com', 'DELETE TXT _owner.a.www.example.com']]);
  assert.equal(account.sandbox.inventory(), before);
});

test('a stack with no names makes no call to Route 53, and its role may make none', async () => {
  const account = await Account.running(network);
  await account.status(network);
  await account.destroy(network);
  assert.not(account.sandbox.calls.some(({ service }) => service === 'route53'));
  assert.not.match(JSON.stringify(policyFor(network.load().desired)), 'route53');
});

test('names and values are the same however they are written', async () => {
  const records = {
    apex: { name: 'Example.COM.', type: 'txt', values: ['v=spf1 -all', '"in" "parts"', 'say "é" \\', 'k'.repeat(300)] },
    wild: { name: '*.example.com', type: 'CNAME', values: 'WWW.example.com.', ttl: '5m' },
    six: { name: 'www.example.com', type: 'AAAA', values: '2001:DB8:0::1' },
    mail: { name: 'example.com', type: 'MX', values: ['10  Mail.example.com.', '0 .'] },
    sip: { name: '_sip._tcp.example.com', type: 'SRV', values: '1 2 5060 sip.example.com' },
    issuer: { name: 'example.com', type: 'CAA', values: '0 issue amazon.com' },
  };
  const stack = Object.entries(records).reduce((all, [name, spec]) => all.with(`DnsRecord/${name}`, spec), www);
  const account = new Account(new Sandbox({ pageSize: 3, throttle: true }));
  await account.apply(stack, { retries: true });
  assert.equal(withoutMarkers(account), [
    '\\052.example.com. CNAME www.example.com',
    '_sip._tcp.example.com. SRV 1 2 5060 sip.example.com',
    'example.com. CAA 0 issue "amazon.com"',
    'example.com. MX 0 . 10 mail.example.com',
    `example.com. TXT "in" "parts" "${'k'.repeat(255)}" "${'k'.repeat(45)}" "say \\"\\303\\251\\" \\\\" "v=spf1 -all"`,
    'www.example.com. A 192.0.2.1',
    'www.example.com. AAAA 2001:db8::1',
  ]);
  assert.ok(setsIn(account.sandbox).some(({ Name }) => Name === '_owner.cname._wildcard.example.com.'));
  await account.destroy(stack, { retries: true });
  assert.equal(recordsIn(account.sandbox), []);
});

for (const [what, spec, message] of [
  ['a URL for a name', { name: 'https://www.example.com/' }, /is not a name in DNS.*Give the name alone/s],
  ['a name in another script', { name: 'bücher.example.com' }, /Punycode/],
  ["a marker's name", { name: '_owner.a.example.com' }, /kept for markers/],
  ['a name outside its zone', { name: 'www', zone: 'example.com' }, /does not lie in the zone example.com/],
  ['an IPv6 address in an A record', { values: '::1' }, /Use type: AAAA/],
  ['two values of a CNAME', { type: 'CNAME', values: ['a.example.org', 'b.example.org'] }, /has one value/],
  ['an MX with no priority', { type: 'MX', values: 'mail.example.com' }, /10 mail.example.com/],
  ['a weight with no setId', { weight: 0 }, /go together/],
  ['no target', { values: undefined }, /points at nothing/],
  ['an alias that is not declared', { alias: 'front', values: undefined }, /or ClassicLoadBalancer named "front"/],
]) {
  test(`validation refuses ${what}`, () => assert.throws(() => edited(spec).load(), message));
}

for (const [what, stack, message] of [
  ['a name with no zone', edited({ name: 'www.example.org' }), /no public hosted zone for www.example.org/],
  ['an unknown zone', edited({ zone: 'Z0000000' }), /no hosted zone Z0000000/],
  ['a CNAME at the apex', edited({ name: 'example.com', type: 'CNAME', values: 'a.example.org' }), /apex/],
  ['one name twice', www.with('DnsRecord/x', www.spec('DnsRecord/www')), /DnsRecord\/www has www.example.com too/],
]) {
  test(`a plan refuses ${what}`, async () => assert.match(await new Account().refusal(stack), message));
}

test("the zone with the longest name is chosen, the VPC's private one first, and equals are refused", async () => {
  const account = await settled(network);
  const { sandbox } = account;
  const record = { name: 'db.eu.example.com', type: 'A', values: '10.0.0.5' };
  const stack = network.with('DnsRecord/db', record);
  const zoneOf = async (one) =>
    (await account.plan(one)).steps.find(({ input }) => input.HostedZoneId).input.HostedZoneId;
  const longer = addZone(sandbox, 'eu.example.com');
  addZone(sandbox, 'db.eu.example.com', sandbox.call('ec2', 'CreateVpc', { CidrBlock: '10.9.0.0/16' }).Vpc.VpcId);
  assert.is(await zoneOf(stack), longer);
  const inside = addZone(sandbox, 'example.com', await account.idOf(network, 'Vpc/main'));
  assert.is(await zoneOf(stack), inside);
  assert.is(await zoneOf(stack.with('DnsRecord/db', { zone: `/hostedzone/${EXAMPLE_ZONE_ID}` })), EXAMPLE_ZONE_ID);
  addZone(sandbox, 'eu.example.com');
  assert.match(await account.refusal(bare.with('DnsRecord/db', record)), /Several hosted zones fit.*Give the id/s);
});

test('a name that its zone hands to other name servers is a warning', async () => {
  const account = new Account();
  changeRecords(account.sandbox, { CREATE: [recordSet('eu.example.com', 'NS', ['ns.example.org'])] });
  assert.match((await account.plan(edited({ name: 'a.eu.example.com' }))).warnings[0], /hands eu.example.com to other/);
});

const strangers = aliasSet('www.example.com', 'theirs-1.us-east-1.elb.amazonaws.com');

test("a stranger's record is refused by name, with the way to adopt it", async () => {
  const account = new Account();
  changeRecords(account.sandbox, { CREATE: [strangers] });
  const message = await account.refusal(www);
  assert.match(message, 'the A record www.example.com (an alias of theirs-1.us-east-1.elb.amazonaws.com)');
  const [, adopt] = /lifecycle.adopt: (\S+)/.exec(message);
  const { plan } = await account.apply(edited({ lifecycle: { adopt } }));
  assert.equal(recordChanges(plan), ['adopt DnsRecord/www']);
  assert.equal(recordsIn(account.sandbox), [MARKER, 'www.example.com. A 192.0.2.1']);
});

test("a stranger's record that appears after the plan stands, and the run says how to go on", async () => {
  const account = new Account();
  beforeBatch(account, () => void changeRecords(account.sandbox, { CREATE: [strangers] }));
  const { outcome } = await account.attempt(www);
  assert.match(outcome.failed[0].error, /www.example.com.*already exists.*adopt/);
  assert.equal(recordsIn(account.sandbox), ['www.example.com. A theirs-1.us-east-1.elb.amazonaws.com.']);
});

test('a record that someone changes after the plan is not overwritten', async () => {
  const account = await settled(www);
  const [before, after] = ['192.0.2.1', '192.0.2.9'].map((value) => recordSet('www.example.com', 'A', [value]));
  beforeBatch(account, () => void changeRecords(account.sandbox, { DELETE: [before], CREATE: [after] }));
  assert.is((await account.attempt(edited({ values: '192.0.2.2' }))).outcome.failed.length, 1);
  assert.equal(withoutMarkers(account), ['www.example.com. A 192.0.2.9']);
});

test("another stack's record, another region's and another tool's cannot be taken", async () => {
  const account = await settled(www);
  const other = Stack.named('blog').with('DnsRecord/www', www.spec('DnsRecord/www'));
  assert.match(await account.refusal(other), 'DnsRecord/www of the stack "shop"');
  const adopting = other.with('DnsRecord/www', { lifecycle: { adopt: 'www.example.com' } });
  assert.match(await account.refusal(adopting), 'belongs to the stack "shop"');

  const abroad = new Account(new Sandbox({ region: 'eu-west-1' }));
  abroad.sandbox.state.hostedZones = account.sandbox.state.hostedZones;
  assert.match(await abroad.refusal(www.with('Stack', { region: 'eu-west-1' })), 'the stack "shop in us-east-1"');

  changeRecords(account.sandbox, { CREATE: [recordSet('_owner.a.api.example.com', 'TXT', ['"*octodns*"'])] });
  assert.match(await account.refusal(edited({ name: 'api.example.com' })), /Another tool.*octodns/);
});

test('two regions share a name by weight, and each removes only its own', async () => {
  const here = new Account();
  const abroad = new Account(new Sandbox({ region: 'eu-west-1' }));
  abroad.sandbox.state.hostedZones = here.sandbox.state.hostedZones;
  const us = edited({ weight: 3, setId: 'us' });
  const eu = edited({ weight: 1, setId: 'eu', values: '192.0.2.2' }).with('Stack', { region: 'eu-west-1' });
  await here.apply(us);
  assert.match(await abroad.refusal(eu.with('DnsRecord/www', { ttl: 60 })), 'Give it ttl: 300');
  await abroad.apply(eu);
  assert.equal(withoutMarkers(here), ['www.example.com. A eu=1 192.0.2.2', 'www.example.com. A us=3 192.0.2.1']);
  assert.equal(recordChanges((await here.destroy(us)).plan), ['delete DnsRecord/www']);
  assert.equal(recordsIn(here.sandbox), [
    '_owner.a.www.example.com. TXT eu=1 "trueup/1 eu-west-1 shop DnsRecord/www"',
    'www.example.com. A eu=1 192.0.2.2',
  ]);
});

test('a name splits into two weighted records and joins again, and always resolves', async () => {
  const account = await settled(www);
  const blue = { ...www.spec('DnsRecord/www'), weight: 1, setId: 'blue' };
  const split = bare.with('DnsRecord/blue', blue).with('DnsRecord/green', { ...blue, setId: 'green' });
  account.sandbox.hooks.watch((state) => assert.ok(finalAnswers(state, { name: blue.name, type: 'A' })[0].type));
  await account.apply(split);
  await account.apply(www);
  assert.equal(recordsIn(account.sandbox), [MARKER, 'www.example.com. A 192.0.2.1']);
});

for (const [what, stack] of [
  ['a creation', www.with('DnsRecord/api', { name: '*.example.com', type: 'A', values: '192.0.2.7' })],
  ['a change', edited({ values: '192.0.2.2' })],
  ['a deletion', bare],
]) {
  test(`${what} whose reply is lost is found by reading again`, async () => {
    const account = await settled(www);
    beforeBatch(account, async (proceed) => {
      await proceed();
      throw awsError('route53', 'InternalFailure', 'lost');
    });
    const { writes } = await account.apply(stack, { retries: true, allow: ['address-change'] });
    assert.equal(
      writes.filter(isBatch).map(({ error }) => error),
      ['InternalFailure', 'InvalidChangeBatch'],
    );
  });
}

test('a record that left the manifests is found through the note, in a zone that nothing names any more', async () => {
  const account = await settled(www);
  const zone = addZone(account.sandbox, 'example.org');
  await account.apply(www.with('DnsRecord/org', { name: 'example.org', type: 'A', values: '192.0.2.3' }));
  const undeclared = (await account.status(www)).resources.filter(({ state }) => state === 'undeclared');
  assert.equal(undeclared[0].details, { ...undeclared[0].details, name: 'example.org', values: ['192.0.2.3'] });
  await account.apply(www, { allow: ['address-change'] });
  assert.equal(recordsIn(account.sandbox, zone), []);
  const start = account.sandbox.calls.length;
  await account.plan(www);
  assert.not(account.sandbox.calls.slice(start).some(({ input }) => input.HostedZoneId === zone));
});

test('a lost note hides no record that is declared', async () => {
  const account = await settled(www);
  account.sandbox.call('ec2', 'DeleteLaunchTemplate', { LaunchTemplateName: 'trueup-uses-shop' });
  assert.equal(changesOf((await account.apply(www)).plan), ['update Stack/shop']);
});

test('a record that was deleted by hand comes back, or else its marker goes', async () => {
  const account = await settled(www);
  changeRecords(account.sandbox, { DELETE: [recordSet('www.example.com', 'A', ['192.0.2.1'])] });
  const emptied = account.copy();
  await account.apply(www);
  assert.equal(recordsIn(account.sandbox), [MARKER, 'www.example.com. A 192.0.2.1']);
  await emptied.apply(bare);
  assert.equal(recordsIn(emptied.sandbox), []);
});

test('a new name is in sync before the old one goes', async () => {
  const account = await settled(www);
  const { plan, writes } = await account.apply(edited({ name: 'shop.example.com' }), { allow: ['address-change'] });
  assert.equal(recordChanges(plan), ['replace DnsRecord/www address-change']);
  const [created, deleted] = writes.filter(isBatch);
  assert.ok(deleted.at - created.at >= 60_000);
});

test('a renamed document or stack keeps its record, and --replace swaps it in one batch', async () => {
  const account = await settled(www);
  const renamed = Stack.named('store', { renamedFrom: 'shop' }).with('DnsRecord/home', www.spec('DnsRecord/www'));
  assert.equal(recordChanges((await account.apply(renamed)).plan), ['update DnsRecord/home']);
  assert.is(batchesOf(await account.apply(renamed, { replace: ['DnsRecord/home'] })).length, 1);
  assert.match(recordsIn(account.sandbox)[0], 'store DnsRecord/home');
});

test('protect and retain outlive the manifest', async () => {
  const account = await Account.running(edited({ lifecycle: { protect: true } }));
  assert.match(await account.refusal(bare), 'is protected');
  await account.apply(edited({ lifecycle: { onRemove: 'retain' } }));
  assert.equal(recordChanges((await account.apply(bare)).plan), ['release DnsRecord/www']);
  assert.equal(recordsIn(account.sandbox), ['www.example.com. A 192.0.2.1']);
});

test('the printed policy lets a role change only the declared names', async () => {
  const account = await settled(www);
  account.sandbox.options.policy = policyFor(www.load().desired);
  const { outcome } = await account.attempt(
    www.with('DnsRecord/api', { ...www.spec('DnsRecord/www'), name: 'api.example.com' }),
  );
  assert.match(outcome.failed[0].error, 'AccessDenied');
});

test('a snapshot plans a new name with no AWS', async () => {
  const account = await settled(www);
  const snapshot = JSON.parse(JSON.stringify(await takeSnapshot(await account.session(www))));
  const next = edited({ name: 'shop.example.com' });
  assert.equal((await planOffline(next.load(), snapshot, {})).plan, await account.plan(next));
});

test.run();
