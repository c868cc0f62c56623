/** What changes on an instance while it runs. */
import { differs } from '../../../model/json.js';
import type { InstanceFields } from '../../../model/kinds/machines/instance.js';
import { outputOf } from '../../../model/placeholder.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { moveAddress } from '../network/exclusive.js';
import { metadataInput, profileInput } from './input.js';

type Steps = Drafter<'Instance'>;

function changeProfile(
  existing: string | undefined,
  wanted: string | undefined,
  steps: Steps,
  after: (Draft | undefined)[],
): void {
  const AssociationId = (existing && steps.ask('profileAssociation', steps.id)) || undefined;
  if (!wanted) {
    steps.call('drop the instance profile', 'ec2:DisassociateIamInstanceProfile', { AssociationId }, { after });
    return;
  }
  const summary = `use the instance profile ${wanted}`;
  const IamInstanceProfile = profileInput(wanted);
  // AWS swaps a profile only on a running instance.
  if (AssociationId && steps.node.wanted?.state === 'running') {
    steps.call(summary, 'ec2:ReplaceIamInstanceProfileAssociation', { AssociationId, IamInstanceProfile }, { after });
    return;
  }
  if (AssociationId) changeProfile(existing, undefined, steps, after);
  const dropped = AssociationId ? steps.drafts.at(-1) : undefined;
  steps.call(
    summary,
    'ec2:AssociateIamInstanceProfile',
    { InstanceId: steps.id, IamInstanceProfile },
    { after: [...after, dropped] },
  );
}

export function changeSettings(
  existing: InstanceFields,
  wanted: InstanceFields,
  steps: Steps,
  ready: Draft | undefined,
): void {
  const { id: InstanceId, live } = steps;
  const after = [ready];
  if (existing.instanceProfile !== wanted.instanceProfile)
    changeProfile(existing.instanceProfile, wanted.instanceProfile, steps, after);
  if (existing.monitoring !== wanted.monitoring) {
    const call = wanted.monitoring ? 'ec2:MonitorInstances' : 'ec2:UnmonitorInstances';
    steps.call(
      `turn detailed monitoring ${wanted.monitoring ? 'on' : 'off'}`,
      call,
      { InstanceIds: [InstanceId] },
      { after },
    );
  }
  if (differs(existing.imds, wanted.imds)) {
    steps.call(
      'set the metadata options',
      'ec2:ModifyInstanceMetadataOptions',
      { InstanceId, ...metadataInput(wanted.imds) },
      { after },
    );
  }

  // With several interfaces, AWS has to be told which one is meant.
  const hasSeveral = (live?.facts.interfaces.length ?? 1) > 1 || wanted.networkInterfaces.length > 0;
  const NetworkInterfaceId = live?.facts.interfaces[0]?.id ?? outputOf(InstanceId, 'interface');
  if (existing.sourceDestCheck !== wanted.sourceDestCheck) {
    const summary = `turn the source/destination check ${wanted.sourceDestCheck ? 'on' : 'off'}`;
    const SourceDestCheck = { Value: wanted.sourceDestCheck };
    const relations = { after, readies: wanted.sourceDestCheck ? [] : [InstanceId] };
    if (hasSeveral)
      steps.call(summary, 'ec2:ModifyNetworkInterfaceAttribute', { NetworkInterfaceId, SourceDestCheck }, relations);
    else steps.call(summary, 'ec2:ModifyInstanceAttribute', { InstanceId, SourceDestCheck }, relations);
  }
  const holder = hasSeveral ? { NetworkInterfaceId } : { InstanceId };
  const association = live?.facts.addressAssociation;
  moveAddress(
    { existing: existing.elasticIp, wanted: wanted.elasticIp, association, vpc: wanted.vpc, holder },
    steps,
    ready,
  );
}
