// What web/bundle.js supplies when it bundles the glue.

/** The workers' scripts, and the packed modules. Each is named by its hash. */
declare const WORKER_FILE: string, QUICK_WORKER_FILE: string;
declare const WORKER_MODULE_FILE: string, PAGE_FILE: string;

/** The bundle of markdown.ts. */
declare const MARKDOWN_FILE: string;

declare const invarEarly: typeof import("./early");

/** The quick worker's module or the full one's. */
declare module "invar-worker" {
  export default function initialise(options: { module_or_path: unknown }): Promise<unknown>;
  export function start(): Worker;
  export class Worker {
    receive(request: unknown): void;
    /** Works for one slice, and says whether work remains. */
    work(): boolean;
  }
}

declare module "invar-web" {
  export default function initialise(options: { module_or_path: unknown }): Promise<unknown>;
}
