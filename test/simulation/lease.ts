import type { Lock } from '../../src/core/ports.js';

/** The one Lease. An emergency takes it from any holder but another emergency. */
export class Lease {
  holder?: { readonly lock: Lock; readonly urgent?: boolean };
  private readonly waiting: (() => void)[] = [];

  /** `onWait` is called before each wait, and `onTaken` each time that the lock is taken. */
  lock(onWait: () => void, onTaken: () => void): Lock {
    const lock: Lock = {
      acquire: async (_, { urgent } = {}) => {
        while (this.holder && this.holder.lock !== lock && !(urgent && !this.holder.urgent)) {
          onWait();
          await new Promise<void>((resume) => this.waiting.push(resume));
        }
        this.holder = { lock, urgent };
        onTaken();
      },
      isHeld: async () => this.holder?.lock === lock,
      release: async () => {
        if (this.holder?.lock !== lock) return;
        this.holder = undefined;
        for (const resume of this.waiting.splice(0)) resume();
      },
    };
    return lock;
  }
}
