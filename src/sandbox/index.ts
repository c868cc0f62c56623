export type { SandboxOptions } from './cloud.js';
export { awsError, SandboxUnsupported } from './errors.js';
export type { Inventory } from './inventory.js';
export type { Service } from './request.js';
export { type Interceptor, Sandbox, type SandboxCall } from './sandbox.js';
export type { SavedSandbox } from './saved.js';
export type { SandboxState, TargetMatch } from './state.js';
export { SECONDS } from './timings.js';
