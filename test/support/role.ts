import { stackNames } from '../../src/model/desired.js';
import { policyFor } from '../../src/model/iam/policy.js';

/** For `sandbox.options.policy`, in a test that has no manifests to print a policy from. */
export const ADMINISTRATOR = { Statement: { Effect: 'Allow', Action: '*', Resource: '*' } };

/** The sandbox as an emulator whose clients are held to this policy, while others keep theirs. */
export const underPolicy = (sandbox, policy) => ({
  region: sandbox.region,
  clock: sandbox.clock,
  attach: (service, client) => sandbox.attach(service, client, policy),
});

/** Each stack's IAM role, kept as the docs say: widened before an apply, and narrowed only once one is complete. */
export class Role {
  constructor(private readonly statements = new Map()) {}

  copy() {
    return new Role(new Map(this.statements));
  }

  policyFor(desired) {
    // What the stack needed under its former name, it needs under the new one until the apply is complete.
    const renamed = (name, statements) =>
      JSON.parse(JSON.stringify(statements).replaceAll(`"${name}"`, `"${desired.stack.name}"`));
    const earlier = stackNames(desired.stack).flatMap((name) => {
      const statements = this.statements.get(name) ?? [];
      return [...statements, ...renamed(name, statements)];
    });
    const all = [...policyFor(desired).Statement, ...earlier];
    return { Statement: [...new Map(all.map((statement) => [JSON.stringify(statement), statement])).values()] };
  }

  widen(desired) {
    this.statements.set(desired.stack.name, this.policyFor(desired).Statement);
  }

  narrow(desired) {
    this.statements.set(desired.stack.name, policyFor(desired).Statement);
  }
}
