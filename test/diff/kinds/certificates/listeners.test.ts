import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { departures } from '../../../../src/model/departures.js';
import { HAZARDS } from '../../../../src/model/plan.js';
import { savePlan } from '../../../../src/model/saved-plan.js';
import { cachedAnswers } from '../../../../src/sandbox/index.js';
import { tracePaths } from '../../../../src/workflows/graph.js';
import { makePlan } from '../../../../src/workflows/plan.js';
import { Account, changesOf } from '../../../support/account.js';
import { certificatesIn, issuedCertificate, validatedIn } from '../../../support/certificates.js';
import { changeRecords, recordSet, setsIn } from '../../../support/dns.js';
import { adopted, disowned, imported } from '../../../support/importing.js';
import { sampleOf } from '../../../support/sample.js';
import { LB } from '../balancing/fixtures.js';
import { service, settled } from '../dns/fixtures.js';
import { blog, host, hosting, RULES } from '../guests/fixtures.js';
import { automatic, https, neighbour, SITE, secured, servedBy } from './fixtures.js';

const test = suite('certificates on listeners');

const FRONT = 'LoadBalancer/front';
const allow = HAZARDS;
const wider = secured.with(SITE, { domains: ['shop.example.com', 'www.example.com'] });
const arnsIn = (account) => certificatesIn(account).map(({ arn }) => arn);
const withListener = (certificates, stack = service) =>
  stack.with(FRONT, { listeners: [...service.spec(FRONT).listeners, ...https(certificates).listeners] });

test('a run that is killed anywhere ends with one certificate and two records, and is resumed from its saved plan', async () => {
  const domains = ['example.com', '*.example.com', 'api.example.com'];
  const stack = withListener('site').with(SITE, { domains });
  const start = await settled(service);
  const first = await makePlan(await start.sessionInRole(stack), {});
  const saved = savePlan(first.plan, stack.load().desired, {}, first.snapshot);
  for (const crashed of sampleOf(await start.crashesOf(stack, { allow }))) {
    const later = crashed.copy();
    later.sandbox.advance(30);
    for (const account of [crashed, later]) {
      const { plan, snapshot } = await makePlan(await account.sessionInRole(stack), {});
      assert.equal(departures(saved, plan, snapshot), []);
      // Retries are off, and the sandbox refuses a listener whose certificate is not issued.
      await account.apply(stack, { allow });
      assert.equal([servedBy(account), validatedIn(account)], [arnsIn(account), ['api.example.com', 'example.com']]);
      assert.is(arnsIn(account).length, 1);
    }
  }
});

test('new names issue the successor before the listener moves, and delete the old one last, with a kill anywhere', async () => {
  const account = await settled(secured);
  const crashes = await account.crashesOf(wider);
  const { plan, calls } = await account.apply(wider);
  assert.equal(changesOf(plan), [`replace ${SITE}`, `update ${FRONT}`]);
  assert.equal(calls.slice(-2), ['elbv2:ModifyListener', 'acm:DeleteCertificate']);
  for (const crashed of sampleOf(crashes)) {
    await crashed.apply(wider);
    assert.equal(servedBy(crashed), arnsIn(crashed));
    assert.equal(certificatesIn(crashed)[0].domains, wider.spec(SITE).domains);
  }
});

test("the old one stays while another stack's listener has it, and goes once that has moved", async () => {
  const account = await settled(secured);
  const other = neighbour({ domain: 'shop.example.com' });
  await account.apply(other, { allow });
  const [old] = arnsIn(account);
  const { plan } = await account.apply(wider);
  assert.match(plan.warnings[0], `The old ${old} stays, since it is still used by the load balancer blog-`);
  assert.match(plan.warnings[0], '(LoadBalancer/blog of the stack "blog")');
  assert.equal([...servedBy(account, 'LoadBalancer/blog'), ...servedBy(account)], arnsIn(account));
  assert.match(await account.refusal(wider, { destroy: true }), `${old} has to go, but is still used by`);

  await account.apply(other);
  const { writes, calls } = await account.apply(wider);
  assert.equal([writes[0].error, calls], ['ResourceInUseException', ['acm:DeleteCertificate']]);
  assert.equal(servedBy(account, 'LoadBalancer/blog'), arnsIn(account));
});

test('so it does while one of its own listeners has it by ARN', async () => {
  const account = await settled(secured);
  const [old] = arnsIn(account);
  const { plan } = await account.apply(wider.with(FRONT, https(['site', old])));
  assert.match(plan.warnings[0], `still used by ${FRONT}`);
  assert.equal((await account.apply(wider)).calls, ['elbv2:RemoveListenerCertificates', 'acm:DeleteCertificate']);
});

test('a lookup finds every type of key, and no duplicate is requested', async () => {
  const account = await settled(service);
  const big = account.sandbox.hooks.importCertificate({ domains: ['old.example.com'], keyAlgorithm: 'RSA_4096' });
  const stack = withListener([{ domain: 'old.example.com' }, 'site']).with(SITE, {
    domains: 'shop.example.com',
    keyAlgorithm: 'EC_prime256v1',
  });
  await account.apply(stack, { allow });
  assert.equal([servedBy(account), arnsIn(account).length], [[big, await account.idOf(stack, SITE)], 2]);
});

