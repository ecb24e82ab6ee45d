import { beforeEach } from 'vitest';

// A test that passes on a retry would otherwise leave no trace of why it failed.
beforeEach(({ task }) => {
  const error = task.result?.retryCount ? task.result.errors?.at(-1) : undefined;
  if (!error) return;
  const details = [error.stack ?? error.message, error.diff].filter(Boolean).join('\n');
  process.stderr.write(`\n*** RETRYING ${task.file.name} > ${task.name}, which failed with:\n${details}\n\n`);
});
