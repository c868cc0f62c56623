/** After an apply, names, certificates and roles are as the manifests say, by the sandbox's state alone. */
import { isDeepStrictEqual } from 'node:util';
import { finalAnswers } from '../../src/sandbox/index.js';
import { machinesWithoutRole } from '../diff/kinds/identity/fixtures.js';
import { certificatesIn, validatedIn } from '../support/certificates.js';
import { recordsIn } from '../support/dns.js';
import { tagOf } from './drift.js';
import { Broken } from './promises.js';

const sorted = (texts) => [...new Set(texts)].sort();

/** Each gives `[what, found, wanted]` for everything that it compares. `at` finds the row of an address. */
function* names(sandbox, { stack, resources }, at) {
  const { state } = sandbox;
  const hostAt = ({ stranger }) => Object.values(state.loadBalancers).find(({ tags }) => tags.stranger === stranger);
  const aliasOf = ({ name, tags }) =>
    (tags ? hostAt(tags) : (at(`LoadBalancer/${name}`) ?? at(`ClassicLoadBalancer/${name}`))).dnsName.toLowerCase();
  const addressOf = ({ name }) => state.networkInterfaces[at(`Instance/${name}`).interfaceIds[0]].privateIp;
  const records = resources.flatMap(({ kind, name, spec }) =>
    kind === 'DnsRecord' ? spec : (spec.dns ?? []).map((entry) => ({ ...entry, alias: spec.loadBalancer ?? { name } })),
  );
  for (const { name, type = 'A', alias, values } of records) {
    const answers = finalAnswers(state, { name, type }).flatMap((answer) => answer.alias ?? answer.values ?? []);
    const wanted = alias ? [aliasOf(alias)] : values.map((value) => (value.name ? addressOf(value) : value));
    yield ['a name gives another answer', sorted(answers.map((text) => text.replace(/^"|[".]$/g, ''))), sorted(wanted)];
  }
  const lines = recordsIn(sandbox);
  const markers = lines.filter((line) => line.startsWith('_owner.') && /trueup\/1 \S+ (old-)?shop /.test(line));
  const marked = markers.map((line) => /^_owner\.\w+\.(\S+)\. .*trueup\/1 \S+ (\S+)/.exec(line).slice(1).join(' '));
  yield [
    'the markers are not those of the names',
    marked.sort(),
    records.map(({ name }) => `${name} ${stack.name}`).sort(),
  ];
  const targets = lines.filter((line) => / A .*\.elb\./.test(line));
  yield ['an alias is left over', targets.length, records.filter(({ alias }) => alias).length];
}

function* certificates(sandbox, { resources }, at) {
  const hasRecord = (domain) => validatedIn({ sandbox }).includes(domain.replace('*.', ''));
  for (const { kind, address, spec } of resources) {
    const own = at(kind === 'Certificate' ? address : `Certificate/${address}`);
    if (own) {
      const domains = spec.domains ?? spec.dns.map(({ name }) => name);
      yield ['a certificate has other names', sorted(own.domains), sorted(domains)];
      yield ['a certificate is not issued', own.status, 'ISSUED'];
      yield ['a certificate could not be renewed', domains.filter((domain) => !hasRecord(domain)), []];
    }
    for (const { port, certificate, certificates: [choice] = [certificate] } of spec.listeners ?? []) {
      const listener = at(address).listeners.find((one) => one.port === port);
      const served = certificatesIn({ sandbox }).find(
        ({ arn }) => arn === (listener.defaultCertificate ?? listener.certificate),
      );
      const covers = (domain) => [choice.domain, choice.domain.replace(/^\w+/, '*')].includes(domain);
      if (choice?.domain) yield ['a lookup found no certificate for its name', served?.domains.some(covers), true];
      if (choice?.name || choice === 'auto')
        yield [
          'a listener has another certificate',
          served?.arn,
          (choice.name ? at(`Certificate/${choice.name}`) : own)?.arn ?? 'one',
        ];
    }
  }
}

function* roles(sandbox, { resources }, at) {
  const { instanceProfiles } = sandbox.state;
  yield ['a machine has lost its role', machinesWithoutRole(sandbox), []];
  for (const { kind, address, spec } of resources) {
    if (kind === 'Role') {
      const { managedPolicies, inlinePolicies } = at(address);
      const lastPart = (arn) => arn.split('/').at(-1);
      const actions = Object.values(inlinePolicies).flatMap((text) =>
        JSON.parse(text).Statement.flatMap(({ Action }) => Action),
      );
      yield [
        'a role has other policies',
        sorted(managedPolicies.map(lastPart)),
        sorted(spec.managedPolicies.map(lastPart)),
      ];
      yield ['a role allows other actions', sorted(actions), sorted(spec.statements.flatMap((one) => one.actions))];
    }
    if (kind === 'Instance' && spec.role) {
      const profile = Object.values(instanceProfiles).find(({ id }) => id === at(address).profile?.id);
      yield ['a machine has another role', profile?.role, at(`Role/${spec.role.name}`).name];
    }
  }
}

export function checkOptionalKinds(sandbox, { desired }, plan) {
  const { state } = sandbox;
  const rows = [
    ...certificatesIn({ sandbox }),
    ...Object.values(state.instances).filter((one) => !/^(shutting-down|terminated)$/.test(one.state)),
    ...[state.loadBalancers, state.classicLoadBalancers, state.roles].flatMap(Object.values),
  ].filter((row) => tagOf(row, 'trueup:stack') === desired.stack.name);
  const at = (address) => rows.find((row) => tagOf(row, 'trueup:address') === address);
  for (const compare of [names, certificates, roles])
    for (const [what, found, wanted] of compare(sandbox, desired, at))
      if (!isDeepStrictEqual(found, wanted)) throw new Broken(what, JSON.stringify({ found, wanted }), plan);
}
