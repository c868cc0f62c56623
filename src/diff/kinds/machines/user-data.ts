/** User data on its way to AWS. It appears in steps only as a placeholder. */
import { digest } from '../../../model/json.js';
import { fingerprint, folderIn, splitS3Url, type UserData } from '../../../model/kinds/machines/user-data.js';
import { notesOf } from '../../../model/ownership.js';
import { asBytes, secretPlaceholder } from '../../../model/placeholder.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { type Graph, isDeclared } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';
import { nextGeneration } from '../../contract/tags.js';

export function keepSecret(
  { base64, ...userData }: UserData & { base64: string },
  { graph }: Scope,
): UserData | undefined {
  graph.inquiry.secrets.set(secretPlaceholder(userData.digest), base64);
  return userData.size > 0 ? userData : undefined;
}

const recordedFolders = ({ inquiry }: Graph) =>
  new Set(Object.values(inquiry.snapshot.resources).map(({ tags }) => folderIn(tags)));

/** Each generation has a folder of its own, which its tags record and which goes with it. */
export function folderFor(
  userData: UserData | undefined,
  { graph, node }: Scope,
  live: Resource | undefined,
): string | undefined {
  const recorded = live && notesOf(live.tags).s3;
  if (recorded || !userData?.s3 || !isDeclared(node)) return recorded;
  const { account, region } = graph.inquiry.snapshot;
  // A resource that has been renamed keeps the folder of its former address.
  for (let generation = nextGeneration(node); ; generation++) {
    const folder = `${userData.s3}/trueup-${digest([account, region, graph.desired.stack.name, node.address, generation])}/`;
    if (!graph.index(recordedFolders).has(folder)) return folder;
  }
}

/** The object may be stored a moment after the launch, so the script keeps trying. The URL needs no quoting. */
const bootstrap = (url: string, region: string) =>
  Buffer.from(`#!/bin/sh
set -e
umask 077
file=/var/lib/trueup-user-data
tries=0
until aws s3 cp --only-show-errors --region '${region}' '${url}' "$file"; do
  tries=$((tries + 1))
  [ "$tries" -lt 120 ]
  sleep 5
done
chmod u+x "$file"
umask 022
exec "$file"
`);

/** What the machine itself is given. */
function delivered(userData: UserData, folder: string | undefined, { graph }: Scope): UserData {
  if (!userData.s3) return userData;
  const script = bootstrap(folder + userData.digest, graph.inquiry.snapshot.region);
  const result = fingerprint(script);
  graph.inquiry.secrets.set(secretPlaceholder(result.digest), script.toString('base64'));
  return result;
}

export const isDelivered = (found: UserData | undefined, wanted: UserData, live: Resource, scope: Scope): boolean =>
  found?.digest === delivered(wanted, notesOf(live.tags).s3, scope).digest;

export const userDataInput = (userData: UserData | undefined, steps: Drafter): string | undefined =>
  userData && secretPlaceholder(delivered(userData, folderFor(userData, steps, steps.live), steps).digest);

export function storeUserData(userData: UserData | undefined, steps: Drafter, relations: Relations): Draft | undefined {
  const folder = userData?.s3 && folderFor(userData, steps, steps.live);
  if (!folder) return undefined;
  const url = folder + userData.digest;
  const stored = steps.ask('folder', folder);
  if (stored === null)
    steps.refuse('/spec/userData', `There is no bucket ${splitS3Url(url).Bucket}.`, 'Create it, or name another.');
  if (stored?.includes(url)) return undefined;
  const input = { ...splitS3Url(url), Body: asBytes(secretPlaceholder(userData.digest)) };
  return steps.call('store the user data in S3', 's3:PutObject', input, relations);
}

/** To go before the resource does, since only its tags say where the objects are. */
export function removeUserData({ tags }: Resource, steps: Drafter, relations: Relations): Draft[] {
  const folder = folderIn(tags);
  const isShared = steps.node.current && folderIn(steps.node.current.tags) === folder;
  if (!folder || isShared) return [];
  return (steps.ask('folder', folder) ?? []).map((url) =>
    steps.call('delete the user data from S3', 's3:DeleteObject', splitS3Url(url), { ...relations }),
  );
}
