import { readFileSync } from 'node:fs';
import { dump } from 'js-yaml';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { convertFiles } from '../../../src/manifest/convert/convert.js';
import { scratchFile, trueup } from '../../support/command.js';
import { ENCODINGS } from '../../support/encodings.js';
import { fleetOf, vpcIn } from '../../support/importing.js';
import { refusalOf } from '../../support/refusals.js';
import { CERTIFICATE, cluster, convert, LOCAL, NODES, SECURE, service, subnetsFor, WEB } from './services.js';

const test = suite('convert, on Services as clusters have them');

const EXTERNAL = { type: 'external', 'nlb-target-type': 'instance' };
const controlled = (annotations = {}, spec = {}) => convert(service({ ...EXTERNAL, ...annotations }, spec));

test("the type external gives an internal network load balancer with a group, and that controller's checks", () => {
  const stack = controlled();
  assert.equal(stack.spec('LoadBalancer/web'), {
    type: 'network',
    subnets: subnetsFor('internal-elb'),
    allowFrom: ['0.0.0.0/0'],
    listeners: [{ port: 80, forward: 'web-80' }],
  });
  assert.equal(stack.spec('TargetGroup/web-80'), {
    protocol: 'tcp',
    port: 30080,
    targets: NODES,
    healthCheck: { interval: 10, timeout: 10, healthyThreshold: 3, unhealthyThreshold: 3 },
  });
  assert.equal(stack.warnings, []);
  assert.equal(convert(service({}, { loadBalancerClass: 'service.k8s.aws/nlb' })).documents, stack.documents);
  assert.equal(controlled({}, LOCAL).spec('TargetGroup/web-80').healthCheck, {
    protocol: 'http',
    port: 32000,
    path: '/healthz',
    interval: 10,
    timeout: 6,
    healthyThreshold: 2,
  });
});

test("carries over the load balancer controller's own annotations", () => {
  const stack = controlled(
    {
      name: 'edge-web',
      scheme: 'internet-facing',
      'ip-address-type': 'dualstack',
      'proxy-protocol': '*',
      'ssl-cert': `${CERTIFICATE}, ${CERTIFICATE}0`,
      'ssl-negotiation-policy': 'ELBSecurityPolicy-2016-08',
      'healthcheck-protocol': 'http',
      'healthcheck-port': 'secure',
      'healthcheck-success-codes': '200,204',
      'additional-resource-tags': 'query=a=b',
      attributes:
        'load_balancing.cross_zone.enabled=true,deletion_protection.enabled=true,access_logs.s3.enabled=true,' +
        'access_logs.s3.bucket=logs, dns_record.client_routing_policy=availability_zone_affinity',
    },
    { ports: [SECURE], ipFamilyPolicy: 'PreferDualStack' },
  );
  assert.equal(stack.spec('LoadBalancer/web'), {
    type: 'network',
    awsName: 'edge-web',
    scheme: 'internet-facing',
    ipAddressType: 'dualstack',
    subnets: subnetsFor('elb'),
    allowFrom: ['0.0.0.0/0', '::/0'],
    listeners: [
      {
        port: 443,
        protocol: 'tls',
        certificates: [CERTIFICATE, `${CERTIFICATE}0`],
        sslPolicy: 'ELBSecurityPolicy-2016-08',
        forward: 'web-443',
      },
    ],
    crossZone: true,
    accessLogs: { bucket: 'logs' },
    deletionProtection: true,
    attributes: { 'dns_record.client_routing_policy': 'availability_zone_affinity' },
    tags: { query: 'a=b' },
  });
  const { protocol, proxyProtocol, healthCheck } = stack.spec('TargetGroup/web-443');
  assert.equal([protocol, proxyProtocol, healthCheck.port, healthCheck.codes], ['tcp', true, 30443, '200,204']);
  assert.equal(stack.warnings, []);
});

test("a setting's own annotation wins over the list of attributes", () => {
  const stack = controlled({
    attributes: 'load_balancing.cross_zone.enabled=true',
    'cross-zone-load-balancing-enabled': 'false',
  });
  assert.is(stack.spec('LoadBalancer/web').crossZone, undefined);
});

test('a prefix list closes it to everyone else, and named groups open the nodes only when asked to', () => {
  const access = (annotations) => {
    const { allowFrom, securityGroups, openTargets } = controlled(annotations).spec('LoadBalancer/web');
    return [allowFrom, securityGroups, openTargets];
  };
  const named = ['sg-11111111', { tags: { Name: 'edge' }, scoped: false }];
  assert.equal(access({ 'security-group-prefix-lists': 'pl-12345678' }), [['pl-12345678'], undefined, undefined]);
  assert.equal(access({ 'security-groups': 'sg-11111111,edge' }), [undefined, named, undefined]);
  assert.is(access({ 'security-groups': 'edge', 'manage-backend-security-group-rules': 'true' })[2], true);
});

