// HTML in which whatever is interpolated is text, unless it is already Markup.

import { printable } from '../../wording/quoting';

export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

/** Attribute values must be in double quotes. A template's line breaks and indentation are dropped. */
export function html(template: TemplateStringsArray, ...values: Content[]): Markup {
  const parts = template.map((part, index) => part.replace(/\n\s*/g, '') + render(values[index]));
  return new Markup(parts.join(''));
}

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === undefined || content === false) return '';
  if (typeof content === 'object') return content.map(render).join('');
  return printable(String(content)).replace(/[&<>"']/g, (letter) => `&#${letter.charCodeAt(0)};`);
}
