import E2Verify.Route

/-!
# Hints about the tables

A table cannot index every seam between the filled cells and the others. It takes those that are met
soonest, as many as its size allows.
-/

/-- A seam that a table may index. -/
structure Dimension where
  axis : Axis
  /-- The range of the digits that either of its sides can show. -/
  lowest : UInt32
  span : Nat

/-- A step whose shape is still to be chosen. -/
structure Draft where
  step : Step
  candidates : Nat
  /-- The seams of its tests `x` and `y`, if they are worth indexing. -/
  (x y : Option Dimension)

/-- On real boards, more grades of spare prune no more, and make the rows slower to read. -/
def grades : Nat := 6

/-- The most bytes in the rows of one start. -/
def rowsMemory : Nat := 2 ^ 30

def combinations (dimensions : List Dimension) : Nat := (dimensions.map (·.span)).foldl (· * ·) 1

/-- Numbers the combinations of digits, `stride` apart. Returns the terms, and the base that makes
the first index 0. -/
def mixedRadix (stride : Nat) : List Dimension → List Term × UInt32
  | [] => ([], 0)
  | dimension :: rest =>
    let (terms, base) := mixedRadix (stride * dimension.span) rest
    (⟨dimension.axis.wire, stride.toUInt32⟩ :: terms, base - dimension.lowest * stride.toUInt32)

/-- The layout of a step whose rows are indexed by `keys`, and its needs by `x`, `y` and `kept`. -/
def layOut (step : Step) (keys : List Dimension) (x y : Option Dimension) (kept : List Dimension) :
    Shape :=
  let rowLength := step.blocks.length
  -- The last key is the newest, and changes most often in the search. So its rows lie closest.
  let (rowKey, rowBase) := mixedRadix (grades * rowLength) keys.reverse
  -- The place for "any digit" comes just after the last digit.
  let places (seam : Option Dimension) := seam.elim 1 (·.span + 1)
  let first (seam : Option Dimension) := seam.elim 0 (·.lowest)
  let any (seam : Option Dimension) := seam.elim 0 fun d => d.lowest + d.span.toUInt32
  let strideY := y.elim 0 fun _ => 1
  let strideX := x.elim 0 fun _ => (places y).toUInt32
  let (needKey, keyBase) := mixedRadix (places x * places y) kept
  { axes := keys.map (·.axis), topGrade := (grades - 1).toUInt64
    rowKey, rowBase, rowLength := rowLength.toUInt32
    rowsSize := combinations keys * grades * rowLength
    needKey, needBase := keyBase - first x * strideX - first y * strideY
    strideX, strideY, anyX := any x * strideX, anyY := any y * strideY
    needsSize := combinations kept * places x * places y }

def Draft.older (draft : Draft) (dimensions : List Dimension) : List Dimension :=
  dimensions.filter (·.axis.wire.address != draft.step.address)

/-- Shapes the steps from the last to the first. `size` limits the turns of each step's loop over
keys and candidates. -/
def chooseShapes (size : Nat) (drafts : List Draft) : List Step := Id.run do
  let mut steps : List Step := []
  let mut ahead : List Dimension := []
  let backwards := drafts.reverse
  for draft in backwards, earlier in backwards.tail.map some ++ [none] do
    -- The needs before this step are read by the loop of the step before it.
    let affordable (dimensions : List Dimension) := earlier.any fun earlier =>
      let keys := combinations (earlier.older dimensions)
      keys * max earlier.candidates 16 ≤ size && combinations dimensions ≤ 2 * size
        && 8 * keys * grades * earlier.step.blocks.length * drafts.length ≤ rowsMemory
    let keys := draft.older ahead
    let x := draft.x.filter fun x => affordable [x]
    let y := draft.y.filter fun y => affordable (x.toList ++ [y])
    let own := x.toList ++ y.toList
    let count := (List.range keys.length).countP fun i => affordable (own ++ keys.take (i + 1))
    steps := { draft.step with shape := layOut draft.step keys x y (keys.take count) } :: steps
    ahead := own ++ keys.take count
  return steps

/-- The turns of the loops that build these steps' tables. -/
def tableWork (steps : List Step) : Nat :=
  List.sum <| steps.map fun step =>
    let keys := (step.shape.axes.map (·.digits.length)).foldl (· * ·) 1
    keys * (step.blocks.map fun block => (bitsOf block.present).length).sum
