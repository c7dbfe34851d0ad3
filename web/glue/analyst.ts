// The page's end of the workers.
//
// A page that is loading starts the quick worker, which has only the cheap engines. The full one
// loads once that has nothing left to do, since unpacking it takes a core that the first verdict
// needs, and then takes its place.

type Listener = (response: unknown) => void;

/** Stands for a worker's death among its responses. */
const DEATH = null;
/** A worker's first message. The page gets that of the full one, and then asks it all again. */
const LOADED = "loaded";
/** A worker has answered all that it was asked. */
const IDLE = "idle";
/** The milliseconds for which a quick worker that has loaded has the machine to itself. */
const HEAD_START = 300;

function start(file: string, listener: Listener) {
  const worker = new Worker(file);
  worker.onmessage = (event) => listener(event.data);
  worker.onerror = worker.onmessageerror = () => listener(DEATH);
  return worker;
}

function end(worker?: Worker) {
  if (worker) worker.onmessage = worker.onerror = worker.onmessageerror = null;
  worker?.terminate();
}

class Connection {
  quick?: Worker;
  full?: Worker;
  isEnded = false;
  readonly unheard: unknown[] = [];
  listener: Listener = (response) => this.unheard.push(response);

  constructor(hasQuickStart: boolean) {
    if (!hasQuickStart) this.startFull();
    else {
      this.quick = start(QUICK_WORKER_FILE, (response) => {
        if (response === LOADED) return void setTimeout(() => this.startFull(), HEAD_START);
        // If it dies, the full one answers in its place. The timer lets the page draw first.
        if (response === IDLE || response === DEATH) setTimeout(() => this.startFull());
        else this.listener(response);
      });
    }
  }

  private startFull() {
    if (this.isEnded) return;
    this.full ??= start(WORKER_FILE, (response) => {
      end(this.quick);
      this.quick = undefined;
      if (response !== IDLE) this.listener(response);
    });
  }
}

let first: Connection | undefined = new Connection(true);

export class Analyst {
  private readonly connection = first ?? new Connection(false);

  constructor(listener: Listener) {
    first = undefined;
    this.connection.listener = listener;
    this.connection.unheard.forEach(listener);
  }

  post(request: unknown) {
    const { quick, full } = this.connection;
    (quick ?? full)?.postMessage(request);
  }

  terminate() {
    this.connection.isEnded = true;
    [this.connection.quick, this.connection.full].forEach(end);
  }
}
