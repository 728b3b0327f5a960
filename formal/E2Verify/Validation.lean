import E2Verify.Fillings
import E2Verify.Search

/-!
# Comparing a route with the problem

A route is an untrusted hint. `Route.ok` checks that it offers every placement that fits, and that
it tests each seam once, between the right two sides. Then each filling that keeps the limits of
this start gives a root that leads to it.
-/

structure Route where
  steps : List Step
  /-- The memory before the first step. -/
  memory : Words
  /-- The digit of each colour. Colours that share a digit would only hide breaks. -/
  code : Nat → UInt8
  slotOf : Nat → Slot
  pieceAt : Slot → Nat
  /-- The cell whose look is at an address. -/
  cellAt : UInt32 → Nat
  copies : UInt32 → UInt64

def shiftOf (side : Side) : UInt64 := (8 * side.val).toUInt64

/-- The digits of a placement's four sides, in one word. -/
def lookOf (P : Problem) (code : Nat → UInt8) (p : Placement) : UInt64 :=
  let byte (side : Side) := (code (P.colour p side)).toNat
  (byte 0 + 2 ^ 8 * byte 1 + 2 ^ 16 * byte 2 + 2 ^ 24 * byte 3).toUInt64

theorem digit_lookOf (P code p) (side : Side) :
    digit (lookOf P code p) (shiftOf side) = (code (P.colour p side)).toUInt32 := by
  have small (side) := (code (P.colour p side)).toNat_lt
  have := small 0; have := small 1; have := small 2; have := small 3
  have cases : ∀ side : Side, side = 0 ∨ side = 1 ∨ side = 2 ∨ side = 3 := by decide
  have shifts : shiftOf 0 = 0 ∧ shiftOf 1 = 8 ∧ shiftOf 2 = 16 ∧ shiftOf 3 = 24 := by decide
  obtain rfl | rfl | rfl | rfl := cases side
  all_goals
    rw [← UInt32.toNat_inj]
    simp only [digit, lookOf, UInt8.toNat_toUInt32, UInt64.toNat_toUInt8, UInt64.toNat_shiftRight,
      UInt64.toNat_ofNat', Nat.shiftRight_eq_div_pow, shifts]
    simp
    omega

namespace Route
variable (route : Route) (P : Problem)

/-- No step writes to this address. -/
def Constant (address : UInt32) : Prop := ∀ step ∈ route.steps, step.address ≠ address

instance (address) : Decidable (route.Constant address) := by unfold Constant; infer_instance

/-- The look of cell `c` is at this address, from the beginning or once a step has filled it. -/
def holds (address : UInt32) (c : Nat) : Bool :=
  match P.cell c with
  | .frozen p => route.Constant address ∧ route.memory.get address = lookOf P route.code p
  | .free => ¬route.Constant address ∧ route.cellAt address = c
  | .empty => false

/-- The test compares the side `own` of the step's cell with the side `other`. -/
def compares (step : Step) (test : Test) (own other : Nat × Side) : Bool :=
  own.1 = step.cell && test.shift = shiftOf own.2 && test.wire.shift = shiftOf other.2
    && route.holds P test.wire.address other.1

def testOk (level : Seam → Nat) (step : Step) (test : Test) : Bool :=
  match test.seam with
  | some seam => test.level = level seam
    && (route.compares P step test seam.1 seam.2 || route.compares P step test seam.2 seam.1)
  | none => route.Constant test.wire.address && step.allLooks (!test.fails route.memory.get ·)

/-- The axis lists the digit of every candidate of the step that fills its cell. -/
def axisOk (axis : Axis) : Bool :=
  route.steps.any fun step => step.address = axis.wire.address
    && step.allLooks fun look => axis.digits.contains (digit look axis.wire.shift)

structure StepOk (pool : List Nat) (level : Seam → Nat) (step : Step) : Prop where
  free : P.cell step.cell = .free
  address : route.cellAt step.address = step.cell
  offers : ∀ piece ∈ pool, ∀ turns, P.Fits step.cell ⟨piece, turns⟩ →
    step.Offers (route.slotOf piece) (lookOf P route.code ⟨piece, turns⟩)
  tests : ∀ test ∈ step.tests, route.testOk P level step test
  frozen : ∀ test ∈ step.frozen, route.Constant test.wire.address
  axes : ∀ axis ∈ step.shape.axes, route.axisOk axis

instance (pool level step) : Decidable (route.StepOk P pool level step) :=
  decidable_of_iff (_ ∧ _ ∧ _ ∧ _ ∧ _ ∧ _)
    ⟨fun ⟨a, b, c, d, e, f⟩ => ⟨a, b, c, d, e, f⟩, fun ⟨a, b, c, d, e, f⟩ => ⟨a, b, c, d, e, f⟩⟩

def testedSeams (steps : List Step) : List Seam := steps.flatMap (·.tests.filterMap (·.seam))

def ok (level : Seam → Nat) : Bool :=
  let pool := P.pool
  (∀ piece ∈ pool, route.pieceAt (route.slotOf piece) = piece
    ∧ bit (route.memory.get (route.slotOf piece).1) (route.slotOf piece).2)
  ∧ (route.steps.map (·.cell)).Nodup ∧ (∀ step ∈ route.steps, route.StepOk P pool level step)
  ∧ (testedSeams route.steps).isPerm P.seams
  ∧ limitsOk 0 route.steps ∧ wellFormed route.copies route.steps

/-- The root of the search, with the tables built, if the route passes every check. -/
def root (level : Seam → Nat) : Option Node :=
  if route.ok P level then
    (addTables route.memory.get route.steps).map fun (stages, _) => ⟨stages, 1, route.memory⟩
  else none

/-! ## From a filling to a root that leads to it -/

/-- The memory once the filling is placed. -/
def looks (f : Filling) : Looks := fun address =>
  if route.Constant address then route.memory.get address
  else lookOf P route.code (f (route.cellAt address))

variable {route P} {f : Filling} {level : Seam → Nat} {step : Step}

theorem looks_step (member : step ∈ route.steps) (ok : route.StepOk P P.pool level step) :
    route.looks P f step.address = lookOf P route.code (f step.cell) := by
  rw [looks, if_neg fun constant => constant step member rfl, ok.address]

theorem offers_filling (filling : P.IsFilling f) (member : step ∈ route.steps)
    (ok : route.StepOk P P.pool level step) :
    step.Offers (route.slotOf (f step.cell).piece) (route.looks P f step.address) := by
  rw [looks_step member ok]
  exact ok.offers _ (filling.inPool ok.free) _ (filling.fits ok.free)

theorem holds_sound {address c} (holds : route.holds P address c) :
    ∃ p, P.placement f c = some p ∧ route.looks P f address = lookOf P route.code p := by
  unfold Route.holds at holds
  split at holds <;> simp_all [Problem.placement, looks]

/-- A test fails only on a broken seam. -/
theorem fails_sound (filling : P.IsFilling f) (member : step ∈ route.steps)
    (ok : route.StepOk P P.pool level step) {test} (listed : test ∈ step.tests)
    (fails : test.fails (route.looks P f) (route.looks P f step.address)) :
    ∃ seam, test.seam = some seam ∧ test.level = level seam ∧ P.broken f seam := by
  have differ {own other} (compares : route.compares P step test own other) :
      (P.placement f own.1).map (P.colour · own.2)
        ≠ (P.placement f other.1).map (P.colour · other.2) := by
    simp only [Route.compares, Bool.and_eq_true, decide_eq_true_eq] at compares
    obtain ⟨⟨⟨cell, ownSide⟩, otherSide⟩, holds⟩ := compares
    obtain ⟨p, placed, look⟩ := holds_sound (f := f) holds
    simp only [Test.fails, Wire.read, looks_step member ok, look, ownSide, otherSide,
      digit_lookOf] at fails
    rw [placed, cell, Problem.placement, ok.free]
    grind
  have testOk := ok.tests test listed
  unfold Route.testOk at testOk
  split at testOk
  next seam tested => exact ⟨seam, tested, by grind [Problem.broken]⟩
  simp only [Bool.and_eq_true, decide_eq_true_eq] at testOk
  have passes := Step.allLooks_sound testOk.2 (offers_filling filling member ok)
  have : route.looks P f test.wire.address = route.memory.get test.wire.address := if_pos testOk.1
  simp_all [Test.fails, Wire.read]

theorem levels_le (filling : P.IsFilling f) (top : Nat) {steps : List Step}
    (ok : ∀ step ∈ steps, step ∈ route.steps ∧ route.StepOk P P.pool level step) :
    (levelsAlong (route.looks P f) steps).countP (· ≤ top)
      ≤ (testedSeams steps).countP fun seam => level seam ≤ top && P.broken f seam := by
  induction steps with
  | nil => simp [levelsAlong]
  | cons step rest later =>
    simp only [levelsAlong, testedSeams, List.flatMap_cons, List.countP_append]
    refine Nat.add_le_add ?_ (later (by grind))
    rw [failedLevels, List.countP_map, List.countP_filter, List.countP_filterMap]
    refine List.countP_mono_left fun test listed counted => ?_
    have ⟨member, ok⟩ := ok step (by simp)
    simp only [Function.comp, Bool.and_eq_true] at counted
    obtain ⟨seam, tested, same, broken⟩ := fails_sound filling member ok listed counted.2
    simpa [tested, broken, same] using counted.1

theorem completes_of_distinct {looks} (slot : Step → Slot) {steps : List Step}
    {unused : Slot → Prop}
    (each : ∀ step ∈ steps, unused (slot step) ∧ step.Offers (slot step) (looks step.address))
    (distinct : steps.Pairwise (slot · ≠ slot ·)) : Completes looks unused steps := by
  induction steps generalizing unused with
  | nil => trivial
  | cons step rest later =>
    rw [List.forall_mem_cons] at each
    rw [List.pairwise_cons] at distinct
    refine ⟨slot step, each.1.1, each.1.2, later (fun other member => ?_) distinct.2⟩
    exact ⟨⟨(each.2 other member).1, (distinct.1 other member).symm⟩, (each.2 other member).2⟩

theorem expects_filling (filling : P.IsFilling f) (member : step ∈ route.steps)
    (ok : ∀ step ∈ route.steps, route.StepOk P P.pool level step) :
    step.Expects route.memory.get (route.looks P f) where
  offered := ⟨_, offers_filling filling member (ok step member)⟩
  frozen test listed := congrArg (digit · _) (if_pos ((ok step member).frozen test listed))
  digits axis listed := by
    obtain ⟨source, member, covers⟩ := List.any_eq_true.1 ((ok step member).axes axis listed)
    simp only [Bool.and_eq_true, decide_eq_true_eq] at covers
    simpa [Wire.read, covers.1] using
      Step.allLooks_sound covers.2 (offers_filling filling member (ok source member))

/-- At most `ℓ` of the filling's breaks have a level of `ℓ` or less. -/
def _root_.KeepsLimits (P : Problem) (f : Filling) (level : Seam → Nat) : Prop :=
  ∀ top, (P.seams.filter (P.broken f)).countP (level · ≤ top) ≤ top

theorem root_leads {node} (built : route.root P level = some node) (filling : P.IsFilling f)
    (keeps : KeepsLimits P f level) : node.Leads (route.looks P f) route.copies := by
  obtain ⟨ok, rooted⟩ := Option.ite_none_right_eq_some.1 built
  obtain ⟨⟨stages, needs⟩, tables, rfl⟩ := Option.map_eq_some_iff.1 rooted
  simp only [Route.ok, decide_eq_true_eq, List.isPerm_iff] at ok
  obtain ⟨slots, distinct, ok, seams, limits, formed⟩ := ok
  obtain ⟨steps, guides, -⟩ :=
    addTables_sound tables fun _ member => expects_filling filling member ok
  have slot {step} (member : step ∈ route.steps) := slots _ (filling.inPool (ok step member).free)
  refine { guides, formed := steps ▸ formed, agrees := ?_, completes := ?_, survives := ?_ }
  all_goals simp only [steps]
  · exact fun address _ unfilled => (if_pos (by simpa [addressesOf, Constant] using unfilled)).symm
  · refine completes_of_distinct (fun step => route.slotOf (f step.cell).piece)
      (fun step member => ⟨(slot member).2, offers_filling filling member (ok step member)⟩) ?_
    refine (List.pairwise_map.1 distinct).imp_of_mem fun a b different same => different ?_
    exact filling.once _ _ (ok _ a).free (ok _ b).free (by rw [← (slot a).1, same, (slot b).1])
  · refine (Affords.atStart fun top => ?_).survives limits
    have tested := levels_le filling top fun step member => ⟨member, ok step member⟩
    rw [seams.countP_eq, ← List.countP_filter] at tested
    exact Nat.le_trans tested (keeps top)

end Route
