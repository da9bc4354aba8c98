import { PROJECT_ROOT } from '../harness/cache';
import { run } from '../harness/child';

export function bundle(): Promise<unknown> {
  return run('npm', ['run', '-s', 'bundle'], { cwd: PROJECT_ROOT });
}
