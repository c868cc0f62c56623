import type { Kind } from './address.js';
import type { Declared, Desired } from './desired.js';
import { MODELS } from './kinds/index.js';
import type { Problem } from './problem.js';

const warningsOf = <K extends Kind>({ kind, address, spec }: Declared<K>): Problem[] =>
  (MODELS[kind].warnings?.(spec) ?? []).map((warning) => ({ ...warning, address }));

/** What the manifests say that is valid, and probably a mistake. */
export const manifestWarnings = ({ resources, warnings = [] }: Desired): Problem[] => [
  ...warnings,
  ...resources.flatMap(warningsOf),
];
