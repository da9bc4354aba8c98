// Mistakes that only show beside the app's other Lagwardens.

import { Annotations, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { ConfigError, show } from '../functions/fields/problems';
import type { Config } from '../functions/model/config';

const configs = new WeakMap<Construct, Config>();

export function checkNeighbours(scope: Construct, config: Config): void {
  for (const [other, theirs] of neighbours(scope)) {
    if (theirs.name === config.name) {
      const message = `is ${show(config.name)}, as is that of ${other.node.path}. Give each its own.`;
      throw new ConfigError([{ path: ['name'], message }]);
    }
    const shared = Object.keys(config.clusters).find((name) => Object.hasOwn(theirs.clusters, name));
    if (shared === undefined || theirs.metricNamespace !== config.metricNamespace) continue;
    Annotations.of(scope).addWarningV2(
      'lagwarden:sharedMetrics',
      `${other.node.path} also publishes cluster ${shared} in the namespace ${config.metricNamespace}, so a group or ` +
        'glob that both watch would set off the alarms of both. Rename one cluster, or set metricNamespace.',
    );
  }
  configs.set(scope, config);
}

/** The other Lagwardens of the app that are surely in the same account and Region. */
function neighbours(scope: Construct): [Construct, Config][] {
  const stack = Stack.of(scope);
  const together = (other: Stack): boolean =>
    other === stack || (other.environment === stack.environment && !stack.environment.includes('unknown-'));
  return scope.node.root.node.findAll().flatMap((other) => {
    const config = configs.get(other);
    return config && together(Stack.of(other)) ? [[other, config]] : [];
  });
}
