import { controllerOf, describeManagement } from '../../model/managers.js';
import type { Tags } from '../../model/tags.js';

export { controllerOf };

/** What to tell someone who imports a resource that another tool manages. */
export function describeManager(tags: Tags): string | undefined {
  const key = controllerOf(tags);
  const management = describeManagement(tags) ?? (key && `A Kubernetes controller manages it (${key}=${tags[key]})`);
  if (!management) return undefined;
  return 'aws:cloudformation:stack-name' in tags
    ? `${management}. Remove it there first, with DeletionPolicy: Retain.`
    : `${management}, and the two would undo each other's changes.`;
}
