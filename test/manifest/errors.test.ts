import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { loadManifests, parseManifests } from '../../src/manifest/load.js';
import { documentOf, HEAD, loadText } from '../support/manifests.js';
import { refusalOf } from '../support/refusals.js';

const test = suite('manifest errors');

const CIDR = 'cidr: 10.0.0.0/16';
const vpc = (...lines) => documentOf('Vpc/main', ...lines);
const rule = (text) => documentOf('SecurityGroup/web', `ingress: [${text}]`);
const group = (...lines) => documentOf('TargetGroup/web', 'protocol: tcp', 'port: 80', ...lines);
const subnet = (...lines) => documentOf('Subnet/a', 'cidr: 10.0.0.0/24', 'zone: us-east-1a', ...lines);
const machine = (...lines) =>
  documentOf('Instance/a', 'image: ami-12c6146b', 'type: t3.micro', 'subnet: subnet-12345678', ...lines);
const TRANSIT = 'transitGateway: tgw-1';
const route = (via) => documentOf('RouteTable/a', `routes: [{ to: 0.0.0.0/0, via: ${via} }]`);
const REPLY = 'respond: { status: 200 }';
const forHost = (host) =>
  documentOf(
    'LoadBalancer/a',
    'type: application',
    'subnets: [subnet-12345678]',
    `listeners: [{ port: 80, rules: [{ hosts: ${host}, ${REPLY} }], ${REPLY} }]`,
  );

const errorsIn = (text, overrides?) => refusalOf(() => loadText(text, overrides));

