import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { inspect } from 'node:util';
import { loadAll } from 'js-yaml';
import { parseManifests } from '../../src/manifest/load.js';

const addressOf = ({ kind, metadata }) => (kind === 'Stack' ? kind : `${kind}/${metadata.name}`);

/** By key. Every apply loads its stack several times, and `desired` is frozen. */
const loaded = new Map();
const MOST_LOADED = 50;

/** Manifests that a test can edit. Every edit gives a new value. */
export class Stack {
  constructor(
    readonly documents,
    readonly choice = {},
  ) {}

  static named(name, spec = {}) {
    return new Stack([
      { apiVersion: 'trueup/v1', kind: 'Stack', metadata: { name }, spec: { region: 'us-east-1', ...spec } },
    ]);
  }

  /** In its first environment, if it has any. */
  static example(name) {
    return new Stack(loadAll(readFileSync(`examples/${name}.yaml`, 'utf8'))).inEveryEnvironment[0];
  }

  /** As `--env` and `--set` would choose. It lasts through edits. */
  in(env, set?) {
    return new Stack(this.documents, { env, set });
  }

  /** Once for each of its environments, or else as it is. */
  get inEveryEnvironment() {
    const { environments } = this.spec('Stack') ?? {};
    return environments ? Object.keys(environments).map((env) => this.in(env)) : [this];
  }

  /** Adds a resource, or lays fields over its spec: `undefined` removes one. The Stack's address is `Stack`. */
  with(address, spec = {}) {
    const [kind, name] = address.split('/');
    if (!this.spec(address))
      return new Stack([...this.documents, { apiVersion: 'trueup/v1', kind, metadata: { name }, spec }], this.choice);
    const edit = (document) =>
      addressOf(document) === address ? { ...document, spec: { ...document.spec, ...spec } } : document;
    return new Stack(this.documents.map(edit), this.choice);
  }

  without(...addresses) {
    return new Stack(
      this.documents.filter((document) => !addresses.includes(addressOf(document))),
      this.choice,
    );
  }

  spec(address) {
    const found = this.documents.find((document) => addressOf(document) === address);
    return found && (found.spec ?? {});
  }

  get text() {
    return this.documents.map((document) => `${JSON.stringify(document, undefined, 1)}\n`).join('---\n');
  }

  /** Equal for stacks that load alike. Undefined where a test may rewrite a file that this one names. */
  get key() {
    const { text, choice } = this;
    return text.includes(tmpdir()) || Object.hasOwn(this, 'load') ? undefined : text + inspect(choice, { depth: null });
  }

  load(overrides?) {
    const key = overrides ? undefined : this.key;
    const manifests =
      loaded.get(key) ??
      parseManifests([{ file: 'stack.yaml', text: this.text, baseDir: 'examples' }], { ...this.choice, ...overrides });
    if (loaded.size === MOST_LOADED) loaded.clear();
    if (key) loaded.set(key, manifests);
    return manifests;
  }
}

export const firstService = Stack.example('first-service');

/** The example whose load balancer this one is a guest of, if it is one. */
export const hostsOf = ({ documents }) =>
  documents.some(({ kind }) => kind === 'ListenerRules') ? [Stack.example('web-platform')] : [];

/** The example's VPC, gateway, route table and two public subnets. */
export const network = firstService.without(
  'SecurityGroup/web',
  'Instance/web-a',
  'Instance/web-b',
  'TargetGroup/web',
  'LoadBalancer/web',
);

/** The first service on another port, which replaces its target group. */
export const moved = firstService.with('TargetGroup/web', { port: 9090 });

/** What web-platform.yaml and the converted Services expect to find. */
export const platform = [0, 1, 2, 3].reduce(
  (stack, index) => {
    const [tier, zone] = [index < 2 ? 'public' : 'private', 'ab'[index % 2]];
    const role = `kubernetes.io/role/${index < 2 ? 'elb' : 'internal-elb'}`;
    return stack.with(`Subnet/${tier}-${zone}`, {
      cidr: `10.0.${index}.0/24`,
      zone: `us-east-1${zone}`,
      routeTable: index < 2 ? 'public' : undefined,
      tags: { tier, [role]: '1', 'kubernetes.io/cluster/prod': 'shared' },
    });
  },
  Stack.named('platform', { vpc: 'main' })
    .with('Vpc/main', { cidr: '10.0.0.0/16', tags: { env: 'prod' } })
    .with('InternetGateway/main')
    .with('RouteTable/public', { routes: [{ to: '0.0.0.0/0', via: { internetGateway: 'main' } }] }),
);
