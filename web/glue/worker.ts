// The event loop of either worker: it loads the analyser, and runs it a slice at a time so that newer
// requests get in between.

import initialise, { start, type Worker } from "invar-worker";
import { XzReadableStream } from "xz-decompress";
import { unpack } from "./unpack";

function serve(worker: Worker, early: unknown[]) {
  // A message to oneself yields as setTimeout does, but without its 4 ms minimum.
  const { port1: turns, port2: nextTurn } = new MessageChannel();
  let scheduled = false;
  turns.onmessage = () => {
    scheduled = worker.work();
    if (scheduled) nextTurn.postMessage(null);
    else postMessage("idle");
  };
  const receive = (request: unknown) => {
    worker.receive(request);
    if (!scheduled) nextTurn.postMessage(null);
    scheduled = true;
  };
  postMessage("loaded");
  early.forEach(receive);
  self.onmessage = (event) => receive(event.data);
}

const early: unknown[] = [];
self.onmessage = (event) => early.push(event.data);
initialise({ module_or_path: unpack(WORKER_MODULE_FILE, (packed) => new XzReadableStream(packed)) })
  .then(() => serve(start(), early))
  // The page hears of errors, and not of rejected promises.
  .catch(reportError);