for (const [fault, text, place, words] of [
  ['a misspelt field', vpc('cdir: 10.0.0.0/16'), '10:3', 'no field "cdir". Did you mean "cidr"?'],
  ['a missing field', documentOf('TargetGroup/web', 'protocol: tcp'), '9:1', 'lacks "port". Add it: a whole number'],
  ['a misspelt kind', documentOf('vpc/main', CIDR), '7:7', 'Did you mean "Vpc"?'],
  ['a document of another tool', 'apiVersion: v1\nkind: Service\n', '6:13', 'not a trueup manifest'],
  ['a namespace', vpc(CIDR).replace('main', 'main, namespace: a'), '8:25', 'give each Stack its own name'],
  ['a name that reads as an id', documentOf('Vpc/vpc-12345678', CIDR), '8:19', 'read as an AWS id'],
  ['a second document at one address', `${vpc(CIDR)}---\n${vpc(CIDR)}`, '14:19', 'already declared at a.yaml:6'],
  ['a second Stack', documentOf('Stack/other'), '8:19', 'exactly one Stack'],
  ['a misspelt reference', `${subnet('vpc: mian')}---\n${vpc(CIDR)}`, '12:8', 'Did you mean "main"?'],
  ['an address for a name', `${subnet('vpc: Vpc/main')}---\n${vpc(CIDR)}`, '12:8', 'Did you mean "main"?'],
  ['an id of another kind', subnet('vpc: sg-12345678'), '12:8', 'not the id of a Vpc'],
  ['a lookup with no tags', group('targets: { tags: {} }'), '12:14', 'would match everything'],
  ['a lookup whose value was not rendered', group('targets: { tags: { role: } }'), '12:22', 'has no value'],
  ['a reserved tag', vpc(CIDR, 'tags: { "aws:x": y }'), '11:3', 'reserved prefix'],
  ['a tag that a target group cannot carry', group('tags: { a: "b!" }'), '12:15', 'cannot carry the tag "a"'],
  ['ignoring no such field', vpc(CIDR, 'lifecycle: { ignore: [tag] }'), '11:25', 'Did you mean "tags"?'],
  ['renaming from an address', vpc(CIDR, 'lifecycle: { renamedFrom: Vpc/old }'), '11:29', 'metadata.name alone'],
  ['renaming from a name in use', vpc(CIDR, 'lifecycle: { renamedFrom: main }'), '11:29', 'still declared'],
  ['renaming from nothing', vpc(CIDR, 'lifecycle: { renamedFrom: "" }'), '11:30', 'is empty'],
  ['a route with no target', route('{}'), '10:29', 'A route has exactly one target. Give one'],
  ['a route with two targets', route(`{ ${TRANSIT}, instance: i-12345678 }`), '10:29', 'exactly one target'],
  ['a stray field beside the target of a route', route(`{ ${TRANSIT}, note: x }`), '10:59', 'no field "note"'],
  ['a host with a port', forHost('"a.com:80"'), '12:45', 'AWS cannot match the host "a.com:80". Give a name'],
  ['an empty host', forHost('""'), '12:45', 'is empty'],
  ['a port with a leading zero', rule('{ ports: 022, from: 10.0.0.0/8 }'), '10:22', 'could mean octal'],
  ['a range that runs backwards', rule('{ ports: 90-80, from: 10.0.0.0/8 }'), '10:22', 'lower port first'],
  ['ports that AWS would ignore', rule('{ protocol: all, ports: 22, from: 10.0.0.0/8 }'), '10:13', 'open all of it'],
  ['an address with a leading zero', rule('{ ports: 22, from: 010.0.0.0/8 }'), '10:32', 'not a CIDR'],
  ['everywhere without its /0', rule('{ ports: 22, from: 0.0.0.0 }'), '10:32', 'write 0.0.0.0/0'],
  ['"yes" for a flag', vpc(CIDR, 'dnsHostnames: yes'), '11:17', 'true or false'],
  ['egress whose rules are commented out', documentOf('SecurityGroup/a', 'egress:', '# - x'), '10:3', 'left empty'],
  ['targets left empty', group('targets:'), '12:3', 'could mean none or its default'],
  ['a Markdown fence', `${vpc(CIDR)}\`\`\`\n`, '11:1', 'fence of a Markdown code block'],
  ['a merge conflict', `${vpc()}<<<<<<< HEAD\n  ${CIDR}\n=======\n>>>>>>> main\n`, '10:1', 'merge conflict'],
  ['a no-break space after a key', vpc(CIDR).replace('kind: ', 'kind:\u00A0'), '7:6', 'no-break space'],
  ['no-break spaces as indentation', `${vpc(CIDR)}\u00A0\u00A0tags: {}\n`, '11:1', 'no-break spaces'],
  ['a tab', `${vpc()}\t${CIDR}`, '10:1', 'Indent with spaces'],
  ['a forgotten separator', vpc(CIDR) + vpc(CIDR), '11:1', 'put "---" between'],
  ['an unquoted wildcard', group('targets: { tags: { role: *web } }'), '12:29', 'Quote the text'],
  ['a template that was not rendered', vpc('cidr: {{ .Values.cidr }}'), '10:10', 'Render it first'],
  ["CloudFormation's tags", vpc('cidr: !Ref Range'), '10:9', 'manifests take none'],
  ['a fault in an item of a List', 'kind: List\nitems:\n- { apiVersion: trueup/v1, kind: Vcp }', '8:34', '"Vpc"?'],
  ['a List whose items are misspelt', 'kind: List\nitem: []', '6:7', 'under "items"'],
  [
    'a file of user data that is missing',
    machine('userData: { file: boot.sh }'),
    '13:3',
    'Cannot read boot.sh: no such',
  ],
  ['a fault in an item of a JSON list', '[\n {"apiVersion": "trueup/v1", "kind": "Vcp"}\n]', '7:39', '"Vpc"?'],
]) {
  test(`${fault} is one error, with its place and its fix`, async () => {
    const errors = await errorsIn(HEAD + text);
    assert.is(errors.length, 1, errors.join('\n'));
    assert.match(errors[0], `a.yaml:${place} `);
    assert.match(errors[0], words);
  });
}

const placesIn = (errors) => errors.map((line) => line.split(' ')[0]);

