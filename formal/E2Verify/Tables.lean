import E2Verify.Route

/-!
# Tables

The *need* of a node is a spare without which it cannot survive the rest of its route, even if
pieces could be used again. It depends only on the digits that face the unfilled cells. Going
backwards along the route, each step turns the needs after it into two tables:

* the needs before it, which are dropped once the step before has used them;
* its *rows*, which tell the search which candidates are worth trying with a given spare.

Both are filled by the same loop, over every *key* (a choice of digits for the step's axes) and
every candidate. That loop only ever lowers a need or adds a bit to a row. So the layout needs no
proof: where two entries share an address, they only make the search try more.
-/

/-! ## Keys -/

abbrev Key := List (Wire × UInt32)

def Key.read : Key → Wire → UInt32
  | [], _ => 0
  | (first, value) :: rest, wire => if first = wire then value else read rest wire

def allKeys : List Axis → List Key
  | [] => [[]]
  | axis :: axes => (allKeys axes).flatMap fun key => axis.digits.map fun d => (axis.wire, d) :: key

/-- The key that a filling shows. -/
def keyOf (looks : Looks) (axes : List Axis) : Key :=
  axes.map fun axis => (axis.wire, axis.wire.read looks)

theorem keyOf_mem {looks} {axes : List Axis}
    (listed : ∀ axis ∈ axes, axis.wire.read looks ∈ axis.digits) :
    keyOf looks axes ∈ allKeys axes := by
  induction axes with
  | nil => simp [keyOf, allKeys]
  | cons axis axes rest =>
    exact List.mem_flatMap.2 ⟨_, rest (by grind), List.mem_map_of_mem (listed axis (by simp))⟩

theorem read_keyOf {looks} {axes : List Axis} {axis} (member : axis ∈ axes) :
    (keyOf looks axes).read axis.wire = axis.wire.read looks := by
  induction axes <;> grind [keyOf, Key.read]

/-- A key has all the digits that these terms need. -/
def Covers (axes : List Axis) (terms : List Term) : Prop :=
  ∀ term ∈ terms, term.stride = 0 ∨ ∃ axis ∈ axes, axis.wire = term.wire

instance (axes terms) : Decidable (Covers axes terms) := by unfold Covers; infer_instance

theorem indexOf_cons (term : Term) (terms read) :
    indexOf (term :: terms) read = read term.wire * term.stride + indexOf terms read := by
  simp only [indexOf, ← List.foldl_map (f := fun t : Term => read t.wire * t.stride), List.map_cons,
    List.foldl_cons]
  rw [UInt32.add_comm 0, List.foldl_assoc (op := (· + ·)) (ha := ⟨UInt32.add_assoc⟩)]

theorem indexOf_congr {terms : List Term} {read other : Wire → UInt32}
    (same : ∀ term ∈ terms, term.stride = 0 ∨ read term.wire = other term.wire) :
    indexOf terms read = indexOf terms other := by
  induction terms with
  | nil => rfl
  | cons term terms rest =>
    rw [indexOf_cons, indexOf_cons, rest (by grind)]
    rcases same term (by simp) with equal | equal <;> simp [equal]

theorem Covers.indexOf {axes terms} (covers : Covers axes terms) (looks) :
    indexOf terms (keyOf looks axes).read = indexOf terms (·.read looks) :=
  indexOf_congr fun term member => (covers term member).imp_right
    fun ⟨_, listed, same⟩ => same ▸ read_keyOf listed

/-- The terms that read cells filled before this step. -/
def Step.older (step : Step) (terms : List Term) : List Term :=
  terms.filter (·.wire.address != step.address)

/-- The sum of the other terms, which read the step's own cell. -/
def Step.ownIndex (step : Step) (terms : List Term) (own : UInt64) : UInt32 :=
  indexOf (terms.filter (·.wire.address == step.address)) (digit own ·.shift)

theorem Step.indexOf_split (step : Step) (looks : Looks) (terms : List Term) :
    indexOf (step.older terms) (·.read looks) + step.ownIndex terms (looks step.address)
      = indexOf terms (·.read looks) := by
  induction terms with
  | nil => rfl
  | cons term terms rest =>
    rw [indexOf_cons, ← rest]
    by_cases own : term.wire.address = step.address <;>
      simp [older, ownIndex, own, indexOf_cons, Wire.read] <;> ac_rfl

/-! ## Needs -/

/-- The needs before a step. An entry is for candidates that match a given digit at the step's test
`x`, or else for all candidates, with a break there; and likewise at `y`. So a node's need is the
least of four entries. -/
structure Needs where
  (key x y : List Term)
  (base anyX anyY : UInt32)
  bytes : Bytes

namespace Needs

@[inline] def entry (needs : Needs) (key x y : UInt32) : UInt64 :=
  let byte (x y : UInt32) := needs.bytes.get (key + x + y)
  lesser (lesser (byte x y) (byte x needs.anyY))
    (lesser (byte needs.anyX y) (byte needs.anyX needs.anyY))

def ofFilling (needs : Needs) (looks : Looks) : UInt64 :=
  needs.entry (needs.base + indexOf needs.key (·.read looks))
    (indexOf needs.x (·.read looks)) (indexOf needs.y (·.read looks))

/-- The table does not ask too much of this filling. -/
def Sound (needs : Needs) (looks : Looks) (steps : List Step) : Prop :=
  ∀ spare, Survives looks steps spare → (needs.ofFilling looks).toNat ≤ spare.toNat

/-- After the last step a node only has to be alive. -/
def atEnd : Needs := ⟨[], [], [], 0, 0, 0, ⟨⟨#[1]⟩⟩⟩

theorem atEnd_sound (looks) : atEnd.Sound looks [] := fun _ alive => alive

end Needs

/-! ## The loop over keys and candidates -/

/-- What the loop needs to know of a candidate, worked out once for all keys. -/
structure Candidate where
  mask : UInt64
  frozenBreaks : UInt64
  column : UInt32
  /-- Its shares of the three indices into the needs after the step. -/
  (aheadKey aheadX aheadY : UInt32)
  /-- The indices of the digits that it matches, in the needs before the step. -/
  (x y : UInt32)

/-- What a step's tables are made from. -/
structure Inputs where
  step : Step
  /-- The needs after the step. -/
  ahead : Needs
  /-- The looks of the frozen cells. -/
  board : Looks

namespace Inputs
variable (inputs : Inputs)

def candidate (block : Block) (i : Fin 64) : Candidate :=
  let step := inputs.step
  let own := block.look i
  { mask := onlyBit i
    frozenBreaks := (step.frozen.countP (·.fails inputs.board own)).toUInt64
    column := block.column
    aheadKey := step.ownIndex inputs.ahead.key own
    aheadX := step.ownIndex inputs.ahead.x own
    aheadY := step.ownIndex inputs.ahead.y own
    x := digit own step.x.shift * step.shape.strideX
    y := digit own step.y.shift * step.shape.strideY }

def candidates : List Candidate :=
  inputs.step.blocks.flatMap fun block => (bitsOf block.present).map (inputs.candidate block)

/-- Calls `visit` for each key and candidate, with the key's index by `terms`, and with the spare
that the candidate needs after the tests `x` and `y`. -/
@[inline] def foldEntries {α : Type} (base : UInt32) (terms : List Term) (table : α)
    (visit : α → UInt32 → Candidate → UInt64 → α) : α :=
  let ⟨step, ahead, _⟩ := inputs
  let candidates := inputs.candidates
  let olderKey := step.older ahead.key
  let olderX := step.older ahead.x
  let olderY := step.older ahead.y
  (allKeys step.shape.axes).foldl (init := table) fun table key =>
    let index := base + indexOf terms key.read
    let aheadKey := ahead.base + indexOf olderKey key.read
    let aheadX := indexOf olderX key.read
    let aheadY := indexOf olderY key.read
    candidates.foldl (init := table) fun table c =>
      let need := ahead.entry (aheadKey + c.aheadKey) (aheadX + c.aheadX) (aheadY + c.aheadY)
      visit table index c (beforeBreaks c.frozenBreaks need)

/-- The step's axes hold every digit that its loops read. -/
def Covered : Prop :=
  let ⟨step, ahead, _⟩ := inputs
  ∀ terms ∈ [step.older ahead.key, step.older ahead.x, step.older ahead.y, step.shape.rowKey,
    step.shape.needKey], Covers step.shape.axes terms

instance : Decidable inputs.Covered := by unfold Covered; infer_instance

end Inputs

/-- What the tables of a step take for granted about a filling. -/
structure Step.Expects (step : Step) (board looks : Looks) : Prop where
  digits : ∀ axis ∈ step.shape.axes, axis.wire.read looks ∈ axis.digits
  frozen : ∀ test ∈ step.frozen, test.wire.read looks = test.wire.read board
  offered : ∃ slot, step.Offers slot (looks step.address)

/-- Tests never raise the spare, and each failure costs a whole break. -/
theorem chargeAll_le {looks own} {tests : List Test} {spare}
    (alive : 0 < (chargeAll tests looks own spare).toNat) :
    (chargeAll tests looks own spare).toNat ≤ spare.toNat ∧
      (chargeAll tests looks own spare).toNat / 2 + tests.countP (·.fails looks own)
        ≤ spare.toNat / 2 := by
  rw [chargeAll_eq] at *
  induction tests generalizing spare with
  | nil => simp
  | cons test tests rest =>
    rw [List.foldl_cons, Test.charge_eq] at alive ⊢
    have later := rest alive
    have paid := toNat_pay test.late spare
    grind

section
variable {inputs : Inputs} {looks : Looks} {rest : List Step} {spare : UInt64}

/-- The spare that the filling needs after the tests `x` and `y`. -/
def Inputs.needAfterXY (inputs : Inputs) (looks : Looks) : UInt64 :=
  beforeBreaks (inputs.step.frozen.countP (·.fails looks (looks inputs.step.address))).toUInt64
    (inputs.ahead.ofFilling looks)

theorem Inputs.needAfterXY_le (sound : inputs.ahead.Sound looks rest)
    (survives : Survives looks (inputs.step :: rest) spare) :
    let left := inputs.step.afterXY looks (looks inputs.step.address) (rise inputs.step.gain spare)
    0 < left.toNat ∧ (inputs.needAfterXY looks).toNat ≤ left.toNat := by
  have enough := sound _ survives.2
  have alive := survives.2.alive
  rw [Step.afterTests] at enough alive
  have far := (chargeAll_le alive).1
  have frozen := chargeAll_le (Nat.lt_of_lt_of_le alive far)
  simp only [needAfterXY, beforeBreaks]
  split
  · omega
  · simp
    omega

/-- The loop comes to the filling's own key and candidate. -/
theorem Inputs.foldEntries_reaches {α : Type} (Goal : α → Prop) {base terms table block i}
    {visit : α → UInt32 → Candidate → UInt64 → α} (covered : inputs.Covered)
    (covers : Covers inputs.step.shape.axes terms)
    (expects : inputs.step.Expects inputs.board looks) (member : block ∈ inputs.step.blocks)
    (present : bit block.present i) (own : block.look i = looks inputs.step.address)
    (keeps : ∀ table index c need, Goal table → Goal (visit table index c need))
    (reaches : ∀ table, Goal (visit table (base + indexOf terms (·.read looks))
      (inputs.candidate block i) (inputs.needAfterXY looks))) :
    Goal (inputs.foldEntries base terms table visit) := by
  have listed : inputs.candidate block i ∈ inputs.candidates :=
    List.mem_flatMap.2 ⟨block, member, List.mem_map_of_mem (mem_bitsOf present)⟩
  refine foldl_reaches (fun _ => True) Goal (keyOf_mem expects.digits) trivial (by simp)
    (fun _ _ _ goal => foldl_keeps Goal goal (by grind)) fun table _ => ?_
  refine foldl_reaches (fun _ => True) Goal listed trivial (by simp) (by grind) fun table _ => ?_
  have frozen : inputs.step.frozen.countP (·.fails inputs.board (looks inputs.step.address))
      = inputs.step.frozen.countP (·.fails looks (looks inputs.step.address)) :=
    List.countP_congr fun test member => by simp [Test.fails, expects.frozen test member]
  simp only [Covered, List.forall_mem_cons] at covered
  obtain ⟨key, x, y, -⟩ := covered
  simpa only [candidate, own, frozen, covers.indexOf, key.indexOf, x.indexOf, y.indexOf,
    UInt32.add_assoc, Step.indexOf_split, needAfterXY, Needs.ofFilling] using reaches table

end

/-! ## The needs before a step -/

/-- Enters a candidate's need in the four entries that it serves. -/
@[inline] def Step.enter (step : Step) (bytes : Bytes) (key : UInt32) (c : Candidate)
    (need : UInt64) : Bytes :=
  let shape := step.shape
  let breakingY := beforeBreak step.y.late need
  let breakingBoth := beforeBreak step.x.late breakingY
  bytes.lower (key + c.x + c.y) (beforeRise step.gain need)
    |>.lower (key + c.x + shape.anyY) (beforeRise step.gain breakingY)
    |>.lower (key + shape.anyX + c.y) (beforeRise step.gain (beforeBreak step.x.late need))
    |>.lower (key + shape.anyX + shape.anyY) (beforeRise step.gain breakingBoth)

def Step.needsOf (step : Step) (bytes : Bytes) : Needs :=
  let shape := step.shape
  { key := shape.needKey, x := [⟨step.x.wire, shape.strideX⟩], y := [⟨step.y.wire, shape.strideY⟩]
    base := shape.needBase, anyX := shape.anyX, anyY := shape.anyY, bytes }

def Inputs.needs (inputs : Inputs) : Needs :=
  let shape := inputs.step.shape
  inputs.step.needsOf <|
    inputs.foldEntries shape.needBase shape.needKey (.filled shape.needsSize 255) inputs.step.enter

theorem Test.need_le {test : Test} {looks own} {need spare : UInt64}
    (after : 0 < (test.charge looks own spare).toNat
      ∧ need.toNat ≤ (test.charge looks own spare).toNat) :
    0 < spare.toNat ∧
      (if test.fails looks own then beforeBreak test.late need else need).toNat ≤ spare.toNat := by
  rw [charge_eq] at after
  split at after
  next fails =>
    have := toNat_pay test.late spare
    exact ⟨by grind, by simpa [fails] using beforeBreak_le after.1 after.2⟩
  next holds => simpa [holds] using after

/-- Of the four entries, the one that agrees with the outcomes of the filling's tests. -/
def Step.entryOf (step : Step) (looks : Looks) : UInt32 :=
  let shape := step.shape
  let term (test : Test) (stride any : UInt32) :=
    if test.fails looks (looks step.address) then any else test.wire.read looks * stride
  shape.needBase + indexOf shape.needKey (·.read looks)
    + term step.x shape.strideX shape.anyX + term step.y shape.strideY shape.anyY

theorem Step.need_le_entry (step : Step) (bytes : Bytes) (looks) :
    ((step.needsOf bytes).ofFilling looks).toNat ≤ (bytes.get (step.entryOf looks)).toNat := by
  have single (wire stride) : indexOf [⟨wire, stride⟩] (·.read looks) = wire.read looks * stride :=
    UInt32.zero_add _
  simp only [needsOf, entryOf, Needs.ofFilling, Needs.entry, toNat_lesser, single]
  split <;> split <;> omega

theorem Inputs.needs_sound {inputs : Inputs} {looks rest} (covered : inputs.Covered)
    (expects : inputs.step.Expects inputs.board looks) (sound : inputs.ahead.Sound looks rest) :
    inputs.needs.Sound looks (inputs.step :: rest) := by
  intro spare survives
  obtain ⟨slot, block, member, -, present, own⟩ := expects.offered
  have enough := beforeRise_le survives.1
    (Test.need_le (Test.need_le (needAfterXY_le sound survives))).2
  have lowered (bytes : Bytes) (address other value) :
      ((bytes.lower other value).get address).toNat ≤ spare.toNat ↔
        (bytes.get address).toNat ≤ spare.toNat ∨ address = other ∧ value.toNat ≤ spare.toNat := by
    rw [Bytes.get_lower]
    grind
  rw [needs]
  refine Nat.le_trans (Step.need_le_entry ..) <| foldEntries_reaches
    (fun bytes : Bytes => (bytes.get (inputs.step.entryOf looks)).toNat ≤ spare.toNat) covered
    (covered _ (by simp)) expects member present own (fun _ _ _ _ low => ?_) fun bytes => ?_
  · simp only [Step.enter, lowered, low, true_or]
  simp only [Step.enter, lowered, candidate, own, Step.entryOf]
  simp only [Test.fails, bne_iff_ne, ne_eq, ite_not] at enough ⊢
  generalize looks inputs.step.address = look at enough ⊢
  by_cases x : inputs.step.x.wire.read looks = digit look inputs.step.x.shift <;>
  by_cases y : inputs.step.y.wire.read looks = digit look inputs.step.y.shift <;>
    simp only [x, y, if_true, if_false] at enough ⊢ <;>
    simp only [enough, and_self, true_or, or_true]

/-! ## The rows of a step

Spares are sorted into a few *grades*. For each key and grade there is a row, which has a word for
each block: the candidates whose need is of that grade or a lower one.
-/

@[inline] def gradeOf (floor top spare : UInt64) : UInt32 :=
  (lesser (monus spare floor) top).toUInt32

/-- A step together with its rows. -/
structure Stage where
  step : Step
  /-- The highest spare of grade 0. -/
  floor : UInt64
  rows : Words

@[inline] def Stage.row (stage : Stage) (key : UInt32) (spare : UInt64) : UInt32 :=
  key + gradeOf stage.floor stage.step.shape.topGrade spare * stage.step.shape.rowLength

@[inline] def Stage.key (stage : Stage) (looks : Looks) : UInt32 :=
  stage.step.shape.rowBase + indexOf stage.step.shape.rowKey (·.read looks)

/-- Adds the bits of each of `count` words, `stride` apart, to all that follow it. -/
def spreadUp (stride : UInt32) :
    (count : Nat) → (address : UInt32) → (below : UInt64) → Words → Words
  | 0, _, _, rows => rows
  | count + 1, address, below, rows =>
    spreadUp stride count (address + stride) (rows.get address ||| below) (rows.add address below)

def Inputs.stage (inputs : Inputs) : Stage :=
  let step := inputs.step
  let shape := step.shape
  let floor := monus inputs.ahead.bytes.least 1
  -- First each candidate enters the row of its own grade, and then those above it.
  let exact := inputs.foldEntries shape.rowBase shape.rowKey (Words.zeros shape.rowsSize)
    fun rows key c need =>
      rows.add (key + gradeOf floor shape.topGrade need * shape.rowLength + c.column) c.mask
  let rows := (allKeys shape.axes).foldl (init := exact) fun rows key =>
    let first := shape.rowBase + indexOf shape.rowKey key.read
    step.blocks.foldl (init := rows) fun rows block =>
      spreadUp shape.rowLength (shape.topGrade.toNat + 1) (first + block.column) 0 rows
  { step, floor, rows }

theorem spreadUp_keeps {stride count address below} {rows : Words} {other i}
    (set : bit (rows.get other) i) :
    bit ((spreadUp stride count address below rows).get other) i := by
  induction count generalizing address below rows <;> simp [spreadUp, Words.bit_add, *]

theorem spreadUp_reaches {stride count address below} {rows : Words} {i} {high : Nat}
    (inside : high < count)
    (set : bit below i ∨ ∃ low ≤ high, bit (rows.get (address + low.toUInt32 * stride)) i) :
    bit ((spreadUp stride count address below rows).get (address + high.toUInt32 * stride)) i := by
  have next (address : UInt32) (n : Nat) :
      address + (n + 1).toUInt32 * stride = address + stride + n.toUInt32 * stride := by
    simp [UInt32.add_mul, UInt32.add_assoc, UInt32.add_comm stride]
  induction count generalizing address below rows high with
  | zero => omega
  | succ count later =>
    rw [spreadUp]
    cases high with
    | zero => exact spreadUp_keeps (by simpa [Words.bit_add, or_comm] using set)
    | succ high =>
      rw [next]
      refine later (by omega) ?_
      rcases set with set | ⟨_ | low, under, set⟩
      · simp [set]
      · simp_all
      · rw [next] at set
        exact .inr ⟨low, by omega, (Words.bit_add ..).2 (.inl set)⟩

/-- If the filling survives, then each candidate with its look is in the row of the spare that it
has after the tests `x` and `y`, and in the rows of all higher spares. -/
def Stage.Sound (stage : Stage) (looks : Looks) (rest : List Step) : Prop :=
  let step := stage.step
  ∀ spare, Survives looks (step :: rest) spare →
  ∀ block ∈ step.blocks, ∀ i, bit block.present i → block.look i = looks step.address →
  ∀ higher : UInt64,
    (step.afterXY looks (looks step.address) (rise step.gain spare)).toNat ≤ higher.toNat →
    bit (stage.rows.get (stage.row (stage.key looks) higher + block.column)) i

theorem Inputs.stage_sound {inputs : Inputs} {looks rest} (covered : inputs.Covered)
    (expects : inputs.step.Expects inputs.board looks) (sound : inputs.ahead.Sound looks rest) :
    inputs.stage.Sound looks rest := by
  intro spare survives block member i present own higher above
  have enough := Nat.le_trans (needAfterXY_le sound survives).2 above
  have covers : Covers inputs.step.shape.axes inputs.step.shape.rowKey := covered _ (by simp)
  let stage := inputs.stage
  let Has (spare : UInt64) (rows : Words) :=
    bit (rows.get (stage.row (stage.key looks) spare + block.column)) i = true
  have keeps (spare) (first) (rows : Words) (has : Has spare rows) :
      Has spare <| inputs.step.blocks.foldl (init := rows) fun rows block =>
        spreadUp inputs.step.shape.rowLength (inputs.step.shape.topGrade.toNat + 1)
          (first + block.column) 0 rows :=
    foldl_keeps (Has spare) has fun _ _ _ => spreadUp_keeps
  refine foldl_reaches (Has (inputs.needAfterXY looks)) (Has higher) (keyOf_mem expects.digits)
    ?_ (fun _ _ _ => keeps _ _ _) (fun _ _ _ => keeps _ _ _) fun rows has => ?_
  · -- The first pass puts the candidate in the row of its need.
    refine foldEntries_reaches (Has _) covered covers expects member present own
      (fun _ _ _ _ has => (Words.bit_add ..).2 (.inl has)) fun rows => ?_
    exact (Words.bit_add ..).2 (.inr ⟨rfl, by simp [candidate]⟩)
  -- The second pass carries it up from there.
  refine foldl_reaches (Has (inputs.needAfterXY looks)) (Has higher) member has
    (fun _ _ _ => spreadUp_keeps) (fun _ _ _ => spreadUp_keeps) fun rows has => ?_
  let grade (spare) := (lesser (monus spare stage.floor) inputs.step.shape.topGrade).toNat
  have address (spare) : stage.row (stage.key looks) spare + block.column
      = stage.key looks + block.column + (grade spare).toUInt32 * inputs.step.shape.rowLength := by
    have : stage.step = inputs.step := rfl
    simp only [Stage.row, gradeOf, grade, UInt32.ofNat_uInt64ToNat, this]
    ac_rfl
  simp only [Has, address, covers.indexOf] at has ⊢
  exact spreadUp_reaches (by simp [grade]; omega) (.inr ⟨_, by simp [grade]; omega, has⟩)

/-! ## The tables of a whole route -/

def stepsOf (stages : List Stage) : List Step := stages.map (·.step)

def Guides (looks : Looks) : List Stage → Prop
  | [] => True
  | stage :: rest => stage.Sound looks (stepsOf rest) ∧ Guides looks rest

/-- Gives each step its rows, and also returns the needs before the first step. It fails if some
step's axes lack a digit that its loops read. -/
def addTables (board : Looks) : List Step → Option (List Stage × Needs)
  | [] => some ([], .atEnd)
  | step :: rest => do
    let (stages, ahead) ← addTables board rest
    let inputs : Inputs := { step, ahead, board }
    if inputs.Covered then some (inputs.stage :: stages, inputs.needs) else none

theorem addTables_sound {board looks steps stages needs}
    (built : addTables board steps = some (stages, needs))
    (expects : ∀ step ∈ steps, step.Expects board looks) :
    stepsOf stages = steps ∧ Guides looks stages ∧ needs.Sound looks steps := by
  induction steps generalizing stages needs with
  | nil =>
    cases built
    exact ⟨rfl, trivial, Needs.atEnd_sound looks⟩
  | cons step rest later =>
    obtain ⟨⟨_, ahead⟩, earlier, last⟩ := Option.bind_eq_some_iff.1 built
    obtain ⟨rfl, guides, sound⟩ := later earlier (by grind)
    obtain ⟨covered, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 last
    have expects := expects step (by simp)
    exact ⟨rfl, ⟨Inputs.stage_sound covered expects sound, guides⟩,
      Inputs.needs_sound covered expects sound⟩