test('a lookup takes the very name before a wildcard, and then the newest that is issued and not deleted', async () => {
  const account = await settled(service);
  const { sandbox } = account;
  const add = (domain, options = {}) => {
    sandbox.advance(1);
    return sandbox.hooks.importCertificate({ domains: ['example.org', domain], ...options });
  };
  async function found(lookup) {
    await account.apply(withListener(lookup), { allow });
    return servedBy(account)[0];
  }
  const [older, newer] = [add('a.example.org', { keyAlgorithm: 'EC_secp384r1' }), add('a.example.org', { days: 20 })];
  const wildcard = add('*.example.org');
  add('a.example.org', { days: 0 });
  sandbox.call('acm', 'DeleteCertificate', { CertificateArn: add('b.example.org') });
  assert.is(await found({ domain: 'b.example.org' }), wildcard);
  assert.is(await found({ domain: 'a.example.org', keyAlgorithm: 'EC_secp384r1' }), older);
  assert.is(await found({ domain: 'a.example.org' }), newer);
  const { warnings } = await account.plan(withListener({ domain: 'a.example.org' }));
  assert.match(warnings[0], `${FRONT}: The certificate ${newer} for a.example.org expires on 2026-01-25`);
  const refusal = await account.refusal(withListener({ domain: 'x.b.example.org' }));
  assert.match(refusal, 'has no issued certificate for x.b.example.org');
  assert.equal(
    sandbox.calls.filter(({ action }) => action === 'ListTagsForCertificate'),
    [],
  );
});

test("a lookup follows the stack's own certificate, as it is made and replaced", async () => {
  const byDomain = (stack) => stack.with(FRONT, https({ domain: 'shop.example.com' }));
  const account = await Account.running(byDomain(secured), byDomain(wider));
  assert.equal([servedBy(account), arnsIn(account).length], [arnsIn(account), 1]);
  assert.match(await account.refusal(byDomain(wider).without(SITE)), 'has no issued certificate');
});

const classic = (listener) => ({
  scheme: 'internet-facing',
  subnets: 'public-a',
  allowFrom: ['0.0.0.0/0'],
  instances: ['app'],
  listeners: [{ port: 443, instancePort: 8080, ...listener }],
});
const OLD = 'ClassicLoadBalancer/old';
const plain = service.without(FRONT, 'TargetGroup/app');
const tls = { type: 'network', listeners: [{ port: 443, protocol: 'tls', certificates: 'auto', forward: 'app' }] };

for (const [type, address, stack] of [
  ['an application', FRONT, automatic],
  ['a network', FRONT, service.with(FRONT, tls).with('TargetGroup/app', { protocol: 'tcp' })],
  [
    'a Classic',
    OLD,
    plain.with(OLD, { ...classic({ protocol: 'https', certificate: 'auto' }), dns: 'shop.example.com' }),
  ],
]) {
  test(`auto follows the dns names of ${type} load balancer, outlives its replacement and goes with it`, async () => {
    const account = await settled(stack);
    const dns = ['shop.example.com', 'www.example.com'];
    const more = stack.with(address, { dns });
    await account.apply(more);
    const [{ arn, domains, tags }, ...others] = certificatesIn(account);
    assert.equal([domains, tags['trueup:address'], others], [dns, `Certificate/${address}`, []]);
    await account.apply(more, { replace: [address], allow: ['address-change'] });
    assert.equal(servedBy(account, address), [arn]);
    assert.ok((await account.status(more)).resources.every(({ state }) => state === 'present'));
    await account.destroy(more);
    assert.equal([certificatesIn(account), validatedIn(account)], [[], dns]);
  });
}

test("a guest's auto joins its host's certificates, follows its names and goes with it", async () => {
  const account = await hosting(host);
  const own = servedBy(account, LB);
  for (const dns of [['blog.example.com'], ['blog.example.com', 'news.example.com']]) {
    await account.apply(blog.with(RULES, { dns, certificates: 'auto' }));
    assert.equal([servedBy(account, LB), certificatesIn(account)[0].domains], [[...own, ...arnsIn(account)], dns]);
  }
  await account.destroy(blog);
  assert.equal([servedBy(account, LB), arnsIn(account)], [own, []]);
});

test('a name that moves has a certificate wherever resolvers may send its clients', async () => {
  const BACK = 'LoadBalancer/back';
  const listeners = [{ port: 443, protocol: 'https', certificates: 'auto', respond: { status: 200 } }];
  const two = (front, back) =>
    automatic.with(FRONT, { dns: front }).with(BACK, { ...automatic.spec(FRONT), listeners, dns: back });
  const account = await settled(two(['shop.example.com', 'api.example.com'], ['blog.example.com']));
  const uncovered = new Set();
  account.sandbox.hooks.watch((state) => {
    for (const { alias } of cachedAnswers(state, { name: 'api.example.com', type: 'A' })) {
      const balancer = Object.values(state.loadBalancers).find(({ dnsName }) => dnsName.toLowerCase() === alias);
      const { domains } = state.certificates[balancer.listeners[0].defaultCertificate];
      if (!domains.includes('api.example.com')) uncovered.add(alias);
    }
  });
  await account.apply(two(['shop.example.com'], ['blog.example.com', 'api.example.com']));
  assert.equal([...uncovered], []);
});

