// What web/bundle.js supplies when it bundles the glue.

/** The worker's script, named by the hash of this build. */
declare const WORKER_FILE: string;

declare module "invar-worker" {
  export default function initialise(options: { module_or_path: URL }): Promise<unknown>;
  export class Worker {
    receive(request: unknown): void;
    /** Works for one slice, and says whether work remains. */
    work(): boolean;
  }
}

declare module "invar-worker-binary" {
  const file: string;
  export default file;
}
