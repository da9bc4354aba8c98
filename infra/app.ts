// The app that `npx cdk deploy` runs: one stack, from lagwarden.yaml or from the file given as `-c config=FILE`.

import { App, Stack } from 'aws-cdk-lib';
import { loadConfigFile } from '../functions/config/file';
import { checkDeployable } from './blueprint/blueprint';
import { Lagwarden } from './lagwarden';

// The CDK's built-in linter takes most of a synth's time, and this app holds only what the project's tests lint.
process.env.CDK_VALIDATION ??= 'false';

try {
  const app = new App();
  const path: string = app.node.tryGetContext('config') ?? 'lagwarden.yaml';
  const description = 'Lagwarden: watches Kafka consumer groups, says why one lags, and applies the permitted fix';
  const { config, origins } = loadConfigFile(path);
  // As `lagwarden check` does, so that both refuse the same files in the same words.
  origins.locating(() => checkDeployable(config));
  const stack = new Stack(app, config.name, { description });
  Lagwarden.fromConfigFile(stack, 'Lagwarden', path);
  app.synth();
} catch (error) {
  console.error(process.env.LAGWARDEN_DEBUG ? error : (error as Error).message);
  process.exit(2);
}