test('the errors of every file come at once, in order', async () => {
  const files = {
    'b.yaml': subnet('routeTable: nowhere', 'publicIps: maybe'),
    'a.yaml': `${HEAD}${vpc('cidr: 10.0.0.0/33', 'colour: red')}---\n${group('protocolVersion: grpc')}`,
  };
  const sources = Object.entries(files).map(([file, text]) => ({ file, text, baseDir: '.' }));
  const errors = await refusalOf(() => parseManifests(sources));
  assert.equal(placesIn(errors), ['a.yaml:10:9', 'a.yaml:11:3', 'a.yaml:19:20', 'b.yaml:7:15', 'b.yaml:8:14']);
});

test('a faulty Stack does not hide the faults of the resources', async () => {
  const errors = await errorsIn(HEAD.replace('vpc:', 'vcp:') + group('protocolVersion: grpc'));
  assert.equal(placesIn(errors), ['a.yaml:4:9', 'a.yaml:12:20']);
});

test('what a faulty document may declare is not called missing', async () => {
  const errors = await errorsIn(`${HEAD + documentOf('VPC/main', CIDR)}---\n${subnet('vpc: main')}`);
  assert.equal(placesIn(errors), ['a.yaml:7:7']);
  assert.equal(placesIn(await errorsIn(HEAD.replace('Stack', 'stack'))), ['a.yaml:2:7']);
});

test('manifests with no Stack say so', async () => {
  assert.match((await errorsIn('# nothing yet\n'))[0], 'no Stack');
});

test('places are the same with a byte order mark and any line ending', async () => {
  const text = HEAD.replace('trueup/v1', 'trueup/v2') + vpc('cdir: 10.0.0.0/16');
  const expected = await errorsIn(text);
  for (const ending of ['\r\n', '\r']) assert.equal(await errorsIn(`\uFEFF${text.replaceAll('\n', ending)}`), expected);
});

test('user data that slips out of its block is never quoted', async () => {
  for (const line of ['curl -H token=s3cret: x', 'token=s3cret', 'a: *s3cret', 'a: !s3cret b', '"s3cret']) {
    assert.not.match((await errorsIn(HEAD + machine('userData: |', '  #!/bin/sh', line))).join(), 's3cret');
  }
});

const SCRIPTS = ['#!/bin/sh\nP=s3cret', 'export P=s3cret', `#!/bin/sh\n${'echo s3cret\n'.repeat(900)}`, '#!\0s3cret'];

test('user data that is given as a file name is never quoted', async () => {
  for (const script of [...SCRIPTS, 'login s3cret', 'IyEvYmluL3NoCs3cret']) {
    const errors = await errorsIn(HEAD + machine(`userData: { file: ${JSON.stringify(script)} }`));
    assert.match(errors.join('\n'), /^a.yaml:13:3 .*Cannot read the file named here: .*give the content as "text".$/);
    assert.not.match(errors.join(), 's3cret');
  }
});

test('user data in any other field, or given as a path, is never quoted', async () => {
  const places = [
    (script) => machine(`securityGroups: [${script}]`),
    (script) => machine(`privateIp: ${script}`),
    (script) => machine(`userData: { text: a, s3: ${script} }`),
    (script) => machine(`lifecycle: { ignore: [${script}] }`),
    (script) => vpc(`cidr: ${script}`),
    (script) => rule(`{ protocol: ${script}, from: ${script} }`),
    (script) => `apiVersion: trueup/v1\nkind: ${script}`,
  ];
  for (const place of places) {
    for (const script of SCRIPTS)
      assert.not.match((await errorsIn(HEAD + place(JSON.stringify(script)))).join(), 's3cret');
  }
  assert.not.match((await refusalOf(() => loadManifests([machine('userData: s3cret')]))).join(), 's3cret');
});

test('a rename of the stack is refused under another --stack, which would take its resources', async () => {
  const text = documentOf('Stack/prod', 'renamedFrom: prdo');
  assert.match((await errorsIn(text, { stack: 'staging' }))[0], /^a.yaml:5:16 .*--stack names another/);
  assert.is(loadText(text, { stack: 'prod' }).desired.stack.renamedFrom, 'prdo');
});

test('--stack and --region are checked as the fields are', async () => {
  assert.is((await errorsIn(HEAD, { stack: 'a b', region: 'virginia' })).length, 2);
});

test.run();
