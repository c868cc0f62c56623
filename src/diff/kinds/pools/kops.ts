/** What makes an Auto Scaling group one that kOps recognises. */

import { dump } from 'js-yaml';
import { sortedSet } from '../../../model/collections.js';
import { type Declared, isOwnStack } from '../../../model/desired.js';
import { canonical, digest } from '../../../model/json.js';
import { splitS3Url } from '../../../model/kinds/machines/user-data.js';
import { OBJECT_METADATA } from '../../../model/ownership.js';
import type { Draft } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import type { Pool, PoolFields, Steps } from './pool.js';
import { launchedMachine } from './versions.js';

type DeclaredPool = Declared<'AutoScalingGroup'>;

const GROUP_LABEL = 'kops.k8s.io/instancegroup';

const identityOf = ({ name, spec: { kops } }: DeclaredPool) =>
  kops && { ...kops, instanceGroup: kops.instanceGroup ?? name };

export function definitionUrl(declared: DeclaredPool): string | undefined {
  const kops = identityOf(declared);
  return kops && `${kops.stateStore}/${kops.cluster}/instancegroup/${kops.instanceGroup}`;
}

export function withKopsIdentity(declared: DeclaredPool): DeclaredPool {
  const kops = identityOf(declared);
  if (!kops) return declared;
  const { cluster, instanceGroup } = kops;
  const awsName = `${instanceGroup}.${cluster}`;
  const tags = {
    ...declared.spec.tags,
    Name: awsName,
    KubernetesCluster: cluster,
    [`kubernetes.io/cluster/${cluster}`]: 'owned',
    'k8s.io/role/node': '1',
    [GROUP_LABEL]: instanceGroup,
    [`k8s.io/cluster-autoscaler/node-template/label/${GROUP_LABEL}`]: instanceGroup,
  };
  return { ...declared, spec: { ...declared.spec, awsName, tags } };
}

/** The instance group that a template's copied user data has to name. */
export function instanceGroupOf(scope: Scope<'LaunchTemplate'>): string | undefined {
  const [first, second] = sortedSet(
    scope.graph.declaredOf('AutoScalingGroup').flatMap(({ declared }) => {
      const template = declared.spec.launchTemplate;
      const isUser = 'name' in template && template.name === scope.node.declared?.name;
      return (isUser && identityOf(declared)?.instanceGroup) || [];
    }),
  );
  if (second) {
    const cause = `Its user data cannot name both of the instance groups ${first} and ${second}.`;
    scope.refuse('/spec/copyFrom', cause, 'Give each a template of its own.');
  }
  return first;
}

function definitionOf(declared: DeclaredPool, wanted: PoolFields, steps: Steps): string {
  const { subnets, mix } = wanted;
  // The limits that a schedule sets for some hours are no part of the definition.
  const size = declared.spec.schedules?.length ? declared.spec.size : wanted.size;
  const { cluster, instanceGroup } = identityOf(declared) ?? {};
  const machine = launchedMachine(wanted, steps);
  // kOps names a subnet in its Name tag, before the cluster, and by default after its zone.
  const subnetNames = subnets.flatMap((id) => {
    const subnet = steps.withId('Subnet', id);
    const name = subnet?.live?.tags.Name;
    return name?.endsWith(`.${cluster}`) ? name.slice(0, -`.${cluster}`.length) : (subnet?.fields?.zone ?? []);
  });
  const spec = {
    image: machine?.image,
    machineType: machine?.type,
    maxPrice: machine?.spot === 'market' ? undefined : machine?.spot,
    maxSize: size.max,
    minSize: size.min,
    mixedInstancesPolicy: mix && {
      instances: mix.types,
      onDemandAboveBase: 100 - mix.spotPercent,
      onDemandBase: mix.onDemandBase,
      spotAllocationStrategy: mix.strategy,
    },
    nodeLabels: { [GROUP_LABEL]: instanceGroup },
    role: 'Node',
    rootVolumeSize: machine?.disks.find(({ device }) => device === 'root')?.size,
    subnets: sortedSet(subnetNames),
  };
  const metadata = { labels: { 'kops.k8s.io/cluster': cluster }, name: instanceGroup };
  return dump(canonical({ apiVersion: 'kops.k8s.io/v1alpha2', kind: 'InstanceGroup', metadata, spec }));
}

/** Newer releases of kOps boot a node from a file for its instance group, which only kOps can write. */
function checkStore(declared: DeclaredPool, steps: Steps): void {
  const { stateStore, cluster, instanceGroup } = identityOf(declared) ?? {};
  const folder = `${stateStore}/${cluster}/igconfig/node/`;
  const found = steps.ask('folder', folder);
  if (found === null) steps.refuse('/spec/kops/stateStore', `There is no bucket for ${stateStore}.`, 'Check the name.');
  if (found?.length && !found.some((url) => url.startsWith(`${folder}${instanceGroup}/`)))
    steps.warn(
      `Its members cannot join the cluster until kOps has written ${folder}${instanceGroup}/nodeupconfig.yaml.`,
    );
}

/** The write is conditional, so that an object that appears or changes after the plan is not overwritten either. */
export function storeDefinition(wanted: PoolFields, steps: Steps): void {
  const { declared } = steps.node;
  if (!wanted.kops || !declared) return;
  // The field itself is a note, which is written with the pool's tags.
  if (!steps.live?.fields.kops) steps.needsNoStep('kops');
  const Body = definitionOf(declared, wanted, steps);
  const Metadata = { [OBJECT_METADATA.stack]: steps.graph.desired.stack.name, [OBJECT_METADATA.digest]: digest(Body) };
  const found = steps.ask('object', wanted.kops);
  if (!found) checkStore(declared, steps);
  else if (!isOwnStack(steps.graph.desired, found.stack)) {
    // An edit with kOps drops the object's metadata, and must not block the rest of the stack.
    if (steps.live?.fields.kops === wanted.kops) {
      steps.warn(`Something else has rewritten ${wanted.kops}, so it is left as it is.`);
      return;
    }
    steps.refuse(
      '/spec/kops',
      `${wanted.kops} exists, and this stack did not write it.`,
      'Choose another instanceGroup, or remove that one with kOps.',
    );
  }
  // A predecessor that goes first takes the object with it.
  const isGone =
    !found ||
    (!steps.live && steps.node.candidates.some(({ fields, isGoing }) => fields.kops === wanted.kops && !isGoing));
  if (!isGone && found.digest === digest(Body) && found.stack === steps.graph.desired.stack.name) return;
  const condition = isGone ? { IfNoneMatch: '*' } : { IfMatch: found.etag };
  const input = { ...splitS3Url(wanted.kops), Body, Metadata, ...condition };
  const after = steps.live ? [] : [...steps.drafts];
  steps.call("write its definition to kOps' state store", 's3:PutObject', input, { after });
}

export function removeDefinition({ fields: { kops } }: Pool, steps: Steps, after: Draft[]): Draft | undefined {
  if (!kops || !isOwnStack(steps.graph.desired, steps.ask('object', kops)?.stack)) return undefined;
  const summary = "delete its definition from kOps' state store";
  return steps.call(summary, 's3:DeleteObject', splitS3Url(kops), { stage: 'leave', after });
}
