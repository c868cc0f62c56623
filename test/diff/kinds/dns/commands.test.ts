import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { tracePaths } from '../../../../src/workflows/graph.js';
import { addZone, changeRecords, recordSet } from '../../../support/dns.js';
import { adopted, disowned, imported } from '../../../support/importing.js';
import { service, settled } from './fixtures.js';

const test = suite('names in the other commands');

test('graph leads from each name to what it stands for', () => {
  const stack = service
    .with('DnsRecord/www', { name: 'www.example.com', alias: 'front', weight: 2, setId: 'a' })
    .with('DnsRecord/app', { name: 'app.example.com', type: 'A', values: ['192.0.2.1', { instance: 'app' }] });
  const edges = tracePaths(stack.load().desired).edges.filter(({ from }) => from.endsWith('.example.com'));
  assert.equal(edges.map(({ from, to, label }) => `${from} ${to} ${label}`.trim()).sort(), [
    'app.example.com Instance/app',
    'shop.example.com LoadBalancer/front',
    'www.example.com LoadBalancer/front weight 2',
  ]);
});

test('import adopts the records that lead to what it imports, and no others', async () => {
  const stack = service.with('ElasticIp/app').with('Instance/app', { elasticIp: 'app' });
  const account = disowned(await settled(stack));
  const { sandbox } = account;
  const { addresses, instances, networkInterfaces, vpcs } = sandbox.state;
  const [{ publicIp }] = Object.values(addresses);
  const { privateIp } = networkInterfaces[Object.values(instances)[0].interfaceIds[0]];
  const address = (label, ip) => recordSet(`${label}.example.com`, 'A', [ip], 60);
  changeRecords(sandbox, {
    CREATE: [address('ssh', publicIp), address('other', '192.0.2.1'), address('far', privateIp)],
  });
  const inner = addZone(sandbox, 'in.example.com', Object.keys(vpcs)[0]);
  changeRecords(sandbox, { CREATE: [address('app.in', privateIp)] }, inner);

  const denied = account.copy();
  denied.sandbox.hooks.deny('route53:ListHostedZones');
  assert.match((await imported(denied)).warnings[0], 'No DnsRecord is imported');

  const { documents } = (await adopted(account)).manifests;
  const records = documents.filter(({ kind }) => kind === 'DnsRecord');
  assert.equal(records.map(({ spec: { name, alias, values } }) => [name, alias ?? values]).sort(), [
    ['app.in.example.com', [{ instance: 'app' }]],
    ['shop.example.com', documents.find(({ kind }) => kind === 'LoadBalancer').metadata.name],
    ['ssh.example.com', [{ elasticIp: 'app' }]],
  ]);
});

test.run();
