// A manifest can only name an adapter inside the extension, and qcvm is installed on its own.
const vscode = require("vscode");

exports.activate = (context) => {
  const factory = {
    createDebugAdapterDescriptor(session) {
      const program = vscode.workspace.getConfiguration("qcvm").get("path");
      const cwd = session.workspaceFolder?.uri.fsPath;
      return new vscode.DebugAdapterExecutable(program, ["dap"], { cwd });
    },
  };
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory("qcvm", factory));
};
