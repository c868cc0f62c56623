import { loadAll } from 'js-yaml';
import { convertSources } from '../../../src/manifest/convert/convert.js';
import { describeProblem } from '../../../src/model/problem.js';
import { platform, Stack } from '../../support/stack.js';

export const CERTIFICATE = 'arn:aws:acm:us-east-1:123456789012:certificate/11111111-2222-3333-4444-555555555555';
export const NODES = { tags: { 'kubernetes.io/cluster/prod': '*' } };
export const WEB = { name: 'web', port: 80, nodePort: 30080 };
export const SECURE = { name: 'secure', port: 443, nodePort: 30443 };
export const LOCAL = { externalTrafficPolicy: 'Local', healthCheckNodePort: 32000 };

export function service(annotations = {}, spec = {}, name = 'web') {
  const long = (key) => (key.includes('/') ? key : `service.beta.kubernetes.io/aws-load-balancer-${key}`);
  const entries = Object.entries(annotations).map(([key, value]) => [long(key), value]);
  const metadata = { name, annotations: Object.fromEntries(entries) };
  return { apiVersion: 'v1', kind: 'Service', metadata, spec: { type: 'LoadBalancer', ports: [WEB], ...spec } };
}

export function convert(input, vpc = 'vpc-12345678') {
  const text = typeof input === 'string' ? input : JSON.stringify(input, undefined, 1);
  const options = { stack: 'edge', vpc, cluster: 'prod' };
  const { yaml, warnings } = convertSources([{ file: 'in.yaml', text, baseDir: '.' }], options);
  return Object.assign(new Stack(loadAll(yaml)), { warnings: warnings.map(describeProblem) });
}

export const classic = (...given) => convert(service(...given)).spec('ClassicLoadBalancer/web');
export const network = (annotations, spec?) => convert(service({ type: 'nlb', ...annotations }, spec));

export const subnetsFor = (role) => ({ tags: { [`kubernetes.io/role/${role}`]: '*' }, scoped: false, cluster: 'prod' });

const node = (cluster, subnet, pool) => ({
  image: 'ami-12c6146b',
  type: 't3.micro',
  subnet,
  securityGroups: ['nodes'],
  tags: { [`kubernetes.io/cluster/${cluster}`]: 'owned', pool },
});

export const cluster = platform
  .with('SecurityGroup/nodes')
  .with('Subnet/foreign', {
    cidr: '10.0.9.0/24',
    zone: 'us-east-1c',
    routeTable: 'public',
    tags: { 'kubernetes.io/role/elb': '1', 'kubernetes.io/cluster/staging': 'owned' },
  })
  .with('Instance/a', node('prod', 'private-a', 'edge'))
  .with('Instance/b', node('prod', 'private-b', 'batch'))
  .with('Instance/foreign', node('staging', 'private-a', 'edge'));
