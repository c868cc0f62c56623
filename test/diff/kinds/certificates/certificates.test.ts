import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { awsError, EXAMPLE_ZONE_ID, Sandbox } from '../../../../src/sandbox/index.js';
import { planOffline, takeSnapshot } from '../../../../src/workflows/snapshot.js';
import { Account, changesOf } from '../../../support/account.js';
import { certificatesIn, issuedCertificate, requestCertificate, validatedIn } from '../../../support/certificates.js';
import { addZone, changeRecords, recordSet, setsIn } from '../../../support/dns.js';
import { network, Stack } from '../../../support/stack.js';
import { settled } from '../dns/fixtures.js';
import { alone, SITE } from './fixtures.js';

const test = suite('certificates');

const DAY = 86_400;
const none = alone.without(SITE);
const statusesIn = (account) => certificatesIn(account).map(({ status }) => status);

test('one apply requests, validates and awaits it, and its record outlives it', async () => {
  const account = new Account();
  const { calls } = await account.apply(alone);
  assert.equal(calls, ['ec2:CreateLaunchTemplate', 'acm:RequestCertificate', 'route53:ChangeResourceRecordSets']);
  assert.equal((await account.status(alone)).resources[0].details, {
    phase: 'issued',
    domains: ['shop.example.com'],
    keyAlgorithm: 'RSA_2048',
    expires: '2026-07-22',
  });
  await account.apply(none);
  assert.equal([certificatesIn(account), validatedIn(account)], [[], ['shop.example.com']]);
});

test('the order and the letter case of its names are no change, and the first is the main name', async () => {
  const long = `${'a'.repeat(60)}.example.com`;
  const account = await Account.running(alone.with(SITE, { domains: [long, 'www.example.com', 'api.example.com'] }));
  assert.is(certificatesIn(account)[0].domains[0], 'www.example.com');
  const plan = await account.plan(alone.with(SITE, { domains: ['API.example.com.', 'www.example.com', long, long] }));
  assert.equal(plan.steps, []);
});

test('two stacks share a record, and one that was deleted by hand comes back', async () => {
  const other = Stack.named('blog').with(SITE, { domains: '*.shop.example.com' });
  const account = await Account.running(alone, other);
  await account.destroy(alone);
  assert.equal(validatedIn(account), ['shop.example.com']);
  changeRecords(account.sandbox, { DELETE: setsIn(account.sandbox) });
  const { plan, calls } = await account.apply(other);
  assert.equal(calls, ['route53:ChangeResourceRecordSets']);
  assert.match(renderPlanText(plan), 'write the validation record of shop.example.com');
});

test('each name is validated in the public zone that fits it best, or in the one that is given', async () => {
  const account = await Account.running(network);
  const { sandbox } = account;
  const hidden = addZone(sandbox, 'shop.example.com', Object.keys(sandbox.state.vpcs)[0]);
  const [org, twin] = [addZone(sandbox, 'example.org'), addZone(sandbox, 'example.org')];
  const stack = network.with(SITE, { domains: ['shop.example.com', 'example.org'] });
  assert.match(await account.refusal(stack), `Several hosted zones fit example.org equally: ${org} (public), ${twin}`);
  assert.match(await account.refusal(stack.with(SITE, { zone: [org, hidden] })), `No public hosted zone ${hidden}`);
  await account.apply(stack.with(SITE, { zone: org }));
  assert.equal(
    [EXAMPLE_ZONE_ID, org, twin, hidden].map((zone) => validatedIn(account, zone)),
    [['shop.example.com'], ['example.org'], [], []],
  );
});

for (const [what, spec, message] of [
  ['no zone', { domains: 'example.net' }, 'has no public hosted zone for example.net'],
  ['an underscore', { domains: 'a_b.example.com' }, 'No certificate can be for a_b.example.com'],
  ['one label', { domains: 'localhost' }, 'No certificate can be for localhost'],
  ['only a long name', { domains: `${'a'.repeat(60)}.example.com` }, 'one name of at most 64 characters'],
  ['a key that ACM does not make', { keyAlgorithm: 'RSA_4096' }, 'RSA_2048'],
  ['a tag that ACM does not take', { tags: { a: 'b,c' } }, 'cannot carry the tag'],
]) {
  test(`a certificate with ${what} is refused`, async () => {
    assert.match(await new Account().refusal(alone.with(SITE, spec)), message);
  });
}

test('so is a name that its zone hands to other name servers, and a Certificate called auto', async () => {
  const account = new Account();
  changeRecords(account.sandbox, { CREATE: [recordSet('shop.example.com', 'NS', ['ns.example.net'])] });
  assert.match(await account.refusal(alone), 'ACM would never see its record');
  assert.match(
    await account.refusal(none.with('Certificate/auto', { domains: 'example.com' })),
    'reads auto as a word',
  );
});

test('a record that would hide a name from a wildcard is downtime, until the name has a record of its own', async () => {
  const address = { type: 'A', values: '192.0.2.1' };
  const wildcard = alone.with('DnsRecord/any', { name: '*.example.com', ...address });
  assert.match((await new Account().plan(wildcard)).warnings[0], '*.example.com stops answering for shop.example.com');
  const account = await Account.running(wildcard.without(SITE));
  assert.equal(changesOf(await account.plan(wildcard)).at(-1), `create ${SITE} downtime`);
  const named = wildcard.with('DnsRecord/shop', { name: 'shop.example.com', ...address });
  await account.apply(named.without(SITE));
  assert.equal((await account.apply(named)).plan.warnings, []);
});

