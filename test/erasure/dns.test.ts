import { EXAMPLE_ZONE_ID } from '../../src/sandbox/index.js';
import { addZone, aliasSet, changeRecords, recordSet, setsIn } from '../support/dns.js';
import { network } from '../support/stack.js';
import { testErasure } from './harness.js';

const HealthCheckId = 'abcdef11-2222-3333-4444-555555fedcba';
const balancer = { type: 'network', scheme: 'internet-facing', subnets: ['public-a'] };

function describe(sandbox, id) {
  const [zone, name] = id.split('/');
  return { zone, sets: setsIn(sandbox, zone).filter(({ Name }) => Name === `${name}.`) };
}

const lostCheck = [/HealthCheckId/, /dropped .*the health check abcdef11/];

testErasure('dns', [
  {
    address: 'DnsRecord/www',
    stack: network,
    furnish(sandbox) {
      addZone(sandbox, 'www.example.com');
      const set = { ...recordSet('www.example.com', 'CNAME', ['A.example.org.']), Weight: 1, SetIdentifier: 'a' };
      changeRecords(sandbox, { CREATE: [{ ...set, HealthCheckId }] });
      const lifecycle = { adopt: `${EXAMPLE_ZONE_ID}/www.example.com/CNAME/a` };
      const spec = { name: set.Name, zone: 'example.com', type: 'CNAME', values: 'a.example.org', lifecycle };
      return network.with('DnsRecord/www', { ...spec, weight: 1, setId: 'a' });
    },
    describe,
    edits: {
      name: { to: 'web.example.com', changes: /Name|Value/, shown: [lostCheck] },
      zone: {
        stack: (stack) => stack.with('DnsRecord/www', { zone: 'www.example.com', type: 'TXT' }),
        changes: /^zone|Type|Value/,
        shown: [lostCheck],
      },
      type: { to: 'TXT', changes: /Type|Value/ },
      values: { to: 'b.example.org', changes: /Value/ },
      ttl: { to: 60, changes: /TTL/ },
      weight: { to: 2, changes: /Weight/ },
      setId: { to: 'b', changes: /SetIdentifier/ },
      vpc: { to: 'main' },
    },
  },
  {
    title: 'an alias that the console made',
    address: 'DnsRecord/www',
    stack: network.with('LoadBalancer/a', balancer).with('LoadBalancer/b', balancer),
    furnish(sandbox, _, idOf) {
      const set = aliasSet(
        'www.example.com',
        `dualstack.${sandbox.state.loadBalancers[idOf('LoadBalancer/a')].dnsName}`,
      );
      set.AliasTarget.EvaluateTargetHealth = true;
      changeRecords(sandbox, { CREATE: [set] });
      const lifecycle = { adopt: `${EXAMPLE_ZONE_ID}/www.example.com/A` };
      return this.stack.with('DnsRecord/www', { name: set.Name, alias: 'a', lifecycle });
    },
    describe,
    edits: { alias: { to: 'b', changes: /DNSName/ } },
  },
]);
