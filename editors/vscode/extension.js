// A manifest can only name programs inside the extension, and qcvm is installed on its own.
const vscode = require("vscode");

/** @returns {string} */
const program = () => vscode.workspace.getConfiguration("qcvm").get("path", "qcvm");

/**
 * @param {vscode.TaskDefinition} definition
 * @param {vscode.WorkspaceFolder | vscode.TaskScope} scope
 */
function taskOf(definition, scope) {
  const words = [definition.command, ...(definition.args ?? []), ...(definition.watch ? ["--watch"] : [])];
  const execution = new vscode.ProcessExecution(program(), [...words, "--one-line"]);
  const matcher = definition.watch ? "$qcvm-watch" : "$qcvm";
  const task = new vscode.Task(definition, scope, words.join(" "), "qcvm", execution, matcher);
  task.isBackground = Boolean(definition.watch);
  task.group = vscode.TaskGroup.Test;
  return task;
}

const DEFINITIONS = ["test", "check"].flatMap((command) => [
  { type: "qcvm", command },
  { type: "qcvm", command, watch: true },
]);

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("qcvm", {
      createDebugAdapterDescriptor: (session) =>
        new vscode.DebugAdapterExecutable(program(), ["dap"], { cwd: session.workspaceFolder?.uri.fsPath }),
    }),
    vscode.tasks.registerTaskProvider("qcvm", {
      provideTasks: () =>
        (vscode.workspace.workspaceFolders ?? []).flatMap((folder) => DEFINITIONS.map((it) => taskOf(it, folder))),
      resolveTask: (task) => taskOf(task.definition, task.scope ?? vscode.TaskScope.Workspace),
    }),
  );
};
