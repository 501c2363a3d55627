// Usage: vscode.js EXTENSION
//
// Asks the unpacked extension how to start the adapter, through a stand-in for the few calls that it makes of
// VS Code. Then drives that adapter with the client that VS Code's makers publish for tests.
"use strict";

const assert = require("assert");
const { spawn } = require("child_process");
const fs = require("fs");
const Module = require("module");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const source = process.env.LEDGER_SOURCE;
const lines = fs.readFileSync(source, "utf8").split("\n");
const lineOf = (mark) => lines.findIndex((line) => line.endsWith(`/* ${mark} */`)) + 1;

function activate(directory) {
    const { contributes } = require(`${directory}/package.json`);
    const registered = {};
    const register = (_name, provider) => Object.assign(registered, provider);
    const vscode = {
        workspace: {
            getConfiguration: (section) => ({
                get: (key) => contributes.configuration.properties[`${section}.${key}`].default,
            }),
        },
        debug: { registerDebugAdapterDescriptorFactory: register, registerDebugConfigurationProvider: register },
        commands: { registerCommand: (name) => assert.strictEqual(name, contributes.commands[0].command) },
        DebugAdapterExecutable: function (command, args) {
            Object.assign(this, { command, args });
        },
    };
    const load = Module._load;
    Module._load = (name, ...rest) => (name === "vscode" ? vscode : load(name, ...rest));
    require(directory).activate({ subscriptions: [] });
    return registered;
}

async function main() {
    const extension = activate(process.argv[2]);
    const { command, args } = extension.createDebugAdapterDescriptor({});
    const adapter = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
    const client = new DebugClient(command, "", "reprise");
    client.defaultTimeout = 60000;
    client.connect(adapter.stdout, adapter.stdin);

    const expect = async (request, reason, mark) => {
        const stopped = client.assertStoppedLocation(reason, { path: source, line: lineOf(mark) });
        return (await Promise.all([stopped, request]))[0].body.stackFrames[0];
    };
    const launch = client.launch(extension.resolveDebugConfiguration(undefined, {}));
    await expect(Promise.all([client.configurationSequence(), launch]), "exception", "crash");
    const threadId = (await client.threadsRequest()).body.threads[0].id;
    await expect(client.stepBackRequest({ threadId }), "step", "warn");
    await client.setBreakpointsRequest({ source: { path: source }, breakpoints: [{ line: lineOf("multiply") }] });
    await expect(client.reverseContinueRequest({ threadId }), "breakpoint", "multiply");
    const frame = await expect(client.nextRequest({ threadId }), "step", "squared");
    const [locals] = (await client.scopesRequest({ frameId: frame.id })).body.scopes;
    const { variables } = (await client.variablesRequest(locals)).body;
    assert.deepStrictEqual(variables.map((each) => `${each.name}=${each.value}`), ["number=9", "result=81"]);
    await client.disconnectRequest();
    console.log("VS Code's client: passed");
}

// It has failed if it runs out of things to wait for.
process.exitCode = 1;
main().then(() => {
    process.exitCode = 0;
}, (error) => {
    console.error(error);
    process.exit(1);
});
