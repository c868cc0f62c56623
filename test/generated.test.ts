import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { CORE_SCHEMA, loadAll, mergeTag } from 'js-yaml';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { generatedFiles } from '../scripts/generated/files.js';
import { pathsIn, withValueAt } from './support/paths.js';
import { firstService, Stack } from './support/stack.js';

const test = suite('generated files');

const published = readdirSync('schemas');
const ajv = new Ajv({ allowUnionTypes: true, code: { optimize: false } });
for (const name of published) ajv.addSchema(JSON.parse(readFileSync(`schemas/${name}`, 'utf8')), name);

const editorAccepts = ({ documents }) => documents.every((document) => ajv.validate('manifest.json', document));

test('the schemas, the reference and the lists of SDK exports are fresh', () => {
  const files = generatedFiles();
  assert.equal(
    published.filter((name) => !files.has(`schemas/${name}`)),
    [],
  );
  for (const [path, text] of files) assert.ok(readFileSync(path, 'utf8') === text, `Run npm run generate for ${path}.`);
});

test('an editor accepts every example', () => {
  for (const name of readdirSync('examples').filter((one) => one.endsWith('.yaml'))) {
    const documents = loadAll(readFileSync(`examples/${name}`, 'utf8'), { schema: CORE_SCHEMA.withTags(mergeTag) });
    const manifests = documents.filter((document) => document?.apiVersion === 'trueup/v1');
    assert.ok(editorAccepts({ documents: manifests }), `${name}: ${ajv.errorsText()}`);
  }
});

for (const [what, address, spec] of [
  ['protocols in upper case', 'TargetGroup/web', { protocol: 'TCP', healthCheck: { protocol: 'Http' } }],
  ['an instance type in upper case', 'Instance/web-a', { type: 'T3.Micro' }],
  ['a zone in upper case', 'Subnet/public-a', { zone: 'US-EAST-1A' }],
  ['durations with units', 'TargetGroup/web', { deregistrationDelay: '1m30s', healthCheck: { interval: '10s' } }],
  ['a quoted number', 'TargetGroup/web', { port: '8080' }],
  ['a quoted flag', 'LoadBalancer/web', { crossZone: 'True' }],
  ['unquoted status codes', 'TargetGroup/web', { healthCheck: { codes: 200 } }],
  ['an unquoted account', 'Stack', { account: 123456789012 }],
  ['numbers and flags as tags', 'Stack', { tags: { version: 2, public: true } }],
  [
    'a second target of a route left empty',
    'RouteTable/public',
    { routes: [{ to: '0.0.0.0/0', via: { internetGateway: 'main', natGateway: null } }] },
  ],
  ['fields left empty', 'SecurityGroup/web', { ingress: null, otherRules: null, tags: null }],
]) {
  test(`an editor and trueup both accept ${what}`, () => {
    const stack = firstService.with(address, spec);
    stack.load();
    assert.ok(editorAccepts(stack), ajv.errorsText());
  });
}

for (const [what, address, spec] of [
  ['an unknown field', 'Vpc/main', { cdir: '10.0.0.0/16' }],
  ['an unknown protocol', 'TargetGroup/web', { protocol: 'tcpx' }],
  ['a port out of range', 'TargetGroup/web', { port: 70000 }],
  ['a word for a port', 'TargetGroup/web', { port: 'http' }],
  ["a shell's variable for a port", 'TargetGroup/web', { port: '$(PORT)' }],
  ['a word for a list', 'LoadBalancer/web', { listeners: 'all' }],
  ['a number for a zone', 'Subnet/public-a', { zone: 1 }],
  ['a required field left empty', 'Vpc/main', { cidr: null }],
  ['a lookup with no tags', 'TargetGroup/web', { targets: { tags: {} } }],
  ['a former name that no resource can have had', 'Vpc/main', { lifecycle: { renamedFrom: 'Vpc/old' } }],
  ['an unknown kind', 'Bucket/logs', {}],
]) {
  test(`an editor and trueup both refuse ${what}`, () => {
    const stack = firstService.with(address, spec);
    assert.throws(() => stack.load());
    assert.not(editorAccepts(stack));
  });
}

test('an editor accepts a variable in the place of any field or item, and a long one in a short text', () => {
  const names = ['application', 'classic', 'cluster', 'database', 'environments'];
  for (const { spec, ...header } of names.flatMap((name) => Stack.example(name).documents)) {
    for (const path of pathsIn(spec, ['spec'])) {
      const document = withValueAt({ ...header, spec }, path, '$(values.a.b)');
      assert.ok(editorAccepts({ documents: [document] }), `${header.kind} ${path.join('.')}`);
    }
  }
  const named = (awsName) => firstService.with('LoadBalancer/web', { awsName });
  assert.ok(editorAccepts(named('$(stack.name)-$(stack.environment)-$(each.zone)')));
  assert.not(editorAccepts(named('x'.repeat(33))));
});

test.run();
