/** Kubernetes Services of type LoadBalancer to manifests. */
import { addressOf } from '../../model/address.js';
import { repeats } from '../../model/collections.js';
import { clusterTag } from '../../model/managers.js';
import { type Problem, TrueupError } from '../../model/problem.js';
import { Findings, inFileOrder } from '../findings.js';
import { checkOverrides, documentsIn, parseManifests } from '../load.js';
import type { Path } from '../pointers.js';
import { readSources, type Source } from '../sources.js';
import { Namer, toDocument, type Written, writeManifests } from '../write.js';
import { classicBalancer } from './classic.js';
import { makerOf } from './controller.js';
import { annotation, KubeObject } from './kube-object.js';
import { withKubectlCommand } from './kubectl.js';
import { warnOfLeftovers } from './leftovers.js';
import { networkBalancer } from './network.js';

interface ConvertOptions {
  stack: string;
  vpc: string;
  cluster: string;
  region?: string | undefined;
}

interface Conversion {
  yaml: string;
  /** The same as plain values. */
  documents: unknown[];
  warnings: Problem[];
}

/** By a manifest's kind and a pointer into it, what that part was made from. It places faults that only the manifest's checks find. */
const ORIGINS: [RegExp, Path][] = [
  [/certificate/, annotation('ssl-cert')],
  [/\/spec\/(listeners|port)/, ['spec', 'ports']],
  ...['port', 'path', 'interval', 'timeout'].map((name): [RegExp, Path] => [
    new RegExp(`healthCheck/${name}`),
    annotation(`healthcheck-${name}`),
  ]),
  [/\/healthyThreshold/, annotation('healthcheck-healthy-threshold')],
  [/unhealthyThreshold/, annotation('healthcheck-unhealthy-threshold')],
  [/healthCheck\/codes/, annotation('healthcheck-success-codes')],
  [
    /^TargetGroup.*\/(attributes|stickiness|deregistrationDelay|proxyProtocol|preserveClientIp)/,
    annotation('target-group-attributes'),
  ],
  [/\/(attributes|crossZone|deletionProtection)/, annotation('attributes')],
  [/awsName/, annotation('name')],
  [/privateIp/, annotation('private-ipv4-addresses')],
  [/\/spec\/subnets/, annotation('subnets')],
  [/idleTimeout/, annotation('connection-idle-timeout')],
  [/connectionDraining/, annotation('connection-draining-timeout')],
  [/accessLogs/, annotation('access-log-s3-bucket-name')],
  [/\/spec\/tags/, annotation('additional-resource-tags')],
];

/** The API leaves `kind` off the items of a `ServiceList`. */
function servicesIn(object: KubeObject, kind = object.kind): KubeObject[] {
  if (kind.endsWith('List')) return object.items().flatMap((item) => servicesIn(item, item.kind || kind.slice(0, -4)));
  if (!kind)
    return (
      object.refuse([], 'This is not a Kubernetes object.', 'Give what "kubectl get service -o yaml" prints.') ?? []
    );
  if (kind !== 'Service' || object.text(['spec', 'type']) !== 'LoadBalancer') {
    return object.warn([], 'Skipped: it is not a Service of type LoadBalancer.') ?? [];
  }
  if (!object.text(['metadata', 'name']))
    return object.refuse(['metadata'], 'It has no name.', 'Add metadata.name.') ?? [];
  return [object];
}

function convertService(service: KubeObject, cluster: string, namer: Namer): Written[] {
  const maker = makerOf(service);
  if (!maker) return [];
  const name = service.label.replace(/^default\//, '');
  const convert = maker.isNetwork ? networkBalancer : classicBalancer;
  const documents = convert(service, name, { controller: maker.controller, cluster, namer });
  const [balancer] = documents;
  if (!balancer) return service.warn(['spec', 'ports'], 'Skipped: it has no port to carry over.') ?? [];
  warnOfLeftovers(service, balancer.spec.ipAddressType === 'dualstack');
  return documents;
}

function checkResult(yaml: string, origins: Map<string, KubeObject>): void {
  try {
    parseManifests([{ file: 'the result', text: yaml, baseDir: '.' }]);
  } catch (error) {
    if (!(error instanceof TrueupError && error.problems.some(({ address = '' }) => origins.has(address)))) throw error;
    for (const { address = '', at = '', cause, fix = '' } of error.problems) {
      const [, path = []] = ORIGINS.find(([field]) => field.test(address.split('/')[0] + at)) ?? [];
      origins.get(address)?.refuse(path, `As ${address}, it is not valid. ${cause}`, fix);
    }
  }
}

export function convertSources(sources: Source[], options: ConvertOptions, unread: Problem[] = []): Conversion {
  const findings = new Findings();
  const warnings: Problem[] = [];
  for (const problem of [...unread, ...checkOverrides(options)]) findings.add(problem);
  const listener = {
    refuse: (problem: Problem) => findings.add(problem),
    warn: (problem: Problem) => warnings.push(problem),
  };
  const services = documentsIn(sources, findings).flatMap((yaml) => servicesIn(new KubeObject(yaml, listener)));
  for (const [service] of repeats(services, ({ label }) => label.replace(/^default\//, ''))) {
    service.refuse(['metadata', 'name'], 'This Service is given twice.', 'Remove one.');
  }

  const { stack: name, region, vpc, cluster } = options;
  const scope = { [clusterTag(cluster)]: '*' };
  const documents: Written[] = [{ kind: 'Stack', name, spec: { region, vpc, scope } }];
  const origins = new Map<string, KubeObject>();
  const namer = new Namer();
  for (const service of services) {
    for (const [index, document] of convertService(service, cluster, namer).entries()) {
      documents.push({ ...document, comments: index === 0 ? [`From the Service ${service.label}.`] : [] });
      origins.set(addressOf(document.kind, document.name), service);
    }
  }
  const yaml = writeManifests(documents);
  if (findings.isEmpty) checkResult(yaml, origins);
  if (!findings.isEmpty) throw findings.toError();
  const flags = `--stack ${name} --vpc ${vpc} --cluster ${cluster}${region ? ` --region ${region}` : ''}`;
  const advised = withKubectlCommand(inFileOrder(warnings), services, flags);
  if (origins.size === 0) {
    const nothing = {
      cause: 'There is no Service to convert.',
      fix: 'Give at least one of type LoadBalancer, with a nodePort.',
    };
    throw new TrueupError([...advised, nothing]);
  }
  return { yaml, documents: documents.map(toDocument), warnings: advised };
}

export async function convertFiles(paths: readonly string[], options: ConvertOptions): Promise<Conversion> {
  const { sources, problems } = await readSources(paths);
  return convertSources(sources, options, problems);
}
