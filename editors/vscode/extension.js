// Tells VS Code how to start Reprise's debug adapter, which does all the rest.
"use strict";

const vscode = require("vscode");

const LATEST = { type: "reprise", request: "launch", name: "Debug the latest recording" };

function createDebugAdapterDescriptor(session) {
    const path = vscode.workspace.getConfiguration("reprise").get("path");
    const cwd = session.workspaceFolder ? session.workspaceFolder.uri.fsPath : undefined;
    return new vscode.DebugAdapterExecutable(path, ["replay", "--dap"], { cwd });
}

// Without a launch.json, the configuration is empty.
function resolveDebugConfiguration(_folder, configuration) {
    return configuration.request ? configuration : { ...LATEST };
}

function openLatest() {
    return vscode.debug.startDebugging((vscode.workspace.workspaceFolders || [])[0], { ...LATEST });
}

exports.activate = (context) => {
    context.subscriptions.push(
        vscode.debug.registerDebugAdapterDescriptorFactory("reprise", { createDebugAdapterDescriptor }),
        vscode.debug.registerDebugConfigurationProvider("reprise", { resolveDebugConfiguration }),
        vscode.commands.registerCommand("reprise.openLatest", openLatest),
    );
};
