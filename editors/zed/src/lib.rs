//! Tells Zed how to start `qcvm dap`.

use zed_extension_api::{
    DebugAdapterBinary, DebugTaskDefinition, Extension, Result, StartDebuggingRequestArguments,
    StartDebuggingRequestArgumentsRequest as Request, Worktree, register_extension, serde_json,
};

struct Qcvm;

impl Extension for Qcvm {
    fn new() -> Self {
        Self
    }

    fn get_dap_binary(
        &mut self,
        _adapter: String,
        task: DebugTaskDefinition,
        chosen_path: Option<String>,
        worktree: &Worktree,
    ) -> Result<DebugAdapterBinary> {
        let command = chosen_path
            .or_else(|| worktree.which("qcvm"))
            .ok_or("cannot find qcvm; put it on your path, or set dap.qcvm.binary")?;
        Ok(DebugAdapterBinary {
            command: Some(command),
            arguments: vec!["dap".into()],
            envs: Vec::new(),
            cwd: Some(worktree.root_path()),
            connection: None,
            request_args: StartDebuggingRequestArguments {
                configuration: task.config,
                request: Request::Launch,
            },
        })
    }

    fn dap_request_kind(&mut self, _adapter: String, _task: serde_json::Value) -> Result<Request> {
        Ok(Request::Launch)
    }
}

register_extension!(Qcvm);
