# shellcheck shell=bash
# node, with its JIT, its collector and a worker.

cat >main.js <<'END'
const {Worker, isMainThread, parentPort} = require('worker_threads');
function work(laps) {
    const table = new Map();
    let sum = 0;
    for (let lap = 0; lap < laps; lap++) {
        table.set(lap % 5000, {values: [lap, Math.random()]});
        sum += table.get(lap % 5000).values[1];
    }
    return sum;
}
if (isMainThread) {
    new Worker(__filename).on('message', sum => console.log('worker', sum));
    console.log('main', work(1e6));
} else {
    parentPort.postMessage(work(1e6));
}
END
repeat_round_trip '^worker [0-9]' node main.js
