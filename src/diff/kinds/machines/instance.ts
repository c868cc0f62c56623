import { isDefined, orNothing } from '../../../model/collections.js';
import type { Spec } from '../../../model/kinds/index.js';
import { instanceStoresInput } from '../../../model/kinds/machines/disks.js';
import type { InstanceFields } from '../../../model/kinds/machines/instance.js';
import { primaryOf } from '../../../model/kinds/machines/instance.js';
import { PLAIN_MACHINE } from '../../../model/kinds/machines/machine.js';
import { PERSISTENT_PART } from '../../../model/kinds/machines/spot.js';
import type { TemplateFields } from '../../../model/kinds/pools/template-fields.js';
import { internetOf, type Resource } from '../../../model/snapshot.js';
import { alsoIgnoring } from '../../contract/declaring.js';
import { completing, type Draft, relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { retireesOf } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { tagSpecifications } from '../../contract/tags.js';
import { targetDrained } from '../balancing/keys.js';
import { targetIdsOf } from '../balancing/targets/health.js';
import { settlingToStop } from '../balancing/targets/in-use.js';
import { withUnnamedTargets } from '../balancing/targets/unread.js';
import { hasLostProfile, ignoringIdentity, observeIdentity } from '../identity/users.js';
import { ADDRESS_PART, giveUpAddress, observeAddress, resolveAddress } from '../network/exclusive.js';
import { addressSlots } from '../network/private-addresses.js';
import { isRoutedThrough } from '../network/routes.js';
import { launchFrom } from '../pools/versions.js';
import { DISK_TAGS_PART, tagDiskOfLaunch } from './disk-tags.js';
import { diffDisks, diskPart, needsNewDisks, observeDisks, removeLooseDisks } from './disks.js';
import { drawInstance } from './drawing.js';
import { checkChangedInstance, checkNewInstance, checkUnprotected } from './instance-checks.js';
import {
  detachInterface,
  diffInterfaces,
  interfacePart,
  interfacesAtLaunch,
  needsNewInterfaces,
  networkInput,
  observeInterfaces,
  resolveNetwork,
} from './interfaces.js';
import { changeIpv6Addresses, checkIpv6Addresses, forcedByIpv6, observeIpv6 } from './ipv6.js';
import { instanceComplete, stoppedForGood } from './keys.js';
import { leftOnInstance } from './left-behind.js';
import {
  ignoringSpot,
  machineInput,
  machineOf,
  otherImageLookup,
  resolveMachine,
  showMachine,
  withoutOmittedSettings,
} from './machine.js';
import { cpuToRestore, observeTenancy, tenancyParts, unchangeableIn } from './options.js';
import { awaitState, bringToState, stop } from './power.js';
import { changeInPlace } from './settings.js';
import { cancelRequest, needsOtherRequest, observeSpot, tendRequest } from './spot.js';
import { fixedAddressesOf, ownAddressesOf, type Succession, successionOf } from './succession.js';
import { drainUnlisted } from './unlisted.js';
import { folderFor, removeUserData, storeUserData } from './user-data.js';

type Steps = Drafter<'Instance'>;

/** AWS takes a network either as interfaces or as plain fields, and a launch has to say it as its template does. */
function launchInput(wanted: InstanceFields, steps: Steps) {
  const template = steps.maybe(steps.node.declared?.spec.launchTemplate);
  const hasInterfaces = template && machineOf(template, steps)?.publicIp !== undefined;
  const needsInterfaces =
    (wanted.publicIp ?? wanted.ipv6Addresses ?? wanted.primaryIpv6) !== undefined ||
    interfacesAtLaunch(wanted).length > 0;
  // Every machine field is sent anyway. The template adds only what trueup has no field for.
  const launch =
    template && !template.node && (hasInterfaces || !needsInterfaces) ? launchFrom(template, steps) : undefined;
  const { BlockDeviceMappings: disks = [], ...machine } = machineInput(wanted, steps);
  return {
    MinCount: 1,
    MaxCount: 1,
    LaunchTemplate: launch && { LaunchTemplateId: launch.id, Version: launch.version },
    ...machine,
    BlockDeviceMappings: orNothing([...disks, ...instanceStoresInput(wanted.instanceStores)]),
    ...networkInput(wanted, needsInterfaces || !launch),
    TagSpecifications: tagSpecifications(
      steps.tags,
      'instance',
      'volume',
      ...(primaryOf(wanted) && interfacesAtLaunch(wanted).length === 1 ? [] : (['network-interface'] as const)),
      ...(wanted.persistentSpot ? (['spot-instances-request'] as const) : []),
    ),
  };
}

/** Stops the instance, and takes off it what its successor needs. Its volumes see to themselves. */
function handOver(live: Resource<'Instance'>, steps: Steps): (Draft | undefined)[] {
  const { id, fields, holds } = live;
  const stopped = stop(live, 'stops it before its successor starts', steps, { readies: [stoppedForGood(id)] });
  const interfaces = (steps.node.wanted?.networkInterfaces ?? []).flatMap((one) =>
    one.id && holds.includes(one.id) ? [one.id] : [],
  );
  const address = fields.elasticIp === steps.node.wanted?.elasticIp ? fields.elasticIp : undefined;
  return [
    stopped,
    ...interfaces.map((one) => detachInterface(live, one, steps, { after: [stopped] })),
    address ? giveUpAddress(address, steps, { after: [stopped] }) : undefined,
  ];
}

/** Without a note from its launch, only a running instance with no Elastic IP shows whether it gets an address. */
function observePublicIp({ fields, facts }: Resource<'Instance'>, { publicIp }: InstanceFields): boolean | undefined {
  if (publicIp === undefined) return undefined;
  const isHidden = fields.elasticIp || fields.state === 'stopped';
  return fields.publicIp ?? (isHidden ? publicIp : facts.publicIp !== undefined);
}

function machineFor(spec: Spec<'Instance'>, scope: Scope<'Instance'>) {
  const template = scope.maybe(spec.launchTemplate);
  const given: TemplateFields = (template && machineOf(template, scope)) ?? PLAIN_MACHINE;
  const { networkInterfaces, launchTags, ...base } = given;
  if (networkInterfaces || launchTags)
    scope.warn("An instance takes neither networkInterfaces nor launchTags from the stack's template.");
  return { template, machine: resolveMachine(spec, base, scope) };
}

export const instance: KindDiff<'Instance'> = {
  concerns: ({ graph }) => withUnnamedTargets(graph),
  ownership: ec2Tags,

  // The lookup is only noted in the tags, and `forces` sees to the spot request.
  uncompared: ['imageLookup', 'persistentSpot', 'cpuOfType'],

  expand(declared) {
    const [primary] = declared.spec.networkInterfaces ?? [];
    const hasGroups = primary && ('refersTo' in primary || primary.securityGroups);
    const ofPrimary = ['subnet', 'privateIp', ...(hasGroups ? ['securityGroups'] : [])];
    return alsoIgnoring(ignoringSpot(ignoringIdentity(declared)), 'networkInterfaces', primary ? ofPrimary : []);
  },

  resolve(spec, scope) {
    const { template, machine } = machineFor(spec, scope);
    const network = resolveNetwork(spec, machine.securityGroups, scope);
    if (template?.id && !(machine.image && machine.type) && !scope.graph.inquiry.isBlocked) {
      scope.refuse('/spec/launchTemplate', 'The template has no image or no type.', 'Add what it lacks here.');
    }
    return {
      ...network,
      ...machine,
      securityGroups: network.securityGroups,
      ...(primaryOf(network) && { ipv6Addresses: undefined, primaryIpv6: undefined }),
      elasticIp: resolveAddress(spec.elasticIp, scope),
      sourceDestCheck: spec.sourceDestCheck ?? !isRoutedThrough(scope),
      state: spec.state,
      cpuOfType: cpuToRestore(machine, scope),
    };
  },

  observe(live, wanted, scope) {
    const { id, owner, fields, facts } = live;
    const identity = observeIdentity(fields, wanted, scope.graph);
    const networkInterfaces = observeInterfaces(live, wanted.networkInterfaces);
    const hasSharedPrimary = primaryOf(wanted) && primaryOf({ networkInterfaces });
    const { securityGroups, sourceDestCheck } = hasSharedPrimary ? wanted : fields;
    return {
      ...observeTenancy(live, withoutOmittedSettings(fields, wanted), wanted, scope),
      ...observeIpv6(fields, wanted),
      securityGroups,
      sourceDestCheck,
      ...(!hasLostProfile(identity, facts.profileId, scope) && identity),
      imds: { ...fields.imds, hopLimit: wanted.imds.hopLimit && fields.imds.hopLimit },
      disks: observeDisks(live, wanted.disks, scope),
      privateIp: wanted.privateIp && fields.privateIp,
      networkInterfaces,
      elasticIp: observeAddress(live, wanted, scope),
      publicIp: observePublicIp(live, wanted),
      ...observeSpot(live, wanted, scope),
      // An instance that is being adopted has no notes yet.
      ...(!owner && {
        userData: scope.ask('userData', id) ?? undefined,
        spot: fields.spot && (wanted.spot ?? fields.spot),
        instanceStores: wanted.instanceStores,
      }),
    };
  },

  forces: (live, wanted, scope) => [
    ...(needsNewDisks(live, wanted.disks, scope) ? ['disks'] : []),
    ...(needsNewInterfaces(observeInterfaces(live, wanted.networkInterfaces), wanted.networkInterfaces)
      ? ['networkInterfaces']
      : []),
    ...(needsOtherRequest(live, wanted, scope) ? ['spot'] : []),
    ...unchangeableIn(live, wanted),
    ...forcedByIpv6(live.fields, wanted),
  ],

  // User data is known only by its digest, so even where it is ignored, a successor gets the manifest's.
  inherit(_, wanted, scope) {
    const spec = scope.node.declared?.spec;
    return spec ? { ...wanted, userData: machineFor(spec, scope).machine.userData } : wanted;
  },

  leftBehind: leftOnInstance,

  notes: ({ imageLookup, userData, publicIp, spot, instanceStores }, scope) => ({
    image: imageLookup,
    userData: userData && `${userData.size}.${userData.digest}`,
    s3: folderFor(userData, scope, scope.node.current),
    publicIp: publicIp?.toString(),
    spot,
    stores: instanceStores?.join().replaceAll('/dev/', ''),
  }),

  parts: (wanted, scope) => [
    ...wanted.disks.filter(({ device }) => device !== 'root').map(diskPart),
    ...wanted.networkInterfaces.map(interfacePart),
    ...(wanted.elasticIp ? [ADDRESS_PART] : []),
    ...(wanted.disks.some(({ tags }) => tags) ? [DISK_TAGS_PART] : []),
    ...(wanted.persistentSpot ? [PERSISTENT_PART] : []),
    ...tenancyParts(wanted, scope),
  ],

  create(wanted, steps) {
    checkNewInstance(wanted, steps);
    checkIpv6Addresses(wanted, steps);
    const retirees = retireesOf(steps.node).map((old) => ({ id: old.id, order: successionOf(old, steps.graph) }));
    const idsThat = (order: Succession) => retirees.filter((old) => old.order === order).map(({ id }) => id);
    // One that is to be stopped gets its stop protection afterwards.
    const stopProtection = wanted.stopProtection && wanted.state === 'running';
    steps.call('launch', 'ec2:RunInstances', launchInput({ ...wanted, stopProtection }, steps), {
      produces: steps.id,
      stage: retirees.every(({ order }) => order === 'launch first') ? 'join' : undefined,
      uses: [internetOf(wanted.vpc), ...idsThat('stop first').map(stoppedForGood)],
      occupies: [...idsThat('terminate first'), ...addressSlots(wanted.vpc, fixedAddressesOf(wanted))],
      takes: [primaryOf(wanted)].filter(isDefined),
    });
    if (wanted.userData?.s3 && !wanted.role && !wanted.instanceProfile)
      steps.warn('It fetches its user data from S3, and has no role or instanceProfile to do that with.');
    const sourceDestCheck = primaryOf(wanted) ? wanted.sourceDestCheck : true;
    return {
      ipv6Addresses: wanted.ipv6Addresses,
      primaryIpv6: wanted.primaryIpv6,
      networkInterfaces: interfacesAtLaunch(wanted),
      elasticIp: undefined,
      sourceDestCheck,
      stopProtection,
      state: 'running',
    };
  },

  update(existing, wanted, steps) {
    const { live, node } = steps;
    if (live) checkChangedInstance(live, existing, wanted, steps);
    const isLeftAsFound = live && !node.predecessor && node.declared?.spec.lifecycle.ignore.includes('userData');
    if (!isLeftAsFound) storeUserData(wanted.userData, steps, { after: live ? [] : [...steps.drafts] });
    const ready = steps.changing('state', () => bringToState(existing, wanted, steps));
    changeInPlace(existing, wanted, steps, ready);
    diffInterfaces(existing, wanted, steps, ready);
    if (live)
      changeIpv6Addresses(
        { id: live.facts.interfaces[0]?.id, addresses: live.facts.ipv6 },
        existing,
        wanted,
        steps,
        ready,
      );
    if (live) steps.changing('disks', () => diffDisks(live, wanted.disks, steps, ready));
    else for (const disk of wanted.disks) tagDiskOfLaunch(disk, steps, ready);
    if (live) tendRequest(live, wanted, steps);
    for (const draft of steps.drafts) relate(draft, { readies: [instanceComplete(steps.id)] });
  },

  delete(live, steps) {
    const { id, isGoing, fields } = live;
    if (!isGoing) checkUnprotected(live, 'terminate', steps);
    const succession = successionOf(live, steps.graph);
    const isFirst = succession === 'terminate first';
    // AWS lets an instance go whatever points at it, and one that goes first cannot wait for that to move.
    const last = { deletes: [id], stage: 'leave' as const, gatedBy: [instanceComplete(steps.node.id)] };
    const order = {
      uses: targetIdsOf(live).map(targetDrained),
      settles: settlingToStop(live, steps),
      ...(!isFirst && last),
    };
    const unserved = drainUnlisted(live, succession !== 'launch first', steps);
    const after = [
      ...(succession === 'stop first' ? handOver(live, steps) : []),
      ...removeUserData(live, steps, order),
      ...removeLooseDisks(live, steps),
    ];
    const hazards = {
      'data-loss': `terminates ${id}, with the disks that go with it`,
      downtime: (isFirst && fields.state === 'running' && 'terminates it before its successor starts') || unserved,
    };
    const cancelled = cancelRequest(live, steps, isGoing ? {} : { ...order, after });
    const ending = { ...order, after: [...after, cancelled], hazards };
    const terminated = isGoing
      ? undefined
      : steps.call('terminate', 'ec2:TerminateInstances', { InstanceIds: [id] }, ending);
    const frees = addressSlots(fields.vpc, ownAddressesOf(live, steps.graph));
    awaitState('terminated', steps, { ...completing(terminated ?? cancelled), frees });
  },

  reason: otherImageLookup,

  show: (fields) => ({
    ...showMachine(fields),
    ...(primaryOf(fields) && { sourceDestCheck: undefined }),
    networkInterfaces: fields.networkInterfaces.map(
      ({ index, id, subnet, privateIp, securityGroups = [] }) =>
        `${index}: ${id ?? [subnet, privateIp, ...securityGroups].filter(Boolean).join(', ')}`,
    ),
  }),
  hidden: ['vpc'],
  ordered: /^instanceStores$/,

  draw: drawInstance,
};
