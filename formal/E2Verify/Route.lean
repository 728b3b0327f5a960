import E2Verify.Spare
import E2Verify.Statement
import E2Verify.Storage

/-!
# Routes

A *route* is the problem as the search sees it from one start: a list of steps, each of which fills
one cell. Untrusted code makes it, and `Validation.lean` compares it with the problem.

The search works in an array of words, its *memory*:

| Address | Holds |
|---|---|
| 0 | The fuel: how many more nodes it may visit |
| Other even ones | A *group* of pieces, with a bit for each that is still unused |
| Odd ones | The *look* of a cell: a byte for the colour of each side, called its *digit* |

The proofs follow one filling through the search. They know it by its `Looks`: what the odd
addresses would hold once all of it is placed.
-/

abbrev Looks := UInt32 → UInt64

@[inline] def digit (look shift : UInt64) : UInt32 := (look >>> shift).toUInt8.toUInt32

/-- Where the memory holds the digit of one side of a cell. -/
structure Wire where
  address : UInt32
  shift : UInt64
deriving DecidableEq

@[inline] def Wire.read (wire : Wire) (looks : Looks) : UInt32 :=
  digit (looks wire.address) wire.shift

/-- Compares one side of a step's own cell with the side that faces it. -/
structure Test where
  /-- The facing side. -/
  wire : Wire
  /-- Where the own side is in a look. -/
  shift : UInt64
  /-- The seam between the two sides, or `none` for a test that cannot fail. -/
  seam : Option Seam
  level : Nat
  late : Bool

@[inline] def Test.fails (test : Test) (looks : Looks) (own : UInt64) : Bool :=
  test.wire.read looks != digit own test.shift

/-- The spare after a test. Either outcome is likely, so this is computed without a branch. -/
@[inline] def Test.charge (test : Test) (looks : Looks) (own spare : UInt64) : UInt64 :=
  select (0 - (test.fails looks own).toUInt64) (pay test.late spare) spare

theorem Test.charge_eq (test : Test) (looks own spare) :
    test.charge looks own spare = if test.fails looks own then pay test.late spare else spare := by
  unfold charge select
  cases test.fails looks own
  · simp [Bool.toUInt64]
  · simp [Bool.toUInt64, UInt64.xor_comm (pay _ spare), ← UInt64.xor_assoc]

@[inline] def chargeAll (tests : List Test) (looks : Looks) (own spare : UInt64) : UInt64 :=
  match tests with
  | [] => spare  -- Most lists are empty, and this case saves them a call.
  | _ => tests.foldl (fun spare test => test.charge looks own spare) spare

theorem chargeAll_eq (tests : List Test) (looks own spare) : chargeAll tests looks own spare
    = tests.foldl (fun spare test => test.charge looks own spare) spare := by
  cases tests <;> rfl

/-- Some candidates of a step: at most one placement for each piece of a group. -/
structure Block where
  /-- The address of the group. -/
  group : UInt32
  /-- The pieces that have a placement here. -/
  present : UInt64
  /-- The pieces that are copies of the piece one bit lower. -/
  copies : UInt64
  looks : Words
  /-- For each digit, the candidates that show it on the side of the step's test `x`. -/
  matchX : Words
  matchY : Words
  /-- Where this block's word is in a row of the step's table. -/
  column : UInt32

@[inline] def Block.look (block : Block) (i : Fin 64) : UInt64 := block.looks.get i.val.toUInt32

/-- A piece as the search knows it: the address of its group, and its bit there. -/
abbrev Slot := UInt32 × Fin 64

/-- One summand of an index into a table. -/
structure Term where
  wire : Wire
  stride : UInt32

@[inline] def indexOf (terms : List Term) (read : Wire → UInt32) : UInt32 :=
  terms.foldl (fun index term => index + read term.wire * term.stride) 0

/-- A side of an earlier cell, with all the digits that it can show. -/
structure Axis where
  wire : Wire
  digits : List UInt32

/-- The layout of a step's two tables. `Tables.lean` says what they hold. -/
structure Shape where
  /-- The sides on which the tables depend, other than those that the step's own cell faces. -/
  axes : List Axis := []
  rowKey : List Term := []
  rowBase : UInt32 := 0
  rowLength : UInt32 := 0
  rowsSize : Nat := 0
  /-- The highest grade of spare that has a row. -/
  topGrade : UInt64 := 0
  needKey : List Term := []
  needBase : UInt32 := 0
  strideX : UInt32 := 0
  strideY : UInt32 := 0
  /-- What stands in an index in place of the term for `x`, if any digit may be there. -/
  anyX : UInt32 := 0
  anyY : UInt32 := 0
  needsSize : Nat := 0

