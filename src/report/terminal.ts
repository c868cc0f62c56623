import picocolors from 'picocolors';

export type Colors = ReturnType<typeof picocolors.createColors>;

export const colorsFor = (isEnabled: boolean): Colors => picocolors.createColors(isEnabled);

export const PLAIN = colorsFor(false);

/** Text from a manifest or from AWS, with whatever a terminal would act on spelled out. */
export const inert = (text: string): string =>
  text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export const clip = (text: string, longest: number): string =>
  text.length > longest ? `${text.slice(0, longest - 1).replace(/\p{Surrogate}$/u, '')}…` : text;

export const heading = ({ stack, account, region }: { stack: string; account: string; region: string }): string =>
  inert(`Stack ${stack}, account ${account}, ${region}`);

/** Joins lines into paragraphs, leaving out the empty ones. */
export const paragraphs = (...blocks: string[][]): string =>
  `${blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;

/** A paragraph of indented lines under a title. With no lines, it is empty. */
export const section = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? [title, ...lines.map((line) => `  ${inert(line)}`)] : [];

export const widthOf = (texts: string[]): number => texts.reduce((widest, { length }) => Math.max(widest, length), 0);

export const renderJson = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;
