// npm installs all the development dependencies to build a package from git, which takes minutes.

import { pathToFileURL } from 'node:url';
import { run } from '../harness/child';
import { copyOfProject, describeInstalling } from './installing';

describeInstalling(
  async () => {
    const cwd = copyOfProject();
    const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    await run('git', ['init'], { cwd });
    await run('git', ['add', '--all'], { cwd });
    await run('git', [...author, 'commit', '--message', 'The working tree'], { cwd });
    return `git+${pathToFileURL(cwd)}`;
  },
  { deploy: true },
);
