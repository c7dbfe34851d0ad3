// The page's end of the worker. The first one starts while the page itself is still loading.

type Listener = (response: unknown) => void;

/** Stands for the worker's death among its responses. */
const DEATH = null;

class Connection {
  readonly worker = new Worker(WORKER_FILE);
  readonly unheard: unknown[] = [];
  listener: Listener = (response) => this.unheard.push(response);

  constructor() {
    this.worker.onmessage = (event) => this.listener(event.data);
    this.worker.onerror = this.worker.onmessageerror = () => this.listener(DEATH);
  }
}

let first: Connection | undefined = new Connection();

export class Analyst {
  private readonly connection = first ?? new Connection();

  constructor(listener: Listener) {
    first = undefined;
    this.connection.listener = listener;
    this.connection.unheard.forEach(listener);
  }

  post(request: unknown) {
    this.connection.worker.postMessage(request);
  }

  terminate() {
    this.connection.listener = () => {};
    this.connection.worker.terminate();
  }
}
