/** A Deployment or a StatefulSet whose pods have its name as their `app` label. */
export function manifestOf(kind: string, name: string, replicas: number): object {
  const labels = { app: name };
  const spec = { terminationGracePeriodSeconds: 10, containers: [{ name: 'consumer', image: 'consumer' }] };
  return {
    kind,
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