test('a request that fails says why, and the next apply replaces it', async () => {
  const account = new Account();
  const caa = (issuer) => recordSet('example.com', 'CAA', [`0 issue "${issuer}"`]);
  changeRecords(account.sandbox, { CREATE: [caa('letsencrypt.org')] });
  for (const _ of ['first', 'second']) {
    const { outcome } = await account.attempt(alone);
    assert.match(outcome.failed[0].error, /is FAILED \(CAA_ERROR\)\. Add 0 issue "amazon\.com"/);
    assert.equal(statusesIn(account), ['FAILED']);
  }
  changeRecords(account.sandbox, { UPSERT: [caa('amazon.com')] });
  account.sandbox.advance(60);
  assert.match(renderPlanText((await account.apply(alone)).plan), /defunct +FAILED +forces replacement/);
  assert.equal(statusesIn(account), ['ISSUED']);
});

test('a wait that runs out names what is not validated, and the next apply goes on with the same request', async () => {
  const account = new Account(new Sandbox({ dnsSyncSeconds: 4000 }));
  const { outcome } = await account.attempt(alone);
  assert.match(outcome.failed[0].error, 'ACM has yet to validate shop.example.com');
  assert.equal((await account.apply(alone)).calls, []);
  assert.equal(statusesIn(account), ['ISSUED']);
});

test('one near its expiry is a warning, and one that has expired is replaced', async () => {
  const account = await settled(alone);
  account.sandbox.advance(160 * DAY);
  assert.equal((await account.plan(alone)).warnings, []);
  account.sandbox.advance(10 * DAY);
  assert.equal((await account.plan(alone)).warnings, [
    `${SITE}: It expires on 2026-07-22. ACM renews only a certificate that is in use.`,
  ]);
  account.sandbox.advance(30 * DAY);
  assert.equal(changesOf((await account.apply(alone)).plan), [`replace ${SITE}`]);
});

test('with the reply to each write lost once, and lagging reads, there is one and then none', async () => {
  const account = new Account(new Sandbox({ lagSeconds: 20, throttle: true }));
  const lost = new Set();
  account.sandbox.intercept(async ({ service, action, write }, proceed) => {
    await proceed();
    if (write && service !== 'ec2' && lost.size < lost.add(action).size) throw awsError(service, 'InternalFailure', '');
  });
  await account.apply(alone, { retries: true });
  assert.equal(statusesIn(account), ['ISSUED']);
  await account.destroy(alone, { retries: true });
  assert.equal([statusesIn(account), lost.size], [[], 3]);
});

test('a certificate that was deleted a moment ago is not taken for the new one', async () => {
  const account = await settled(alone);
  await account.destroy(alone);
  await account.apply(alone);
  assert.equal(statusesIn(account), ['ISSUED']);
});

test('it follows a rename, and retain leaves it without owner', async () => {
  const account = await settled(alone);
  const lifecycle = { renamedFrom: 'site', onRemove: 'retain' };
  const renamed = none.with('Certificate/web', { domains: 'shop.example.com', lifecycle });
  assert.equal((await account.apply(renamed)).calls, ['acm:AddTagsToCertificate']);
  await account.apply(none);
  assert.equal(certificatesIn(account)[0].tags, {});
});

test('only a certificate that trueup could request again is adopted', async () => {
  const account = new Account();
  const { sandbox } = account;
  const domains = ['shop.example.com'];
  const adopting = (adopt) => alone.with(SITE, { lifecycle: { adopt } });
  const others = [
    sandbox.hooks.importCertificate({ domains }),
    requestCertificate(sandbox, domains, { ValidationMethod: 'EMAIL' }),
  ];
  for (const arn of others)
    assert.match(await account.refusal(adopting(arn)), 'not one that Amazon issues through DNS');
  const { calls } = await account.apply(adopting(issuedCertificate(sandbox, domains)));
  assert.equal(calls, ['ec2:CreateLaunchTemplate', 'acm:AddTagsToCertificate']);
});

test("the printed policy allows no other name, no other record and no other stack's certificate", async () => {
  const other = Stack.named('blog').with(SITE, { domains: 'blog.example.com' });
  const account = await Account.running(other);
  account.sandbox.options.policy = policyFor(alone.load().desired);
  const { aws } = await account.session(alone);
  const denial = (call, input) =>
    aws.call(call, input).then(
      () => 'allowed',
      ({ isDenied }) => isDenied,
    );
  const write = (Action, name) => {
    const Changes = [{ Action, ResourceRecordSet: recordSet(name, 'CNAME', ['example.org']) }];
    return denial('route53:ChangeResourceRecordSets', { HostedZoneId: EXAMPLE_ZONE_ID, ChangeBatch: { Changes } });
  };
  const Tags = [{ Key: 'trueup:stack', Value: 'shop' }];
  const CertificateArn = certificatesIn(account)[0].arn;
  const label = `_${'0'.repeat(32)}`;
  const verdicts = await Promise.all([
    denial('acm:RequestCertificate', { DomainName: 'blog.example.com', Tags }),
    denial('acm:AddTagsToCertificate', { CertificateArn, Tags }),
    denial('acm:DeleteCertificate', { CertificateArn }),
    write('UPSERT', 'shop.example.com'),
    write('UPSERT', `${label}.a.shop.example.com`),
    write('DELETE', `${label}.shop.example.com`),
  ]);
  assert.equal(new Set(verdicts), new Set([true]));
});

test('a snapshot plans a change of names as AWS would', async () => {
  const account = await settled(alone);
  const snapshot = JSON.parse(JSON.stringify(await takeSnapshot(await account.sessionInRole(alone))));
  const wider = alone.with(SITE, { domains: ['shop.example.com', 'www.example.com'] });
  assert.equal((await planOffline(wider.load(), snapshot, {})).plan, await account.plan(wider));
});

test.run();
