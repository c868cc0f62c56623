/** What changes on an instance while it runs. */

import type { InstanceFields } from '../../../model/kinds/machines/instance.js';
import { outputOf } from '../../../model/placeholder.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { changeSettings } from '../../contract/settings.js';
import { type Identity, profileInput, rolesLeftBy } from '../identity/users.js';
import { type Addressee, moveAddress } from '../network/exclusive.js';

type Steps = Drafter<'Instance'>;

function changeProfile(existing: Identity, wanted: Identity, steps: Steps, ready?: Draft): void {
  const AssociationId = (profileInput(existing) && steps.ask('profileAssociation', steps.id)) || undefined;
  const relations = { after: [ready], releases: rolesLeftBy(wanted, steps.graph) };
  const drop = () =>
    steps.call('drop the instance profile', 'ec2:DisassociateIamInstanceProfile', { AssociationId }, relations);
  const IamInstanceProfile = profileInput(wanted);
  if (!IamInstanceProfile) {
    drop();
    return;
  }
  const summary = `use ${wanted.role ? steps.label(wanted.role) : `the instance profile ${wanted.instanceProfile}`}`;
  // AWS swaps a profile only on a running instance.
  if (AssociationId && steps.node.wanted?.state === 'running') {
    steps.call(summary, 'ec2:ReplaceIamInstanceProfileAssociation', { AssociationId, IamInstanceProfile }, relations);
    return;
  }
  const dropped = AssociationId ? drop() : undefined;
  const input = { InstanceId: steps.id, IamInstanceProfile };
  steps.call(summary, 'ec2:AssociateIamInstanceProfile', input, { after: [ready, dropped] });
}

function setMonitoring(isOn: boolean, steps: Steps, ready?: Draft): void {
  const call = isOn ? 'ec2:MonitorInstances' : 'ec2:UnmonitorInstances';
  steps.call(`turn detailed monitoring ${isOn ? 'on' : 'off'}`, call, { InstanceIds: [steps.id] }, { after: [ready] });
}

/** A route through the instance or the interface waits until the check is off. */
export function setSourceDestCheck(target: Addressee, Value: boolean, steps: Drafter, ready?: Draft): void {
  const summary = `turn the source/destination check ${Value ? 'on' : 'off'}`;
  const input = { ...target, SourceDestCheck: { Value } };
  const relations = { after: [ready], readies: Value ? [] : [steps.id] };
  if ('InstanceId' in input) steps.call(summary, 'ec2:ModifyInstanceAttribute', input, relations);
  else steps.call(summary, 'ec2:ModifyNetworkInterfaceAttribute', input, relations);
}

/** `ready` is the step after which the instance is running or stopped, and so takes changes. */
export function changeInPlace(existing: InstanceFields, wanted: InstanceFields, steps: Steps, ready?: Draft): void {
  const { id: InstanceId, live } = steps;
  const { role, instanceProfile, monitoring, sourceDestCheck } = wanted;
  if (existing.role !== role || existing.instanceProfile !== instanceProfile)
    steps.changing(['role', 'instanceProfile'], () => changeProfile(existing, wanted, steps, ready));
  if (existing.monitoring !== monitoring) steps.changing('monitoring', () => setMonitoring(monitoring, steps, ready));
  changeSettings(existing, wanted, steps, { after: [ready] });

  // With several interfaces, AWS has to be told which one is meant.
  const hasSeveral = (live?.facts.interfaces.length ?? 1) > 1 || wanted.networkInterfaces.length > 0;
  const NetworkInterfaceId = live?.facts.interfaces[0]?.id ?? outputOf(InstanceId, 'interface');
  const holder = hasSeveral ? { NetworkInterfaceId } : { InstanceId };
  if (existing.sourceDestCheck !== sourceDestCheck)
    steps.changing('sourceDestCheck', () => setSourceDestCheck(holder, sourceDestCheck, steps, ready));
  steps.changing('elasticIp', () => moveAddress(existing.elasticIp, wanted, holder, steps, ready));
}
