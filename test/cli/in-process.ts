import { reportFailure } from '../../cli/common/terminal/failure';
import { buildProgram } from '../../cli/program';

/** Runs a command in this process, where a test can stand in for the stack. `text` is both streams. */
export async function lagwarden(...args: readonly string[]) {
  let text = '';
  const keep = (chunk) => {
    text += chunk;
    return true;
  };
  const spies = [process.stdout, process.stderr].map((stream) => jest.spyOn(stream, 'write').mockImplementation(keep));
  const code = await buildProgram()
    .parseAsync(args, { from: 'user' })
    .then(
      () => process.exitCode ?? 0,
      (error) => reportFailure(error, {}),
    );
  process.exitCode = 0;
  for (const spy of spies) spy.mockRestore();
  return { code, text };
}
