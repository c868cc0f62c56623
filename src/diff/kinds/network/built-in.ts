/** A VPC's default group and main table can be adopted and edited, but AWS deletes them only with the VPC. */
import type { Drafter } from '../../contract/drafter.js';

/** `role` is what the resource is to its VPC, such as "main table". */
const describeBuiltIn = (role: string, { id }: Drafter) =>
  `${id} is its VPC's ${role}, which AWS deletes only with the VPC.`;

export function warnOfAdopting(role: string, steps: Drafter): void {
  if (steps.live?.owner || steps.node.declared?.spec.lifecycle.onRemove === 'retain') return;
  steps.warn(`${describeBuiltIn(role, steps)} Give it lifecycle.onRemove: retain, or its removal will be refused.`);
}

export function refuseDeleting(role: string, steps: Drafter): void {
  const fix = 'Release it first: apply its document with lifecycle.onRemove: retain, and then remove the document.';
  steps.refuse('', describeBuiltIn(role, steps), fix);
}
