// The advice as JSON.

import type { Advice } from './advice';
import type { Consumer } from './consumer';
import type { SettingFinding } from './rules';
import type { Setting } from './settings';

export interface Checked {
  readonly consumer?: Consumer;
  readonly advice: Advice;
}

interface ConsumerAdvice extends Advice {
  readonly name?: string;
  readonly framework?: string;
  /** The key that gives each corrected setting its value in this file. */
  readonly keys: Partial<Record<Setting, string>>;
}

/** Its findings are those of every consumer. The rest is of the consumer that is worst off. */
export interface Summary extends ConsumerAdvice {
  readonly findings: readonly (SettingFinding & { readonly consumer?: string })[];
  readonly consumers: readonly ConsumerAdvice[];
}

/** `checked` is never empty. */
export function summary(checked: readonly Checked[]): Summary {
  const consumers = checked.map(({ consumer, advice }): ConsumerAdvice => {
    const keys = (Object.keys(advice.corrected) as Setting[]).map((setting) => [
      setting,
      consumer ? consumer.keys[setting]?.join('.') : setting,
    ]);
    return { ...advice, name: consumer?.name, framework: consumer?.framework, keys: Object.fromEntries(keys) };
  });
  const hasError = ({ findings }: Advice): number => Number(findings.some(({ level }) => level === 'error'));
  const load = ({ settings }: Advice): number =>
    (settings['max.poll.records'] ?? 1) / (settings['max.poll.interval.ms'] ?? 1);
  const worst = consumers.reduce((a, b) => ((hasError(b) - hasError(a) || load(b) - load(a)) > 0 ? b : a));
  const findings = consumers.flatMap(({ name, findings }) =>
    findings.map((finding) => ({ ...finding, consumer: name })),
  );
  return { ...worst, findings, consumers };
}
