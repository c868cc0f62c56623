import { stackNames } from '../../src/model/desired.js';
import { policyFor } from '../../src/model/iam/policy.js';

/** For `sandbox.options.policy`, in a test that has no manifests to print a policy from. */
export const ADMINISTRATOR = { Statement: { Effect: 'Allow', Action: '*', Resource: '*' } };

const printed = new WeakMap();

/** The statements that `iam-policy` prints, and the policies made of them so far, which the sandbox has indexed. */
function printedFor(desired) {
  if (!printed.has(desired)) printed.set(desired, { statements: policyFor(desired).Statement, policies: new Map() });
  return printed.get(desired);
}

/** Each stack's IAM role, kept as the docs say: widened before an apply, and narrowed only once one is complete. */
export class Role {
  constructor(private readonly statements = new Map()) {}

  copy() {
    return new Role(new Map(this.statements));
  }

  policyFor(desired) {
    const { statements, policies } = printedFor(desired);
    const held = stackNames(desired.stack).map((name) => [name, JSON.stringify(this.statements.get(name) ?? [])]);
    const key = held.join();
    if (!policies.has(key)) {
      // What the stack needed under its former name, it needs under the new one until the apply is complete.
      const earlier = held.flatMap(([name, text]) => [text, text.replaceAll(`"${name}"`, `"${desired.stack.name}"`)]);
      const all = [...statements, ...[...new Set(earlier)].flatMap((text) => JSON.parse(text))];
      policies.set(key, { Statement: [...new Map(all.map((one) => [JSON.stringify(one), one])).values()] });
    }
    return policies.get(key);
  }

  widen(desired) {
    this.statements.set(desired.stack.name, this.policyFor(desired).Statement);
  }

  narrow(desired) {
    this.statements.set(desired.stack.name, printedFor(desired).statements);
  }
}
