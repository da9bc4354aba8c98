// Text that the CDK or CloudFormation would replace with something else. Kafka allows all of it in a group's id.

/** Each alternative matches only the one character that has to be escaped. */
const SYNTAX = new RegExp(
  [
    // CloudFormation's dynamic reference. Its closing braces may come from a dashboard's JSON.
    /(?<=\{)\{(?=resolve:)/,
    // The CDK's tokens for a string and for a list.
    /(?<=[$#])\{(?=Token\[[\w:.-]+\]\})/,
    // Its token for a number, once that is in a string.
    /(?<=-1\.\d{10,16}e)\+(?=289)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** Replaces one character of each such piece. Any other text comes back as it is. */
export function escapeTemplateSyntax(text: string, replace: (letter: string) => string): string {
  return text.replace(SYNTAX, replace);
}

/** For text that people read. As in JSON, `\u007b` is a brace. */
export function templateText(text: string): string {
  const escaped = (letter: string): string => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  // CloudFormation hands a template back with `?` for whatever is not ASCII, which a diff would show as a change.
  return escapeTemplateSyntax(text.replace(/[^ -~]/g, escaped), escaped);
}
