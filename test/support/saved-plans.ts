import { savePlan } from '../../src/model/saved-plan.js';
import { makePlan } from '../../src/workflows/plan.js';
import { applyPlanFile, readPlanFile } from '../../src/workflows/saved-plan.js';
import { openSession } from '../../src/workflows/session.js';
import { jsonFile } from './command.js';

/** Plans, and gives the file in which the plan is saved. */
export async function saved(account, stack, options = {}) {
  const session = await account.session(stack);
  const { plan, snapshot } = await makePlan(session, options);
  return jsonFile(savePlan(plan, session.desired, options, snapshot));
}

export async function applySaved({ sandbox }, file, options = {}) {
  const planFile = await readPlanFile(file, options);
  const session = await openSession(planFile.manifests, { emulator: sandbox });
  return applyPlanFile(session, planFile, { review() {}, ...options });
}
