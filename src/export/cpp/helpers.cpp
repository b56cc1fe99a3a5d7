// What folds call. A plugin gets those that it names, and each helper comes after those that it needs.

//@ FMF
using FMF = FastMathFlags;

//@ fastMath
/// The flags with these bits, such as FMF::NoNaNs.
static FMF fastMath(unsigned Bits) {
  FMF Flags;
  Flags.setAllowReassoc(Bits & FMF::AllowReassoc);
  Flags.setNoNaNs(Bits & FMF::NoNaNs);
  Flags.setNoInfs(Bits & FMF::NoInfs);
  Flags.setNoSignedZeros(Bits & FMF::NoSignedZeros);
  Flags.setAllowReciprocal(Bits & FMF::AllowReciprocal);
  Flags.setAllowContract(Bits & FMF::AllowContract);
  Flags.setApproxFunc(Bits & FMF::ApproxFunc);
  return Flags;
}

//@ ValueFlags
constexpr unsigned ValueFlags = FMF::NoNaNs | FMF::NoInfs | FMF::NoSignedZeros;

//@ RewriteFlags
constexpr unsigned RewriteFlags = FMF::AllowReassoc | FMF::AllowReciprocal |
                                  FMF::AllowContract | FMF::ApproxFunc;

//@ commonFlags
/// Those of the flags in Bits that all of Ops have.
static FMF commonFlags(ArrayRef<const Value *> Ops, unsigned Bits) {
  FMF Flags = fastMath(Bits);
  for (const Value *V : Ops) {
    auto *Op = dyn_cast<FPMathOperator>(V);
    Flags &= Op ? Op->getFastMathFlags() : FMF();
  }
  return Flags;
}

//@ hasLatitude
/// Whether a fast-math flag lets V give one of several results.
static bool hasLatitude(const Value *V) {
  return commonFlags({V}, RewriteFlags | FMF::NoSignedZeros).any();
}

//@ isPrivate
/// Whether only the pattern at I, which has so many uses of V, sees a result of
/// V. All users of an operation see the same NaN, zero or rounding, so a fold
/// that settles on one may not leave another user with a different one.
static bool isPrivate(const Value *V, unsigned Uses, const Instruction &I) {
  auto *Op = dyn_cast<Instruction>(V);
  return Op && Op->hasNUses(Uses) && Op->getParent() == I.getParent();
}

//@ hasDefaultFloats
/// Whether floats round to nearest at I, raise nothing and keep subnormals.
static bool hasDefaultFloats(const Instruction &I) {
  const Function &F = *I.getFunction();
  return !F.hasFnAttribute(Attribute::StrictFP) &&
         F.getDenormalMode(APFloat::IEEEsingle()) == DenormalMode::getIEEE() &&
         F.getDenormalMode(APFloat::IEEEdouble()) == DenormalMode::getIEEE();
}

//@ isPlainPointer
/// Whether Ty is a pointer that is nothing but an address.
static bool isPlainPointer(Type *Ty, const DataLayout &DL) {
  return Ty->isPtrOrPtrVectorTy() &&
         !DL.isNonIntegralPointerType(Ty->getScalarType()) &&
         DL.getIndexTypeSizeInBits(Ty) == DL.getPointerTypeSizeInBits(Ty) &&
         DL.getIndexTypeSizeInBits(Ty) <= 128;
}

//@ hasNUW
static bool hasNUW(const Value *V) {
  if (auto *GEP = dyn_cast<GEPOperator>(V))
    return GEP->hasNoUnsignedWrap();
  return isa<Instruction>(V) && cast<Instruction>(V)->hasNoUnsignedWrap();
}

//@ hasNSW
static bool hasNSW(const Value *V) {
  return isa<Instruction>(V) && cast<Instruction>(V)->hasNoSignedWrap();
}

//@ hasExact
static bool hasExact(const Value *V) {
  return cast<PossiblyExactOperator>(V)->isExact();
}

//@ hasDisjoint
static bool hasDisjoint(const Value *V) {
  return cast<PossiblyDisjointInst>(V)->isDisjoint();
}

//@ hasNNeg
static bool hasNNeg(const Value *V) {
  return cast<PossiblyNonNegInst>(V)->hasNonNeg();
}

//@ hasSameSign
static bool hasSameSign(const Value *V) {
  return cast<ICmpInst>(V)->hasSameSign();
}

//@ hasInBounds
static bool hasInBounds(const Value *V) {
  return cast<GEPOperator>(V)->isInBounds();
}

//@ hasNUSW
static bool hasNUSW(const Value *V) {
  return cast<GEPOperator>(V)->hasNoUnsignedSignedWrap();
}

//@ hasPoisonFlag
/// The last argument of llvm.abs, llvm.ctlz and llvm.cttz.
static bool hasPoisonFlag(const Value *V) {
  return match(cast<CallInst>(V)->getArgOperand(1), m_One());
}

//@ Flagged_match
template <typename Test_t, typename Pattern_t> struct Flagged_match {
  Test_t HasFlag;
  Pattern_t Pattern;

  template <typename OpTy> bool match(OpTy *V) const {
    return Pattern.match(V) && HasFlag(V);
  }
};

//@ m_Flagged
/// Matches what Pattern does, if it has a flag.
template <typename Test_t, typename Pattern_t>
static Flagged_match<Test_t, Pattern_t> m_Flagged(Test_t HasFlag,
                                                  const Pattern_t &Pattern) {
  return {HasFlag, Pattern};
}

