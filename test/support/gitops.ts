import { readFileSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { TrueupError } from '../../src/model/problem.js';
import { savePlan } from '../../src/model/saved-plan.js';
import { makePlan } from '../../src/workflows/plan.js';
import { applyPlanFile, readPlanFile } from '../../src/workflows/saved-plan.js';
import { openSession } from '../../src/workflows/session.js';
import { Account } from './account.js';
import { scratchFile } from './command.js';
import { firstService } from './stack.js';

let running: Promise<Account> | undefined;

/** An account in which the first service runs, for this test alone. */
export async function serving() {
  running ??= Account.running(firstService);
  return (await running).copy();
}

export const jsonFile = (value) => scratchFile('stored.json', JSON.stringify(value));

export const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** The message of the expected failure. */
export async function failureOf(work) {
  const error = await work.then(
    () => undefined,
    (thrown) => thrown,
  );
  assert.instance(error, TrueupError, `expected a clear error, got ${error?.stack ?? 'none'}`);
  return error.message;
}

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

export const openPort = ({ sandbox }, GroupId, port, action = 'AuthorizeSecurityGroupIngress') =>
  sandbox.call('ec2', action, {
    GroupId,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp: '10.9.0.0/16' }] }],
  });