test('nothing that serves is cut for a certificate that is never issued', async () => {
  const open = plain.with(OLD, classic({ protocol: 'http' }));
  const fixed = service.with(FRONT, { awsName: 'front' });
  for (const [before, after, options] of [
    [open, open.with(OLD, classic({ protocol: 'https', certificate: 'site' }))],
    [fixed, fixed.with(FRONT, https('site')), { replace: [FRONT] }],
  ]) {
    const account = await settled(before);
    changeRecords(account.sandbox, { CREATE: [recordSet('example.com', 'CAA', ['0 issue ";"'])] });
    const stack = after.with(SITE, { domains: 'shop.example.com' });
    const { outcome, cut } = await account.attempt(stack, { allow, ...options });
    assert.equal([outcome.failed.map(({ address }) => address), cut.size], [[SITE], 0]);
  }
});

test('a certificate in use that ACM could not renew is a warning, and the apply lets it renew', async () => {
  const account = await settled(secured);
  const { sandbox } = account;
  changeRecords(sandbox, { DELETE: setsIn(sandbox).filter(({ Type }) => Type === 'CNAME') });
  sandbox.advance(180 * 86_400);
  assert.match((await account.apply(secured)).plan.warnings[0], 'ACM has not renewed it');
  sandbox.advance(60);
  assert.equal((await account.plan(secured)).warnings, []);
});

for (const [what, stack, message] of [
  ['auto without dns', automatic.with(FRONT, { dns: undefined }), 'names in dns, and there are none'],
  ['auto for a name that can have none', automatic.with(FRONT, { dns: '_a.example.com' }), 'No certificate can be for'],
  ['a misspelt name', secured.with(FRONT, https('sight')), 'There is no Certificate named "sight"'],
  ['the ARN of something else', secured.with(FRONT, https('arn:aws:s3:::site')), 'not the ARN of a certificate'],
  ['a lookup by tags', secured.with(FRONT, https({ tags: { a: 'b' } })), 'domain'],
]) {
  test(`${what} is refused with no call`, () =>
    assert.throws(
      () => stack.load(),
      (error) => error.message.includes(message),
    ));
}

test('graph leads from each certificate to its load balancer', () => {
  const { nodes, edges } = tracePaths(secured.with(FRONT, https(['site', 'auto', { domain: 'a.org' }])).load().desired);
  const certificates = nodes.filter(({ role }) => role === 'certificate');
  assert.equal(
    certificates.map(({ lines }) => lines),
    [[SITE, 'shop.example.com'], [`Certificate/${FRONT}`, 'shop.example.com'], ['Certificate for a.org']],
  );
  assert.ok(certificates.every(({ id }) => edges.some(({ from, to }) => from === id && to === FRONT)));
});

const nameless = secured.with(FRONT, { dns: undefined });

test('import adopts the certificates that only its listeners use and that it could request again', async () => {
  const account = await settled(nameless);
  const { sandbox } = account;
  const bought = sandbox.hooks.importCertificate({ domains: ['example.org'] });
  issuedCertificate(sandbox, ['idle.example.com']);
  await account.apply(nameless.with(FRONT, https(['site', bought])));
  const { manifests, resources, left } = await adopted(disowned(account));
  assert.equal(resources.filter(({ address }) => address.startsWith('Certificate/')).length, 1);
  assert.equal(manifests.spec('Certificate/shop-example-com').domains, ['shop.example.com']);
  assert.equal(manifests.documents.find(({ kind }) => kind === 'LoadBalancer').spec.listeners[0].certificates, [
    'shop-example-com',
    bought,
  ]);
  assert.ok(left.includes('Certificate | It is not one that Amazon issues through DNS.'));
});

test('import leaves one that others use too, one whose record is missing, and all where it may not read', async () => {
  const start = disowned(await settled(nameless));
  const [arn] = arnsIn(start);
  const other = neighbour(arn)
    .with('Stack', { vpc: Object.keys(start.sandbox.state.vpcs)[0] })
    .with('LoadBalancer/blog', { subnets: Object.keys(start.sandbox.state.subnets) });
  for (const [change, reason] of [
    [(account) => account.apply(other, { allow }), 'It is also used by arn:aws:elasticloadbalancing'],
    [({ sandbox }) => changeRecords(sandbox, { DELETE: setsIn(sandbox) }), 'would write the validation record'],
    [({ sandbox }) => sandbox.hooks.deny('acm:ListCertificates'), 'No Certificate is imported'],
    [({ sandbox }) => sandbox.hooks.deny('route53:ListResourceRecordSets'), 'No Certificate is imported'],
  ]) {
    const account = start.copy();
    await change(account);
    const { text, left, warnings } = await imported(account);
    assert.match([...left, ...warnings].join('\n'), reason);
    assert.equal([text.includes(arn), text.includes('kind: Certificate')], [true, false]);
  }
});

test.run();
