import { compareAddresses, type Kind, nameOf } from '../model/address.js';
import { sortBy } from '../model/collections.js';
import { type Desired, isOwnStack } from '../model/desired.js';
import type { Details } from '../model/kind.js';
import { targetKey } from '../model/kinds/balancing/targets.js';
import { namesDeclaredIn } from '../model/kinds/dns/declared.js';
import { MODELS } from '../model/kinds/index.js';
import type { Owner } from '../model/ownership.js';
import { answerIn, type Resource, type Snapshot } from '../model/snapshot.js';
import type { Endpoint, ResourceStatus, Stacks, Status } from '../model/status.js';
import { READERS } from '../readers/kinds/index.js';
import { readStacks } from '../readers/stacks.js';
import { Survey } from '../readers/survey.js';
import { diagnoseTargets, targetsIn } from './diagnosis.js';
import { checkAccount, type Session } from './session.js';

const endpointOf = <K extends Kind>({ kind, fields, facts }: Resource<K>) => MODELS[kind].endpoint?.(fields, facts);

function detailsOf<K extends Kind>(resource: Resource<K>): Details {
  const { kind, id, fields, facts } = resource;
  return { ...MODELS[kind].status?.(fields, facts, id), ...endpointOf(resource) };
}

type Owned = Resource & { owner: Owner };

export function ownedIn(snapshot: Snapshot, desired: Desired): Owned[] {
  const isOwned = (resource: Resource): resource is Owned => isOwnStack(desired, resource.owner?.stack);
  return sortBy(Object.values(snapshot.resources).filter(isOwned), ({ owner, id }) => `${owner.address} ${id}`);
}

export function endpointsIn(snapshot: Snapshot, desired: Desired): Endpoint[] {
  return ownedIn(snapshot, desired).flatMap((resource) => {
    const endpoint = endpointOf(resource);
    return endpoint
      ? [{ address: resource.owner.address, dnsName: endpoint.dnsName, listeners: endpoint.listeners }]
      : [];
  });
}

/** trueup adds `SecurityGroup/LoadBalancer/web` for `LoadBalancer/web`, and `SecurityGroupRules/sg-…` for rules in others' groups. */
const isDerived = (address: string, declared: Set<string>) =>
  declared.has(nameOf(address)) || /^SecurityGroupRules\/sg-[0-9a-f]{8,}$/.test(address);

export async function listStacks({ aws }: Session): Promise<Stacks> {
  const [{ account }, stacks] = await Promise.all([aws.identity(), readStacks(aws)]);
  return { formatVersion: 1, account, region: aws.region, stacks };
}

export async function readStatus(session: Session): Promise<Status> {
  const { aws, desired } = session;
  const survey = new Survey(aws, desired);
  const listed = await survey.askOwned();
  checkAccount(session, listed.account);
  const owned = ownedIn(listed, desired);
  const withTargets = owned.filter(({ kind }) => READERS[kind].health);
  const snapshot = await survey.ask(withTargets.map(({ kind, id }) => ({ topic: 'health', about: { kind, id } })));
  const unhealthy = targetsIn(snapshot, withTargets).filter(({ state }) => state === 'unhealthy');
  const found = await diagnoseTargets(session, survey, unhealthy);
  const diagnoses = new Map(found.map((one) => [`${one.registry} ${targetKey(one)}`, one.diagnosis]));

  const declared = new Set([...desired.resources, ...namesDeclaredIn(desired.resources)].map(({ address }) => address));
  const present = owned.map((resource): ResourceStatus => {
    const { kind, id, isGoing } = resource;
    const awsName = MODELS[kind].awsName && resource.awsName;
    const { address } = resource.owner;
    // With no manifests to go by, nothing can be called undeclared.
    const isDeclared = !session.documents || declared.has(address) || isDerived(address, declared);
    const state = isGoing ? 'deleting' : isDeclared ? 'present' : 'undeclared';
    const targets = answerIn(snapshot, 'health', { kind, id })?.map((target) => {
      const diagnosis = diagnoses.get(`${id} ${targetKey(target)}`);
      return { ...target, ...(diagnosis && { diagnosis }) };
    });
    return { address, state, id, awsName, details: detailsOf(resource), targets };
  });
  for (const { address } of present) declared.delete(address);
  const missing = Array.from(declared, (address): ResourceStatus => ({ address, state: 'missing', details: {} }));
  const resources = [...present, ...missing].sort((left, right) => compareAddresses(left.address, right.address));
  const { stack, account, region } = snapshot;
  return { formatVersion: 1, stack, account, region, resources };
}
