//! Loops that each lean on one part of the interpreter. Throughput is in statements.

use std::sync::Arc;

use criterion::{Criterion, Throughput};
use qcvm_vm::{Exit, Function, Limits, Program, Vm};

use qcvm_test_support::assembler::Assembler;

const PRELUDE: &str = "
    .float health flags; .entity enemy; builtin host=1
    float left a b local; vector u=1,2,3 v; entity target; pointer at
    function double local 1 1; ADD_F local local local; RETURN local
    function main; STORE_F 1000 left";

const KERNELS: [(&str, &str); 6] = [
    (
        "arithmetic",
        "MUL_F left 3 a; ADD_F a 1 a; DIV_F a 2 b; BITAND b 15 b",
    ),
    (
        "vectors",
        "MUL_VF u left v; ADD_V v u v; SUB_V v u v; MUL_V v u a",
    ),
    (
        "fields",
        "LOAD_ENT #0 .enemy target; LOAD_F target .flags a; BITAND a 8 a; IF a 3; ADDRESS target .health at; STOREP_F left at",
    ),
    (
        "strings",
        "EQ_S 'monster_army' 'monster_ogre' a; NOT_S 'player' _ b; OR a b a",
    ),
    (
        "calls",
        "STORE_F left argument0; CALL1 double; STORE_F result a",
    ),
    (
        "builtin calls",
        "STORE_F left argument0; CALL1 host; STORE_F result a",
    ),
];

pub fn kernels(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("interpreter");
    for (name, body) in KERNELS {
        let length = body.split(';').count() + 1;
        let source = format!("{PRELUDE}; {body}; SUB_F left 1 left; IF left -{length}");
        let program = Program::load(&Assembler::new(&source).bytes()).unwrap();
        let main = program.find_function("main").unwrap();
        let mut vm = Vm::new(Arc::new(program), Limits::default());
        call(&mut vm, main);
        group.throughput(Throughput::Elements(vm.statements_run()));
        group.bench_function(name, |bencher| bencher.iter(|| call(&mut vm, main)));
    }
    group.finish();
}

fn call(vm: &mut Vm, function: Function) {
    vm.enter(function).unwrap();
    while vm.run().unwrap() != Exit::Returned {}
}
