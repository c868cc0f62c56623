import { readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../support/account.js';
import { documentOf, HEAD, loadText } from '../support/manifests.js';
import { refusalOf } from '../support/refusals.js';
import { firstService } from '../support/stack.js';

const test = suite('manifests as people write them');

const example = readFileSync('examples/first-service.yaml', 'utf8');
const documents = example.split('---\n');

const planOf = async (text) => JSON.stringify(await new Account().plan({ load: () => loadText(text) }));

let expected: string;
test.before(async () => {
  expected = await planOf(example);
});

const shared = firstService.spec('Instance/web-a');
const asList = [
  ...firstService.without('Instance/web-a', 'Instance/web-b').documents.map((one) => `- ${JSON.stringify(one)}`),
  `- { <<: &kind { apiVersion: trueup/v1, kind: Instance }, metadata: { name: web-a }, spec: &a ${JSON.stringify(shared)} }`,
  '- { <<: *kind, metadata: { name: web-b }, spec: { <<: *a, subnet: public-b } }',
].join('\n');

for (const [form, text] of Object.entries({
  'a byte order mark': `\uFEFF${example}`,
  'files with byte order marks, joined': documents.map((one) => `\uFEFF${one}`).join('---\n'),
  CRLF: example.replaceAll('\n', '\r\n'),
  'empty and comment-only documents': `---\n${documents.join('---\n# nothing\n---\n\n---\n')}---\n...\n`,
  'documents in reverse': documents.toReversed().join('---\n'),
  'anchors and merge keys': example.replace(
    'protocol: tcp\n  port: 8080',
    '<<: [{ protocol: tcp }, { port: 1 }]\n  port: 8080',
  ),
  'a list whose items share anchors': asList,
  'a kind: List': JSON.stringify({ apiVersion: 'v1', kind: 'List', metadata: {}, items: firstService.documents }),
  'documents that are {}, or empty lists': `{}\n---\n[{}, null]\n---\nkind: List\nitems:\n---\n${example}`,
  'JSON documents': firstService.text,
  'one JSON list, indented with tabs': JSON.stringify(firstService.documents, undefined, '\t'),
  'protocols in any case': example.replaceAll('protocol: tcp', 'protocol: TCP').replace('l: http', 'l: Http'),
  'instance types, zones and regions in any case': example
    .replaceAll('t3.micro', 'T3.Micro')
    .replace(/us-east-1\w?/g, (place) => place.toUpperCase()),
  'durations with a unit': example.replace(/(interval|Delay): (\d+)/g, '$1: $2s'),
  'a protocol by number': example.replace('ports: 22', 'protocol: 6, ports: 22-22'),
  'quoted numbers and flags': example.replace(/(ports?|interval|Delay|crossZone): (\w+)/g, '$1: "$2"'),
  'CIDRs with host bits': example.replaceAll('10.0.0.0/16', '10.0.3.7/16').replace('10.0.1.0/24', '10.0.1.255/24'),
  'one item for a list of one': example.replaceAll('[web]', 'web').replace('[0.0.0.0/0]', '0.0.0.0/0'),
  'labels, annotations and an empty spec': example.replace(
    'kind: InternetGateway\nmetadata: { name: main }',
    'kind: InternetGateway\nmetadata: { name: main, labels: { a: 1 }, annotations: { b: c } }\nspec:',
  ),
})) {
  test(`the same plan comes from ${form}`, async () => {
    assert.is.not(text, example);
    assert.is(await planOf(text), expected);
  });
}

test('text that looks like a number, a flag or a date stays as written', () => {
  const tags = { version: '1.10', zip: '01234', big: '1e3', norway: 'no', flag: 'true', day: '2026-01-05' };
  const lines = Object.entries(tags).map(([key, value]) => `  ${key}: ${value}`);
  const { stack } = loadText(documentOf('Stack/shop', 'account: 012345678901', 'tags:', ...lines)).desired;
  assert.equal([stack.account, stack.tags], ['012345678901', tags]);
});

const delayOf = (written) =>
  loadText(HEAD + documentOf('TargetGroup/a', 'protocol: tcp', 'port: 80', `deregistrationDelay: ${written}`)).desired
    .resources[0].spec.deregistrationDelay;

test('a duration may have units, and must come to whole seconds within its range', async () => {
  assert.equal(['10s', '5m', '1h', '1m30s', '1.5m', '2 Minutes', '0s'].map(delayOf), [10, 300, 3600, 90, 90, 120, 0]);
  for (const written of ['500ms', '1.5s', '2h', '5 months', '-5s', '5m10', 's'])
    assert.match((await refusalOf(() => delayOf(written)))[0], 'must be a duration from 0 to 3600 seconds');
});

test('a list that is empty by default may be left empty', () => {
  const [group] = loadText(HEAD + documentOf('SecurityGroup/web', 'ingress:')).desired.resources;
  assert.equal(group.spec.ingress, []);
});

test.run();
