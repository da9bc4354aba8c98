import { applyAwsEnvironment } from './aws/environment';
import { providePrograms } from './programs';

/** Runs in jest's own process, so that the workers and whatever a test spawns inherit the settings too. */
export default async function setup(): Promise<void> {
  applyAwsEnvironment();
  await providePrograms();
}
