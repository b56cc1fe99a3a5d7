//===- folds.cpp - Peephole folds, written by eqsat-opt export ------------===//
//
// Each fold returns the value that replaces I, or null. Builder inserts before
// I, and Q has I as its context. So InstCombine can take a fold as it is:
//
//   if (Value *V = foldName(I, Builder, SQ.getWithInstruction(&I)))
//     return replaceInstUsesWith(I, V);
//
// The rest of the file makes a plugin for opt of them:
//
//   clang++ $(llvm-config --cxxflags) -shared -fPIC folds.cpp -o folds.so
//   opt -load-pass-plugin=./folds.so -passes=exported-folds -S in.ll
//   opt -load-pass-plugin=./folds.so -O2 -S in.ll
//
//===----------------------------------------------------------------------===//

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DomConditionCache.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/KnownFPClass.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

@FOLDS@
namespace {

struct NamedFold {
  StringLiteral Name;
  Value *(*Apply)(Instruction &, IRBuilderBase &, const SimplifyQuery &);
};

constexpr NamedFold Folds[] = {
@TABLE@};

/// Tries the folds once at each instruction, operands first. It does not visit
/// what they make, so it ends even if one fold undoes another.
struct ExportedFoldsPass : PassInfoMixin<ExportedFoldsPass> {
  ArrayRef<NamedFold> Chosen;

  explicit ExportedFoldsPass(ArrayRef<NamedFold> Chosen) : Chosen(Chosen) {}

  bool visit(Instruction &I, const SimplifyQuery &Q) const {
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isMustTailCall())
      return false;
    IRBuilder<> Builder(&I);
    const Instruction *Before = I.getPrevNode();
    for (const NamedFold &Fold : Chosen) {
      Value *V = Fold.Apply(I, Builder, Q);
      if (!V)
        continue;
      if (V == I.getPrevNode() && V != Before)
        V->takeName(&I);
      I.replaceAllUsesWith(V);
      RecursivelyDeleteTriviallyDeadInstructions(&I, Q.TLI);
      return true;
    }
    return false;
  }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    DomConditionCache Conditions;
    SmallVector<WeakVH> Worklist;
    for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F)) {
      append_range(Worklist, make_pointer_range(*BB));
      auto *Branch = dyn_cast<BranchInst>(BB->getTerminator());
      if (Branch && Branch->isConditional())
        Conditions.registerBranch(Branch);
    }
    SimplifyQuery SQ(F.getDataLayout(), &AM.getResult<TargetLibraryAnalysis>(F),
                     &AM.getResult<DominatorTreeAnalysis>(F),
                     &AM.getResult<AssumptionAnalysis>(F), /*CXTI=*/nullptr,
                     /*UseInstrInfo=*/true, /*CanUseUndef=*/false, &Conditions);
    bool Changed = false;
    for (Value *V : Worklist)
      if (auto *I = cast_or_null<Instruction>(V))
        Changed |= visit(*I, SQ.getWithInstruction(I));
    if (!Changed)
      return PreservedAnalyses::all();
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
};

/// exported-folds has all the folds, and exported-folds<NAME> has one.
bool parsePass(StringRef Name, FunctionPassManager &FPM,
               ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "exported-folds") {
    FPM.addPass(ExportedFoldsPass(Folds));
    return true;
  }
  if (!Name.consume_front("exported-folds<") || !Name.consume_back(">"))
    return false;
  for (const NamedFold &Fold : Folds)
    if (Fold.Name == Name) {
      FPM.addPass(ExportedFoldsPass(Fold));
      return true;
    }
  return false;
}

} // namespace

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "exported-folds", "1", [](PassBuilder &PB) {
            if (auto *Callbacks = PB.getPassInstrumentationCallbacks())
              Callbacks->addClassToPassName(ExportedFoldsPass::name(),
                                            "exported-folds");
            PB.registerPipelineParsingCallback(parsePass);
            PB.registerPeepholeEPCallback(
                [](FunctionPassManager &FPM, OptimizationLevel) {
                  FPM.addPass(ExportedFoldsPass(Folds));
                });
          }};
}