structure Step where
  cell : Nat
  /-- Where the cell's look goes. -/
  address : UInt32
  /-- How far the limit rises at this step. -/
  gain : UInt64
  blocks : List Block
  /-- Two tests that the search makes on all candidates at once. A step that has fewer than two
  earlier neighbours has tests here that cannot fail. -/
  (x y : Test)
  /-- The tests against frozen cells. -/
  frozen : List Test
  /-- The remaining tests, which the tables ignore. -/
  far : List Test
  shape : Shape

namespace Step

def tests (step : Step) : List Test := step.x :: step.y :: (step.frozen ++ step.far)

/-- The spare after the tests `x` and `y`, if the cell gets the look `own`. -/
@[inline] def afterXY (step : Step) (looks : Looks) (own spare : UInt64) : UInt64 :=
  step.y.charge looks own (step.x.charge looks own spare)

/-- The spare after all the tests. -/
@[inline] def afterTests (step : Step) (looks : Looks) (own spare : UInt64) : UInt64 :=
  chargeAll step.far looks own (chargeAll step.frozen looks own (step.afterXY looks own spare))

theorem afterTests_eq (step : Step) (looks own spare) :
    step.afterTests looks own spare = chargeAll step.tests looks own spare := by
  simp [afterTests, afterXY, chargeAll_eq, tests]

/-- The piece in this slot is a candidate with this look. -/
def Offers (step : Step) (slot : Slot) (look : UInt64) : Prop :=
  ∃ block ∈ step.blocks,
    block.group = slot.1 ∧ bit block.present slot.2 ∧ block.look slot.2 = look

instance (step : Step) (slot look) : Decidable (step.Offers slot look) := by
  unfold Offers; infer_instance

/-- Whether the looks of all candidates have a property. -/
@[inline] def allLooks (step : Step) (property : UInt64 → Bool) : Bool :=
  step.blocks.all fun block => (bitsOf block.present).all fun i => property (block.look i)

theorem allLooks_sound {step : Step} {property slot look} (all : step.allLooks property)
    (offers : step.Offers slot look) : property look := by
  obtain ⟨block, member, -, present, rfl⟩ := offers
  exact List.all_eq_true.1 (List.all_eq_true.1 all block member) _ (mem_bitsOf present)

end Step

def addressesOf (steps : List Step) : List UInt32 := steps.map (·.address)

/-- From this spare on, the filling is alive before and after each of these steps. -/
def Survives (looks : Looks) : List Step → UInt64 → Prop
  | [], spare => 0 < spare.toNat
  | step :: rest, spare => 0 < spare.toNat ∧
    Survives looks rest (step.afterTests looks (looks step.address) (rise step.gain spare))

theorem Survives.alive {looks steps spare} (survives : Survives looks steps spare) :
    0 < spare.toNat := by
  cases steps
  · exact survives
  · exact survives.1

/-! ## A filling that keeps the cycle lemma's limits survives -/

/-- No step sees a seam above its limit, and only seams below the limit are called late. -/
def limitsOk (limit : Nat) : List Step → Bool
  | [] => true
  | step :: rest =>
    let limit := limit + step.gain.toNat
    limit < 2 ^ 32 && (∀ test ∈ step.tests, test.level ≤ limit ∧ (test.late → test.level < limit))
      && limitsOk limit rest

/-- The levels of the tests that fail. -/
def failedLevels (looks : Looks) (own : UInt64) (tests : List Test) : List Nat :=
  (tests.filter (·.fails looks own)).map (·.level)

def levelsAlong (looks : Looks) (steps : List Step) : List Nat :=
  steps.flatMap fun step => failedLevels looks (looks step.address) step.tests

theorem Affords.chargeAll {looks own limit later} {tests : List Test} {spare}
    (affords : Affords spare limit (failedLevels looks own tests ++ later))
    (levels : ∀ test ∈ tests, test.level ≤ limit ∧ (test.late → test.level < limit)) :
    Affords (chargeAll tests looks own spare) limit later := by
  rw [chargeAll_eq]
  induction tests generalizing spare with
  | nil => exact affords
  | cons test tests rest =>
    refine rest ?_ (by grind)
    obtain ⟨seen, late⟩ := levels test (by simp)
    simp only [Test.charge_eq]
    split
    next fails => exact .pay (by simpa [failedLevels, fails] using affords) seen late
    next holds => simpa [failedLevels, holds] using affords

theorem Affords.survives {looks} {steps : List Step} {limit spare}
    (affords : Affords spare limit (levelsAlong looks steps)) (ok : limitsOk limit steps) :
    Survives looks steps spare := by
  induction steps generalizing limit spare with
  | nil => exact affords.alive
  | cons step rest later =>
    simp only [limitsOk, Bool.and_eq_true, decide_eq_true_eq] at ok
    obtain ⟨⟨small, levels⟩, ok⟩ := ok
    refine ⟨affords.alive, later ?_ ok⟩
    rw [Step.afterTests_eq]
    exact .chargeAll (affords.rise small) levels
