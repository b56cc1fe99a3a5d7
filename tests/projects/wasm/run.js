// Prints the checksum that a module finds for the standard input.
const fs = require("fs");

const { buffer, checksum, memory } = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(process.argv[2]))).exports;
const text = fs.readFileSync(0);
new Uint8Array(memory.buffer).set(text, buffer());
console.log((checksum(text.length) >>> 0).toString(16).padStart(8, "0"));
