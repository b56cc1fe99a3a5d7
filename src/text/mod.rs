//! Reading and printing LLVM's textual IR.