const GROUP_ATTRIBUTES =
  'deregistration_delay.timeout_seconds=120,preserve_client_ip.enabled=false,proxy_protocol_v2.enabled=true,' +
  'stickiness.enabled=true,stickiness.type=source_ip,deregistration_delay.connection_termination.enabled=true';

for (const type of ['nlb', 'external']) {
  test(`target-group-attributes and private-ipv4-addresses reach AWS, from the type ${type}`, async () => {
    const account = await fleetOf(cluster);
    const { sandbox } = account;
    const { Subnets } = sandbox.call('ec2', 'DescribeSubnets', {});
    const annotations = {
      type,
      internal: 'true',
      subnets: ['10.0.2.0/24', '10.0.3.0/24']
        .map((cidr) => Subnets.find((one) => one.CidrBlock === cidr).SubnetId)
        .join(),
      'private-ipv4-addresses': '10.0.2.99, 10.0.3.99',
      'target-group-attributes': GROUP_ATTRIBUTES,
    };
    const stack = convert(service(annotations), vpcIn(account));
    assert.equal(stack.warnings, []);
    await account.apply(stack);

    const [{ AvailabilityZones }] = sandbox.call('elbv2', 'DescribeLoadBalancers', {}).LoadBalancers;
    assert.equal(
      AvailabilityZones.map((zone) => zone.LoadBalancerAddresses[0].PrivateIPv4Address),
      ['10.0.2.99', '10.0.3.99'],
    );
    const group = (await account.status(stack)).resources.find(({ address }) => address === 'TargetGroup/web-80');
    assert.equal(
      group.targets.map(({ state }) => state),
      ['healthy', 'healthy'],
    );
    const { Attributes } = sandbox.call('elbv2', 'DescribeTargetGroupAttributes', { TargetGroupArn: group.id });
    const found = Attributes.map(({ Key, Value }) => `${Key}=${Value}`);
    assert.equal(
      GROUP_ATTRIBUTES.split(',').filter((pair) => !found.includes(pair)),
      [],
    );
  });
}

test('a name that the present load balancer has is left out', () => {
  const status = { loadBalancer: { ingress: [{ hostname: 'edge-0123.elb.us-east-1.amazonaws.com' }] } };
  const stack = convert({ ...service({ ...EXTERNAL, name: 'edge' }), status });
  assert.is(stack.spec('LoadBalancer/web').awsName, undefined);
  assert.match(stack.warnings[0], 'name is not carried over');
});

test('annotations that were put in the wrong place get a warning', () => {
  const { metadata, ...rest } = service({ internal: 'true' });
  const warningsWith = (key) =>
    convert({ ...rest, metadata: { name: 'web', [key]: metadata.annotations } }).warnings.join();
  assert.match(warningsWith('labels'), 'internal is not carried over: it is a label');
  assert.match(warningsWith('annotation'), 'Did you mean "annotations"?');
});

test('what an annotation says changes the manifests, or gets a warning', () => {
  const values = {
    'access-log-emit-interval': '5',
    'access-log-s3-bucket-name': 'logs',
    'access-log-s3-bucket-prefix': 'a',
    'additional-resource-tags': 'a=b',
    'alpn-policy': 'HTTP2Only',
    attributes: 'deletion_protection.enabled=true',
    'backend-protocol': 'https',
    'connection-draining-enabled': 'true',
    'connection-draining-timeout': '9',
    'connection-idle-timeout': '9',
    'cross-zone-load-balancing-enabled': 'true',
    'eip-allocations': 'eipalloc-11111111',
    'extra-security-groups': 'sg-11111111',
    'healthcheck-healthy-threshold': '9',
    'healthcheck-interval': '19',
    'healthcheck-path': '/up',
    'healthcheck-port': '9',
    'healthcheck-protocol': 'https',
    'healthcheck-success-codes': '204',
    'healthcheck-timeout': '3',
    'healthcheck-unhealthy-threshold': '9',
    'ip-address-type': 'dualstack',
    'ipv6-addresses': '::1',
    'manage-backend-security-group-rules': 'true',
    name: 'a',
    'private-ipv4-addresses': '10.0.2.9',
    'proxy-protocol': '*',
    'security-group-prefix-lists': 'pl-11111111',
    'security-groups': 'sg-11111111',
    'ssl-cert': CERTIFICATE,
    'ssl-negotiation-policy': 'a',
    'ssl-ports': '80',
    subnets: 'a',
    'target-group-attributes': 'stickiness.enabled=true',
    'target-node-labels': 'a=b',
  };
  for (const base of [{}, { type: 'nlb' }, EXTERNAL]) {
    const plain = convert(service(base)).text;
    for (const [key, value] of Object.entries(values)) {
      const { text, warnings } = convert(service({ ...base, [key]: value }));
      assert.ok(text !== plain || warnings.join().includes(key), `${key} on ${base.type}`);
    }
  }
});

