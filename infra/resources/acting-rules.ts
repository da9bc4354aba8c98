// The rules ship as an asset, of which `cdk diff` shows only a hash. So what they may do is also written into the
// template's own Metadata. A diff by change set leaves out a resource's metadata, and a custom resource's properties
// would outgrow the event that carries them.

import { Lazy, type Stack } from 'aws-cdk-lib';
import type { Config } from '../../functions/model/config';
import { actingRules, type WrittenSettings } from '../blueprint/acting-rules';

/** `tokens` are the values that `written` defers. */
export function showActingRules(
  stack: Stack,
  config: Config,
  written: WrittenSettings,
  tokens: readonly string[],
): void {
  const linesWith = (show: (token: string) => string): Map<string, string> =>
    actingRules(config, written, ({ $deferred }) => show(tokens[$deferred] as string));
  // A reference to another stack can be resolved only once the whole app is built.
  let lines: Map<string, string> | undefined;
  const produce = (heading: string): string | undefined => {
    lines ??= linesWith((token) => `<${JSON.stringify(stack.resolve(token)).replaceAll('"', '')}>`);
    return lines.get(heading);
  };
  for (const heading of linesWith(() => '').keys()) {
    stack.addMetadata(heading, Lazy.string({ produce: () => produce(heading) }));
  }
}
