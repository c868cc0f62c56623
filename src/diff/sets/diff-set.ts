interface SetDiff<Existing, Wanted> {
  added: Wanted[];
  removed: Existing[];
  /** The members on both sides, whether or not they differ beyond their key. */
  kept: { existing: Existing; wanted: Wanted }[];
}

/** Compares two sets whose members are told apart by `key`. Each list keeps the order of its side. */
export function diffSet<Member, Existing extends Member = Member, Wanted extends Member = Member>(
  existing: readonly Existing[],
  wanted: readonly Wanted[],
  key: (member: Member) => unknown = (member) => member,
): SetDiff<Existing, Wanted> {
  const unmatched = new Map(existing.toReversed().map((member) => [key(member), member]));
  const result: SetDiff<Existing, Wanted> = { added: [], removed: [], kept: [] };
  for (const member of wanted) {
    const match = unmatched.get(key(member));
    unmatched.delete(key(member));
    if (match === undefined) result.added.push(member);
    else result.kept.push({ existing: match, wanted: member });
  }
  const matched = new Set(result.kept.map((pair) => pair.existing));
  result.removed = existing.filter((member) => !matched.has(member));
  return result;
}

/** The entries of `wanted` that `existing` lacks or has otherwise. */
export const changedEntries = (existing: Record<string, string>, wanted: Record<string, string>) =>
  Object.fromEntries(Object.entries(wanted).filter(([key, value]) => existing[key] !== value));
