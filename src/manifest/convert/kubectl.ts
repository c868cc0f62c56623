/** A Service gets its node ports from the cluster, so a file that was written by hand rarely has them. */
import { sortedSet } from '../../model/collections.js';
import type { Problem } from '../../model/problem.js';
import type { KubeObject } from './kube-object.js';
import { ASK_THE_CLUSTER } from './ports.js';

/** What Kubernetes takes as a name, which a shell also takes as it is. */
const DNS_LABEL = /^[a-z0-9][a-z0-9-]{0,62}$/;

function selectionOf(services: KubeObject[]): string {
  const all = (field: string) => sortedSet(services.map((service) => service.text(['metadata', field]) ?? ''));
  const [names, [namespace = '', another]] = [all('name'), all('namespace')];
  const isSafe = [...names, namespace || 'default'].every((word) => DNS_LABEL.test(word));
  if (another !== undefined || !isSafe) return '--all-namespaces';
  return [...names, ...(namespace ? ['--namespace', namespace] : [])].join(' ');
}

/** Gives the last warning that only the cluster can mend the command that asks it. `flags` are those of this run. */
export function withKubectlCommand(warnings: Problem[], services: KubeObject[], flags: string): Problem[] {
  const last = warnings.findLast(({ fix }) => fix === ASK_THE_CLUSTER);
  const command = `kubectl get service ${selectionOf(services)} -o yaml | trueup convert - ${flags}`;
  const advice = `The cluster picks node ports, so convert what it has: ${command}`;
  return warnings.map((one) =>
    one.fix === ASK_THE_CLUSTER ? { ...one, fix: one === last ? advice : undefined } : one,
  );
}
