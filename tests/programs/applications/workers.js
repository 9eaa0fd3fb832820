// SPDX-License-Identifier: GPL-2.0
// At each tick of an interval, two workers get a number. Each squares it after a timeout.
"use strict";
const { Worker, isMainThread, parentPort } = require("worker_threads");

const TICKS = 5;

if (isMainThread) {
  const workers = [new Worker(__filename), new Worker(__filename)];
  let ticks = 0, answers = 0, sum = 0;
  const interval = setInterval(() => {
    if (++ticks === TICKS)
      clearInterval(interval);
    workers.forEach((worker) => worker.postMessage(ticks));
  }, 10);
  workers.forEach((worker) => worker.on("message", (square) => {
    sum += square;
    if (++answers === TICKS * workers.length)
      Promise.all(workers.map((each) => each.terminate())).then(() => console.log(sum));
  }));
} else {
  parentPort.on("message", (n) => setTimeout(() => parentPort.postMessage(n * n), 5));
}
