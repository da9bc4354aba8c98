// Names that the construct and the functions must agree on.

import { createHash } from 'node:crypto';
import type { Config, Rule } from './config';
import { escapeTemplateSyntax } from './template-syntax';

/** CloudWatch takes 1,024 characters in a dimension value, but alarms and the CDK take 255. */
const MAX_NAME = 255;

/**
 * CloudWatch takes only printable ASCII, and fails a whole request over one bad value. Other bytes are
 * percent-encoded, as are `%`, `~` and outer spaces, so that distinct texts stay distinct.
 */
export function dimensionValue(text: string, limit: number = MAX_NAME): string {
  return fitted(printableAscii(text), text, limit);
}

/**
 * The same for a name that also stands in a template, where the CDK and CloudFormation must find nothing to replace.
 * The table's keys are made with `dimensionValue`, which therefore cannot change.
 */
export function templateName(text: string, limit: number = MAX_NAME): string {
  const plain = dimensionValue(text, limit);
  if (escapeTemplateSyntax(plain, percentEncoded) === plain) return plain;
  return fitted(escapeTemplateSyntax(printableAscii(text), percentEncoded), text, limit);
}

function printableAscii(text: string): string {
  return text.replace(/[^ -$&-}]|^ | $/gu, percentEncoded);
}

function percentEncoded(letter: string): string {
  return Buffer.from(letter).toString('hex').toUpperCase().replace(/../g, '%$&');
}

function fitted(escaped: string, text: string, limit: number): string {
  if (escaped.length > 0 && escaped.length <= limit) return escaped;
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 24);
  return `${escaped.slice(0, limit - hash.length - 1)}~${hash}`;
}

export function groupDimensions(cluster: string, group: string): Record<string, string> {
  return { Cluster: dimensionValue(cluster), Group: templateName(group) };
}

/** What a rule's alarms watch: the group that it names, or a pattern's worst values. */
export function ruleDimensions(rule: Rule): Record<string, string> {
  return rule.pattern
    ? { Cluster: dimensionValue(rule.cluster), Rule: templateName(rule.match) }
    : groupDimensions(rule.cluster, rule.match);
}

export const RULE_ALARMS = ['LagGrowth', 'Severity'] as const;

export function alarmName(config: Pick<Config, 'name'>, rule: Rule, metric: (typeof RULE_ALARMS)[number]): string {
  const frame = `${config.name}//${metric}`;
  return `${config.name}/${templateName(rule.id, MAX_NAME - frame.length)}/${metric}`;
}
