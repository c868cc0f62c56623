/** Far above real use: past these, input is a mistake or an attack, and is refused before it uses much time or memory. */
export const LIMITS = {
  fileBytes: 8 * 1024 * 1024,
  files: 20_000,
  depth: 50,
  /** Values in one file once aliases are expanded. A long text counts once for every 64 characters. */
  values: 500_000,
  documentValues: 50_000,
  resources: 20_000,
  /** Security group rules in a stack, one for each port and peer. */
  rules: 100_000,
  /** A run stops looking after this many problems. */
  problems: 200,
};
