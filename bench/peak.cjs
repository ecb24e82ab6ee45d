// Preloaded into a measured process: prints its peak resident memory, in KiB, as it ends.
const { existsSync, readFileSync, writeSync } = require('node:fs');

const STATUS = '/proc/self/status';

process.on('exit', () => {
  // On Linux maxRSS can be that of the process that forked this one.
  const own = existsSync(STATUS) && /VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, 'utf8'))?.[1];
  writeSync(2, `peak ${own || process.resourceUsage().maxRSS}\n`);
});
