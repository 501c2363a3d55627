// Keeps the compiler and the collector busy: many fresh functions that each get hot, objects of several
// shapes, regular expressions, sorting and JSON.
'use strict';

let seed = 1;
function random(limit) {
    seed = seed * 48271 % 2147483647;
    return seed % limit;
}

function expression(depth) {
    if (depth === 0) {
        return ['x', 'y', 'point.a', 'point.b', String(random(100))][random(5)];
    }
    return `((${expression(depth - 1)} ${'+-^&|'[random(5)]} ${expression(depth - 1)}) | 0)`;
}

function freshCode() {
    const formula = new Function('x', 'y', 'point', `return ${expression(4)};`);
    const run = new Function('formula', `
        let sum = ${random(1000)};
        for (let lap = 0; lap < 150000; lap++) {
            sum = (sum + formula(lap, sum, lap & 1 ? {a: lap, b: 1} : {b: lap, a: 2, c: 3})) | 0;
        }
        return sum;`);
    return run(formula);
}

function tree(depth) {
    return depth === 0 ? null : {left: tree(depth - 1), right: tree(depth - 1), value: random(1000)};
}

function total(node) {
    return node === null ? 0 : node.value + total(node.left) + total(node.right);
}

function records() {
    const list = Array.from({length: 2000}, (_, id) => ({id, name: `user${random(5000)}`, score: random(1e6)}));
    list.sort((first, second) => first.score - second.score);
    const text = JSON.stringify(list);
    const counts = new Map();
    for (const [name] of text.matchAll(/user\d+/g)) {
        counts.set(name, (counts.get(name) || 0) + 1);
    }
    return counts.size + JSON.parse(text)[0].id;
}

let result = 0;
for (let round = 0; round < 100; round++) {
    result = (result + freshCode() + total(tree(15)) + records()) | 0;
}
console.log(result);
