import { KIND_NAMES } from './address.js';
import { sortedSet } from './collections.js';
import { type Declared, type Desired, REGION_PATTERN, resourceName } from './desired.js';
import { looksLikeId } from './id.js';
import { stringsIn } from './json.js';
import type { Plan } from './plan.js';
import type { Snapshot } from './snapshot.js';
import { checksumOf, type Format, ifPresent, withFields } from './stored.js';
import { list, oneOf, text } from './values.js';

export const SAVED_PLAN: Format = { noun: 'saved plan', version: 1, fix: 'Make another with "trueup plan --out".' };

/** How the manifests differ from those of an earlier commit. */
export interface Changed {
  /** Of the documents that were added, edited or removed. */
  addresses: string[];
  /** The edited and the removed resources, as they were. */
  former: Declared[];
}

/** The flags that steer a plan. */
export interface Steering {
  only?: readonly string[] | undefined;
  /** What `--since` found. */
  changed?: Changed | undefined;
  replace?: readonly string[] | undefined;
  upgradeImages?: boolean | undefined;
  /** Move all traffic to a canary as soon as it is healthy. */
  skipCanary?: boolean | undefined;
  /** Of those in `rollout.alarms`, the ones that are not to hold a deploy up. */
  ignoreAlarm?: readonly string[] | undefined;
}

/** Picks the flags by name, so that an edited file cannot bring in another option, such as `destroy`. */
export const steeringOf = ({ only, changed, replace, upgradeImages, skipCanary, ignoreAlarm }: Steering): Steering => ({
  only,
  changed,
  replace,
  upgradeImages,
  skipCanary,
  ignoreAlarm,
});

/** A plan, and all that is needed to make it again. `desired` holds user data. */
export interface SavedPlan {
  formatVersion: number;
  /** Covers the other fields. A checksum finds damage, and is no signature. */
  checksum: string;
  plan: Plan;
  desired: Desired;
  options: Steering;
  /** The ids that existed when the plan was made. Any other id may be the work of a partial run of this plan. */
  existing: string[];
}

export function savePlan(plan: Plan, desired: Desired, steering: Steering, { resources }: Snapshot): SavedPlan {
  const existing = sortedSet(
    Object.values(resources).flatMap(({ id, facts }) => [id, ...stringsIn(facts).filter(looksLikeId)]),
  );
  const content = { plan, desired, options: steeringOf(steering), existing };
  const formatVersion = SAVED_PLAN.version;
  return { formatVersion, checksum: checksumOf({ formatVersion, ...content }), ...content };
}

const texts = list(text());
const region = text({ pattern: REGION_PATTERN });
const resources = list(withFields({ kind: oneOf(...KIND_NAMES), name: text(), address: text(), spec: withFields({}) }));
const party = withFields({ text: text(), references: list(withFields({ refersTo: oneOf(...KIND_NAMES) })) });
const accessRules = list(withFields({ from: party, to: party, traffic: list(withFields({ protocol: text() })) }));

export const savedPlanSchema = withFields({
  plan: withFields({
    stack: resourceName,
    account: text(),
    region,
    steps: list(withFields({ address: text(), input: withFields({}), produces: ifPresent(text()) })),
  }),
  desired: withFields({
    stack: withFields({ account: ifPresent(text()), region: ifPresent(region), environment: ifPresent(text()) }),
    resources,
    access: ifPresent(list(withFields({ address: text(), must: accessRules, never: accessRules }))),
  }),
  options: withFields({
    only: ifPresent(texts),
    changed: ifPresent(withFields({ addresses: texts, former: resources })),
    replace: ifPresent(texts),
    ignoreAlarm: ifPresent(texts),
  }),
  existing: texts,
});
