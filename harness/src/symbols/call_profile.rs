//! Counts statements by function and by call stack. Counts repeat exactly, which times would not.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use qcvm_vm::{Function, Opcode, Program};
use qcvm_world::{Observer, Result, World};

/// Recursion can make a new stack with every call. Past this many, a call that would need a new
/// one is counted in its caller's.
const MAX_STACKS: usize = 1 << 18;

/// An [`Observer`] that counts the statements of a run.
///
/// ```
/// use qcvm_harness::{Description, symbols::CallProfile};
///
/// let setup = Description::default().load()?;
/// let mut world = setup.world();
/// world.attach(CallProfile::new(setup.game().program()));
/// world.start(setup.map())?;
/// let profile: CallProfile = world.detach().unwrap();
/// assert!(profile.folded_stacks().any(|line| line.starts_with("worldspawn ")));
/// # Ok::<(), qcvm_harness::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CallProfile {
    program: Arc<Program>,
    total: u64,
    /// By function.
    functions: Vec<Counts>,
    /// In the order in which they first ran.
    stacks: Vec<Stack>,
    stack_numbers: HashMap<(Option<usize>, u32), usize>,
    /// Outermost first, each with its stack.
    running: Vec<(Function, usize)>,
}

/// What one function cost in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionCost {
    /// Its name.
    pub name: String,
    /// Its source file.
    pub file: String,
    /// How often it was called.
    pub calls: u64,
    /// The statements that it ran itself.
    pub own: u64,
    /// Those run while it was anywhere on the stack. Recursion counts each only once.
    pub inclusive: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    calls: u64,
    own: u64,
    /// Of the calls that have returned.
    inclusive: u64,
    /// How many of its calls are running, and the total when the outermost began.
    open_calls: usize,
    opened_at: u64,
}

#[derive(Clone, Copy, Debug)]
struct Stack {
    caller: Option<usize>,
    function: Function,
    own: u64,
}

impl CallProfile {
    /// An empty profile, for a world of this program.
    pub fn new(program: &Arc<Program>) -> Self {
        Self {
            program: program.clone(),
            total: 0,
            functions: vec![Counts::default(); program.functions().len()],
            stacks: Vec::new(),
            stack_numbers: HashMap::new(),
            running: Vec::new(),
        }
    }

    /// How many statements ran.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The functions that ran, from the most own statements to the fewest.
    pub fn functions(&self) -> Vec<FunctionCost> {
        let cost = |(index, counts): (u32, &Counts)| {
            let info = self.program.function(Function(index))?;
            // A game that failed has left calls running.
            let open = (counts.open_calls > 0).then(|| self.total - counts.opened_at);
            (counts.calls > 0).then(|| FunctionCost {
                name: self.name(Function(index)),
                file: info.file.clone(),
                calls: counts.calls,
                own: counts.own,
                inclusive: counts.inclusive + open.unwrap_or(0),
            })
        };
        let mut costs: Vec<_> = (0..).zip(&self.functions).filter_map(cost).collect();
        costs.sort_by_key(|cost| Reverse(cost.own));
        costs
    }

    /// A line for each call stack, as flame-graph tools read them: `outer;inner COUNT`.
    pub fn folded_stacks(&self) -> impl Iterator<Item = String> {
        self.stacks.iter().map(|stack| {
            let outwards = std::iter::successors(Some(stack), |at| self.stacks.get(at.caller?));
            let name = |stack: &Stack| self.name(stack.function).replace([';', ' '], "_");
            let mut names: Vec<_> = outwards.map(name).collect();
            names.reverse();
            format!("{} {}", names.join(";"), stack.own)
        })
    }

    fn name(&self, function: Function) -> String {
        match self.program.function(function) {
            Some(info) if !info.name.is_empty() => info.name.clone(),
            _ => format!("function{}", function.0),
        }
    }

    fn enter(&mut self, function: Function) {
        if let Some(counts) = self.functions.get_mut(function.index()) {
            if counts.open_calls == 0 {
                counts.opened_at = self.total;
            }
            counts.open_calls += 1;
            counts.calls += 1;
        }
        let caller = self.running.last().map(|&(_, stack)| stack);
        let stack = match (self.stack_numbers.get(&(caller, function.0)), caller) {
            (Some(&known), _) => known,
            (None, Some(caller)) if self.stacks.len() >= MAX_STACKS => caller,
            (None, _) => {
                let number = self.stacks.len();
                self.stack_numbers.insert((caller, function.0), number);
                self.stacks.push(Stack {
                    caller,
                    function,
                    own: 0,
                });
                number
            }
        };
        self.running.push((function, stack));
    }

    fn leave_until(&mut self, depth: usize) {
        while self.running.len() > depth
            && let Some((function, _)) = self.running.pop()
            && let Some(counts) = self.functions.get_mut(function.index())
        {
            counts.open_calls -= 1;
            if counts.open_calls == 0 {
                counts.inclusive += self.total - counts.opened_at;
            }
        }
    }
}

impl Observer for CallProfile {
    fn statement(&mut self, world: &mut World) -> Result {
        let vm = world.vm();
        let Some(frame) = vm.frames().next_back() else {
            return Ok(());
        };
        let depth = vm.depth();
        // An error abandons frames with no return.
        self.leave_until(depth);
        if (self.running.get(depth - 1)).is_some_and(|&(known, _)| known != frame.function) {
            self.leave_until(depth - 1);
        }
        while let Some(entered) = (self.running.len() < depth)
            .then(|| vm.frames().nth_back(depth - 1 - self.running.len()))
            .flatten()
        {
            self.enter(entered.function);
        }
        self.total += 1;
        if let Some(&(function, stack)) = self.running.last()
            && let Some(counts) = self.functions.get_mut(function.index())
        {
            counts.own += 1;
            self.stacks[stack].own += 1;
        }
        let statement = vm.program().statements().get(vm.next_statement());
        if statement.is_some_and(|last| matches!(last.opcode, Opcode::Return | Opcode::Done)) {
            self.leave_until(depth - 1);
        }
        Ok(())
    }
}