test("subnets are found by their role alone, and the cluster's own come first, but never another cluster's", async () => {
  const role = { 'kubernetes.io/role/elb': '1' };
  const account = await fleetOf(
    cluster
      .with('Subnet/public-a', { tags: role })
      .with('Subnet/public-b', { tags: role })
      .with('Subnet/spare-b', { cidr: '10.0.7.0/24', zone: 'us-east-1b', routeTable: 'public', tags: role })
      .with('Subnet/own-b', {
        cidr: '10.0.8.0/24',
        zone: 'us-east-1b',
        routeTable: 'public',
        tags: { ...role, 'kubernetes.io/cluster/prod': 'owned' },
      }),
  );
  await account.apply(convert(service({ type: 'nlb' }), vpcIn(account)));
  const [{ AvailabilityZones }] = account.sandbox.call('elbv2', 'DescribeLoadBalancers', {}).LoadBalancers;
  const { Subnets } = account.sandbox.call('ec2', 'DescribeSubnets', {
    SubnetIds: AvailabilityZones.map(({ SubnetId }) => SubnetId),
  });
  assert.equal(Subnets.map(({ CidrBlock }) => CidrBlock).sort(), ['10.0.0.0/24', '10.0.8.0/24']);
});

const published = (name, namespace?) => ({
  ...service({}, { ports: [{ port: 80 }, { port: 443 }], externalTrafficPolicy: 'Local' }),
  metadata: { name, namespace },
});
const commandsIn = (lines) => lines.flatMap((line) => line.match(/kubectl .*/g) ?? []);
const CONVERT = 'trueup convert - --stack edge --vpc vpc-12345678 --cluster prod';

test('Services with no nodePort give the exact kubectl command, once', async () => {
  for (const [services, selection] of [
    [[published('web')], 'web'],
    [[published('web', 'shop'), published('api', 'shop')], 'api web --namespace shop'],
    [[published('web', 'shop'), published('web', 'blog')], '--all-namespaces'],
    [[published('web; reboot')], '--all-namespaces'],
  ]) {
    assert.equal(commandsIn(await refusalOf(() => convert(services))), [
      `kubectl get service ${selection} -o yaml | ${CONVERT}`,
    ]);
  }
  assert.equal(commandsIn(convert([published('api'), service()]).warnings), [
    `kubectl get service api web -o yaml | ${CONVERT}`,
  ]);
});

test('what that command prints converts, with a warning only of the present load balancer', async () => {
  const item = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: {
      annotations: { 'kubectl.kubernetes.io/last-applied-configuration': `${JSON.stringify(published('web'))}\n` },
      creationTimestamp: '2026-01-05T10:00:00Z',
      finalizers: ['service.kubernetes.io/load-balancer-cleanup'],
      name: 'web',
      namespace: 'default',
      resourceVersion: '812',
      uid: '6f1c0d52-0000-4000-8000-000000000000',
    },
    spec: {
      allocateLoadBalancerNodePorts: true,
      clusterIP: '172.20.0.9',
      clusterIPs: ['172.20.0.9'],
      ...LOCAL,
      internalTrafficPolicy: 'Cluster',
      ipFamilies: ['IPv4'],
      ipFamilyPolicy: 'SingleStack',
      ports: [{ ...WEB, protocol: 'TCP', targetPort: 'http', appProtocol: 'http' }],
      selector: { app: 'web' },
      sessionAffinity: 'None',
      type: 'LoadBalancer',
    },
    status: { loadBalancer: { ingress: [{ hostname: 'a1-2.us-east-1.elb.amazonaws.com' }] } },
  };
  const input = dump({ apiVersion: 'v1', items: [item], kind: 'List', metadata: { resourceVersion: '' } });
  const { code, stdout, stderr } = await trueup(CONVERT.split(' ').slice(1), { input });
  assert.is(code, 0);
  assert.match(stdout, 'instancePort: 30080');
  assert.match(stderr, /^Warning: .*This makes a new load balancer beside .*\n$/);
});

test('the result is the same however Windows saved the Services', async () => {
  const sample = 'examples/kubernetes/services.yaml';
  const yamlOf = async (file) => (await convertFiles([file], { stack: 'a', vpc: 'vpc-12345678', cluster: 'a' })).yaml;
  for (const encode of Object.values(ENCODINGS)) {
    assert.is(await yamlOf(scratchFile('services.yaml', encode(readFileSync(sample, 'utf8')))), await yamlOf(sample));
  }
});

test.run();
