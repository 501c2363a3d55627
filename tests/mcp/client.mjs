// Usage: node client.mjs REPRISE PROGRAM, where PROGRAM is tests/ask/programs/changing.c.
import assert from "assert";
import process from "process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [reprise, program] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
const call = async (name, parameters, options) =>
    (await client.callTool({ name, arguments: parameters }, undefined, options)).structuredContent;

async function main() {
    await client.connect(
        new StdioClientTransport({ command: reprise, args: ["ask", "--mcp", "--allow-run"], env: process.env }));
    assert.match(client.getInstructions(), /Start with `why`/);
    assert.ok((await client.listTools()).tools.some((tool) => tool.name === "writes"));

    const { trace } = await call("record", { command: [program] });
    const { failure } = await call("why", { trace });
    assert.strictEqual(failure.stack[0].function, "crash");
    assert.strictEqual((await call("print", { trace, expression: "depth", at: failure.moment })).value, "42");
    const page = await call("calls", { trace, function: "set", limit: 2 });
    assert.deepStrictEqual([page.rows.length, page.nextCursor], [2, "2"]);

    const canceller = new globalThis.AbortController();
    await assert.rejects(call("record", { command: ["sleep", "1000"] },
        { signal: canceller.signal, onprogress: () => canceller.abort() }));
    await client.ping();
    await client.close();
}

main().catch((error) => {
    process.stderr.write(`${error.stack}\n`);
    process.exit(1);
});
