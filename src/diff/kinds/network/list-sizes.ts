import { isPrefixList } from '../../../model/id.js';
import { familyOf } from '../../../model/kinds/network/prefix-list.js';
import type { PrefixList } from '../../../model/kinds/security/rules.js';
import type { Scope } from '../../contract/scope.js';

/** What a peer or a destination counts as, once the plan has run. Undefined for what is no prefix list, or is unknown. */
export function sizeOfList(id: string, scope: Scope): PrefixList | undefined {
  if (!isPrefixList(id)) return undefined;
  const node = scope.graph.withId<'PrefixList'>(id);
  if (node?.id !== id || !node.wanted) return scope.check('prefixList', id) ?? undefined;
  const family = familyOf(node.wanted.entries) ?? (node.current ?? node.predecessor)?.facts.family;
  return { isIpv6: family === 'IPv6', weight: node.wanted.maxEntries };
}
