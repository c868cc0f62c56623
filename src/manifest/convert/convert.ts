/** Kubernetes Services of type LoadBalancer to manifests. */
import { addressOf } from '../../model/address.js';
import { repeats } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import { clusterTag } from '../../model/managers.js';
import { type Problem, TrueupError } from '../../model/problem.js';
import { Findings, inFileOrder } from '../findings.js';
import { checkOverrides, documentsIn, parseManifests } from '../load.js';
import type { Path } from '../pointers.js';
import { readSources, type Source } from '../sources.js';
import { Namer, toDocument, type Written, writeManifests } from '../write.js';
import { classicBalancer } from './classic.js';
import { implementationOf } from './controller.js';
import { annotation, KubeObject } from './kube-object.js';
import { withKubectlCommand } from './kubectl.js';
import { warnOfLeftovers } from './leftovers.js';
import { networkBalancer } from './network.js';

interface ConvertOptions {
  stack: string;
  vpc: Id;
  cluster: string;
  region?: string | undefined;
}

/** The part of a Service that each part of a manifest comes from. A pattern matches the kind followed by a pointer. */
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

/** The Services to convert. The API leaves `kind` off the items of a `ServiceList`. */
function servicesIn(object: KubeObject, kind = object.kind): KubeObject[] {
  if (!kind) {
    object.refuse([], 'This is not a Kubernetes object.', 'Give what "kubectl get service -o yaml" prints.');
  } else if (kind.endsWith('List')) {
    return object.items().flatMap((item) => servicesIn(item, item.kind ?? kind.replace(/List$/, '')));
  } else if (kind !== 'Service' || object.text(['spec', 'type']) !== 'LoadBalancer') {
    object.warn([], 'Skipped: it is not a Service of type LoadBalancer.');
  } else if (object.text(['metadata', 'name'])) {
    return [object];
  } else {
    object.refuse(['metadata'], 'It has no name.', 'Add metadata.name.');
  }
  return [];
}

function convertService(service: KubeObject, cluster: string, namer: Namer): Written[] {
  const implementation = implementationOf(service);
  if (!implementation) return [];
  const convert = implementation.isNetwork ? networkBalancer : classicBalancer;
  const documents = convert(service, service.shortLabel, { controller: implementation.controller, cluster, namer });
  const [balancer] = documents;
  if (balancer) warnOfLeftovers(service, balancer.spec.ipAddressType === 'dualstack');
  else service.warn(['spec', 'ports'], 'Skipped: it has no port to carry over.');
  return documents;
}

/** Runs the manifests' own checks on the result, and reports each fault at the Service that caused it. */
function checkResult(yaml: string, origins: Map<string, KubeObject>): void {
  try {
    parseManifests([{ file: 'the result', text: yaml, baseDir: '.' }]);
  } catch (error) {
    const problems = error instanceof TrueupError ? error.problems : [];
    if (!problems.some(({ address }) => address && origins.has(address))) throw error;
    for (const { address, at, cause, fix } of problems) {
      if (!address) continue;
      const place = [address.split('/')[0], at].join('');
      const [, path = []] = ORIGINS.find(([field]) => field.test(place)) ?? [];
      origins.get(address)?.refuse(path, `As ${address}, it is not valid. ${cause}`, fix);
    }
  }
}

/** The result has the manifests twice: as `yaml`, and as plain values in `documents`. */
export function convertSources(sources: Source[], options: ConvertOptions, unread: Problem[] = []) {
  const findings = new Findings([...unread, ...checkOverrides(options)]);
  const warnings: Problem[] = [];
  const reporter = {
    refuse: (problem: Problem) => findings.add(problem),
    warn: (problem: Problem) => warnings.push(problem),
  };
  const services = documentsIn(sources, findings).flatMap((yaml) => servicesIn(new KubeObject(yaml, reporter)));
  for (const [service] of repeats(services, ({ shortLabel }) => shortLabel)) {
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

export async function convertFiles(paths: readonly string[], options: ConvertOptions) {
  const { sources, problems } = await readSources(paths);
  return convertSources(sources, options, problems);
}
