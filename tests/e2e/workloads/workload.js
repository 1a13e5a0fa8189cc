// Exercises much of V8 and Node, and prints only what is the same in every run.
"use strict";
const { execFileSync } = require("child_process");
const crypto = require("crypto");
const { once } = require("events");
const fs = require("fs/promises");
const { promisify } = require("util");
const vm = require("vm");
const { Worker } = require("worker_threads");
const zlib = require("zlib");

const text = Array.from({ length: 3000 }, (_, n) => `word${(n * n) % 977} ${(n / 7).toFixed(3)}`)
  .join(" ");

// (func (export "load") (param i32) (result i32) (i32.load (local.get 0))), with one page.
const WASM = "0061736d0100000001060160017f017f030201000503010001070801046c6f616400000a0901070020002802000b";

function nameOfError(action) {
  try {
    return action();
  } catch (error) {
    return error.name;
  }
}

const parts = {
  exceptions() {
    const descend = (depth) => descend(depth + 1) + 1;
    return [() => descend(0), () => null.field, () => JSON.parse("{"), () => 1n / 0n,
      () => vm.runInNewContext("missing")].map(nameOfError);
  },
  // A hot function is optimized, and thrown away again when its argument's type changes.
  optimization() {
    const mix = (hash, point) => (hash * 31 + point.x) % 1000003;
    let hash = 1;
    for (let n = 0; n < 300000; n++) hash = mix(hash, n < 250000 ? { x: n } : { y: 0, x: n / 2 });
    return hash;
  },
  // The access that is out of bounds takes a SIGSEGV.
  assembly() {
    const { load } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(WASM, "hex"))).exports;
    return [load(0), nameOfError(() => load(1 << 20))];
  },
  collection() {
    const kept = new Map();
    for (let n = 0; n < 50000; n++) kept.set(n % 500, { list: [n, `${n}`] });
    global.gc();
    return [...kept.values()].sort((a, b) => b.list[0] - a.list[0])[0];
  },
  async threads() {
    const source = `const { parentPort, workerData } = require("worker_threads");
                    parentPort.postMessage(new Set(workerData.split(" ")).size);`;
    return once(new Worker(source, { eval: true, workerData: text }), "message");
  },
  expressions: () => [text.match(/word(\d)\d*\1\b/g).length,
    text.replace(/\d+\.(\d+)/g, "<$1>").slice(-40), new Intl.NumberFormat("de").format(1e6 / 7)],
  async cryptography() {
    const key = await promisify(crypto.pbkdf2)("key", "salt", 200, 32, "sha512");
    const sealed = ["aes-256-gcm", "chacha20-poly1305"].map((name) =>
      crypto.createCipheriv(name, key, Buffer.alloc(12), { authTagLength: 16 }).update(text));
    const pair = crypto.generateKeyPairSync("ec", { namedCurve: "P-256" });
    return [crypto.createHash("sha256").update(Buffer.concat(sealed)).digest("hex"),
      crypto.verify("sha256", key, pair.publicKey, crypto.sign("sha256", key, pair.privateKey))];
  },
  async compression() {
    const packed = await promisify(zlib.gzip)(text);
    const brotli = zlib.brotliCompressSync(text.slice(0, 4000));
    return [packed.length, `${zlib.gunzipSync(packed)}` === text,
      zlib.brotliDecompressSync(brotli).length];
  },
  async processes() {
    await fs.writeFile("words", text.replaceAll(" ", "\n"));
    return `${execFileSync("sort", ["words"])}`.slice(-30);
  },
};

(async () => {
  for (const [name, part] of Object.entries(parts)) console.log(name, JSON.stringify(await part()));
  console.log("done");
})();
