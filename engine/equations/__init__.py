"""This package compiles learners and tasks. Its modules are the stages, in this order.

description   says what the equations may know about their task.
parse         turns text into a tree, and refuses all that is not in the language.
assignments   runs the tree, with `expressions`, `scope` and `tables`. On numbers this is one trial.
              On unknown values it checks the text, and yields a `graph` and effects on `memory`.
              `statements` adds a learner's `choose`, and `world` a task's draws and its act().
lower         turns those into a program, which is a list of single operations.
plain         runs a program as Python, for small jobs. `plain_source` writes that Python.
native        runs a program as machine code. `lanes` shares the work among vector lanes, `emit`
              writes it in LLVM, and `interpreter` takes over for a very large program.

batches       runs the tree on whole tables with NumPy, for a learner with time steps, and for
              many designs or parameter sets at once. `batch_functions` has its functions.

Two more modules work from the tree. `arithmetic` writes out one trial with its numbers filled in,
and `numpy_export` writes the learner as a stand-alone NumPy likelihood. Both use `writing`.
`sides` puts the side that an `if` took into the arithmetic.

`formulas` evaluates single expressions on columns, and `measures` makes a task's tallies of them.
"""
