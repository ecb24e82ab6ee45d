// Runs a kubeconfig's credential plugin by kubectl's rules, most of which the library leaves out.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, resolve, sep } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Env } from '../../core/ports.js';

/** A user's `exec`. */
export interface ExecConfig {
  readonly apiVersion?: string;
  readonly command?: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  readonly provideClusterInfo?: boolean;
}

interface Credential {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

/** There are no credentials to send. Trying again would only ask the person again. */
export class LoginError extends Error {}

export class ExecPlugin {
  private held: Credential | undefined;
  private running: Promise<Credential> | undefined;

  constructor(
    private readonly exec: ExecConfig,
    private readonly context: { readonly kubeconfig: string; readonly cluster: object; readonly env: Env },
  ) {}

  /** One run serves every call, until its credential expires or is refused. */
  async credential(signal: AbortSignal | undefined): Promise<Credential> {
    const hasExpired = Date.parse(this.held?.expirationTimestamp ?? '') <= Date.now();
    if (this.held && !hasExpired) return this.held;
    this.running ??= this.run(signal).finally(() => {
      this.running = undefined;
    });
    this.held = await this.running;
    return this.held;
  }

  /** Calls that were refused together cost one new login. */
  forget(refused: Credential): void {
    if (this.held === refused) this.held = undefined;
  }

  private failure(why: string): LoginError {
    const { kubeconfig } = this.context;
    return new LoginError(`Cannot log in to Kubernetes: the exec plugin ${this.exec.command} of ${kubeconfig} ${why}`);
  }

  private async run(signal: AbortSignal | undefined): Promise<Credential> {
    const { apiVersion, command, args, env, installHint, interactiveMode, provideClusterInfo } = this.exec;
    const { kubeconfig, cluster } = this.context;
    if (!command) throw new LoginError(`Cannot log in to Kubernetes: the user’s exec in ${kubeconfig} has no command.`);
    const interactive = interactiveMode !== 'Never' && process.stdin.isTTY === true;
    if (interactiveMode === 'Always' && !interactive) throw this.failure('needs a terminal, and there is none.');

    const spec = { interactive, cluster: provideClusterInfo ? cluster : undefined };
    const isPath = command.includes('/') || command.includes(sep);
    const child = spawn(isPath ? resolve(dirname(kubeconfig), command) : command, args ?? [], {
      env: {
        ...this.context.env,
        ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
      },
      // Its prompts and its errors are for the person, and go into no report.
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      signal,
    });
    const [output, [code, killedBy]] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error) => {
      signal?.throwIfAborted();
      const why = error.code === 'ENOENT' ? 'was not found.' : `cannot be run (${error.code}).`;
      throw this.failure(installHint ? `${why} ${installHint.trim()}` : why);
    });
    if (code !== 0) throw this.failure(`ended with ${killedBy ?? `exit code ${code}`}. Log in as you do for kubectl.`);
    const credential = credentialIn(output);
    if (!credential) throw this.failure('printed no ExecCredential with a token, or with a certificate and its key.');
    return credential;
  }
}

function credentialIn(output: string): Credential | undefined {
  try {
    const status: Credential = JSON.parse(output).status;
    return status.token || (status.clientCertificateData && status.clientKeyData) ? status : undefined;
  } catch {
    // The parser's message would quote the output, which may hold a token.
    return undefined;
  }
}
