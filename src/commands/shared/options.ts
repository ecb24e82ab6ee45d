import type { Format } from '../../report/index.js';

export interface ProfileOptions {
  readonly profile?: string | undefined;
}

export interface OutputOptions {
  readonly output: Format;
}

export interface ExitOptions {
  readonly detailedExitcode?: boolean | undefined;
}
