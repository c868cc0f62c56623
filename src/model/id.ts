/**
 * What AWS knows a resource by, or a placeholder for that. Plain text is no `Id`, so neither an empty string nor a
 * misspelt key can pass for one.
 */
export type Id = string;

/** For the few places where an id enters other than in a reply: a manifest, a tag, or a name that serves as an id. */
export const asId = (text: string) => text as Id;

/** Stands in for an id while a question is open, or once a reference has been refused. No plan ever holds it. */
export const BLANK = asId('');
