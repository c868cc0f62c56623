/** A Service gets its node ports from the cluster, so a file that was written by hand rarely has them. */
import { sortedSet } from '../../model/collections.js';
import type { Problem } from '../../model/problem.js';
import type { KubeObject } from './kube-object.js';
import { ASK_THE_CLUSTER } from './ports.js';

/** The form of a name in Kubernetes. Such a name needs no quotes in a shell. */
const DNS_LABEL = /^[a-z0-9][a-z0-9-]{0,62}$/;

function selectionOf(services: KubeObject[]): string {
  const names = sortedSet(services.flatMap((service) => service.text(['metadata', 'name']) ?? []));
  const [namespace, ...others] = new Set(services.map((service) => service.text(['metadata', 'namespace'])));
  const isSafe = [...names, namespace ?? 'default'].every((word) => DNS_LABEL.test(word));
  if (others.length > 0 || !isSafe) return '--all-namespaces';
  return [...names, ...(namespace ? ['--namespace', namespace] : [])].join(' ');
}

/** Adds a kubectl command to the last of the warnings that only the cluster can mend. `flags` are those of this run. */
export function withKubectlCommand(warnings: Problem[], services: KubeObject[], flags: string): Problem[] {
  const last = warnings.findLast(({ fix }) => fix === ASK_THE_CLUSTER);
  const command = `kubectl get service ${selectionOf(services)} -o yaml | trueup convert - ${flags}`;
  const advice = `The cluster picks node ports, so convert what it has: ${command}`;
  return warnings.map((one) =>
    one.fix === ASK_THE_CLUSTER ? { ...one, fix: one === last ? advice : undefined } : one,
  );
}