//@ m_FastMath
/// Matches what Pattern does, if it has all these fast-math flags.
template <typename Pattern_t>
static auto m_FastMath(unsigned Bits, const Pattern_t &Pattern) {
  return m_Flagged(
      [Bits](const Value *V) {
        return !(commonFlags({V}, Bits) != fastMath(Bits));
      },
      Pattern);
}

//@ m_UnaryFNeg
/// Unlike m_FNeg it takes no fsub, which may change a NaN.
template <typename Op_t> static auto m_UnaryFNeg(const Op_t &Op) {
  return m_CombineAnd(m_UnOp(), m_FNeg(Op));
}

//@ m_ByteGEP
/// Unlike m_PtrAdd it makes sure that there is an index.
template <typename Base_t, typename Offset_t>
static auto m_ByteGEP(const Base_t &Base, const Offset_t &Offset) {
  return m_CombineAnd(m_GEP(m_Value(), m_Value()), m_PtrAdd(Base, Offset));
}

//@ m_c_FCmp
/// Matches an fcmp with its operands in either order. Pred is for that of L, R.
template <typename LHS, typename RHS>
static auto m_c_FCmp(CmpPredicate &Pred, const LHS &L, const RHS &R) {
  return CmpClass_match<LHS, RHS, FCmpInst, /*Commutable=*/true>(Pred, L, R);
}

//@ bothOrders
/// A commutative matcher keeps to the first order that fits, even if a later
/// test fails for it. A loop over these tries both.
static std::array<std::pair<Value *, Value *>, 2> bothOrders(Value *A,
                                                             Value *B) {
  return {{{A, B}, {B, A}}};
}

//@ bothCompares
/// A compare as it is, and with its operands exchanged.
static std::array<std::tuple<CmpPredicate, Value *, Value *>, 2>
bothCompares(CmpPredicate Pred, Value *A, Value *B) {
  return {{{Pred, A, B}, {CmpInst::getSwappedPredicate(Pred), B, A}}};
}

//@ withSameSign
static Value *withSameSign(Value *V, bool HasSameSign) {
  if (auto *Cmp = dyn_cast<ICmpInst>(V))
    Cmp->setSameSign(HasSameSign);
  return V;
}

//@ gepFlags
static GEPNoWrapFlags gepFlags(bool InBounds, bool NUSW, bool NUW) {
  GEPNoWrapFlags Flags;
  if (InBounds)
    Flags |= GEPNoWrapFlags::inBounds();
  if (NUSW)
    Flags |= GEPNoWrapFlags::noUnsignedSignedWrap();
  if (NUW)
    Flags |= GEPNoWrapFlags::noUnsignedWrap();
  return Flags;
}

//@ overflows
static bool overflows(APInt (APInt::*Op)(const APInt &, bool &) const,
                      const APInt &A, const APInt &B) {
  bool Overflow;
  (void)(A.*Op)(B, Overflow);
  return Overflow;
}

//@ toFloat
static APFloat toFloat(APFloat F, const fltSemantics &Semantics) {
  bool LosesInfo;
  F.convert(Semantics, APFloat::rmNearestTiesToEven, &LosesInfo);
  return F;
}

//@ fromInteger
static APFloat fromInteger(const APInt &N, bool IsSigned,
                           const fltSemantics &Semantics) {
  APFloat F(Semantics);
  F.convertFromAPInt(N, IsSigned, APFloat::rmNearestTiesToEven);
  return F;
}

//@ toInteger
/// F rounded toward zero, if that fits.
static std::optional<APInt> toInteger(const APFloat &F, bool IsSigned,
                                      unsigned Width) {
  APSInt N(Width, !IsSigned);
  bool IsExact;
  if (F.convertToInteger(N, APFloat::rmTowardZero, &IsExact) ==
      APFloat::opInvalidOp)
    return std::nullopt;
  return N;
}

//@ toIntegral
static APFloat toIntegral(APFloat F, RoundingMode Mode) {
  F.roundToIntegral(Mode);
  return F;
}

//@ scaled
/// F times two to the power of N.
static APFloat scaled(const APFloat &F, const APInt &N) {
  int Limit = N.isNegative() ? INT16_MIN : INT16_MAX;
  return scalbn(F, N.isSignedIntN(16) ? N.getSExtValue() : Limit,
                APFloat::rmNearestTiesToEven);
}

//@ isNever
static bool isNever(OverflowResult Result) {
  return Result == OverflowResult::NeverOverflows;
}

//@ rangeOf
/// The values that V can have at Q's context, unless it is poison.
static ConstantRange rangeOf(const Value *V, bool ForSigned,
                             const SimplifyQuery &Q) {
  unsigned Bits = ComputeMaxSignificantBits(V, Q.DL, Q.AC, Q.CxtI, Q.DT);
  ConstantRange BySign = ConstantRange::getFull(Bits).sextOrTrunc(
      V->getType()->getScalarSizeInBits());
  return computeConstantRangeIncludingKnownBits(V, ForSigned, Q)
      .intersectWith(BySign, ForSigned ? ConstantRange::Signed
                                       : ConstantRange::Unsigned);
}

//@ isKnownPredicate
/// Whether the compare is true or poison, by ranges or by the branch above.
static bool isKnownPredicate(ICmpInst::Predicate Pred, const Value *A,
                             const Value *B, const SimplifyQuery &Q) {
  bool ForSigned = ICmpInst::isSigned(Pred);
  return rangeOf(A, ForSigned, Q).icmp(Pred, rangeOf(B, ForSigned, Q)) ||
         isImpliedByDomCondition(Pred, A, B, Q.CxtI, Q.DL) == true;
}
