import { KIND_NAMES } from '../address.js';
import { settingsOfKind } from '../kinds/index.js';
import type { SdkCall, Service } from '../sdk.js';
import type { Grant, Need } from './grant.js';
import { IMPLIED_READS, READS } from './reads.js';
import { WRITES } from './writes.js';

const grantFor = (need: Need, on: Grant['on'], call: SdkCall | undefined): Grant[] =>
  call ? [{ service: call.split(':')[0] as Service, needs: [need], on, calls: [call], besides: [] }] : [];

/** As a rule, a setting's own calls are granted whether or not a manifest gives it, since deleting its line takes them too. */
const SETTINGS = KIND_NAMES.flatMap((kind) =>
  settingsOfKind(kind).flatMap(([name, { aws }]) => {
    const need: Need = aws.isGrantedIfGiven ? `${kind} with ${name}` : kind;
    return [...grantFor(need, 'read', aws.read?.call), ...grantFor(need, 'owned', aws.write?.call)];
  }),
);

/** Every call that trueup sends and IAM judges. The SDK's exports in `aws/services` are generated from this. */
export const SENT: Grant[] = [...READS, ...WRITES, ...SETTINGS];

export const GRANTS: Grant[] = [...SENT, ...IMPLIED_READS];
