import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../src/model/plan.js';
import { servedAnswers } from '../../src/sandbox/index.js';
import { dnsNameOf, settled } from '../diff/kinds/dns/fixtures.js';
import { Account, changesOf } from '../support/account.js';
import { certificatesIn, validatedIn } from '../support/certificates.js';
import { changeRecords, recordsIn, setsIn } from '../support/dns.js';
import { adopted, disowned } from '../support/importing.js';
import { entrancesByName } from '../support/names.js';
import { sampleOf } from '../support/sample.js';
import { Stack } from '../support/stack.js';

const test = suite('a whole service');

const NAME = 'shop.example.com';
const FRONT = 'LoadBalancer/front';
const whole = Stack.example('whole-service');

test('one apply makes it from a hosted zone, and with no documents the next leaves only a validation record', async () => {
  const account = new Account();
  const { sandbox } = account;
  const found = sandbox.inventory();
  await account.apply(whole);
  const { state } = sandbox;
  const [certificate] = certificatesIn(account);
  const [balancer] = Object.values(state.loadBalancers);
  const [profile] = Object.values(state.instanceProfiles);
  const [alarm] = Object.values(state.alarms);
  assert.equal(servedAnswers(state, { name: NAME, type: 'A' }), [{ type: 'A', alias: dnsNameOf(account, FRONT) }]);
  assert.ok(entrancesByName(sandbox).some(({ port }) => port === 443));
  assert.equal([certificate.status, certificate.domains], ['ISSUED', [NAME]]);
  assert.is(balancer.listeners.find(({ port }) => port === 443).defaultCertificate, certificate.arn);
  assert.equal(
    Object.values(state.instances).map((instance) => instance.profile.arn),
    [profile.arn, profile.arn],
  );
  assert.ok(alarm.settings.Dimensions.some(({ Value }) => balancer.arn.endsWith(Value)));

  await account.apply(Stack.named('shop'), { allow: HAZARDS });
  assert.equal([recordsIn(sandbox).length, validatedIn(account)], [1, [NAME]]);
  changeRecords(sandbox, { DELETE: setsIn(sandbox) });
  assert.equal(sandbox.inventory(), found);
});

test('its load balancer is replaced with no downtime for its name, with a kill at each write', async () => {
  const account = await settled(whole);
  const allow = ['address-change'];
  for (const crashed of sampleOf(await account.crashesOf(whole, { replace: [FRONT], allow })))
    await crashed.apply(whole, { allow });
  const { plan, cut } = await account.apply(whole, { replace: [FRONT], allow });
  assert.equal(changesOf(plan).slice(-2), ['update Alarm/unhealthy', `update DnsRecord/${FRONT}/${NAME}`]);
  assert.equal(
    [...cut.keys()].filter(({ question }) => question),
    [],
  );
});

test('import adopts its name, certificate, role and alarm, which then go with the rest', async () => {
  const account = disowned(await settled(whole));
  const { resources, manifests } = await adopted(account);
  const kinds = resources.map(({ address }) => address.split('/')[0]);
  assert.equal(
    kinds.filter((kind) => /^(Role|Certificate|Alarm|DnsRecord)$/.test(kind)),
    ['Role', 'Certificate', 'Alarm', 'DnsRecord'],
  );
  await account.destroy(manifests);
  const { roles, alarms } = account.sandbox.state;
  assert.equal([roles, alarms, certificatesIn(account), recordsIn(account.sandbox).length], [{}, {}, [], 1]);
});

test.run();
